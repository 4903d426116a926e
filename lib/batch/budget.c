/* Spends --budget-tokens on units that will finish: none starts unless what is left is likely to carry it too. */
#include "batch/internal.h"

/* What a unit is taken to need until one has finished. */
enum { FIRST_GUESS = 250000 };

static gint64 tokens(const UcxUsage *usage)
{
    return usage->input + usage->output;
}

static void stop(UcxRun *run, char *message)
{
    ucx_run_stop(run, (UcxStop){UCX_REASON_BUDGET, message, .gentle = TRUE});
}

void ucx_budget_spend(UcxRun *run, const UcxUsage *usage)
{
    run->budget.spent += tokens(usage);
    if (!run->settings->budget_tokens || run->budget.spent < run->settings->budget_tokens)
        return;
    char *message = "the token budget is spent; resume, or raise --budget-tokens";
    stop(run, message);
    ucx_worker_pipe_send(
        run, &(UcxOrder){.kind = UCX_ORDER_CANCEL, .reason = UCX_REASON_BUDGET, .error = message, .gentle = TRUE});
}

void ucx_budget_learn(UcxRun *run, const UcxUsage *usage)
{
    run->budget.finished += tokens(usage) > 0;
    run->budget.cost += tokens(usage);
}

gboolean ucx_budget_allows(UcxRun *run, const UcxEntry *entry)
{
    const UcxBudget *budget = &run->budget;
    if (!run->settings->budget_tokens || entry->kind != UCX_ORDER_UNIT || entry->started)
        return TRUE;
    gint64 need = budget->finished ? budget->cost / budget->finished : FIRST_GUESS;
    gint64 left = run->settings->budget_tokens - budget->spent;
    GHashTableIter each;
    g_hash_table_iter_init(&each, run->entries);
    for (gpointer value; g_hash_table_iter_next(&each, NULL, &value);) {
        const UcxEntry *other = value;
        if (other->kind == UCX_ORDER_UNIT && (other->state == UCX_ENTRY_RUNNING || other->state == UCX_ENTRY_PARKED))
            left -= MAX(need - tokens(&other->usage), 0);
    }
    gboolean idle = !ucx_run_in_worker(run);
    if (left >= need || (idle && (!budget->finished || !budget->spent)))
        return TRUE;
    if (idle)
        stop(run, "what is left of the token budget would not carry another unit; resume, or raise --budget-tokens");
    return FALSE;
}
