/* What a run shows on stderr while it goes: its events as JSON or text, or a live display on a terminal. */
#pragma once
#include "store/status.h"

typedef struct UcxProgress UcxProgress;

/* `mode` is the setting `progress`. `tally` must outlive it. */
UcxProgress *ucx_progress_new(const char *mode, const UcxRunStatus *tally);

/* `line` is the event as JSON. */
void ucx_progress_event(UcxProgress *progress, const UcxEvent *event, const char *line);

/* Takes the live display off the screen until it is next drawn, so that something else can be printed. */
void ucx_progress_hide(UcxProgress *progress);

void ucx_progress_free(UcxProgress *progress);

/* An event as one line of text, or NULL for one that people need not see. The caller frees it. */
char *ucx_progress_describe(const UcxEvent *event);
