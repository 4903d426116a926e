/* Puts findings to skeptics who try to refute them. A finding stands if at least half of its skeptics upheld it, so
 * a skeptic that failed never counts in its favour. */
#pragma once
#include "launch/dispatch.h"

#define UCX_DEFAULT_SKEPTICS 3
#define UCX_MAX_SKEPTICS 100

/* Starting a vote copies what it needs of this. */
typedef struct {
    const char *prefix, *name; /* units are PREFIX + NAME.FINDING.SKEPTIC, as for ucx_dispatch_unit */
    const cJSON *fields;       /* unit fields for every skeptic, who is read-only unless they say; may be NULL */
    const cJSON *findings;     /* an array; NULL or null is none, and any other value is one */
    GStrv descriptions;        /* what a skeptic is shown, one for each finding; NULL: the finding itself */
    gint64 skeptics;           /* for each finding, from 1 to UCX_MAX_SKEPTICS */
    GStrv lenses;              /* taken in turn by a finding's skeptics; may be NULL */
    const char *context;       /* may be NULL */
} UcxVoteSpec;

/* All of it lives until the callback returns. */
typedef struct {
    const cJSON *survivors; /* an array, in the order given */
    const cJSON *places;    /* an array of their indexes among the findings */
    guint findings;
    guint undecided;    /* those whose fate hung on skeptics that failed */
    const char *error;  /* of the first skeptic that failed; NULL if none did */
    const cJSON *units; /* an array of the ids sent, for a later unit's `needs` */
} UcxVoteOutcome;
typedef void (*UcxVoteFunc)(const UcxVoteOutcome *outcome, gpointer data);

/* `on_done` is called once, from within this call if there are no findings. */
void ucx_vote_run(const UcxVoteSpec *spec, UcxDispatch *dispatch, UcxVoteFunc on_done, gpointer data);
