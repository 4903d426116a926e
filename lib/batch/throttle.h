/* How many units may run now: -j, less after a rate limit, and the machine's limit over all runs. */
#pragma once
#include <glib.h>

typedef struct {
    gint64 most;    /* -j */
    gint64 limit;   /* what a rate limit has left of it */
    gint64 replies; /* since the limit last moved */
    guint refusals; /* waits in a row with no reply between */
    guint hold;     /* while this timer runs, no turn starts */
    guint yield;    /* and while this one does, nothing */
} UcxThrottle;

void ucx_throttle_clear(UcxThrottle *throttle);

/* Starts no turn for so long. */
void ucx_throttle_hold(UcxThrottle *throttle, gint64 ms);

/* Starts nothing for a moment, since another run has what we need; and ends that moment early. */
void ucx_throttle_yield(UcxThrottle *throttle);
void ucx_throttle_end_yield(UcxThrottle *throttle);

/* The service has refused a request: halves the limit and returns how many ms to wait, or -1 to give up. */
gint64 ucx_throttle_refused(UcxThrottle *throttle, gint64 running);

/* The service has answered one: the limit climbs by one for each round of replies. */
void ucx_throttle_answered(UcxThrottle *throttle);

/* Between half of `ms` and all of it, so that units that failed together do not come back together. */
gint64 ucx_throttle_jitter(gint64 ms);

/* Takes one of the machine's `count` slots: a flock that closing the descriptor, or dying, gives up. -1 with no error
 * means that all are taken. */
int ucx_throttle_take_slot(gint64 count, GError **error);
