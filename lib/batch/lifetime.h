/* A run from its first record to its last. */
#pragma once
#include "base/signals.h"
#include "base/timer.h"
#include "batch/control.h"
#include "batch/supervisor.h"

/* `g_auto(UcxLifetime) life = UCX_LIFETIME_INIT` frees the run. */
typedef struct {
    UcxRun run;
    UcxSupervisor supervisor;
    int lock;
    gboolean scratch; /* its directory goes when it does: a dry run, or one that never began */
    gint64 began;
    UcxControl *control;
    UcxSignals *signals;
    guint heartbeat;
    UcxTimer *deadline;
} UcxLifetime;
#define UCX_LIFETIME_INIT                                                                                              \
    {                                                                                                                  \
        .lock = -1                                                                                                     \
    }

void ucx_lifetime_clear(UcxLifetime *life);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxLifetime, ucx_lifetime_clear)

/* Gets the run's settings, directory and lock. Entries can then be made, but nothing is journalled yet. */
gboolean ucx_lifetime_open(UcxLifetime *life, const char *program, const cJSON *flags, GError **error);

/* Journals its start, as that of `program` with `args` in the process `pid`, and begins to heed signals and orders. */
gboolean ucx_lifetime_begin(UcxLifetime *life, const char *program, char **args, gint64 pid, GError **error);

/* Runs it to its end, journals how it came out, and lets go of its lock. Returns the exit code. */
int ucx_lifetime_see_through(UcxLifetime *life);
