/* What the units of one serving worker share: Codex, the tree, threads for blocking work, and the pipe upwards. */
#pragma once
#include "base/event.h"
#include "base/lines.h"
#include "codex/parent.h"
#include "codex/session.h"
#include "tree/workspace.h"

typedef void (*UcxJobFunc)(gpointer data);

typedef struct {
    const UcxSettings *run; /* its directory and --verify-jobs */
    const UcxSettings *granted;
    const char *run_dir;
    UcxWriter *up;
    UcxTree *tree;

    /* Set by ucx_crew_start_codex. */
    UcxSession *session;
    UcxParents *parents;
    char *python;

    GHashTable *refused; /* model -> why Codex refused it */
    GThreadPool *threads;
    guint jobs;     /* handed to the threads and not yet reported back */
    GMutex landing; /* held during each landing, and for good once the run has lost its parent */

    GQueue waiting;  /* for a turn to run a check */
    gint64 checking; /* checks now running */
} UcxCrew;

/* The caller has set the first four members. The tree is found, and left for the caller to load. */
gboolean ucx_crew_open(UcxCrew *crew, GError **error);

/* Waits for the threads, and stops Codex. */
void ucx_crew_close(UcxCrew *crew);

/* Of `callbacks`, only the functions and their data are read. Errors are UCX_EXIT_UNAVAILABLE. */
gboolean ucx_crew_start_codex(UcxCrew *crew, UcxSessionSpec callbacks, GError **error);

/* Blocks until it is ready for threads. If it is logged out, that sets `*reason`. */
gboolean ucx_crew_await_codex(UcxCrew *crew, UcxReason *reason, GError **error);

/* Calls `work` on another thread, then `done` (may be NULL) from the main loop. */
void ucx_crew_offload(UcxCrew *crew, UcxJobFunc work, UcxJobFunc done, gpointer data);

/* Calls `start`, now or later, when fewer than --verify-jobs checks run; ucx_crew_checked must follow. */
void ucx_crew_queue_check(UcxCrew *crew, UcxJobFunc start, gpointer data);
void ucx_crew_unqueue_check(UcxCrew *crew, gpointer data);
void ucx_crew_checked(UcxCrew *crew);

void ucx_crew_tell(UcxCrew *crew, const UcxEvent *event);
