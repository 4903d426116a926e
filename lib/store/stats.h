/* What some units came to, in a form that adds up: of one run, or of any number of runs. */
#pragma once
#include "protocol/result.h"

/* The damaged lines that are named; the rest are only counted. */
#define UCX_MAX_DAMAGE_NAMED 10

/* The work of one model at one effort. A unit that escalated was tried on several. */
typedef struct {
    char *model, *effort; /* "" if unknown */
    gint64 tried, passed, first_try, ms;
    UcxUsage usage;
} UcxLaneSums;

/* It owns its members; `g_auto(UcxStats) sums = {0}` frees them. A unit counts each time that it is executed. */
typedef struct {
    gint64 runs, ms;
    gint64 ok, failed, skipped, cancelled, reused;
    gint64 first_try, escalated; /* of the ok ones; the rest passed after a repair */
    gint64 reasons[UCX_REASON_COUNT];
    gint64 fixed, tested, unbroken, flaky; /* of the ok ones, by what their checks showed */
    gint64 held, unproved;                 /* of those that failed for `tests` */
    gint64 false_claims, weakened;         /* turns; the latter are among the former */
    gint64 sent, returned,
        stayed; /* bytes: of the caller's input, of what was printed, and of answers, patches and logs */
    UcxUsage usage;
    UcxUsage useful;  /* what passing units spent on the model that passed */
    GPtrArray *lanes; /* of UcxLaneSums; NULL if there are none */
    gint64 damaged;
    GStrv damage; /* where */
} UcxStats;

void ucx_stats_clear(UcxStats *sums);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxStats, ucx_stats_clear)

/* That lane, added if it is new; it belongs to `sums`. Either name may be NULL. */
UcxLaneSums *ucx_stats_lane(UcxStats *sums, const char *model, const char *effort);

static inline guint ucx_stats_lane_count(const UcxStats *sums)
{
    return sums->lanes ? sums->lanes->len : 0;
}

/* Counts the outcome of an execution on `lane`, which is NULL if no model ran. Tokens and time are the caller's. */
void ucx_stats_count(UcxStats *sums, UcxLaneSums *lane, const UcxResult *result, gboolean first_try);

/* Counts a false claim if a turn that ended for `reason`, with `error`, is one: the worker was done, and the disk said
 * otherwise. `error` may be NULL. */
void ucx_stats_count_claim(UcxStats *sums, UcxReason reason, const char *error);

/* Counts a damaged line of the file `name`; `line` is 0 if it is not known. */
void ucx_stats_damage(UcxStats *sums, const char *name, gint64 line);

void ucx_stats_add(UcxStats *sums, const UcxStats *more);

/* The stored form. Writing adds members to `object`; reading fills zeroed sums. */
void ucx_stats_write(const UcxStats *sums, cJSON *object);
void ucx_stats_read(UcxStats *sums, const cJSON *object);
