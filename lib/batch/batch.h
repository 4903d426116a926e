/* Owns a run from its first record to its last. Both calls return the exit code. */
#pragma once
#include "input/plan.h"
#include "settings/cli.h"

typedef struct {
    const char *program; /* as the user called it */
    char **args;
    const cJSON *flags;
    gboolean in_place; /* writing units work in the user's tree unless they say otherwise */

    /* The input is `task`, else `units`, else the file `path` ("-" is stdin), else what the resumed run saved. */
    const char *task, *path;
    char **units;
    UcxPlanOrder order;
} UcxBatch;

/* Prints results for a user. */
int ucx_batch_run(const UcxBatch *batch, GError **error);

/* Speaks the --serve protocol on stdin and stdout. A first line of run.started adds to `batch`. */
int ucx_batch_serve(const UcxBatch *batch, GError **error);
