/* Runs what ucx-pipeline was given: items and stages, steps, a panel or a task. */
#pragma once
#include "settings/cli.h"

/* It is also the run's saved input. It has one of: `items` and `stages`; `steps`; `panel`; `task` and `workers`. */
typedef struct {
    cJSON *items, *stages, *steps, *panel;
    char *task;
    gint64 workers;
    char *source; /* what to call the steps or panel in an error */
    cJSON *each;  /* unit fields that came from flags, and that the run's settings cannot hold */
} UcxPipeline;

void ucx_pipeline_clear(UcxPipeline *pipeline);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxPipeline, ucx_pipeline_clear)

/* Parses JSON given inline or as a path ("-" is stdin), and sets `pipeline->source`. The caller frees it. */
cJSON *ucx_pipeline_read(UcxPipeline *pipeline, const char *flag, const char *argument, GError **error);

/* Checks it whole and, unless `only_check`, runs it. An empty one takes the input of the run being resumed. Returns
 * the exit code. */
int ucx_pipeline_run(UcxPipeline *pipeline, const UcxCli *cli, gboolean only_check, GError **error);
