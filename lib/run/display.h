/* The live display of a run on a terminal: a bar, tokens and time, and a line for each running unit. */
#pragma once
#include "base/lines.h"
#include "run/tally.h"

typedef struct UcxDisplay UcxDisplay;

/* It redraws itself from the main loop. Both arguments must outlive it. */
UcxDisplay *ucx_display_new(UcxWriter *out, const UcxTally *tally);
void ucx_display_event(UcxDisplay *display, const UcxEvent *event);
void ucx_display_hide(UcxDisplay *display);
void ucx_display_free(UcxDisplay *display);
