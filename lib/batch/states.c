/* An entry's life:
 *
 *                                      +---------- it had passed earlier ---------+
 *                                      |                                          v
 *     NEW --> [FOLLOWING] -------->  READY ----> RUNNING ------- passed ------> PASSED <--> LANDING --> DONE
 *                                    ^ ^ ^       | | ^ ^                               busy    |
 *                                    | | +-busy--+ | | +--> PARKED                             | it does not fit
 *                                    | DELAYED <---+ +----- CONFLICTED <--- a second conflict -+ today's tree
 *                                    |        retry                                            |
 *                                    +---------------------------------------------------------+
 *
 * FOLLOWING waits for its predecessors, PARKED for a limit to lift, and CONFLICTED to be alone. One that the worker
 * lands by itself goes from RUNNING wherever LANDING leads. A reused, invalid, skipped or cancelled one is DONE from
 * wherever it is, but the worker has the last word on one that it has. */
#include "batch/states.h"

#include "base/file.h"
#include "batch/entry.h"
#include "batch/entry_result.h"
#include "batch/orders.h"
#include "batch/stop.h"
#include "store/runs.h"

enum { FIRST_RETRY_MS = 1000, LONGEST_RETRY_MS = 30000, MOST_CONFLICTS = 2 };

/* ---- Moving ---- */

static GQueue *line_of(UcxEntries *all, UcxEntryState state)
{
    return state == UCX_ENTRY_READY        ? &all->ready
           : state == UCX_ENTRY_PARKED     ? &all->parked
           : state == UCX_ENTRY_PASSED     ? &all->passed
           : state == UCX_ENTRY_CONFLICTED ? &all->conflicted
                                           : NULL;
}

UcxEntry *ucx_states_first(UcxRun *run, UcxEntryState state)
{
    GQueue *line = line_of(&run->entries, state);
    while (line->head && ((UcxEntry *)line->head->data)->state != state)
        g_queue_pop_head(line);
    return g_queue_peek_head(line);
}

static void count_move(UcxEntry *entry, UcxEntryState state)
{
    UcxEntries *all = &entry->run->entries;
    gboolean was_working = ucx_entry_is_working(entry);
    all->counts[entry->state]--;
    all->counts[entry->state = state]++;
    gboolean works = ucx_entry_is_working(entry);
    all->writers += entry->writes * (works - was_working);
    if (works && !was_working)
        g_ptr_array_add(all->working, entry);
    else if (was_working && !works)
        g_ptr_array_remove_fast(all->working, entry);
    if ((works || state == UCX_ENTRY_PASSED || state == UCX_ENTRY_LANDING) && (entry->alone || entry->conflicts > 1))
        all->exclusive = entry;
    else if (all->exclusive == entry)
        all->exclusive = NULL;
}

static gboolean on_long_in_queue(gpointer data)
{
    UcxEntry *entry = data;
    entry->timer = 0;
    ucx_entry_record_wait(entry, entry->state == UCX_ENTRY_PASSED ? UCX_ACTIVITY_QUEUE : "being checked and landed");
    return G_SOURCE_REMOVE;
}

static void move(UcxEntry *entry, UcxEntryState state)
{
    UcxRun *run = entry->run;
    GQueue *line = line_of(&run->entries, state);
    /* What is begun is finished first. */
    if (state == UCX_ENTRY_READY && (entry->state != UCX_ENTRY_NEW || entry->on_outcome || entry->stage > 1))
        g_queue_push_head(line, entry);
    else if (line)
        g_queue_push_tail(line, entry);
    count_move(entry, state);
    g_clear_handle_id(&entry->timer, g_source_remove);
    if ((state == UCX_ENTRY_PASSED || state == UCX_ENTRY_LANDING) && !entry->looks)
        entry->timer = g_timeout_add(UCX_ACTIVITY_SETTLE_MS, on_long_in_queue, entry);
    if (state == UCX_ENTRY_PASSED)
        run->landing_due |= entry->direct || entry->followers || entry->looks || !run->input.checked;
    if (state == UCX_ENTRY_READY)
        entry->since = g_get_monotonic_time();
    if (state == UCX_ENTRY_DONE)
        ucx_throttle_end_yield(&run->throttle);
    if (state != UCX_ENTRY_RUNNING)
        ucx_fd_clear(&entry->slot);
    run->changed = TRUE;
}

