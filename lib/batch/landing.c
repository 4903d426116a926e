/* Decides when the units that have passed go to the worker's landing queue, and with which further checks. */
#include "batch/internal.h"

/* Waiting for company saves checks. It is worth so many times as long as a round of them takes. */
enum { PATIENCE = 10, LEAST_PATIENCE_MS = 5000, MOST_AT_ONCE = 64, MOST_STANDING = 32 };

/* The checks of a unit that has landed, which later ones are not to break. */
typedef struct {
    char *checks;
    const UcxEntry *owner; /* NULL if several have them */
} Standing;

static void standing_free(gpointer data)
{
    g_ref_string_release(((Standing *)data)->checks);
    g_free(data);
}

void ucx_landing_queue_clear(UcxLandingQueue *queue)
{
    g_queue_clear(&queue->passed);
    g_queue_clear_full(&queue->standing, standing_free);
    g_clear_handle_id(&queue->timer, g_source_remove);
}

void ucx_landing_queue_uphold(UcxEntry *entry)
{
    GQueue *all = &entry->run->landing.standing;
    if (!entry->checks || entry->direct)
        return;
    for (GList *link = all->head; link; link = link->next) {
        Standing *standing = link->data;
        if (standing->checks == entry->checks) {
            standing->owner = standing->owner == entry ? entry : NULL;
            return;
        }
    }
    g_queue_push_tail(all, g_memdup2(&(Standing){g_ref_string_acquire(entry->checks), entry}, sizeof(Standing)));
    if (all->length > MOST_STANDING)
        standing_free(g_queue_pop_head(all));
}

cJSON *ucx_landing_queue_exempt(const UcxEntry *entry)
{
    cJSON *exempt = cJSON_CreateArray();
    const GList *standing = entry->run->landing.standing.head;
    g_autoptr(GHashTable) earlier = g_hash_table_new(NULL, NULL);
    for (GQueue left = G_QUEUE_INIT; entry && standing; entry = g_queue_pop_head(&left))
        for (const GSList *link = entry->after; link; link = link->next)
            if (g_hash_table_add(earlier, link->data))
                g_queue_push_tail(&left, link->data);
    for (; standing; standing = standing->next)
        if (g_hash_table_contains(earlier, ((Standing *)standing->data)->owner))
            cJSON_AddItemToArray(exempt, cJSON_CreateString(((Standing *)standing->data)->checks));
    return exempt;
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
    return g_hash_table_size(run->entries) - run->counts[UCX_ENTRY_DONE] - run->counts[UCX_ENTRY_PASSED];
}

/* --check is about the whole, so it says nothing of a part; and --fix-check is to mend what it finds. */
static const char *check_of_the_whole(const UcxRun *run)
{
    const UcxRunStatus *tally = &run->tally;
    return run->settings->fix_check || tally->failed + tally->skipped + tally->cancelled ? NULL : run->settings->check;
}

static void flush(UcxRun *run)
{
    UcxLandingQueue *queue = &run->landing;
    gboolean last = run->input_ended && !count_unfinished(run), guarded = FALSE;
    g_clear_handle_id(&queue->timer, g_source_remove);
    queue->due = FALSE;
    queue->began = g_get_monotonic_time();
    for (UcxEntry *entry; (entry = ucx_entry_first(&queue->passed, UCX_ENTRY_PASSED));) {
        guarded |= !entry->direct && !entry->looks;
        ucx_worker_pipe_give(entry);
    }
    g_autoptr(cJSON) all = cJSON_CreateArray();
    if (guarded)
        cJSON_AddItemToArray(all, checks_of(run, run->settings->verify, run->settings->hidden_verify));
    for (GList *link = guarded ? queue->standing.head : NULL; link; link = link->next)
        cJSON_AddItemToArray(all, ucx_json_parse(((Standing *)link->data)->checks, -1, NULL));
    g_autoptr(cJSON) whole =
        guarded && last && check_of_the_whole(run) ? checks_of(run, check_of_the_whole(run), NULL) : NULL;
    ucx_worker_pipe_send(run, &(UcxOrder){.kind = UCX_ORDER_FLUSH, .value = all, .fields = whole});
}

static gboolean on_patience_over(gpointer data)
{
    UcxRun *run = data;
    run->landing.timer = 0;
    run->landing.due = TRUE;
    ucx_run_pump(run);
    return G_SOURCE_REMOVE;
}

void ucx_landing_queue_add(UcxEntry *entry)
{
    UcxRun *run = entry->run;
    UcxLandingQueue *queue = &run->landing;
    g_queue_push_tail(&queue->passed, entry);
    queue->due |= entry->direct || entry->followers || entry->looks || !run->checked;
    gboolean waits_for_all = run->input_ended && check_of_the_whole(run);
    if (!queue->timer && !waits_for_all)
        queue->timer = g_timeout_add(CLAMP(PATIENCE * queue->ms, LEAST_PATIENCE_MS, G_MAXINT), on_patience_over, run);
}

void ucx_landing_queue_pump(UcxRun *run)
{
    UcxLandingQueue *queue = &run->landing;
    const guint *counts = run->counts;
    if (counts[UCX_ENTRY_LANDING])
        return;
    if (queue->began)
        queue->ms = MAX(queue->ms, (g_get_monotonic_time() - queue->began) / G_TIME_SPAN_MILLISECOND);
    queue->began = 0;
    gboolean hopeless = run->stop.status && (!run->stop.gentle || !run->worker);
    for (UcxEntry *entry; hopeless && (entry = ucx_entry_first(&queue->passed, UCX_ENTRY_PASSED));)
        ucx_entry_give_up(entry, UCX_STATUS_SKIPPED, run->stop.reason, run->stop.message);
    gboolean many = counts[UCX_ENTRY_PASSED] >= MOST_AT_ONCE && queue->timer;
    if (counts[UCX_ENTRY_PASSED] && !run->slot_timer && (queue->due || many || !counts[UCX_ENTRY_RUNNING]))
        flush(run);
}
