/* Orders from outside to a run that is going: `ucx-job cancel` and `steer` through its FIFO, or a front end's. */
#pragma once
#include "batch/run.h"

typedef struct UcxControl UcxControl;

/* Listens on the run's FIFO. NULL if that cannot be made, which the run does without. */
UcxControl *ucx_control_open(UcxRun *run);
void ucx_control_free(UcxControl *control);

/* Obeys a cancel or a steer. FALSE if it is neither. */
gboolean ucx_control_obey(UcxRun *run, const UcxOrder *order);
