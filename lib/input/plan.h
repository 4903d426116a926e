/* A plan in Markdown as a task file: a unit for each task that is still open. */
#pragma once
#include "input/task_list.h"

/* For the tasks that name none to follow: as the plan's numbers suggest, side by side, or one at a time. */
typedef enum { UCX_PLAN_AUTO, UCX_PLAN_ANY, UCX_PLAN_WRITTEN } UcxPlanOrder;

/* Gives `func` the units of the file `name`, or one problem. Returns FALSE, having called nothing, if the file is not a
 * plan but a list to be read by lines. `passed`, which may be NULL, has by id the units that passed in the run that is
 * being resumed. */
gboolean ucx_plan_read(const char *bytes, gsize length, const char *name, UcxPlanOrder order, const cJSON *passed,
                       UcxInputFunc func, gpointer data);

/* Fails if these lines of a pipe have a task's heading, since each line of its plan would be paid for as a task. */
gboolean ucx_plan_check_piped(const char *bytes, gsize length, GError **error);
