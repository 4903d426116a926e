/* Decides when the units that have passed go to the worker's landing queue, and with which further checks. */
#pragma once
#include "batch/run.h"

/* Zero it, and set `run`. */
typedef struct {
    UcxRun *run;
    guint patience; /* the timer of the first that waits */
    gint64 began;   /* of the round under way */
} UcxLandingRounds;

void ucx_landing_rounds_clear(UcxLandingRounds *rounds);

/* Starts a round if one is due and none is under way. */
void ucx_landing_rounds_advance(UcxLandingRounds *rounds);
