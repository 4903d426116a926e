/* A task as task.c, which has its states, shares it with task_turn.c and task_end.c. */
#pragma once
#include "codex/executor.h"
#include "codex/thread.h"
#include "worker/checks.h"
#include "worker/sentry.h"
#include "worker/task.h"
#include "worker/tree_lock.h"
#include "worker/workdir.h"

typedef enum {
    UCX_TASK_LOCK,
    UCX_TASK_PREPARE,
    UCX_TASK_SETUP,
    UCX_TASK_SEAL,
    UCX_TASK_ATTACH,
    UCX_TASK_TURN,
    UCX_TASK_PARKED,
    UCX_TASK_CAPTURE,
    UCX_TASK_TRY,
    UCX_TASK_QUEUED,
    UCX_TASK_LAY,
    UCX_TASK_CHECK,
    UCX_TASK_DETACH,
    UCX_TASK_RESET,
    UCX_TASK_FINISH
} UcxTaskState;

struct UcxTask {
    UcxShared *shared;
    UcxOrder order, cancel;
    UcxUnit *unit;
    UcxPlan plan;
    UcxSchema *schema;
    UcxTaskFunc on_end;
    gpointer data;

    UcxTaskState state, next; /* `next` follows DETACH */
    UcxTreeLock *tree_lock;
    UcxSentry *sentry;
    UcxWorkdir *workdir;
    UcxExecutor *executor;
    UcxThread *thread; /* NULL in RESET means that the next model starts afresh */
    UcxCommand *command;
    guint timer;
    guint choice;   /* of the plan */
    gint64 repairs; /* spent on that choice */
    gint64 began;
    gboolean checking; /* it holds one of --verify-jobs */
    gboolean alone;    /* and no other check runs beside this one */

    char *answer;
    gboolean answered; /* in the present thread */
    gboolean adrift;   /* its view ended during the turn */
    gboolean parked;   /* the next turn goes on with one that was */
    UcxTurnSigns signs;
    UcxChangedFiles changes;
    gboolean forbidden; /* some of them break `only` or `protect` */
    UcxFailure failure;
    GError *error; /* of a blocking state */
    UcxProspect prospect;
    UcxResult result;
};

/* task.c */
void ucx_task_enter(UcxTask *task, UcxTaskState state);
void ucx_task_fail(UcxTask *task, UcxReason reason, const char *message);
void ucx_task_halt(UcxTask *task, const char *why);
gboolean ucx_task_ends_here(UcxTask *task, gboolean has_answer);

/* task_turn.c */
void ucx_task_tell(UcxTask *task, UcxEvent event);
void ucx_task_attach(UcxTask *task);
void ucx_task_start_turn(UcxTask *task);

/* task_end.c */
void ucx_task_set_failure(UcxTask *task, UcxReason reason, const char *message);

/* Makes a failure of `task->error`. */
void ucx_task_take_error(UcxTask *task);

/* Completes the result of a task that has a unit. */
void ucx_task_describe(UcxTask *task);

/* Gives up the workdir, saves the result and lands the change. It blocks. */
void ucx_task_finish(gpointer task);
