/* Speaks to the run's one serving worker, and starts another if it dies. */
#include "base/error.h"
#include "base/file.h"
#include "base/os.h"
#include "base/paths.h"
#include "base/text.h"
#include "batch/internal.h"
#include "store/outage.h"
#include "store/runs.h"

#include <time.h>

enum {
    MOST_DEATHS = 3,                 /* in a row, with no result between */
    UNKNOWN_RESET_SECONDS = 15 * 60, /* how long --wait-for-quota sleeps if Codex names no time */
    DROP_GRACE_MS = 600,
};

void ucx_worker_pipe_send(UcxRun *run, const UcxOrder *order)
{
    g_autoptr(cJSON) json = ucx_order_to_json(order);
    if (run->worker)
        ucx_child_send(run->worker, json);
}

void ucx_worker_pipe_ask(UcxRun *run, const UcxForecast *forecast)
{
    g_autoptr(cJSON) fields = ucx_json_parse(forecast->fields, -1, NULL);
    if (!forecast->known)
        ucx_worker_pipe_send(run, &(UcxOrder){.kind = UCX_ORDER_PLAN, .id = forecast->id, .fields = fields});
}

static char *dir_of(const UcxRun *run, gint64 n)
{
    return n ? ucx_runs_unit_dir(run->dir, n) : NULL;
}

static void give_landing(UcxEntry *entry)
{
    g_autoptr(cJSON) fields = entry->checks && !entry->looks ? ucx_json_parse(entry->checks, -1, NULL) : NULL;
    g_autofree char *dir = dir_of(entry->run, entry->n);
    g_autoptr(cJSON) exempt = ucx_landing_queue_exempt(entry);
    ucx_entry_move(entry, UCX_ENTRY_LANDING);
    ucx_worker_pipe_send(entry->run, &(UcxOrder){.kind = UCX_ORDER_LAND,
                                                 .id = entry->id,
                                                 .fields = fields,
                                                 .dir = dir,
                                                 .look = entry->looks,
                                                 .upheld = !entry->direct,
                                                 .value = exempt});
}

static GStrv dirs_to_build_on(const UcxEntry *entry)
{
    g_autoptr(GStrvBuilder) dirs = g_strv_builder_new();
    for (const GSList *link = entry->isolated ? entry->after : NULL; link; link = link->next) {
        const UcxEntry *earlier = link->data;
        g_autofree char *dir = dir_of(entry->run, ucx_entry_stands_apart(earlier) ? earlier->n : 0);
        if (dir)
            g_strv_builder_add(dirs, dir);
    }
    return g_strv_builder_end(dirs);
}

static void give_work(UcxEntry *entry, const UcxUnit *unit)
{
    UcxRun *run = entry->run;
    g_autoptr(cJSON) fields = ucx_settings_to_json(unit, UCX_USE_FIELD, UCX_FROM_SAVED);
    g_auto(GStrv) after_dirs = dirs_to_build_on(entry);
    gboolean joins = entry->after && entry->after->next;
    g_autofree char *dir = dir_of(run, entry->n);
    g_autofree char *earlier_dir = dir_of(run, entry->rework ? 0 : entry->edited);
    gboolean has_own = entry->rework || ucx_file_size(dir, UCX_FILE_CHECKPOINT);
    g_autofree char *prior_dir = dir_of(run, has_own ? entry->n : entry->prior);
    ucx_entry_move(entry, UCX_ENTRY_RUNNING);
    ucx_worker_pipe_send(run, &(UcxOrder){.kind = entry->kind,
                                          .id = entry->id,
                                          .fields = fields,
                                          .text = entry->told,
                                          .dir = dir,
                                          .after_dir = joins ? NULL : after_dirs[0],
                                          .joined_dirs = joins && after_dirs[0] ? after_dirs : NULL,
                                          .earlier_dir = earlier_dir,
                                          .prior_dir = prior_dir,
                                          .lone = run->input_ended && run->admitted == 1,
                                          .again = entry->again,
                                          .rework = entry->rework,
                                          .queued = entry->checks || (run->checked && !entry->direct),
                                          .baseline = entry->baseline,
                                          .anew = entry->kind == UCX_ORDER_CHECK && !entry->own,
                                          .since = entry->since});
}

