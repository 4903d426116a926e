#include "batch/schedule.h"

#include "base/error.h"
#include "batch/budget.h"
#include "batch/entry.h"
#include "batch/landing.h"
#include "batch/run_checks.h"
#include "batch/states.h"
#include "batch/stop.h"

static void show_plan(UcxEntry *entry)
{
    UcxRun *run = entry->run;
    const UcxOrder *answer = entry->reused
                                 ? &(UcxOrder){.model = entry->earlier->model, .effort = entry->earlier->effort}
                                 : &entry->forecast->answer;
    g_autoptr(UcxUnit) unit = ucx_entry_unit(entry, NULL);
    g_autoptr(cJSON) plan = ucx_record_new("plan");
    ucx_json_add_string(plan, "id", entry->id);
    ucx_json_add_string(plan, "action", entry->reused ? "reuse" : "run");
    ucx_json_add_string(plan, "model", answer->model);
    ucx_json_add_string(plan, "effort", answer->effort);
    if (unit && !entry->reused) {
        ucx_json_add_string(plan, "source", answer->text ? answer->text : ucx_origin_name(unit->origin[UCX_SET_MODEL]));
        ucx_json_add_string(plan, "sandbox", unit->sandbox);
        ucx_json_add_string(plan, "isolation", unit->isolation);
        ucx_json_set(plan, "after", unit->after ? ucx_json_from_list(unit->after) : NULL);
    }
    ucx_json_add_string(plan, "label", entry->label);
    ucx_json_add_string(plan, "verify", unit && !entry->reused ? unit->verify : NULL);
    if (run->up)
        ucx_writer_json(run->up, plan);
    else
        ucx_results_plan(run->output, plan);
    ucx_states_settle(entry, &(UcxResult){.status = UCX_STATUS_OK});
}

static const UcxEntry *failed_before(const UcxEntry *entry)
{
    for (const GSList *link = entry->after; link; link = link->next)
        if (((UcxEntry *)link->data)->status != UCX_STATUS_OK)
            return link->data;
    return NULL;
}

/* Of a file, nothing starts until it is known that all of it can. */
static gboolean is_foreseen(const UcxEntry *entry)
{
    const UcxRun *run = entry->run;
    return !entry->forecast ||
           (entry->forecast->known && (!run->input.whole || ucx_forecasts_all_known(run->forecasts)));
}

/* Deals with a ready entry that is not to run. */
static gboolean turn_away(UcxRun *run, UcxEntry *entry)
{
    const UcxForecast *forecast = entry->forecast;
    if (run->stop.reason && (entry->kind == UCX_ORDER_UNIT || (run->stop.status && entry->kind == UCX_ORDER_CHECK))) {
        ucx_states_give_up(entry, UCX_STATUS_SKIPPED, run->stop.reason, run->stop.message);
    } else if (failed_before(entry) && !entry->looks) {
        g_autofree char *message = g_strdup_printf("it follows %s, which is not ok", failed_before(entry)->id);
        ucx_states_give_up(entry, UCX_STATUS_SKIPPED, UCX_REASON_DEPENDENCY, message);
    } else if (forecast && forecast->answer.error) {
        ucx_states_give_up(entry, UCX_STATUS_FAILED, UCX_REASON_INVALID, forecast->answer.error);
    } else if (run->settings->dry_run && is_foreseen(entry)) {
        show_plan(entry);
    } else if (entry->kind == UCX_ORDER_LAND) {
        ucx_states_start(entry);
    } else {
        return FALSE;
    }
    return TRUE;
}

static gboolean may_start(UcxRun *run, UcxRunChecks *checks, const UcxEntry *entry)
{
    if (entry->forecast && (!is_foreseen(entry) || !ucx_run_checks_first(checks, entry)))
        return FALSE;
    gboolean landing = run->entries.counts[UCX_ENTRY_PASSED] || run->entries.counts[UCX_ENTRY_LANDING];
    /* One at a time, each finds the work of those before it. */
    if (entry->writes &&
        (run->entries.exclusive || (entry->alone && run->entries.writers) || (landing && run->settings->max == 1)))
        return FALSE;
    return ucx_budget_allows(run, entry);
}

static UcxEntry *next_in_line(UcxRun *run, UcxRunChecks *checks)
{
    UcxEntry *entry;
    while ((entry = ucx_states_first(run, UCX_ENTRY_READY)) && turn_away(run, entry))
        continue;
    if (run->entries.counts[UCX_ENTRY_PARKED])
        return run->stop.reason ? NULL : ucx_states_first(run, UCX_ENTRY_PARKED);
    if (entry)
        return may_start(run, checks, entry) ? entry : NULL;
    return run->entries.working->len || run->entries.counts[UCX_ENTRY_DELAYED] ||
                   run->entries.counts[UCX_ENTRY_PASSED] || run->entries.counts[UCX_ENTRY_LANDING]
               ? NULL
               : ucx_states_first(run, UCX_ENTRY_CONFLICTED);
}

static UcxEntry *next_to_start(UcxRun *run, UcxRunChecks *checks)
{
    UcxEntry *entry = next_in_line(run, checks);
    gboolean has_room = !run->throttle.yield && run->entries.counts[UCX_ENTRY_RUNNING] < run->throttle.limit;
    return entry && has_room && !(run->throttle.hold && entry->kind == UCX_ORDER_UNIT) ? entry : NULL;
}

static gboolean take_slot(UcxRun *run, UcxEntry *entry)
{
    g_autoptr(GError) error = NULL;
    if (!run->settings->machine_max || (entry->slot = ucx_throttle_take_slot(run->settings->machine_max, &error)) >= 0)
        return TRUE;
    if (error) {
        ucx_stop_broken(run, UCX_REASON_SYSTEM, error->message);
        return FALSE;
    }
    if (!entry->waits)
        ucx_entry_record_wait(entry, "waiting for a slot of the machine");
    ucx_throttle_yield(&run->throttle);
    return FALSE;
}

static void release(gpointer id G_GNUC_UNUSED, gpointer entry, gpointer data G_GNUC_UNUSED)
{
    ucx_states_release(entry);
}

/* TRUE when there is no more to do. */
static gboolean advance(UcxRun *run, UcxRunChecks *checks, UcxLandingRounds *rounds)
{
    run->changed = FALSE;
    if (run->stop.unheeded)
        g_hash_table_foreach(run->entries.by_id, release, NULL);
    run->stop.unheeded = FALSE;
    for (UcxEntry *entry; (entry = next_to_start(run, checks)) && take_slot(run, entry);)
        ucx_states_start(entry);
    ucx_landing_rounds_advance(rounds);
    if (!run->input.ended || run->entries.counts[UCX_ENTRY_DONE] < g_hash_table_size(run->entries.by_id) ||
        !ucx_run_checks_last(checks))
        return FALSE;
    ucx_worker_pipe_dismiss(run->worker);
    return !ucx_worker_pipe_is_open(run->worker);
}

gboolean ucx_schedule(UcxRun *run)
{
    UcxRunChecks checks = {.run = run};
    UcxLandingRounds rounds = {.run = run};
    while (!advance(run, &checks, &rounds))
        g_main_context_iteration(NULL, !run->changed);
    ucx_landing_rounds_clear(&rounds);
    return !checks.failed;
}
