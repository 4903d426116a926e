/* Where a thread's commands and patches run if there are views: a `codex exec-server` in one, known to the session's
 * app-server as an environment. Each serves one unit, so nothing that one leaves running is found by the next. */
#pragma once
#include "codex/params.h"

typedef struct UcxExecutor UcxExecutor;

/* `on_ready` says that turns may now be given the place's `executor`. `on_end` says that it and all its commands are
 * gone, with the `fault` unless that was asked for; it is freed then. Neither is called before this returns. `place`
 * must outlive it. */
UcxExecutor *ucx_executor_start(UcxPlace *place, UcxMounts *mounts, void (*on_ready)(gpointer data),
                                void (*on_end)(const char *fault, gpointer data), gpointer data);

void ucx_executor_stop(UcxExecutor *executor);
