/* A task as task.c, which has its states, shares it with task_end.c. */
#pragma once
#include "codex/executor.h"
#include "codex/thread.h"
#include "worker/checks.h"
#include "worker/sentry.h"
#include "worker/task.h"
#include "worker/tree_lock.h"
#include "worker/workdir.h"

struct UcxTask {
    UcxShared *shared;
    UcxOrder order, cancel;
    UcxUnit *unit;
    UcxPlan plan;
    UcxSchema *schema;
    UcxTaskFunc on_end;
    gpointer data;

    int state, next; /* `next` follows DETACH */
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
    UcxTurnSigns signs;
    UcxChangedFiles changes;
    gboolean forbidden; /* some of them break `only` or `protect` */
    UcxFailure failure;
    GError *error; /* of a blocking state */
    UcxProspect prospect;
    UcxResult result;
};

void ucx_task_set_failure(UcxTask *task, UcxReason reason, const char *message);

/* Makes a failure of `task->error`. */
void ucx_task_take_error(UcxTask *task);

/* Completes the result of a task that has a unit. */
void ucx_task_describe(UcxTask *task);

/* Gives up the workdir, saves the result and lands the change. It blocks. */
void ucx_task_finish(gpointer task);
