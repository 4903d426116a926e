/* Journals and shows what happens in a run. */
#pragma once
#include "base/lines.h"
#include "store/status.h"

#define UCX_MAX_PHASE 80

typedef struct {
    const char *dir;
    UcxRunStatus *status; /* each event is added to it */
    gboolean journals;
    const char *progress; /* as the setting */
    UcxWriter *up;        /* a front end's pipe, or NULL */
    UcxEndFunc on_lost;   /* the journal cannot be written any more */
    gpointer data;
} UcxEventsSpec;

typedef struct UcxEvents UcxEvents;

/* What `spec` points to must outlive it. NULL if the journal cannot be opened. */
UcxEvents *ucx_events_open(const UcxEventsSpec *spec, GError **error);
void ucx_events_free(UcxEvents *events);

/* The event gets the time and the run's id. */
void ucx_events_record(UcxEvents *events, UcxEvent event);

/* A phase starts once, and ends when its last unit does. `phase` may be NULL. */
void ucx_events_start_phase(UcxEvents *events, const char *phase);
void ucx_events_count_in_phase(UcxEvents *events, const char *phase, int change);
void ucx_events_end_phases(UcxEvents *events);

/* Takes the live display off the terminal until it is next drawn. */
void ucx_events_hide(UcxEvents *events);

/* After the last event: saves their sums, and ends the display. */
void ucx_events_finish(UcxEvents *events);
