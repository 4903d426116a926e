/* Removes old runs, idle worktrees and caches from our state folder. It never removes what is in use, a run with a
 * patch that passed, conflicted or is held and was not landed, or a tree whose landing was cut short. */
#pragma once
#include "settings/settings.h"

/* What was removed, or with `dry_run` would be. */
typedef struct {
    gint64 runs, trees, files, bytes;
    gint64 held; /* old runs that stay for the sake of a patch */
} UcxPruned;

/* Removes all that is older than `keep_age`, and then, until the rest fits `keep_bytes`, trees before runs and old
 * before new; a limit of 0 is none. It goes on after a failure, and returns the first. */
gboolean ucx_gc(const UcxSettings *settings, UcxPruned *pruned, GError **error);

/* Removes one run of any age. Errors are UCX_EXIT_USAGE if it is alive or, without `force`, holds such a patch. */
gboolean ucx_gc_run(const char *dir, const UcxSettings *settings, gboolean force, UcxPruned *pruned, GError **error);

/* The room that a file or folder takes, as `keep_bytes` counts it. */
gint64 ucx_gc_bytes(const char *path);

/* Prints it as a JSON line or, with `brief`, as text. */
void ucx_pruned_print(const UcxPruned *pruned, gboolean dry_run, gboolean brief);
