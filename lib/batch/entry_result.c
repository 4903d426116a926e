#include "batch/entry_result.h"

#include "base/error.h"
#include "base/file.h"
#include "batch/budget.h"
#include "batch/entry.h"
#include "batch/stop.h"
#include "store/runs.h"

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
    if (result->applied && result->status == UCX_STATUS_OK) {
        run->done.landed += entry->direct ? 1 : 2;
        ucx_entry_uphold(entry);
    }
    if (result->status == UCX_STATUS_OK || result->verify)
        ucx_budget_learn(run, &result->usage);
    run->done.edited |= result->changed && !result->kept;
    if (result->status == UCX_STATUS_OK)
        run->done.failures = -1;
    if (result->status != UCX_STATUS_FAILED || result->held || run->done.failures < 0 ||
        ++run->done.failures != run->settings->max_failures)
        return;
    g_autofree char *message = g_strdup_printf(
        "the first %d results all failed; mend the cause, or use --max-failures 0", (int)run->done.failures);
    ucx_stop(run, (UcxStop){UCX_REASON_BUDGET, message, .gentle = TRUE});
}

static gint64 bytes_on_disk(const char *dir)
{
    return ucx_file_size(dir, UCX_FILE_ANSWER) + ucx_file_size(dir, UCX_FILE_PATCH) +
           ucx_file_size(dir, UCX_FILE_VERIFY) + ucx_file_size(dir, UCX_FILE_EVENTS);
}

void ucx_entry_result_publish(UcxEntry *entry, const UcxResult *result)
{
    UcxRun *run = entry->run;
    ucx_entry_record(entry, (UcxEvent){.event = UCX_EVENT_UNIT_ENDED,
                                       .result = *result,
                                       .bytes = result->dir ? bytes_on_disk(result->dir) : 0});
    if (run->up) {
        g_autoptr(cJSON) json = ucx_result_to_json(result);
        ucx_json_add_bool(json, "own", entry->own);
        ucx_writer_json(run->up, json);
    } else if (run->stop.exit != UCX_EXIT_USAGE) {
        ucx_events_hide(run->events);
        ucx_results_result(run->output, result);
    }
}

void ucx_entry_result_deliver(UcxEntry *entry, const UcxResult *outcome)
{
    UcxRun *run = entry->run;
    g_auto(UcxResult) result = {0};
    ucx_result_copy(&result, outcome);
    complete(entry, &result);
    if (entry->on_outcome) {
        if (entry->spoke)
            ucx_entry_record(entry, (UcxEvent){.event = UCX_EVENT_UNIT_ACTIVITY});
        entry->on_outcome(entry, &result, entry->data);
    } else if (!run->settings->dry_run || result.status != UCX_STATUS_OK) {
        ucx_entry_result_publish(entry, &result);
        ucx_events_count_in_phase(run->events, entry->phase, -1);
        count(entry, &result);
    }
}
