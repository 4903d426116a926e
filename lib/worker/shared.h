/* What the units of one serving worker share: Codex, the tree, threads for blocking work, and the pipe upwards. */
#pragma once
#include "base/lines.h"
#include "codex/fork_parent.h"
#include "codex/session.h"
#include "protocol/event.h"
#include "worktree/workspace.h"

typedef void (*UcxJobFunc)(gpointer data);

typedef struct {
    const UcxSettings *run; /* its directory and --verify-jobs */
    const UcxSettings *granted;
    const char *run_dir;
    UcxWriter *up;
    UcxTree *tree;

    /* Set by ucx_shared_start_codex. */
    UcxSession *session;
    UcxParents *parents;
    UcxPool *pool;
    char *python;
    char *screen; /* the folder of screen.h */

    GHashTable *refused; /* ucx_models_key -> why Codex refused it */
    GThreadPool *threads;
    guint jobs;     /* handed to the threads and not yet reported back */
    GMutex landing; /* held during each landing, and for good once the run has lost its parent */

    /* For trial.c. */
    char *checks;         /* a folder for their logs */
    GHashTable *outcomes; /* a check and its files -> how it came out */
    GHashTable *trials;   /* the same -> those that wait for the trial that is under way */
    guint logs, ran;
    gint era; /* atomic: it goes up when we may have changed ignored files, which no listing names */

    GQueue waiting;  /* for a turn to run a check */
    gint64 checking; /* checks now running */
    gboolean alone;  /* and it is one that may have none beside it */
} UcxShared;

/* The caller has set the first four members. The tree is found, and left for the caller to load. */
gboolean ucx_shared_open(UcxShared *shared, GError **error);

/* Waits for the threads, and stops Codex. */
void ucx_shared_close(UcxShared *shared);

/* Of `callbacks`, only the functions and their data are read. Errors are UCX_EXIT_UNAVAILABLE. */
gboolean ucx_shared_start_codex(UcxShared *shared, UcxSessionSpec callbacks, GError **error);

/* Blocks until it is ready for threads. */
gboolean ucx_shared_await_codex(UcxShared *shared, GError **error);

/* Calls `work` on another thread, then `done` from the main loop. Either may be NULL. */
void ucx_shared_offload(UcxShared *shared, UcxJobFunc work, UcxJobFunc done, gpointer data);

/* Calls `start`, now or later, when fewer than --verify-jobs checks run, or with `alone` when none does;
 * ucx_shared_checked must follow. */
void ucx_shared_queue_check(UcxShared *shared, gboolean alone, UcxJobFunc start, gpointer data);
void ucx_shared_unqueue_check(UcxShared *shared, gpointer data);
void ucx_shared_checked(UcxShared *shared);

/* Lands the change of the unit directory `dir`. The caller holds `landing` and the tree's lock. It blocks. */
gboolean ucx_shared_land(UcxShared *shared, const char *dir, UcxMergeFlags flags, GError **error);

void ucx_shared_tell(UcxShared *shared, const UcxEvent *event);
