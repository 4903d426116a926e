/* Node follows a link before it looks for what a package imports, so a borrowed package finds the user's copy of a
 * workspace package. This finds the packages that a worktree must therefore have copies of. */
#pragma once
#include <glib.h>

/* The packages in the node_modules `folders` that depend, however indirectly, on one that is linked to the project's
 * own files. All paths are from `root`. The caller frees the list, which may be empty. */
GStrv ucx_node_dependents(const char *root, const GPtrArray *folders);
