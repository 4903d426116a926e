/* Gathers a report. json.c and text.c show it. */
#include "report/report.h"

#include "base/error.h"
#include "base/lines.h"
#include "base/text.h"
#include "report/transcript.h"
#include "settings/parse.h"
#include "settings/prices.h"
#include "store/runs.h"

#include <string.h>

/* The estimate's two assumptions, which docs/reports.md states. */
enum { BYTES_PER_TOKEN = 4, TOKENS_PER_CALL = 500 };

typedef struct {
    UcxReport *report;
    const UcxQuery *query;
    GHashTable *runs; /* the ids that result lines named */
    gint64 line;
} Gathering;

static gboolean is_chosen(const UcxQuery *query, gint64 time, const char *session)
{
    return time >= query->since && (!query->session || (session && g_str_has_prefix(session, query->session)));
}

static void add_to_day(UcxReport *report, const UcxStatsCache *totals)
{
    if (totals->started <= 0 || totals->started > g_get_real_time() / 1000)
        return;
    GDate date;
    g_date_clear(&date, 1);
    g_date_set_time_t(&date, totals->started / 1000);
    int ago = g_date_days_between(&date, &report->today);
    if (ago < 0 || ago >= UCX_REPORT_DAYS)
        return;
    report->days[ago].ok += totals->sums.ok;
    report->days[ago].failed += totals->sums.failed;
    report->days[ago].tokens += totals->sums.usage.input + totals->sums.usage.output;
}

static void add_run(const UcxStatsCache *totals, gpointer data)
{
    Gathering *gathering = data;
    if (totals->run && !is_chosen(gathering->query, totals->latest, totals->session))
        return;
    ucx_stats_add(&gathering->report->sums, &totals->sums);
    add_to_day(gathering->report, totals);
}

static void add_decision(const UcxDecision *decision, gpointer data)
{
    Gathering *gathering = data;
    if (!decision)
        ucx_stats_damage(&gathering->report->sums, "the hook's log, decisions.jsonl", 0);
    else if (is_chosen(gathering->query, decision->t, decision->session)) {
        gathering->report->routes[decision->route] += decision->count;
        gathering->report->holds[decision->held] += decision->count;
    }
}

static void count_match(const UcxStatsCache *totals, gpointer data)
{
    *(guint *)data += totals->run != NULL;
}

static gboolean add_one_run(Gathering *gathering, const char *run, GError **error)
{
    g_autoptr(GError) missing = NULL;
    g_autofree char *dir = ucx_runs_find(run, &missing);
    if (dir) {
        g_auto(UcxStatsCache) totals = {0};
        if (!ucx_stats_cache_load(&totals, dir, gathering->query->mode, error))
            return FALSE;
        add_run(&totals, gathering);
        return TRUE;
    }
    guint matches = 0;
    ucx_stats_cache_each(run, gathering->query->mode, count_match, &matches);
    if (!*run || matches != 1)
        return ucx_fail(error, UCX_EXIT_USAGE, "%s", missing->message);
    ucx_stats_cache_each(run, gathering->query->mode, add_run, gathering);
    return TRUE;
}

static void add_result(Gathering *gathering, const UcxResult *result, gsize length)
{
    UcxStats *sums = &gathering->report->sums;
    gathering->report->of_results = TRUE;
    sums->runs += g_hash_table_add(gathering->runs, g_strdup(result->run ? result->run : ""));
    sums->returned += length + 1;
    if (result->reused) {
        sums->reused++;
        return;
    }
    gboolean ran = result->attempts || result->usage.input || result->usage.output;
    UcxLaneSums *lane = ran ? ucx_stats_lane(sums, result->model, result->effort) : NULL;
    ucx_stats_count(sums, lane, result, result->attempts <= 1);
    if (!lane)
        return;
    lane->ms += result->ms;
    ucx_usage_add(&lane->usage, &result->usage);
    ucx_usage_add(&sums->usage, &result->usage);
    if (result->status == UCX_STATUS_OK)
        ucx_usage_add(&sums->useful, &result->usage);
}

/* A front end, or --detach, prints one record for the whole run, which then stands for its journal. */
static gboolean add_record(Gathering *gathering, const cJSON *json, gsize length)
{
    const char *kind = ucx_json_string(json, "kind"), *run = ucx_json_string(json, "run");
    if (run && (g_strcmp0(kind, "run") == 0 || g_strcmp0(kind, "launch") == 0))
        return !g_hash_table_add(gathering->runs, g_strdup(run)) || add_one_run(gathering, run, NULL);
    if (kind && !g_str_equal(kind, "result"))
        return TRUE;
    g_auto(UcxResult) result = {0};
    if (!ucx_result_read(&result, json))
        return FALSE;
    add_result(gathering, &result, length);
    return TRUE;
}

static void add_line(const char *line, gsize length, gpointer data)
{
    Gathering *gathering = data;
    const char *path = gathering->query->results;
    if (gathering->line++ == 0 && g_str_has_prefix(line, "\xef\xbb\xbf")) {
        line += 3;
        length -= 3;
    }
    while (length && g_ascii_isspace(line[length - 1]))
        length--;
    g_autoptr(cJSON) json = length ? ucx_json_parse(line, length, NULL) : NULL;
    if (length && !add_record(gathering, json, length))
        ucx_stats_damage(&gathering->report->sums, g_str_equal(path, "-") ? "stdin" : path, gathering->line);
}

