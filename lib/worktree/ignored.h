/* The ignored files of the user's tree: what kind each is, by config/worktree/folders.ini, and which a copy gets. */
#pragma once
#include "tree/scan.h"
#include "worktree/workspace.h"

/* Whether an ignored `path` below `root` is a dependency folder or something that a build made. */
gboolean ucx_ignored_is_derived(const char *root, const char *path);

/* Whether an ignored binary file is one that a build can make again: a program, or derived, or in a folder that is. */
gboolean ucx_ignored_is_product(const char *root, const char *path, guint32 mode);

/* Those of `globs`, which may be NULL, that name no dependency folder. The caller frees them. */
GStrv ucx_ignored_without_dependencies(char *const *globs);

/* A new entry with which ucx_checkout copies the user's file, or with no `source` links it. The file is known by its
 * stamp, since it is not read until then. */
UcxFileEntry *ucx_ignored_entry(const char *path, const struct stat *info, UcxSource source);

/* Lists, for ucx_checkout, the ignored files that a copy is to have. If files can be cloned, that is all of them.
 * Otherwise dependency folders are linked and the small rest is copied, as far as the spec's `link` and `copy` and the
 * tree's .worktreeinclude do not say more. `missing` gets the paths that were too large. The caller unrefs the listing.
 */
UcxListing *ucx_ignored_list(const char *root, const UcxLayout *layout, const UcxWorkspaceSpec *spec, gboolean clones,
                             GPtrArray *missing);
