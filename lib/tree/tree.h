/* The user's files, as something to snapshot and to land on. Every call may block. */
#pragma once
#include <glib.h>

/* The user's tree: the repository around a directory, or the directory itself if there is none. */
typedef struct UcxTree UcxTree;

UcxTree *ucx_tree_open(const char *dir, GError **error);

/* The two halves of opening, for a caller with something to start between them: loading takes libgit2 5 ms. A tree
 * that is only found has just its root and its state. */
UcxTree *ucx_tree_find(const char *dir, GError **error);
gboolean ucx_tree_load(UcxTree *tree, GError **error);

void ucx_tree_free(UcxTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UcxTree, ucx_tree_free)

/* Its top folder, and its own folder in our state, which holds `cache` for tools. Both belong to `tree`. */
const char *ucx_tree_root(const UcxTree *tree);
const char *ucx_tree_state(const UcxTree *tree);

/* Names the tree's present contents; equal contents give equal names. The caller frees it. */
char *ucx_tree_snapshot(UcxTree *tree, GError **error);

/* Whether the rules of its latest listing ignore `path`, which is from the root. */
gboolean ucx_tree_ignores(UcxTree *tree, const char *path);
