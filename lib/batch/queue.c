/* Decides which unit runs when. An entry's life:
 *
 *   NEW -> [FOLLOWING] -> READY -> RUNNING <-> PARKED
 *    |                    ^  ^      |  |  |
 *    |           DELAYED -+  |      |  |  +-> PASSED <-> LANDING -> DONE
 *    |              ^--------|------+  |         ^          |
 *    |                       |         +-> DONE  |          |
 *    |                       +--- [CONFLICTED] <-|----------+ (it does not fit today's tree)
 *    +-------------------------------------------+ (it passed in an earlier attempt of the run)
 *
 * From any of these, a stop leads to DONE. */
#include "base/error.h"
#include "base/file.h"
#include "batch/internal.h"

/* flock cannot wait for any one of several files. */
enum { SLOT_RETRY_MS = 50 };

static gboolean in_worker(UcxEntryState state)
{
    return state == UCX_ENTRY_RUNNING || state == UCX_ENTRY_PARKED;
}

guint ucx_run_in_worker(const UcxRun *run)
{
    return run->counts[UCX_ENTRY_RUNNING] + run->counts[UCX_ENTRY_PARKED];
}

static gboolean on_long_in_queue(gpointer data)
{
    UcxEntry *entry = data;
    entry->timer = 0;
    ucx_run_record_wait(entry, entry->state == UCX_ENTRY_PASSED ? UCX_ACTIVITY_QUEUE : "being checked and landed");
    return G_SOURCE_REMOVE;
}

/* A queue may keep entries that have since moved on; they are dropped when they reach its head. */
void ucx_entry_move(UcxEntry *entry, UcxEntryState state)
{
    UcxRun *run = entry->run;
    gboolean first_time = entry->state == UCX_ENTRY_NEW;
    run->writers += entry->writes * (in_worker(state) - in_worker(entry->state));
    run->counts[entry->state]--;
    run->counts[entry->state = state]++;
    g_clear_handle_id(&entry->timer, g_source_remove);
    if ((state == UCX_ENTRY_PASSED || state == UCX_ENTRY_LANDING) && !entry->looks)
        entry->timer = g_timeout_add(UCX_ACTIVITY_SETTLE_MS, on_long_in_queue, entry);
    if (state == UCX_ENTRY_READY)
        entry->since = g_get_monotonic_time();
    if (state == UCX_ENTRY_DONE)
        g_clear_handle_id(&run->slot_timer, g_source_remove);
    if (state != UCX_ENTRY_RUNNING)
        ucx_fd_clear(&entry->slot);
    if ((in_worker(state) || state == UCX_ENTRY_PASSED || state == UCX_ENTRY_LANDING) &&
        (entry->alone || entry->conflicts > 1))
        run->exclusive = entry;
    else if (run->exclusive == entry)
        run->exclusive = NULL;
    if (state == UCX_ENTRY_PARKED)
        g_queue_push_tail(&run->parked, entry);
    else if (state == UCX_ENTRY_PASSED)
        ucx_landing_queue_add(entry);
    else if (state == UCX_ENTRY_CONFLICTED)
        g_queue_push_tail(&run->conflicted, entry);
    else if (state == UCX_ENTRY_READY && first_time && !entry->on_outcome && entry->stage <= 1)
        g_queue_push_tail(&run->ready, entry);
    else if (state == UCX_ENTRY_READY) /* what is begun is finished first */
        g_queue_push_head(&run->ready, entry);
    ucx_run_pump(run);
}

static gboolean on_due(gpointer data)
{
    ucx_entry_move(data, UCX_ENTRY_READY);
    return G_SOURCE_REMOVE;
}

void ucx_entry_delay(UcxEntry *entry, gint64 ms)
{
    ucx_entry_move(entry, UCX_ENTRY_DELAYED);
    entry->timer = g_timeout_add(ms, on_due, entry);
}

static gboolean on_hold_over(gpointer data)
{
    UcxRun *run = data;
    run->hold = 0;
    ucx_run_pump(run);
    return G_SOURCE_REMOVE;
}

void ucx_run_hold(UcxRun *run, gint64 ms)
{
    g_clear_handle_id(&run->hold, g_source_remove);
    run->hold = g_timeout_add(CLAMP(ms, 0, G_MAXINT), on_hold_over, run);
}

UcxEntry *ucx_entry_first(GQueue *queue, UcxEntryState state)
{
    while (queue->head && ((UcxEntry *)queue->head->data)->state != state)
        g_queue_pop_head(queue);
    return g_queue_peek_head(queue);
}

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
    ucx_entry_settle(entry, &(UcxResult){.status = UCX_STATUS_OK});
}

static const UcxEntry *failed_before(const UcxEntry *entry)
{
    for (const GSList *link = entry->after; link; link = link->next)
        if (((UcxEntry *)link->data)->status != UCX_STATUS_OK)
            return link->data;
    return NULL;
}

