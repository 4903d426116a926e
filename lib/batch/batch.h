/* A run of the units that a user gives. */
#pragma once
#include "input/plan.h"

typedef struct {
    const char *program; /* as the user called it */
    char **args;
    const cJSON *flags;
    gboolean in_place; /* writing units work in the user's tree unless they say otherwise */

    /* The input is `task`, else `units`, else the file `path` ("-" is stdin), else what a resumed run saved, else
     * stdin. */
    const char *task, *path;
    char **units;
    UcxPlanOrder order;
} UcxBatch;

/* Whether it would wait for input from a terminal that the user has not named. */
gboolean ucx_batch_lacks_input(const UcxBatch *batch);

/* Prints the results, and returns the exit code. */
int ucx_batch_run(const UcxBatch *batch, GError **error);
