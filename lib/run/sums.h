/* What some units came to, in a form that adds up: of one run, or of any number of runs. */
#pragma once
#include "base/result.h"

/* The damaged lines that are named; the rest are only counted. */
#define UCX_MAX_DAMAGE_NAMED 10

/* The work of one model at one effort. A unit that escalated was tried on several. */
typedef struct {
    char *model, *effort; /* "" if unknown */
    gint64 tried, passed, first_try, ms;
    UcxUsage usage;
} UcxLaneSums;

/* It owns its members; `g_auto(UcxSums) sums = {0}` frees them. A unit counts each time that it is executed. */
typedef struct {
    gint64 runs, ms;
    gint64 ok, failed, skipped, cancelled, reused;
    gint64 first_try, escalated; /* of the ok ones; the rest passed after a repair */
    gint64 reasons[UCX_REASON_COUNT];
    gint64 false_claims;
    gint64 sent, returned,
        stayed; /* bytes: of the caller's input, of what was printed, and of answers, patches and logs */
    UcxUsage usage;
    UcxUsage useful;  /* what passing units spent on the model that passed */
    GPtrArray *lanes; /* of UcxLaneSums; NULL if there are none */
    gint64 damaged;
    GStrv damage; /* where */
} UcxSums;

void ucx_sums_clear(UcxSums *sums);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxSums, ucx_sums_clear)

/* That lane, added if it is new; it belongs to `sums`. Either name may be NULL. */
UcxLaneSums *ucx_sums_lane(UcxSums *sums, const char *model, const char *effort);

static inline guint ucx_sums_lane_count(const UcxSums *sums)
{
    return sums->lanes ? sums->lanes->len : 0;
}

/* Counts the outcome of an execution on `lane`, which is NULL if no model ran. Tokens and time are the caller's. */
void ucx_sums_count(UcxSums *sums, UcxLaneSums *lane, const UcxResult *result, gboolean first_try);

/* Counts a false claim if a turn that ended for `reason` is one: the worker was done, and the disk said otherwise. */
void ucx_sums_count_claim(UcxSums *sums, UcxReason reason);

/* Counts a damaged line of the file `name`; `line` is 0 if it is not known. */
void ucx_sums_damage(UcxSums *sums, const char *name, gint64 line);

void ucx_sums_add(UcxSums *sums, const UcxSums *more);

/* The stored form. Writing adds members to `object`; reading fills zeroed sums. */
void ucx_sums_write(const UcxSums *sums, cJSON *object);
void ucx_sums_read(UcxSums *sums, const cJSON *object);