/* ---- To DONE ---- */

static gboolean must_wait(const UcxEntry *entry)
{
    for (const GSList *link = entry->after; link; link = link->next)
        if (((UcxEntry *)link->data)->state != UCX_ENTRY_DONE)
            return TRUE;
    return FALSE;
}

void ucx_states_settle(UcxEntry *entry, const UcxResult *result)
{
    entry->status = result->status;
    move(entry, UCX_ENTRY_DONE);
    ucx_entry_result_deliver(entry, result);
    for (GSList *link = entry->followers; link; link = link->next)
        if (((UcxEntry *)link->data)->state == UCX_ENTRY_FOLLOWING && !must_wait(link->data))
            move(link->data, UCX_ENTRY_READY);
    ucx_entry_shrink(entry);
}

void ucx_states_give_up(UcxEntry *entry, UcxStatus status, UcxReason reason, const char *message)
{
    /* One that was waiting for another attempt ends as its last attempt did, patch and all. */
    gboolean waits = entry->kind == UCX_ORDER_UNIT && !ucx_entry_is_working(entry);
    if (entry->earlier && (entry->looks || (waits && !entry->reused))) {
        ucx_states_settle(entry, entry->earlier);
        return;
    }
    g_auto(UcxResult) result = {0};
    /* One that has passed and only waits to land says so, which keeps its patch from being pruned. */
    g_autofree char *dir = ucx_runs_unit_dir(entry->run->dir, entry->n);
    if (entry->kind == UCX_ORDER_LAND && reason != UCX_REASON_DEPENDENCY && ucx_reuse_passed(dir, &result)) {
        if (!entry->run->stop.status)
            ucx_result_fail(&result, status, reason, message);
        ucx_states_settle(entry, &result);
        return;
    }
    ucx_result_fail(&result, status == UCX_STATUS_SKIPPED && entry->started ? UCX_STATUS_CANCELLED : status, reason,
                    message);
    entry->reused = FALSE;
    ucx_states_settle(entry, &result);
}

void ucx_states_forget(UcxEntry *entry)
{
    UcxEntries *all = &entry->run->entries;
    all->counts[UCX_ENTRY_DONE]--;
    g_queue_remove_all(&all->ready, entry);
    g_hash_table_remove(all->by_id, entry->id);
}

/* ---- From NEW, and to the worker ---- */

void ucx_states_let_in(UcxEntry *entry)
{
    UcxRun *run = entry->run;
    gint64 most = run->settings->max_units;
    if (!entry->on_outcome)
        ucx_entry_announce(entry);
    if (entry->looks)
        ucx_entry_uphold(entry);
    if (entry->reused && (entry->looks || (entry->earlier->kept && entry->lands)))
        entry->kind = UCX_ORDER_LAND;
    if (!entry->own && ++run->input.admitted > most && most) {
        g_autofree char *message = g_strdup_printf("the run has its %d units; raise --max-units", (int)most);
        ucx_states_give_up(entry, UCX_STATUS_SKIPPED, UCX_REASON_BUDGET, message);
    } else if (entry->reused && entry->kind == UCX_ORDER_UNIT && !run->settings->dry_run) {
        ucx_states_settle(entry, entry->earlier);
    } else if (must_wait(entry)) {
        for (const GSList *link = entry->after; link; link = link->next) {
            UcxEntry *earlier = link->data;
            run->landing_due |= earlier->state == UCX_ENTRY_PASSED;
            earlier->followers = g_slist_prepend(earlier->followers, entry);
        }
        move(entry, UCX_ENTRY_FOLLOWING);
    } else {
        move(entry, UCX_ENTRY_READY);
    }
}

