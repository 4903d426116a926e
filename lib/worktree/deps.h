/* The ignored files that make a worktree usable: dependency folders, borrowed from the user's tree through links, and
 * the files that `copy` seeds. What pointed at the user's own packages points at the worktree's. */
#pragma once
#include "worktree/pool.h"

typedef struct UcxDeps UcxDeps;

/* Decides what the slot needs, by the spec's `link` and `copy`. It fails with UCX_EXIT_USAGE if commands would load the
 * user's copy of the project and there is no `setup` to see to that. `slot` must outlive it. */
UcxDeps *ucx_deps_new(const UcxSlot *slot, const UcxLayout *layout, const UcxWorkspaceSpec *spec, const char *setup,
                      GError **error);
void ucx_deps_free(UcxDeps *deps);

/* Brings the worktree in line, and removes what an earlier unit asked for and this one does not. Once it is `set_up`,
 * what its dependency folders hold is left as it is. `files` are those that it holds, with the user's stamps. */
gboolean ucx_deps_deliver(const UcxDeps *deps, const UcxListing *files, gboolean set_up, GError **error);

/* Those of `globs`, which may be NULL, that name no dependency folder: in a worktree these are borrowed, and cannot
 * change. The caller frees them. */
GStrv ucx_deps_leave_out(char *const *globs);

/* As ucx_workspace_environment. */
GStrv ucx_deps_environment(const UcxDeps *deps, GStrv environment);