static gboolean gather(UcxReport *report, const UcxQuery *query, GError **error)
{
    g_autoptr(GHashTable) runs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Gathering gathering = {.report = report, .query = query, .runs = runs};
    if (query->results)
        return ucx_lines_of_file(query->results, add_line, &gathering, error);
    if (query->run)
        return add_one_run(&gathering, query->run, error);
    ucx_stats_cache_each("", query->mode, add_run, &gathering);
    ucx_decision_log_read(add_decision, &gathering);
    report->has_routes = TRUE;
    report->has_claude = query->session && ucx_transcript_sum(&report->claude, query->session, query->since);
    ucx_stats_add(&report->sums, &(UcxStats){.damaged = report->claude.damaged, .damage = report->claude.damage});
    return TRUE;
}

gboolean ucx_report_cost(const UcxReport *report, const UcxStats *sums, double *cost)
{
    *cost = 0;
    for (guint i = 0; i < ucx_stats_lane_count(sums); i++) {
        const UcxLaneSums *lane = sums->lanes->pdata[i];
        double part = 0;
        if ((lane->usage.input || lane->usage.output) &&
            !ucx_prices_cost(report->prices, lane->model, &lane->usage, &part))
            return FALSE;
        *cost += part;
    }
    return sums->usage.input || sums->usage.output;
}

char *ucx_report_unpriced(const UcxReport *report)
{
    if (!report->sums.usage.input && !report->sums.usage.output)
        return NULL;
    if (!report->prices)
        return g_strdup("to see money too, run: ucx-config set prices 'MODEL=FRESH/CACHED/OUTPUT'");
    double cost;
    for (guint i = 0; i < ucx_stats_lane_count(&report->sums); i++) {
        const UcxLaneSums *lane = report->sums.lanes->pdata[i];
        if ((lane->usage.input || lane->usage.output) &&
            !ucx_prices_cost(report->prices, lane->model, &lane->usage, &cost))
            return g_strconcat("no total cost: the setting prices has none for ",
                               *lane->model ? lane->model : "an unknown model", NULL);
    }
    return report->saving.priced ? NULL : g_strdup("no money saved is shown: the setting prices has none for claude");
}

gint64 ucx_report_per_pass(const UcxLaneSums *lane)
{
    return lane->passed ? (lane->usage.input + lane->usage.output) / lane->passed : 0;
}

static void estimate(UcxReport *report)
{
    const UcxStats *sums = &report->sums;
    UcxUsage work = {.input = sums->useful.input - sums->useful.cached, .output = sums->useful.output};
    UcxUsage overhead = {.input = sums->returned / BYTES_PER_TOKEN,
                         .output = sums->sent / BYTES_PER_TOKEN + sums->runs * TOKENS_PER_CALL};
    double avoided = 0, spent = 0, workers = 0;
    report->saving.work = work.input + work.output;
    report->saving.overhead = overhead.input + overhead.output;
    report->saving.priced = ucx_prices_cost(report->prices, "claude", &work, &avoided) &&
                            ucx_prices_cost(report->prices, "claude", &overhead, &spent) &&
                            ucx_report_cost(report, sums, &workers);
    report->saving.money = avoided - spent - workers;
}

static int busiest_first(gconstpointer a, gconstpointer b)
{
    const UcxLaneSums *x = *(UcxLaneSums *const *)a, *y = *(UcxLaneSums *const *)b;
    if (x->tried != y->tried)
        return x->tried < y->tried ? 1 : -1;
    return g_str_equal(x->model, y->model) ? strcmp(x->effort, y->effort) : strcmp(x->model, y->model);
}

UcxReport *ucx_report_new(const UcxQuery *query, GError **error)
{
    g_autoptr(UcxReport) report = g_new0(UcxReport, 1);
    g_date_set_time_t(&report->today, g_get_real_time() / G_USEC_PER_SEC);
    report->prices = g_strdupv((GStrv)query->prices);
    if (!gather(report, query, error))
        return NULL;
    if (report->sums.lanes)
        g_ptr_array_sort(report->sums.lanes, busiest_first);
    if (report->claude.lanes)
        g_ptr_array_sort(report->claude.lanes, busiest_first);
    estimate(report);
    return g_steal_pointer(&report);
}

void ucx_report_free(UcxReport *report)
{
    ucx_stats_clear(&report->sums);
    ucx_stats_clear(&report->claude);
    g_strfreev(report->prices);
    g_free(report);
}

gboolean ucx_report_since(const char *text, gint64 *since, GError **error)
{
    /* ISO 8601 wants the seconds, so supply what a date, or a time to the minute, lacks. */
    static const char *const endings[] = {"", ":00", "T00:00:00", NULL};
    g_autoptr(GTimeZone) local = g_time_zone_new_local();
    UCX_EACH_STRING (ending, endings) {
        g_autofree char *whole = g_strconcat(text, ending, NULL);
        g_autoptr(GDateTime) time = strchr(text, '-') ? g_date_time_new_from_iso8601(whole, local) : NULL;
        if (time) {
            *since = g_date_time_to_unix(time) * 1000;
            return TRUE;
        }
    }
    /* A bare number would be seconds, where days or a year were meant. */
    gint64 span;
    if (!text[strspn(text, "0123456789")] || !ucx_value_time(text, &span, NULL))
        return ucx_fail(error, UCX_EXIT_USAGE,
                        "--since: \"%s\" is neither a span (90m, 12h, 7d) nor a date (2027-01-31, 2027-01-31T09:00)",
                        text);
    *since = g_get_real_time() / 1000 - span;
    return TRUE;
}
