/* What a unit leaves in its directory, and the parts of its result that are drawn from it. */
#pragma once
#include "protocol/result.h"
#include "worktree/workspace.h"

/* Appends one of Codex's items to the unit's events, with any long text cut. */
void ucx_unit_files_item(const char *dir, const cJSON *item);

/* Sets the result's summary from `answer`, or from its value if it has one. */
void ucx_unit_files_summary(UcxResult *result, const char *answer);

/* Sets the result's files, named from `run_dir` as the caller would open them, and their counts. */
void ucx_unit_files_changed(UcxResult *result, const UcxChangedFiles *changes, const char *root, const char *run_dir);

/* Durably writes the answer, which may be NULL, and then the result into `result->dir`. It blocks. */
gboolean ucx_unit_files_save(const UcxResult *result, const char *answer, GError **error);