void ucx_states_start(UcxEntry *entry)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(UcxUnit) unit = NULL;
    if (entry->kind == UCX_ORDER_LAND && entry->state == UCX_ENTRY_READY) {
        move(entry, UCX_ENTRY_PASSED);
        return;
    }
    ucx_events_start_phase(entry->run->events, entry->looks ? NULL : entry->phase);
    if (entry->state == UCX_ENTRY_PASSED) {
        move(entry, UCX_ENTRY_LANDING);
        ucx_orders_land(entry);
    } else if (entry->state == UCX_ENTRY_PARKED) {
        move(entry, UCX_ENTRY_RUNNING);
        ucx_worker_pipe_send(entry->run->worker, &(UcxOrder){.kind = UCX_ORDER_CONTINUE, .id = entry->id});
    } else if ((unit = ucx_entry_unit(entry, &error))) {
        move(entry, UCX_ENTRY_RUNNING);
        ucx_orders_work(entry, unit);
    } else {
        ucx_states_give_up(entry, UCX_STATUS_FAILED, UCX_REASON_INVALID, error->message);
    }
}

/* ---- Back from the worker ---- */

void ucx_states_park(UcxEntry *entry)
{
    if (entry->state == UCX_ENTRY_RUNNING)
        move(entry, UCX_ENTRY_PARKED);
}

static void keep_for_retry(UcxEntry *entry, const UcxResult *result)
{
    if (entry->earlier)
        ucx_result_clear(entry->earlier);
    else
        entry->earlier = g_new0(UcxResult, 1);
    ucx_result_copy(entry->earlier, result);
    entry->kind = UCX_ORDER_UNIT;
    entry->reused = FALSE;
}

/* A first conflict is mended beside the others, and a second with the tree to itself. */
static gboolean send_back(UcxEntry *entry, const UcxResult *result)
{
    gboolean conflict = result->reason == UCX_REASON_CONFLICT;
    if (conflict ? entry->conflicts == MOST_CONFLICTS : !entry->repairs)
        return FALSE;
    entry->conflicts += conflict;
    entry->repairs -= !conflict;
    entry->rework = TRUE;
    entry->again = FALSE;
    keep_for_retry(entry, result);
    move(entry, conflict && entry->conflicts > 1 ? UCX_ENTRY_CONFLICTED : UCX_ENTRY_READY);
    return TRUE;
}

static gboolean on_due(gpointer data)
{
    move(data, UCX_ENTRY_READY);
    return G_SOURCE_REMOVE;
}

static gboolean retry(UcxEntry *entry, const UcxResult *result)
{
    if (entry->retries == entry->run->settings->retry_limit)
        return FALSE;
    gint64 wait = (gint64)FIRST_RETRY_MS << MIN(entry->retries, 8);
    entry->retries++;
    if (!entry->rework)
        keep_for_retry(entry, result);
    move(entry, UCX_ENTRY_DELAYED);
    entry->timer = g_timeout_add(ucx_throttle_jitter(MIN(wait, LONGEST_RETRY_MS)), on_due, entry);
    return TRUE;
}

static void end_with(UcxEntry *entry, UcxResult *result)
{
    UcxRun *run = entry->run;
    /* A tree that cannot be isolated is the same for every unit. */
    if (result->status == UCX_STATUS_SKIPPED && result->reason == UCX_REASON_INVALID && !run->done.any_started &&
        !entry->has_own_cwd)
        ucx_stop_refused(run, result->error);
    if (entry->looks) {
        entry->earlier->applied = result->applied || result->status != UCX_STATUS_OK;
        entry->earlier->kept = !entry->earlier->applied;
    }
    /* A rework that got no answer leaves it as it was sent back. */
    gboolean in_vain =
        entry->rework && entry->kind == UCX_ORDER_UNIT && !result->summary && result->status != UCX_STATUS_OK;
    ucx_states_settle(entry, in_vain || entry->looks ? entry->earlier : result);
}

