/* A report for scripts and the dashboard. A count of zero is written; only what is not known is left out. */
#include "report/report.h"

#include "settings/prices.h"

#include <math.h>

static void add_count(cJSON *object, const char *name, gint64 count)
{
    cJSON_AddNumberToObject(object, name, (double)count);
}

static void add_money(cJSON *object, const char *name, double amount)
{
    cJSON_AddNumberToObject(object, name, round(amount * 1e6) / 1e6);
}

static void add_tokens(cJSON *object, const UcxUsage *usage)
{
    cJSON *tokens = cJSON_AddObjectToObject(object, "tokens");
    add_count(tokens, "fresh", usage->input - usage->cached);
    add_count(tokens, "cached", usage->cached);
    add_count(tokens, "output", usage->output);
    cJSON *cache = cJSON_AddObjectToObject(object, "cache");
    add_count(cache, "written", usage->written);
    if (usage->input > 0)
        cJSON_AddNumberToObject(cache, "hit_rate", round(1e3 * usage->cached / usage->input) / 1e3);
}

static void add_spending(cJSON *object, const UcxReport *report, const UcxStats *sums)
{
    double cost;
    add_tokens(object, &sums->usage);
    if (ucx_report_cost(report, sums, &cost))
        add_money(object, "cost", cost);
}

static cJSON *add_lane(cJSON *array, const UcxReport *report, const UcxLaneSums *lane)
{
    cJSON *item = cJSON_CreateObject();
    cJSON_AddItemToArray(array, item);
    cJSON_AddStringToObject(item, "model", lane->model);
    add_tokens(item, &lane->usage);
    double cost;
    if (ucx_prices_cost(report->prices, lane->model, &lane->usage, &cost))
        add_money(item, "cost", cost);
    return item;
}

static void add_outcomes(cJSON *json, const UcxReport *report)
{
    const UcxStats *sums = &report->sums;
    cJSON *units = cJSON_AddObjectToObject(json, "units");
    add_count(units, "total", sums->ok + sums->failed + sums->skipped + sums->cancelled);
    add_count(units, "ok", sums->ok);
    add_count(units, "failed", sums->failed);
    add_count(units, "skipped", sums->skipped);
    add_count(units, "cancelled", sums->cancelled);
    add_count(units, "reused", sums->reused);
    cJSON *passed = cJSON_AddObjectToObject(json, "passed");
    add_count(passed, "first_try", sums->first_try);
    add_count(passed, report->of_results ? "later" : "after_repair", sums->ok - sums->first_try - sums->escalated);
    if (!report->of_results || sums->escalated)
        add_count(passed, "after_escalation", sums->escalated);
    cJSON *failures = cJSON_AddObjectToObject(json, "failures");
    for (UcxReason reason = 0; reason < UCX_REASON_COUNT; reason++)
        ucx_json_add_int(failures, reason ? ucx_reason_names[reason] : "unknown", sums->reasons[reason]);
    add_count(json, "false_claims", sums->false_claims);
}

static void add_evidence(cJSON *json, const UcxStats *sums)
{
    cJSON *evidence = cJSON_AddObjectToObject(json, "evidence");
    add_count(evidence, "fixed", sums->fixed);
    add_count(evidence, "tested", sums->tested);
    add_count(evidence, "unbroken", sums->unbroken);
    add_count(evidence, "none", sums->ok - sums->fixed - sums->tested - sums->unbroken);
    add_count(evidence, "flaky", sums->flaky);
    add_count(evidence, "held", sums->held);
    add_count(evidence, "unproved", sums->unproved);
    add_count(evidence, "weakened", sums->weakened);
}

