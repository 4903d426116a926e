#include "batch/orders.h"

#include "base/file.h"
#include "batch/entry.h"
#include "store/runs.h"

static char *dir_of(const UcxRun *run, gint64 n)
{
    return n ? ucx_runs_unit_dir(run->dir, n) : NULL;
}

/* A unit may well outdate the checks of those that it follows, however far back. */
static cJSON *checks_it_may_break(const UcxEntry *entry)
{
    const UcxStandingChecks *standing = entry->run->standing;
    g_autoptr(GHashTable) earlier = g_hash_table_new(NULL, NULL);
    for (GQueue left = G_QUEUE_INIT; entry && !ucx_standing_is_empty(standing); entry = g_queue_pop_head(&left))
        for (const GSList *link = entry->after; link; link = link->next)
            if (g_hash_table_add(earlier, link->data))
                g_queue_push_tail(&left, link->data);
    return ucx_standing_of(standing, earlier);
}

void ucx_orders_land(const UcxEntry *entry)
{
    g_autoptr(cJSON) fields = entry->checks && !entry->looks ? ucx_json_parse(entry->checks, -1, NULL) : NULL;
    g_autofree char *dir = dir_of(entry->run, entry->n);
    g_autoptr(cJSON) exempt = checks_it_may_break(entry);
    ucx_worker_pipe_send(entry->run->worker, &(UcxOrder){.kind = UCX_ORDER_LAND,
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

void ucx_orders_work(const UcxEntry *entry, const UcxUnit *unit)
{
    UcxRun *run = entry->run;
    g_autoptr(cJSON) fields = ucx_settings_to_json(unit, UCX_USE_FIELD, UCX_FROM_SAVED);
    g_auto(GStrv) after_dirs = dirs_to_build_on(entry);
    gboolean joins = entry->after && entry->after->next;
    g_autofree char *dir = dir_of(run, entry->n);
    g_autofree char *earlier_dir = dir_of(run, entry->rework ? 0 : entry->edited);
    gboolean has_own = entry->rework || ucx_file_size(dir, UCX_FILE_CHECKPOINT);
    g_autofree char *prior_dir = dir_of(run, has_own ? entry->n : entry->prior);
    ucx_worker_pipe_send(run->worker, &(UcxOrder){.kind = entry->kind,
                                                  .id = entry->id,
                                                  .fields = fields,
                                                  .text = entry->told,
                                                  .dir = dir,
                                                  .after_dir = joins ? NULL : after_dirs[0],
                                                  .joined_dirs = joins && after_dirs[0] ? after_dirs : NULL,
                                                  .earlier_dir = earlier_dir,
                                                  .prior_dir = prior_dir,
                                                  .lone = run->input.ended && run->input.admitted == 1,
                                                  .again = entry->again,
                                                  .rework = entry->rework,
                                                  .queued = entry->checks || (run->input.checked && !entry->direct),
                                                  .baseline = entry->baseline,
                                                  .anew = entry->kind == UCX_ORDER_CHECK && !entry->own,
                                                  .since = entry->since});
}

void ucx_orders_cancel(const UcxEntry *entry, UcxReason reason, const char *message)
{
    ucx_worker_pipe_send(
        entry->run->worker,
        &(UcxOrder){.kind = UCX_ORDER_CANCEL, .id = entry->id, .reason = reason, .error = (char *)message});
}

void ucx_orders_steer(UcxRun *run, const UcxOrder *order)
{
    UcxEntry *entry = order->text ? ucx_entry_find(run, order->id) : NULL;
    if (entry && ucx_entry_is_working(entry)) {
        ucx_worker_pipe_send(run->worker, &(UcxOrder){.kind = UCX_ORDER_STEER, .id = order->id, .text = order->text});
    } else if (entry) {
        gboolean in_time = entry->kind == UCX_ORDER_UNIT && entry->state != UCX_ENTRY_DONE;
        g_autofree char *before = in_time ? entry->told : NULL;
        if (in_time)
            entry->told = g_strconcat(before ? before : "", before ? "\n\n" : "", order->text, NULL);
        ucx_entry_record(entry, (UcxEvent){.event = UCX_EVENT_UNIT_STEERED,
                                           .text = order->text,
                                           .status = in_time ? UCX_STATUS_OK : UCX_STATUS_FAILED});
    }
}
