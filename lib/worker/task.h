/* The life of one order in a serving worker: a unit or a bare check. */
#pragma once
#include "protocol/order.h"
#include "worker/models.h"
#include "worker/shared.h"

typedef struct UcxTask UcxTask;

/* `result` is uncut, and on disk by now unless the task was too busy to begin. The task is freed when this returns. */
typedef void (*UcxTaskFunc)(const UcxResult *result, UcxProspect prospect, gpointer data);

/* Takes `unit`, and what `order` and `plan` own. It never calls `on_end` before it returns. */
UcxTask *ucx_task_start(UcxShared *shared, UcxOrder *order, UcxUnit *unit, UcxPlan *plan, UcxTaskFunc on_end,
                        gpointer data);

/* The id of the kept thread that it continues, or NULL. */
const char *ucx_task_thread(const UcxTask *task);

/* Lets a task that reported a rate limit or a spent quota go on in the same thread. */
void ucx_task_continue(UcxTask *task);

/* Has the worker read `text`: in the turn under way, or else in a further one. FALSE if it is too late. */
gboolean ucx_task_steer(UcxTask *task, const char *text);

/* Ends it as a cancel order says, keeping its patch. A task that is already landing finishes. */
void ucx_task_cancel(UcxTask *task, const UcxOrder *cancel);

/* Gives up its hold on the user's tree, for a worker that is about to exit without it. */
void ucx_task_abandon(UcxTask *task);
