/* Turns evidence into checked findings. For each part of the diff, one unit chooses lenses, a finder looks through
 * each, and a sweep may follow; a verifier tries each candidate as it comes; a last unit merges duplicates. */
#pragma once
#include "launch/dispatch.h"
#include "review/evidence.h"

/* What it points to must outlive the review. */
typedef struct {
    const UcxEvidence *evidence;
    GStrv parts;         /* from ucx_excerpt_parts; at least one */
    const char *level;   /* a group of config/review/levels.ini */
    const char *focus;   /* may be NULL */
    gboolean lenient;    /* a bad citation drops its candidate, rather than ending the review */
    gboolean own_effort; /* the run's effort holds, rather than the level's */
} UcxReviewSpec;

/* All of it lives until the callback returns. */
typedef struct {
    const GPtrArray *findings; /* of UcxFinding, ranked */
    const char *error;         /* why the review is inconclusive; NULL if it is not */
    GStrv degraded;            /* what was dropped or left undone, a line each */
    const char *summary;       /* of the change */
    GStrv lenses;
    gint64 candidates, refuted;
} UcxReviewOutcome;
typedef void (*UcxReviewFunc)(const UcxReviewOutcome *outcome, gpointer data);

/* The most units that it can send before any verifier. */
gint64 ucx_review_size(const UcxReviewSpec *spec);

/* `on_done` is called once. After a bad citation that is at once, and the caller should cancel what still runs. */
void ucx_review_run(const UcxReviewSpec *spec, UcxDispatch *dispatch, UcxReviewFunc on_done, gpointer data);

/* Tells a model which change is under review and where its files are. The caller frees it. */
char *ucx_review_target(const UcxEvidence *evidence);
