/* Ends a run early. The first stop counts, unless a later one is harder. Messages are copied. */
#pragma once
#include "batch/run.h"

void ucx_stop(UcxRun *run, UcxStop stop);
void ucx_stop_clear(UcxStop *stop);

/* As bad input, with exit 2; and as a failure, with exit 1. */
void ucx_stop_refused(UcxRun *run, const char *message);
void ucx_stop_broken(UcxRun *run, UcxReason reason, const char *message);

/* As if by the signal `number`; with 0, as by `ucx-job cancel`. */
void ucx_stop_cancelled(UcxRun *run, gint64 number);

/* What a cancel by that signal is told as. The caller frees it. */
char *ucx_stop_cause(gint64 number);
