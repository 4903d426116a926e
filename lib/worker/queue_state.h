/* The landing queue as queue.c, which merges and lands its groups, shares it with queue_check.c, which checks them. */
#pragma once
#include "worker/queue.h"
#include "worker/tree_lock.h"
#include "worker/trial.h"

/* The checks of one unit, or of several that have the same. */
typedef struct {
    char *fields;
    UcxUnit *unit;
    const UcxCodexConfig *profile;
    gboolean standing; /* they hold for every group, not only for one with their unit */
    gboolean whole;    /* they are the run's --check, which no part of a group need pass */
} UcxGate;

typedef struct {
    UcxOrder order;
    UcxResult result;
    UcxProspect prospect;
    UcxGate *gate;    /* may be NULL */
    gboolean fixes;   /* its checks may well fail without it */
    gboolean later;   /* it conflicts with another of its group, which may yet not land */
    gboolean cleared; /* of the hope that others would make it pass the check of the whole */
    GError *error;
} UcxCandidate;

struct UcxQueue {
    UcxQueueSpec spec;
    GPtrArray *added, *gates;
    GQueue groups; /* of GPtrArray of UcxCandidate */
    UcxTreeLock *tree_lock;
    int lock; /* against the queues of other runs */
    gboolean cancelled;
    GPtrArray *suspects; /* each fails the check of the whole alone, but some may pass it together */
    guint left_out;      /* how many times they have been tried, with one left out in turn */

    /* The group in hand. */
    GPtrArray *group;
    UcxListing *edited; /* the files that it changes, which count even if they are ignored */
    UcxListing *today, *merged;
    gboolean checked, stale;
    gboolean tentative; /* it is of suspects, and goes back to them if it fails that check */
    guint rechecks, ran;
    guint step; /* a gate's index, twice, and one more for its hidden check */
    UcxOutcome *with, *without;
    UcxTrial *trial;
    GError *error;
};

/* queue.c */

/* Of the group in hand; NULL past its end. */
UcxCandidate *ucx_queue_member(const UcxQueue *queue, guint index);

/* Reports its result, and frees it. */
void ucx_queue_answer(UcxQueue *queue, UcxCandidate *candidate);

/* The checks are over. Unless they `held`, those who are still in the group stay out of the tree. */
void ucx_queue_checked(UcxQueue *queue, gboolean held);

/* queue_check.c */

/* Whether the group in hand has to pass that gate. */
gboolean ucx_queue_is_bound(const UcxQueue *queue, const UcxGate *gate);

/* Goes on with the checks of the group in hand, from `step`. */
void ucx_queue_check(UcxQueue *queue);
