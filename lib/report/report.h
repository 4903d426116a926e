/* A report: the sums of the chosen runs, the hook's decisions, Claude's own tokens, and what that saved. */
#pragma once
#include "hook/decision_log.h"
#include "store/stats_cache.h"

/* The days of history in a report, today included. */
#define UCX_REPORT_DAYS 30

/* Which runs. Each member narrows the choice. */
typedef struct {
    gint64 since;        /* those active since then, in ms since the epoch */
    const char *session; /* those of the Claude Code session whose id starts so */
    const char *run;     /* the one whose id starts so */
    const char *results; /* none, but the result lines in this file ("-" is stdin) */
    char *const *prices; /* the setting */
    UcxTotalsMode mode;
} UcxQuery;

typedef struct {
    gint64 ok, failed, tokens;
} UcxDay;

/* An estimate, in Claude's tokens. */
typedef struct {
    gint64 work, overhead;
    gboolean priced;
    double money; /* the price of both to Claude, less the workers' cost */
} UcxSaving;

typedef struct {
    UcxStats sums;       /* its lanes in order, the busiest first; its damage is that of all that was read */
    gboolean of_results; /* result lines do not tell a repair from an escalation */
    gboolean has_routes, has_claude;
    gint64 routes[UCX_ROUTE_COUNT], holds[UCX_HOLD_COUNT];
    UcxStats claude; /* as ucx_transcript_sum fills it */
    GDate today;
    UcxDay days[UCX_REPORT_DAYS]; /* of the runs that started on each, today first */
    GStrv prices;
    UcxSaving saving;
} UcxReport;

/* Errors are UCX_EXIT_USAGE: a file that cannot be read, a run that is unknown or not unique. */
UcxReport *ucx_report_new(const UcxQuery *query, GError **error);
void ucx_report_free(UcxReport *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UcxReport, ucx_report_free)

/* Parses a span back from now (7d) or a local date or time (2027-01-31, 2027-01-31T09:00) into ms since the epoch. */
gboolean ucx_report_since(const char *text, gint64 *since, GError **error);

/* The cost of all the lanes of `sums`. FALSE if none has tokens, or one that has lacks a price. */
gboolean ucx_report_cost(const UcxReport *report, const UcxStats *sums, double *cost);

/* Why the report has no money, or no total of it, with the cure; NULL if nothing is missing. The caller frees it. */
char *ucx_report_unpriced(const UcxReport *report);

/* The lane's input and output tokens for each unit that it passed; 0 if it passed none. */
gint64 ucx_report_per_pass(const UcxLaneSums *lane);

/* The caller frees them. */
cJSON *ucx_report_to_json(const UcxReport *report);
char *ucx_report_to_text(const UcxReport *report, gboolean colour);
