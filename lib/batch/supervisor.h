/* Acts on what the run's worker says, and starts another if it dies. */
#pragma once
#include "batch/run.h"

/* Zero it, and set `run`. */
typedef struct {
    UcxRun *run;
    guint deaths; /* of workers, since the last result */
} UcxSupervisor;

/* A pipe that reports to the supervisor, to be the run's `worker`. The caller frees it. */
UcxWorkerPipe *ucx_supervisor_pipe(UcxSupervisor *supervisor);

/* Starts a worker, or else stops the run. */
void ucx_supervisor_start(UcxSupervisor *supervisor);