void ucx_worker_pipe_give(UcxEntry *entry)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(UcxUnit) unit = NULL;
    ucx_run_start_phase(entry->run, entry->looks ? NULL : entry->phase);
    if (entry->state == UCX_ENTRY_PASSED) {
        give_landing(entry);
    } else if (entry->state == UCX_ENTRY_PARKED) {
        ucx_entry_move(entry, UCX_ENTRY_RUNNING);
        ucx_worker_pipe_send(entry->run, &(UcxOrder){.kind = UCX_ORDER_CONTINUE, .id = entry->id});
    } else if ((unit = ucx_entry_unit(entry, &error))) {
        give_work(entry, unit);
    } else {
        ucx_entry_give_up(entry, UCX_STATUS_FAILED, UCX_REASON_INVALID, error->message);
    }
}

void ucx_worker_pipe_steer(UcxRun *run, const UcxOrder *order)
{
    UcxEntry *entry = order->id && order->text ? g_hash_table_lookup(run->entries, order->id) : NULL;
    if (entry && (entry->state == UCX_ENTRY_RUNNING || entry->state == UCX_ENTRY_PARKED)) {
        ucx_worker_pipe_send(run, &(UcxOrder){.kind = UCX_ORDER_STEER, .id = order->id, .text = order->text});
    } else if (entry) {
        gboolean in_time = entry->kind == UCX_ORDER_UNIT && entry->state != UCX_ENTRY_DONE;
        g_autofree char *before = in_time ? entry->told : NULL;
        if (in_time)
            entry->told = g_strconcat(before ? before : "", before ? "\n\n" : "", order->text, NULL);
        ucx_run_record_unit(entry, (UcxEvent){.event = UCX_EVENT_UNIT_STEERED,
                                              .text = order->text,
                                              .status = in_time ? UCX_STATUS_OK : UCX_STATUS_FAILED});
    }
}

static void on_rate_limit(UcxRun *run, const UcxEvent *event)
{
    if (run->hold)
        return;
    gint64 wait = ucx_throttle_refused(&run->throttle, ucx_run_in_worker(run));
    if (wait < 0) {
        ucx_run_stop(run, (UcxStop){UCX_REASON_RATE_LIMIT, event->text, UCX_STATUS_PAUSED, UCX_EXIT_UNAVAILABLE,
                                    .gentle = TRUE});
        return;
    }
    ucx_run_record(
        run, (UcxEvent){.event = UCX_EVENT_RATE_LIMIT, .text = event->text, .units = run->throttle.limit, .ms = wait});
    ucx_run_hold(run, wait);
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
                  : resets_at            ? ucx_throttle_refused(&run->throttle, ucx_run_in_worker(run))
                                         : -1;
    return wait < 0 ? 1000 * UNKNOWN_RESET_SECONDS : wait;
}

/* Codex is out of quota, logged out or unable to start. */
static void on_outage(UcxRun *run, const UcxEvent *event)
{
    g_autofree char *message = explain_outage(event);
    if (event->reason == UCX_REASON_INVALID) {
        ucx_run_refuse(run, message);
        return;
    }
    if (event->reason != UCX_REASON_CODEX) {
        ucx_outage_note(event->reason, event->resets_at);
        ucx_run_record(run, (UcxEvent){.event = UCX_EVENT_QUOTA,
                                       .reason = event->reason,
                                       .text = message,
                                       .resets_at = event->resets_at});
    }
    if (event->reason == UCX_REASON_QUOTA && run->settings->wait_for_quota)
        ucx_run_hold(run, quota_wait(run, event->resets_at));
    else
        ucx_run_stop(
            run, (UcxStop){event->reason, message, UCX_STATUS_PAUSED, UCX_EXIT_UNAVAILABLE, TRUE, event->resets_at});
}

