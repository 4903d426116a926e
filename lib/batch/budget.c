#include "batch/budget.h"

#include "batch/stop.h"

/* What a unit is taken to need until one has finished. */
enum { FIRST_GUESS = 250000 };

static gint64 tokens(const UcxUsage *usage)
{
    return usage->input + usage->output;
}

static void stop(UcxRun *run, char *message)
{
    ucx_stop(run, (UcxStop){UCX_REASON_BUDGET, message, .gentle = TRUE});
}

void ucx_budget_spend(UcxRun *run, const UcxUsage *usage)
{
    run->done.spent += tokens(usage);
    if (!run->settings->budget_tokens || run->done.spent < run->settings->budget_tokens)
        return;
    char *message = "the token budget is spent; resume, or raise --budget-tokens";
    stop(run, message);
    ucx_worker_pipe_send(
        run->worker,
        &(UcxOrder){.kind = UCX_ORDER_CANCEL, .reason = UCX_REASON_BUDGET, .error = message, .gentle = TRUE});
}

void ucx_budget_learn(UcxRun *run, const UcxUsage *usage)
{
    run->done.finished += tokens(usage) > 0;
    run->done.cost += tokens(usage);
}

gboolean ucx_budget_allows(UcxRun *run, const UcxEntry *entry)
{
    const UcxWorkDone *done = &run->done;
    if (!run->settings->budget_tokens || entry->kind != UCX_ORDER_UNIT || entry->started)
        return TRUE;
    gint64 need = done->finished ? done->cost / done->finished : FIRST_GUESS;
    gint64 left = run->settings->budget_tokens - done->spent;
    for (guint i = 0; i < run->entries.working->len; i++) {
        const UcxEntry *other = run->entries.working->pdata[i];
        if (other->kind == UCX_ORDER_UNIT)
            left -= MAX(need - tokens(&other->usage), 0);
    }
    gboolean idle = !run->entries.working->len;
    if (left >= need || (idle && (!done->finished || !done->spent)))
        return TRUE;
    if (idle)
        stop(run, "what is left of the token budget would not carry another unit; resume, or raise --budget-tokens");
    return FALSE;
}
