/* Lands or undoes, by hand, the changes that a run kept or that result lines carry, and prints a line for each. */
#pragma once
#include <glib.h>

typedef struct {
    gboolean undo, force, dry_run, brief;
    char *const *units; /* ids; if empty, the passing units, or with `undo` the landed ones */
} UcxApply;

/* Each returns the exit code. Bad input sets `error` before anything is written. `cwd`, which may be NULL, is where the
 * run's tree has moved to. */
int ucx_apply_run(const UcxApply *apply, const char *run_dir, const char *cwd, GError **error);

/* Of the result lines on stdin, in the tree around `cwd`. */
int ucx_apply_lines(const UcxApply *apply, const char *cwd, GError **error);