static void on_usage(UcxEntry *entry, const UcxUsage *usage)
{
    UcxRun *run = entry->run;
    if (!run->budget.spent && !run->stop.reason)
        ucx_outage_forget();
    ucx_usage_add(&entry->usage, usage);
    ucx_throttle_answered(&run->throttle);
    ucx_budget_spend(run, usage);
    ucx_run_pump(run);
}

static void on_started(UcxEntry *entry, UcxEvent event)
{
    UcxRun *run = entry->run;
    entry->started = run->any_started = TRUE;
    g_clear_pointer(&entry->told, g_free);
    if (!event.source)
        event.source = (char *)ucx_origin_name(
            g_strcmp0(event.model, run->settings->model) == 0 ? run->settings->origin[UCX_SET_MODEL] : UCX_FROM_UNIT);
    ucx_run_record_unit(entry, event);
}

static void on_event(UcxRun *run, UcxEntry *entry, const UcxEvent *event)
{
    gboolean waits = event->event == UCX_EVENT_RATE_LIMIT || event->event == UCX_EVENT_QUOTA;
    if (waits && entry && entry->state == UCX_ENTRY_RUNNING)
        ucx_entry_move(entry, UCX_ENTRY_PARKED);
    if (event->event == UCX_EVENT_RATE_LIMIT)
        on_rate_limit(run, event);
    else if (event->event == UCX_EVENT_QUOTA)
        on_outage(run, event);
    else if (entry && event->event == UCX_EVENT_UNIT_STARTED)
        on_started(entry, *event);
    else if (entry)
        ucx_run_record_unit(entry, *event);
    else
        ucx_run_record(run, *event);
    if (waits && entry && run->stop.reason)
        ucx_entry_release(entry);
    if (entry && event->event == UCX_EVENT_UNIT_USAGE)
        on_usage(entry, &event->usage);
    if (event->event == UCX_EVENT_CHECK_RAN)
        run->landing.ms = MAX(run->landing.ms, event->ms);
    if (event->event == UCX_EVENT_MODEL_RESOLVED)
        g_hash_table_insert(ucx_reuse_pins(run->reuse), g_strdup(event->text), g_strdup(event->model));
}

static gboolean has_id(gpointer key G_GNUC_UNUSED, gpointer forecast, gpointer id)
{
    return g_str_equal(((UcxForecast *)forecast)->id, id);
}

/* Takes what `answer` owns. */
static void on_forecast(UcxRun *run, UcxOrder *answer)
{
    UcxForecast *forecast = g_hash_table_find(run->forecasts, has_id, answer->id);
    if (!forecast || forecast->known)
        return;
    forecast->known = TRUE;
    run->unknown--;
    forecast->answer = *answer;
    *answer = (UcxOrder){0};
    if (forecast->answer.error && (run->whole || run->settings->dry_run)) {
        g_autofree char *message = g_strconcat(forecast->where ? forecast->where : "", forecast->where ? ": " : "",
                                               forecast->answer.error, NULL);
        ucx_run_refuse(run, message);
    }
    ucx_run_pump(run);
}

static void on_message(const cJSON *message, gpointer data)
{
    UcxRun *run = data;
    const char *id = ucx_json_string(message, "id");
    UcxEntry *entry = id ? g_hash_table_lookup(run->entries, id) : NULL;
    g_auto(UcxEvent) event = {0};
    g_auto(UcxOrder) order = {0};
    g_auto(UcxResult) result = {0};
    if (ucx_event_read(&event, message)) {
        on_event(run, entry, &event);
    } else if (ucx_order_read(&order, message) && order.kind == UCX_ORDER_PLANNED) {
        on_forecast(run, &order);
    } else if (order.kind == UCX_ORDER_FATAL) {
        on_outage(run, &(UcxEvent){.reason = order.reason, .text = order.error});
    } else if (ucx_result_read(&result, message) && entry && entry->state != UCX_ENTRY_DONE) {
        run->deaths = 0;
        ucx_entry_outcome(entry, &result, ucx_json_int(message, "prospect"));
    }
}

