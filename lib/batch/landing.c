#include "batch/landing.h"

#include "batch/states.h"

/* Waiting for company saves checks. It is worth so many times as long as a round of them takes. */
enum { PATIENCE = 10, LEAST_PATIENCE_MS = 5000, MOST_AT_ONCE = 64 };

void ucx_landing_rounds_clear(UcxLandingRounds *rounds)
{
    g_clear_handle_id(&rounds->patience, g_source_remove);
}

static cJSON *checks_of(const UcxRun *run, const char *command, const char *hidden)
{
    g_autoptr(UcxUnit) unit = ucx_settings_copy(run->settings);
    ucx_settings_set(unit, UCX_SET_VERIFY, command, command ? UCX_FROM_RUN : UCX_FROM_BUILT_IN, NULL);
    ucx_settings_set(unit, UCX_SET_HIDDEN_VERIFY, hidden, hidden ? UCX_FROM_RUN : UCX_FROM_BUILT_IN, NULL);
    g_autofree char *checks = ucx_unit_checks(unit);
    return ucx_json_parse(checks, -1, NULL);
}

static guint count_unfinished(const UcxRun *run)
{
    return g_hash_table_size(run->entries.by_id) - run->entries.counts[UCX_ENTRY_DONE] -
           run->entries.counts[UCX_ENTRY_PASSED];
}

/* --check is about the whole, so it says nothing of a part; and --fix-check is to mend what it finds. */
static const char *check_of_the_whole(const UcxRun *run)
{
    const UcxRunStatus *status = &run->status;
    return run->settings->fix_check || status->failed + status->skipped + status->cancelled ? NULL
                                                                                            : run->settings->check;
}

static void start_round(UcxLandingRounds *rounds)
{
    UcxRun *run = rounds->run;
    gboolean last = run->input.ended && !count_unfinished(run), guarded = FALSE;
    ucx_landing_rounds_clear(rounds);
    run->landing_due = FALSE;
    rounds->began = g_get_monotonic_time();
    for (UcxEntry *entry; (entry = ucx_states_first(run, UCX_ENTRY_PASSED));) {
        guarded |= !entry->direct && !entry->looks;
        ucx_states_start(entry);
    }
    g_autoptr(cJSON) all = cJSON_CreateArray();
    if (guarded) {
        cJSON_AddItemToArray(all, checks_of(run, run->settings->verify, run->settings->hidden_verify));
        ucx_standing_list(run->standing, all);
    }
    g_autoptr(cJSON) whole =
        guarded && last && check_of_the_whole(run) ? checks_of(run, check_of_the_whole(run), NULL) : NULL;
    ucx_worker_pipe_send(run->worker, &(UcxOrder){.kind = UCX_ORDER_FLUSH, .value = all, .fields = whole});
}

static gboolean on_patience_over(gpointer data)
{
    UcxLandingRounds *rounds = data;
    rounds->patience = 0;
    rounds->run->landing_due = TRUE;
    return G_SOURCE_REMOVE;
}

void ucx_landing_rounds_advance(UcxLandingRounds *rounds)
{
    UcxRun *run = rounds->run;
    const guint *counts = run->entries.counts;
    gboolean waits_for_all = run->input.ended && check_of_the_whole(run);
    if (counts[UCX_ENTRY_PASSED] && !rounds->patience && !run->landing_due && !waits_for_all)
        rounds->patience =
            g_timeout_add(CLAMP(PATIENCE * run->done.check_ms, LEAST_PATIENCE_MS, G_MAXINT), on_patience_over, rounds);
    if (counts[UCX_ENTRY_LANDING])
        return;
    if (rounds->began)
        run->done.check_ms =
            MAX(run->done.check_ms, (g_get_monotonic_time() - rounds->began) / G_TIME_SPAN_MILLISECOND);
    rounds->began = 0;
    gboolean hopeless = run->stop.status && (!run->stop.gentle || !ucx_worker_pipe_is_open(run->worker));
    for (UcxEntry *entry; hopeless && (entry = ucx_states_first(run, UCX_ENTRY_PASSED));)
        ucx_states_give_up(entry, UCX_STATUS_SKIPPED, run->stop.reason, run->stop.message);
    gboolean many = counts[UCX_ENTRY_PASSED] >= MOST_AT_ONCE && rounds->patience;
    if (counts[UCX_ENTRY_PASSED] && !run->throttle.yield && (run->landing_due || many || !counts[UCX_ENTRY_RUNNING]))
        start_round(rounds);
}
