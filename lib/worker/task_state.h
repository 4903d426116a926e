/* A task as task.c, which has its states, shares it with the other task_*.c. */
#pragma once
#include "base/timer.h"
#include "codex/executor.h"
#include "codex/thread.h"
#include "worker/activity.h"
#include "worker/checkpoint.h"
#include "worker/proof.h"
#include "worker/sentry.h"
#include "worker/task.h"
#include "worker/tree_lock.h"

typedef enum {
    UCX_TASK_LOCK,
    UCX_TASK_PREPARE,
    UCX_TASK_SETUP,
    UCX_TASK_SEAL,
    UCX_TASK_RECALL,
    UCX_TASK_BASE,
    UCX_TASK_ATTACH,
    UCX_TASK_TURN,
    UCX_TASK_PARKED,
    UCX_TASK_SAVING,
    UCX_TASK_CAPTURE,
    UCX_TASK_TRY,
    UCX_TASK_JUDGE,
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

    UcxTaskState state, next; /* `next` follows SAVING and DETACH */
    UcxActivity *activity;
    UcxTreeLock *tree_lock;
    UcxSentry *sentry;
    UcxWorkdir *workdir;
    UcxExecutor *executor;
    UcxThread *thread;
    UcxCommand *command;
    UcxTrial *trial, *ahead;   /* the latter is of the base, and no state waits for it */
    UcxTimer *limit, *silence; /* of a turn */
    guint choice;              /* of the plan */
    gint64 repairs;            /* spent on that choice; -1 before a turn that a resume is owed */
    gint64 began;

    UcxCheckpoint point;      /* its `answer` is that of the latest turn */
    char *draft;              /* the folder of its checkpoints, while they are not to replace the one that stands */
    UcxResult stands;         /* what is known of that one's files */
    gboolean saving;          /* a checkpoint is being taken in the middle of a turn */
    gint64 save_at;           /* the monotonic time before which none is */
    gboolean recalls;         /* there is an earlier attempt, which it has yet to take up */
    gboolean had_edits;       /* and that had changed files */
    gboolean carries;         /* which are not in the tree, so land only if this one passes */
    cJSON *history;           /* of that attempt, for the thread to open with */
    gboolean afresh, rewinds; /* it has escalated; and the files have yet to go back to the base for that */

    char *answer;      /* the latest that it gave */
    char *model;       /* the one that gave it, if that is not the chosen one */
    GString *unheard;  /* what it was told from outside, and has yet to read */
    gboolean answered; /* in the present thread */
    gboolean adrift;   /* its view ended during the turn */
    gboolean parked;   /* the next turn goes on with one that was */
    cJSON *unfinished; /* the commands of this turn that have started and not ended, by id */
    UcxTurnSigns signs;
    UcxChangedFiles changes;
    gboolean forbidden; /* some of them are not to land, however it ends */
    gboolean tainted;   /* it has weakened a test, or its edits were kept out once: they land only if it passes */
    UcxCase proof;
    UcxCaseStep step; /* that `trial` is for */
    UcxFailure failure;
    const char *asking; /* the turn of config/worker/unit.ini that is to tell of it; NULL for a repair */
    GError *error;      /* of a blocking state */
    UcxProspect prospect;
    UcxResult result;
};

/* task.c */
void ucx_task_enter(UcxTask *task, UcxTaskState state);
void ucx_task_fail(UcxTask *task, UcxReason reason, const char *message);
void ucx_task_halt(UcxTask *task, const char *why);
gboolean ucx_task_ends_here(UcxTask *task, gboolean has_answer);

/* task_start.c. They block. */
void ucx_task_prepare(gpointer task);
void ucx_task_recall(gpointer task);

/* task_turn.c */
void ucx_task_tell(UcxTask *task, UcxEvent event);
void ucx_task_tell_state(UcxTask *task);
void ucx_task_attach(UcxTask *task);
void ucx_task_start_turn(UcxTask *task);

/* Writes the unit's file of its context and its task. */
void ucx_task_save_prompt(const UcxTask *task);
gboolean ucx_task_has_new_note(const UcxTask *task);

/* task_save.c. The first blocks. */
void ucx_task_capture(gpointer task);
void ucx_task_save_meanwhile(UcxTask *task); /* if that is due; the turn goes on */

void ucx_task_begin_draft(UcxTask *task);
gboolean ucx_task_publish(UcxTask *task); /* the draft; it blocks, and FALSE sets `error` */

/* task_check.c. The first blocks. */
void ucx_task_judge(gpointer task);

/* Starts the trial of `step` in `workdir`, or with NULL in one of its own. */
UcxTrial *ucx_task_try(UcxTask *task, UcxWorkdir *workdir, UcxTrialFunc on_end);

/* Whether a further check is to be tried, as `step` says. Otherwise `failure` says whether it passed. */
gboolean ucx_task_needs_trial(UcxTask *task);

/* task_end.c */
void ucx_task_set_failure(UcxTask *task, UcxReason reason, const char *message);

/* Makes a failure of `task->error`. */
void ucx_task_take_error(UcxTask *task);

/* Completes the result. */
void ucx_task_describe(UcxTask *task);

/* Gives up the workdir, saves the result, and lands the change unless the queue is to. It blocks. */
void ucx_task_finish(gpointer task);