/* Decides about an entry that was with a worker that is now gone. */
static void recover(UcxEntry *entry)
{
    UcxRun *run = entry->run;
    g_autofree char *dir = ucx_runs_unit_dir(run->dir, entry->n);
    g_auto(UcxResult) result = {0};
    if (entry->state == UCX_ENTRY_LANDING) {
        ucx_entry_move(entry, UCX_ENTRY_PASSED);
    } else if (entry->hash && ucx_reuse_passed(dir, &result)) {
        ucx_entry_outcome(entry, &result, result.kept && entry->lands ? UCX_PROSPECT_LAND : UCX_PROSPECT_NONE);
    } else if (run->stop.status) {
        ucx_entry_give_up(entry, UCX_STATUS_SKIPPED, run->stop.reason, run->stop.message);
    } else if (!entry->started) {
        ucx_entry_move(entry, UCX_ENTRY_READY);
    } else {
        entry->again = TRUE;
        result.attempts = 1;
        ucx_result_fail(&result, UCX_STATUS_FAILED, UCX_REASON_CODEX,
                        "Codex or the worker died; see codex.log in the run's directory");
        ucx_entry_outcome(entry, &result, UCX_PROSPECT_RETRY);
    }
}

static void recover_all(UcxRun *run)
{
    g_autoptr(GList) entries = g_hash_table_get_values(run->entries);
    for (GList *link = entries; link; link = link->next) {
        UcxEntry *entry = link->data;
        if (entry->state == UCX_ENTRY_RUNNING || entry->state == UCX_ENTRY_PARKED || entry->state == UCX_ENTRY_LANDING)
            recover(entry);
    }
    ucx_run_pump(run);
}

void ucx_worker_pipe_drop(UcxRun *run)
{
    if (run->worker)
        ucx_child_stop(g_steal_pointer(&run->worker), DROP_GRACE_MS);
    ucx_os_kill_orphans();
    recover_all(run);
}

static void on_worker_exit(int code, gpointer data)
{
    UcxRun *run = data;
    ucx_child_stop(g_steal_pointer(&run->worker), 0);
    /* Codex would end by itself, but a sandbox that it was just starting can then hang for ever. */
    if (code != UCX_EXIT_OK)
        ucx_os_kill_orphans();
    if (!run->dismissed && ++run->deaths > MOST_DEATHS)
        ucx_run_stop(run, (UcxStop){UCX_REASON_CODEX, "Codex or the worker keeps dying; run ucx-doctor",
                                    UCX_STATUS_PAUSED, .exit = UCX_EXIT_UNAVAILABLE});
    if (!run->dismissed && !run->stop.status)
        ucx_worker_pipe_start(run);
    recover_all(run);
}

static void send_pin(gpointer lane, gpointer model, gpointer run)
{
    ucx_worker_pipe_send(run, &(UcxOrder){.kind = UCX_ORDER_PIN, .id = lane, .model = model});
}

static void ask_again(gpointer key G_GNUC_UNUSED, gpointer forecast, gpointer run)
{
    ucx_worker_pipe_ask(run, forecast);
}

void ucx_worker_pipe_start(UcxRun *run)
{
    g_autofree char *worker = ucx_path_sibling("ucx-worker");
    g_autofree char *jobs = ucx_settings_text(run->settings, UCX_SET_VERIFY_JOBS);
    const char *argv[] = {worker, "--serve",          run->dir,
                          "-C",   run->settings->cwd, "--verify-jobs",
                          jobs,   "--profile",        run->settings->profile ? run->settings->profile : "",
                          NULL};
    g_autoptr(GError) error = NULL;
    ucx_os_adopt_orphans();
    run->worker =
        ucx_child_start(&(UcxSpawn){.argv = argv, .own_group = TRUE}, on_message, on_worker_exit, run, &error);
    if (!run->worker) {
        ucx_run_break(run, UCX_REASON_SYSTEM, error->message);
        return;
    }
    g_hash_table_foreach(ucx_reuse_pins(run->reuse), send_pin, run);
    g_hash_table_foreach(run->forecasts, ask_again, run);
}