/* Ends a ready entry that is not to run. */
static gboolean turn_away(UcxRun *run, UcxEntry *entry)
{
    const UcxForecast *forecast = entry->forecast;
    gboolean foreseen = !forecast || (forecast->known && !(run->whole && run->unknown));
    if (run->stop.reason && (entry->kind == UCX_ORDER_UNIT || (run->stop.status && entry->kind == UCX_ORDER_CHECK))) {
        ucx_entry_give_up(entry, UCX_STATUS_SKIPPED, run->stop.reason, run->stop.message);
    } else if (failed_before(entry) && !entry->looks) {
        g_autofree char *message = g_strdup_printf("it follows %s, which is not ok", failed_before(entry)->id);
        ucx_entry_give_up(entry, UCX_STATUS_SKIPPED, UCX_REASON_DEPENDENCY, message);
    } else if (forecast && forecast->answer.error) {
        ucx_entry_give_up(entry, UCX_STATUS_FAILED, UCX_REASON_INVALID, forecast->answer.error);
    } else if (run->settings->dry_run && foreseen) {
        show_plan(entry);
    } else if (entry->kind == UCX_ORDER_LAND) {
        ucx_entry_move(entry, UCX_ENTRY_PASSED);
    } else {
        return FALSE;
    }
    return TRUE;
}

static gboolean may_start(UcxRun *run, const UcxEntry *entry)
{
    if (entry->forecast &&
        (!entry->forecast->known || (run->whole && run->unknown) || !ucx_run_check_first(run, entry)))
        return FALSE;
    gboolean landing = run->counts[UCX_ENTRY_PASSED] || run->counts[UCX_ENTRY_LANDING];
    /* One at a time, each finds the work of those before it. */
    if (entry->writes && (run->exclusive || (entry->alone && run->writers) || (landing && run->settings->max == 1)))
        return FALSE;
    return ucx_budget_allows(run, entry);
}

static UcxEntry *next_in_line(UcxRun *run)
{
    UcxEntry *entry;
    while ((entry = ucx_entry_first(&run->ready, UCX_ENTRY_READY)) && turn_away(run, entry))
        continue;
    if (run->counts[UCX_ENTRY_PARKED])
        return run->stop.reason ? NULL : ucx_entry_first(&run->parked, UCX_ENTRY_PARKED);
    if (entry)
        return may_start(run, entry) ? entry : NULL;
    return ucx_run_in_worker(run) || run->counts[UCX_ENTRY_DELAYED] || run->counts[UCX_ENTRY_PASSED] ||
                   run->counts[UCX_ENTRY_LANDING]
               ? NULL
               : ucx_entry_first(&run->conflicted, UCX_ENTRY_CONFLICTED);
}

static UcxEntry *next_to_start(UcxRun *run)
{
    UcxEntry *entry = next_in_line(run);
    gboolean has_room = !run->slot_timer && run->counts[UCX_ENTRY_RUNNING] < run->throttle.limit;
    return entry && has_room && !(run->hold && entry->kind == UCX_ORDER_UNIT) ? entry : NULL;
}

static gboolean on_slot_retry(gpointer data)
{
    UcxRun *run = data;
    run->slot_timer = 0;
    ucx_run_pump(run);
    return G_SOURCE_REMOVE;
}

void ucx_run_yield(UcxRun *run)
{
    if (!run->slot_timer)
        run->slot_timer = g_timeout_add(SLOT_RETRY_MS, on_slot_retry, run);
}

static gboolean take_slot(UcxRun *run, UcxEntry *entry)
{
    g_autoptr(GError) error = NULL;
    if (!run->settings->machine_max || (entry->slot = ucx_throttle_take_slot(run->settings->machine_max, &error)) >= 0)
        return TRUE;
    if (error) {
        ucx_run_break(run, UCX_REASON_SYSTEM, error->message);
        return FALSE;
    }
    if (!entry->waits)
        ucx_run_record_wait(entry, "waiting for a slot of the machine");
    ucx_run_yield(run);
    return FALSE;
}

static gboolean pump(gpointer data)
{
    UcxRun *run = data;
    run->pump = 0;
    for (UcxEntry *entry; (entry = next_to_start(run)) && take_slot(run, entry);)
        ucx_worker_pipe_give(entry);
    ucx_landing_queue_pump(run);
    if (!run->input_ended || run->counts[UCX_ENTRY_DONE] < g_hash_table_size(run->entries) || !ucx_run_check_last(run))
        return G_SOURCE_REMOVE;
    if (!run->dismissed)
        ucx_worker_pipe_send(run, &(UcxOrder){.kind = UCX_ORDER_END});
    run->dismissed = TRUE;
    run->over = !run->worker;
    return G_SOURCE_REMOVE;
}

void ucx_run_pump(UcxRun *run)
{
    if (!run->pump)
        run->pump = g_idle_add_full(G_PRIORITY_DEFAULT, pump, run, NULL);
}
