/* Turns what became of a unit into a retry or its one result. */
#include "base/file.h"
#include "batch/internal.h"
#include "store/runs.h"

enum { FIRST_RETRY_MS = 1000, LONGEST_RETRY_MS = 30000, MOST_CONFLICTS = 2 };

static void replace(char **text, const char *with)
{
    char *copy = g_strdup(with);
    g_free(*text);
    *text = copy;
}

static void complete(const UcxEntry *entry, UcxResult *result)
{
    replace(&result->run, ucx_runs_id(entry->run->dir));
    replace(&result->id, entry->id);
    replace(&result->label, entry->label);
    replace(&result->phase, entry->phase);
    replace(&result->item, entry->item);
    result->stage = entry->stage;
    result->interim = entry->interim && result->status == UCX_STATUS_OK;
    result->reused = entry->reused;
    if (entry->started) {
        result->usage = entry->usage;
        result->attempts = MAX(entry->attempts, 1);
    }
    if (!result->dir && (entry->started || entry->reused))
        result->dir = ucx_runs_unit_dir(entry->run->dir, entry->n);
    ucx_result_fit(result);
}

static void count(UcxEntry *entry, const UcxResult *result)
{
    UcxRun *run = entry->run;
    if (result->applied && result->status == UCX_STATUS_OK)
        run->landed += entry->direct ? 1 : 2;
    if (result->applied && result->status == UCX_STATUS_OK)
        ucx_landing_queue_uphold(entry);
    if (result->status == UCX_STATUS_OK || result->verify)
        ucx_budget_learn(run, &result->usage);
    run->edited |= result->changed && !result->kept;
    if (result->status == UCX_STATUS_OK)
        run->failures = -1;
    if (result->status != UCX_STATUS_FAILED || result->held || run->failures < 0 ||
        ++run->failures != run->settings->max_failures)
        return;
    g_autofree char *message =
        g_strdup_printf("the first %d results all failed; mend the cause, or use --max-failures 0", (int)run->failures);
    ucx_run_stop(run, (UcxStop){UCX_REASON_BUDGET, message, .gentle = TRUE});
}

void ucx_entry_settle(UcxEntry *entry, UcxResult *outcome)
{
    UcxRun *run = entry->run;
    g_auto(UcxResult) result = {0};
    ucx_result_copy(&result, outcome);
    entry->status = result.status;
    ucx_entry_move(entry, UCX_ENTRY_DONE);
    complete(entry, &result);
    if (entry->on_outcome) {
        if (entry->spoke)
            ucx_run_record_unit(entry, (UcxEvent){.event = UCX_EVENT_UNIT_ACTIVITY});
        entry->on_outcome(entry, &result);
    } else if (!run->settings->dry_run || result.status != UCX_STATUS_OK) {
        ucx_run_record_result(entry, &result);
        ucx_run_count_in_phase(run, entry->phase, -1);
        count(entry, &result);
    }
    for (GSList *link = entry->followers; link; link = link->next)
        if (((UcxEntry *)link->data)->state == UCX_ENTRY_FOLLOWING && !ucx_entry_must_wait(link->data))
            ucx_entry_move(link->data, UCX_ENTRY_READY);
    ucx_entry_shrink(entry);
}

void ucx_entry_give_up(UcxEntry *entry, UcxStatus status, UcxReason reason, const char *message)
{
    /* One that was waiting for another attempt ends as its last attempt did, patch and all. */
    gboolean waits =
        entry->kind == UCX_ORDER_UNIT && entry->state != UCX_ENTRY_RUNNING && entry->state != UCX_ENTRY_PARKED;
    if (entry->earlier && (entry->looks || (waits && !entry->reused))) {
        ucx_entry_settle(entry, entry->earlier);
        return;
    }
    g_auto(UcxResult) result = {0};
    /* One that has passed and only waits to land says so, which keeps its patch from being pruned. */
    g_autofree char *dir = ucx_runs_unit_dir(entry->run->dir, entry->n);
    if (entry->kind == UCX_ORDER_LAND && reason != UCX_REASON_DEPENDENCY && ucx_reuse_passed(dir, &result)) {
        if (!entry->run->stop.status)
            ucx_result_fail(&result, status, reason, message);
        ucx_entry_settle(entry, &result);
        return;
    }
    ucx_result_fail(&result, status == UCX_STATUS_SKIPPED && entry->started ? UCX_STATUS_CANCELLED : status, reason,
                    message);
    entry->reused = FALSE;
    ucx_entry_settle(entry, &result);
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
    ucx_entry_move(entry, conflict && entry->conflicts > 1 ? UCX_ENTRY_CONFLICTED : UCX_ENTRY_READY);
    return TRUE;
}

static gboolean retry(UcxEntry *entry, const UcxResult *result)
{
    if (entry->retries == entry->run->settings->retry_limit)
        return FALSE;
    gint64 wait = (gint64)FIRST_RETRY_MS << MIN(entry->retries, 8);
    entry->retries++;
    if (!entry->rework)
        keep_for_retry(entry, result);
    ucx_entry_delay(entry, ucx_throttle_jitter(MIN(wait, LONGEST_RETRY_MS)));
    return TRUE;
}

static void end_with(UcxEntry *entry, UcxResult *result)
{
    UcxRun *run = entry->run;
    /* A tree that cannot be isolated is the same for every unit. */
    if (result->status == UCX_STATUS_SKIPPED && result->reason == UCX_REASON_INVALID && !run->any_started &&
        !entry->has_own_cwd)
        ucx_run_refuse(run, result->error);
    if (entry->looks) {
        entry->earlier->applied = result->applied || result->status != UCX_STATUS_OK;
        entry->earlier->kept = !entry->earlier->applied;
    }
    /* A rework that got no answer leaves it as it was sent back. */
    gboolean in_vain =
        entry->rework && entry->kind == UCX_ORDER_UNIT && !result->summary && result->status != UCX_STATUS_OK;
    ucx_entry_settle(entry, in_vain || entry->looks ? entry->earlier : result);
}

void ucx_entry_outcome(UcxEntry *entry, UcxResult *result, UcxProspect prospect)
{
    UcxRun *run = entry->run;
    gboolean may_rerun = !run->stop.reason && entry->hash;
    entry->attempts += entry->kind == UCX_ORDER_LAND ? 0 : result->attempts;
    if (prospect == UCX_PROSPECT_LAND ||
        (prospect == UCX_PROSPECT_BUSY && (result->kept || entry->kind == UCX_ORDER_LAND))) {
        entry->kind = UCX_ORDER_LAND;
        run->failures = -1;
        ucx_entry_move(entry, UCX_ENTRY_PASSED);
    } else if (prospect == UCX_PROSPECT_BUSY) {
        ucx_entry_move(entry, UCX_ENTRY_READY);
    } else if (may_rerun &&
               (prospect == UCX_PROSPECT_REWORK ? send_back(entry, result)
                                                : prospect == UCX_PROSPECT_RETRY && retry(entry, result))) {
        ucx_run_record_unit(
            entry, (UcxEvent){.event = UCX_EVENT_UNIT_RETRYING, .reason = result->reason, .text = result->error});
    } else {
        end_with(entry, result);
    }
    if (prospect == UCX_PROSPECT_LAND)
        ucx_run_record_unit(entry, (UcxEvent){.event = UCX_EVENT_UNIT_PASSED});
    if (prospect == UCX_PROSPECT_BUSY) {
        ucx_run_record_wait(entry, "waiting for another run's tree");
        ucx_run_yield(run);
    }
}
