/* What a run's commands find in place of the files that its limits withhold. */
#pragma once
#include "rights/limits.h"
#include "worktree/workspace.h"

/* Writes those files in the folder `dir`, which it makes. */
gboolean ucx_screen_make(const UcxLimits *limits, const char *dir, GError **error);

/* Puts them in a view. `isolated` has stand-ins of its own, and may be NULL. */
void ucx_screen_mount(const UcxLimits *limits, const char *dir, const UcxWorkspace *isolated, UcxMounts *mounts);

/* Lets a view write in `folder`, but for what is guarded or protected there. */
void ucx_screen_open(const UcxLimits *limits, const char *folder, UcxMounts *mounts);

/* Makes git take the tree's hidden files for binary, or any `git diff` would print them. It takes `environment`. */
GStrv ucx_screen_environment(const char *dir, gboolean viewed, GStrv environment);