static void add_lanes(cJSON *json, const UcxReport *report)
{
    cJSON *lanes = cJSON_AddArrayToObject(json, "lanes");
    for (guint i = 0; i < ucx_stats_lane_count(&report->sums); i++) {
        const UcxLaneSums *lane = report->sums.lanes->pdata[i];
        cJSON *item = add_lane(lanes, report, lane);
        cJSON_AddStringToObject(item, "effort", lane->effort);
        add_count(item, "tried", lane->tried);
        add_count(item, "passed", lane->passed);
        add_count(item, "first_try", lane->first_try);
        add_count(item, "ms", lane->ms);
        ucx_json_add_int(item, "tokens_per_pass", ucx_report_per_pass(lane));
    }
}

static void add_claude(cJSON *json, const UcxReport *report)
{
    cJSON *claude = cJSON_AddObjectToObject(json, "claude");
    add_spending(claude, report, &report->claude);
    cJSON *models = cJSON_AddArrayToObject(claude, "models");
    for (guint i = 0; i < ucx_stats_lane_count(&report->claude); i++) {
        const UcxLaneSums *lane = report->claude.lanes->pdata[i];
        cJSON *item = add_lane(models, report, lane);
        cJSON_AddStringToObject(item, "role", lane->effort);
        add_count(item, "replies", lane->tried);
    }
}

static void add_days(cJSON *json, const UcxReport *report)
{
    cJSON *days = cJSON_AddArrayToObject(json, "days");
    for (int ago = UCX_REPORT_DAYS - 1; ago >= 0; ago--) {
        const UcxDay *day = &report->days[ago];
        if (!day->ok && !day->failed && !day->tokens)
            continue;
        GDate date = report->today;
        g_date_subtract_days(&date, ago);
        char name[sizeof "2027-01-31"];
        g_date_strftime(name, sizeof name, "%Y-%m-%d", &date);
        cJSON *item = cJSON_CreateObject();
        cJSON_AddItemToArray(days, item);
        cJSON_AddStringToObject(item, "day", name);
        add_count(item, "ok", day->ok);
        add_count(item, "failed", day->failed);
        add_count(item, "tokens", day->tokens);
    }
}

cJSON *ucx_report_to_json(const UcxReport *report)
{
    const UcxStats *sums = &report->sums;
    cJSON *json = ucx_record_new("report");
    add_count(json, "runs", sums->runs);
    if (!report->of_results)
        add_count(json, "ms", sums->ms);
    add_outcomes(json, report);
    add_evidence(json, sums);
    add_spending(json, report, sums);
    g_autofree char *unpriced = ucx_report_unpriced(report);
    ucx_json_add_string(json, "unpriced", unpriced);
    add_lanes(json, report);
    cJSON *bytes = cJSON_AddObjectToObject(json, "bytes");
    add_count(bytes, "returned", sums->returned);
    if (!report->of_results) {
        add_count(bytes, "on_disk", sums->stayed);
        add_count(bytes, "sent", sums->sent);
    }
    cJSON *routing = report->has_routes ? cJSON_AddObjectToObject(json, "routing") : NULL;
    for (UcxRoute route = UCX_ROUTE_KEPT; routing && route < UCX_ROUTE_COUNT; route++)
        add_count(routing, ucx_route_names[route], report->routes[route]);
    cJSON *held = report->has_routes ? cJSON_AddObjectToObject(json, "held") : NULL;
    for (UcxHold hold = UCX_HOLD_HOOK; held && hold < UCX_HOLD_COUNT; hold++)
        add_count(held, ucx_hold_names[hold], report->holds[hold]);
    if (report->has_claude)
        add_claude(json, report);
    cJSON *estimate = cJSON_AddObjectToObject(json, "estimate");
    add_count(estimate, "work", report->saving.work);
    add_count(estimate, "overhead", report->saving.overhead);
    add_count(estimate, "tokens_saved", report->saving.work - report->saving.overhead);
    if (report->saving.priced)
        add_money(estimate, "money_saved", report->saving.money);
    add_days(json, report);
    add_count(json, "damaged", sums->damaged);
    cJSON_AddItemToObject(json, "damage", ucx_json_from_list(sums->damage));
    return json;
}
