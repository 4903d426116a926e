#include "batch/supervisor.h"

#include "base/error.h"
#include "base/text.h"
#include "batch/budget.h"
#include "batch/entry.h"
#include "batch/states.h"
#include "batch/stop.h"
#include "store/outage.h"

#include <time.h>

enum {
    MOST_DEATHS = 3,                 /* in a row, with no result between */
    UNKNOWN_RESET_SECONDS = 15 * 60, /* how long --wait-for-quota sleeps if Codex names no time */
};

static void on_rate_limit(UcxRun *run, const UcxEvent *event)
{
    if (run->throttle.hold)
        return;
    gint64 wait = ucx_throttle_refused(&run->throttle, run->entries.working->len);
    if (wait < 0) {
        ucx_stop(run, (UcxStop){UCX_REASON_RATE_LIMIT, event->text, UCX_STATUS_PAUSED, UCX_EXIT_UNAVAILABLE,
                                .gentle = TRUE});
        return;
    }
    ucx_events_record(
        run->events,
        (UcxEvent){.event = UCX_EVENT_RATE_LIMIT, .text = event->text, .units = run->throttle.limit, .ms = wait});
    ucx_throttle_hold(&run->throttle, wait);
}

static char *explain_outage(const UcxEvent *event)
{
    g_autofree char *time = ucx_text_time(event->resets_at);
    if (event->reason == UCX_REASON_QUOTA && event->resets_at)
        return g_strconcat("Codex's quota is spent until ", time, NULL);
    if (event->reason == UCX_REASON_AUTH && event->id)
        return g_strconcat("Codex's login was refused; run: codex login (", event->text, ")", NULL);
    return g_strdup(event->text);
}

/* A reset that is already past, by our clock, is asked about ever more slowly. */
static gint64 quota_wait(UcxRun *run, gint64 resets_at)
{
    gint64 wait = resets_at > time(NULL) ? 1000 * (resets_at - time(NULL))
                  : resets_at            ? ucx_throttle_refused(&run->throttle, run->entries.working->len)
                                         : -1;
    return wait < 0 ? 1000 * UNKNOWN_RESET_SECONDS : wait;
}

/* Codex is out of quota, logged out or unable to start. */
static void on_outage(UcxRun *run, const UcxEvent *event)
{
    g_autofree char *message = explain_outage(event);
    if (event->reason == UCX_REASON_INVALID) {
        ucx_stop_refused(run, message);
        return;
    }
    if (event->reason != UCX_REASON_CODEX) {
        ucx_outage_note(event->reason, event->resets_at);
        ucx_events_record(run->events, (UcxEvent){.event = UCX_EVENT_QUOTA,
                                                  .reason = event->reason,
                                                  .text = message,
                                                  .resets_at = event->resets_at});
    }
    if (event->reason == UCX_REASON_QUOTA && run->settings->wait_for_quota)
        ucx_throttle_hold(&run->throttle, quota_wait(run, event->resets_at));
    else
        ucx_stop(run, (UcxStop){event->reason, message, UCX_STATUS_PAUSED, UCX_EXIT_UNAVAILABLE, .gentle = TRUE,
                                .resets_at = event->resets_at});
}

static void on_usage(UcxEntry *entry, const UcxUsage *usage)
{
    UcxRun *run = entry->run;
    if (!run->done.spent && !run->stop.reason)
        ucx_outage_forget();
    ucx_usage_add(&entry->usage, usage);
    ucx_throttle_answered(&run->throttle);
    ucx_budget_spend(run, usage);
}

static void on_started(UcxEntry *entry, UcxEvent event)
{
    UcxRun *run = entry->run;
    entry->started = run->done.any_started = TRUE;
    g_clear_pointer(&entry->told, g_free);
    if (!event.source)
        event.source = (char *)ucx_origin_name(
            g_strcmp0(event.model, run->settings->model) == 0 ? run->settings->origin[UCX_SET_MODEL] : UCX_FROM_UNIT);
    ucx_entry_record(entry, event);
}

