/* Decides which entry starts when. */
#pragma once
#include "batch/run.h"

/* Turns the main loop, and after each turn starts whatever can start, until the input has ended, every entry is done
 * and the worker is gone. FALSE if the run's --check failed. */
gboolean ucx_schedule(UcxRun *run);