void ucx_states_outcome(UcxEntry *entry, UcxResult *result, UcxProspect prospect)
{
    UcxRun *run = entry->run;
    gboolean may_rerun = !run->stop.reason && entry->hash;
    entry->attempts += entry->kind == UCX_ORDER_LAND ? 0 : result->attempts;
    if (prospect == UCX_PROSPECT_LAND ||
        (prospect == UCX_PROSPECT_BUSY && (result->kept || entry->kind == UCX_ORDER_LAND))) {
        entry->kind = UCX_ORDER_LAND;
        run->done.failures = -1;
        move(entry, UCX_ENTRY_PASSED);
    } else if (prospect == UCX_PROSPECT_BUSY) {
        move(entry, UCX_ENTRY_READY);
    } else if (may_rerun &&
               (prospect == UCX_PROSPECT_REWORK ? send_back(entry, result)
                                                : prospect == UCX_PROSPECT_RETRY && retry(entry, result))) {
        ucx_entry_record(entry,
                         (UcxEvent){.event = UCX_EVENT_UNIT_RETRYING, .reason = result->reason, .text = result->error});
    } else {
        end_with(entry, result);
    }
    if (prospect == UCX_PROSPECT_LAND)
        ucx_entry_record(entry, (UcxEvent){.event = UCX_EVENT_UNIT_PASSED});
    if (prospect == UCX_PROSPECT_BUSY) {
        ucx_entry_record_wait(entry, "waiting for another run's tree");
        ucx_throttle_yield(&run->throttle);
    }
}

/* Decides about an entry that was with a worker that is now gone. */
static void recover(UcxEntry *entry)
{
    UcxRun *run = entry->run;
    g_autofree char *dir = ucx_runs_unit_dir(run->dir, entry->n);
    g_auto(UcxResult) result = {0};
    if (entry->state == UCX_ENTRY_LANDING) {
        move(entry, UCX_ENTRY_PASSED);
    } else if (entry->hash && ucx_reuse_passed(dir, &result)) {
        ucx_states_outcome(entry, &result, result.kept && entry->lands ? UCX_PROSPECT_LAND : UCX_PROSPECT_NONE);
    } else if (run->stop.status) {
        ucx_states_give_up(entry, UCX_STATUS_SKIPPED, run->stop.reason, run->stop.message);
    } else if (!entry->started) {
        move(entry, UCX_ENTRY_READY);
    } else {
        entry->again = TRUE;
        result.attempts = 1;
        ucx_result_fail(&result, UCX_STATUS_FAILED, UCX_REASON_CODEX,
                        "Codex or the worker died; see codex.log in the run's directory");
        ucx_states_outcome(entry, &result, UCX_PROSPECT_RETRY);
    }
}

void ucx_states_recover(UcxRun *run)
{
    g_autoptr(GList) entries = g_hash_table_get_values(run->entries.by_id);
    for (GList *link = entries; link; link = link->next) {
        UcxEntry *entry = link->data;
        if (ucx_entry_is_working(entry) || entry->state == UCX_ENTRY_LANDING)
            recover(entry);
    }
}

/* ---- Stopping ---- */

void ucx_states_release(UcxEntry *entry)
{
    const UcxStop *stop = &entry->run->stop;
    if (entry->state == UCX_ENTRY_DELAYED || entry->state == UCX_ENTRY_CONFLICTED)
        move(entry, UCX_ENTRY_READY);
    else if (entry->state == UCX_ENTRY_PARKED && !stop->status)
        ucx_orders_cancel(entry, stop->reason, stop->message);
}

void ucx_states_cancel(UcxEntry *entry, UcxReason reason, const char *message)
{
    if (ucx_entry_is_working(entry))
        ucx_orders_cancel(entry, reason, message);
    else if (entry->state != UCX_ENTRY_DONE && entry->state != UCX_ENTRY_LANDING)
        ucx_states_give_up(entry, UCX_STATUS_CANCELLED, reason, message);
}