static void on_event(const UcxEvent *event, gpointer data)
{
    UcxRun *run = ((UcxSupervisor *)data)->run;
    UcxEntry *entry = ucx_entry_find(run, event->id);
    gboolean waits = event->event == UCX_EVENT_RATE_LIMIT || event->event == UCX_EVENT_QUOTA;
    if (waits && entry)
        ucx_states_park(entry);
    if (event->event == UCX_EVENT_RATE_LIMIT)
        on_rate_limit(run, event);
    else if (event->event == UCX_EVENT_QUOTA)
        on_outage(run, event);
    else if (entry && event->event == UCX_EVENT_UNIT_STARTED)
        on_started(entry, *event);
    else if (entry)
        ucx_entry_record(entry, *event);
    else
        ucx_events_record(run->events, *event);
    if (waits && entry && run->stop.reason)
        ucx_states_release(entry);
    if (entry && event->event == UCX_EVENT_UNIT_USAGE)
        on_usage(entry, &event->usage);
    if (event->event == UCX_EVENT_CHECK_RAN)
        run->done.check_ms = MAX(run->done.check_ms, event->ms);
    if (event->event == UCX_EVENT_MODEL_RESOLVED)
        g_hash_table_insert(ucx_reuse_pins(run->reuse), g_strdup(event->text), g_strdup(event->model));
}

static void on_order(UcxOrder *order, gpointer data)
{
    UcxRun *run = ((UcxSupervisor *)data)->run;
    if (order->kind == UCX_ORDER_FATAL)
        on_outage(run, &(UcxEvent){.reason = order->reason, .text = order->error});
    const UcxForecast *forecast = order->kind == UCX_ORDER_PLANNED ? ucx_forecasts_learn(run->forecasts, order) : NULL;
    if (forecast && forecast->answer.error && (run->input.whole || run->settings->dry_run)) {
        g_autofree char *message = g_strconcat(forecast->where ? forecast->where : "", forecast->where ? ": " : "",
                                               forecast->answer.error, NULL);
        ucx_stop_refused(run, message);
    }
}

static void on_result(UcxResult *result, UcxProspect prospect, gpointer data)
{
    UcxSupervisor *supervisor = data;
    UcxEntry *entry = ucx_entry_find(supervisor->run, result->id);
    if (entry && entry->state != UCX_ENTRY_DONE) {
        supervisor->deaths = 0;
        ucx_states_outcome(entry, result, prospect);
    }
}

static void on_gone(gboolean died, gpointer data)
{
    UcxSupervisor *supervisor = data;
    UcxRun *run = supervisor->run;
    if (died && ++supervisor->deaths > MOST_DEATHS)
        ucx_stop(run, (UcxStop){UCX_REASON_CODEX, "Codex or the worker keeps dying; run ucx-doctor", UCX_STATUS_PAUSED,
                                .exit = UCX_EXIT_UNAVAILABLE});
    if (died && !run->stop.status)
        ucx_supervisor_start(supervisor);
    ucx_states_recover(run);
}

UcxWorkerPipe *ucx_supervisor_pipe(UcxSupervisor *supervisor)
{
    return ucx_worker_pipe_new(&(UcxWorkerPipeSpec){on_event, on_order, on_result, on_gone, supervisor});
}

static void send_pin(gpointer lane, gpointer model, gpointer worker)
{
    ucx_worker_pipe_send(worker, &(UcxOrder){.kind = UCX_ORDER_PIN, .id = lane, .model = model});
}

void ucx_supervisor_start(UcxSupervisor *supervisor)
{
    UcxRun *run = supervisor->run;
    g_autoptr(GError) error = NULL;
    if (!ucx_worker_pipe_start(run->worker, run->dir, run->settings, &error)) {
        ucx_stop_broken(run, UCX_REASON_SYSTEM, error->message);
        return;
    }
    g_hash_table_foreach(ucx_reuse_pins(run->reuse), send_pin, run->worker);
    ucx_forecasts_ask_again(run->forecasts);
}
