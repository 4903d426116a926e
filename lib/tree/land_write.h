/* The one place that writes the user's files. The caller holds the landing lock exclusively. */
#pragma once
#include "tree/change_file.h"
#include "tree/internal.h"
#include "tree/merge_edit.h"

/* Fails with UCX_TREE_PROTECTED if the change has a file that may not be written. */
gboolean ucx_write_allowed(const UcxTree *tree, const UcxChange *change, GError **error);

/* Merges `change` with the user's files in memory, and sets `landing->done`, and `landing->empty` unless it is an undo.
 * `pretend`, which may be NULL, is taken to have landed. Fails with a UCX_TREE_ERROR. */
gboolean ucx_write_plan(const UcxMerger *merger, const UcxChange *change, const UcxChange *pretend, UcxLanding *landing,
                        GError **error);

/* Records the intent, writes all of `landing->done` or none, and marks the units' directories. */
gboolean ucx_write_carry_out(UcxTree *tree, const UcxLanding *landing, GError **error);

/* Finishes the recorded intent, if there is one; or takes it back, if the user's edits since conflict with it. On a
 * tree that has since been reset or switched it is dropped, and no file is touched. */
gboolean ucx_write_recover(UcxTree *tree, GError **error);

/* The same for an intent of the unit of `dir` that was recorded before the tree moved. */
gboolean ucx_write_recover_moved(UcxTree *tree, const char *dir, GError **error);

/* Sets UCX_TREE_CONFLICT, naming the first few of `paths`, and returns FALSE. */
gboolean ucx_fail_conflict(GError **error, const GPtrArray *paths);
