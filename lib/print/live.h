/* The live display of a run on a terminal: a bar, tokens and time, and what each running unit is doing. */
#pragma once
#include "base/lines.h"
#include "store/status.h"

typedef struct UcxLive UcxLive;

/* It redraws itself from the main loop. Both arguments must outlive it. */
UcxLive *ucx_live_new(UcxWriter *out, const UcxRunStatus *tally);
void ucx_live_event(UcxLive *display, const UcxEvent *event);
void ucx_live_hide(UcxLive *display);
void ucx_live_free(UcxLive *display);
