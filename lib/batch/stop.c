/* Ends a run, or one of its units, early. */
#include "base/error.h"
#include "batch/internal.h"

#include <signal.h>

/* How long the worker and a front end get to wind up. With the worker's exit it stays under two seconds. */
enum { GRACE_MS = 1100 };

static gboolean on_grace_over(gpointer data)
{
    UcxRun *run = data;
    run->grace = 0;
    run->input_ended = TRUE;
    if (!run->stop.gentle)
        ucx_worker_pipe_drop(run);
    ucx_run_pump(run);
    return G_SOURCE_REMOVE;
}

void ucx_entry_release(UcxEntry *entry)
{
    const UcxStop *stop = &entry->run->stop;
    if (entry->state == UCX_ENTRY_DELAYED || entry->state == UCX_ENTRY_CONFLICTED)
        ucx_entry_move(entry, UCX_ENTRY_READY);
    else if (entry->state == UCX_ENTRY_PARKED && !stop->status)
        ucx_worker_pipe_send(
            entry->run,
            &(UcxOrder){.kind = UCX_ORDER_CANCEL, .id = entry->id, .reason = stop->reason, .error = stop->message});
}

static void release(gpointer id G_GNUC_UNUSED, gpointer entry, gpointer data G_GNUC_UNUSED)
{
    ucx_entry_release(entry);
}

static int hardness(const UcxStop *stop)
{
    return !stop->reason ? 0 : !stop->status ? 1 : stop->gentle ? 2 : 3;
}

void ucx_run_stop(UcxRun *run, UcxStop stop)
{
    if (hardness(&stop) <= hardness(&run->stop))
        return;
    g_free(run->stop.message);
    run->stop = stop;
    run->stop.message = g_strdup(stop.message);
    g_hash_table_foreach(run->entries, release, NULL);
    ucx_run_pump(run);
    if (!stop.status)
        return;
    ucx_run_record(
        run, (UcxEvent){
                 .event = UCX_EVENT_RUN_STOPPING, .status = stop.status, .reason = stop.reason, .text = stop.message});
    ucx_worker_pipe_send(
        run, &(UcxOrder){.kind = UCX_ORDER_CANCEL,
                         .status = stop.status == UCX_STATUS_PAUSED ? UCX_STATUS_FAILED : UCX_STATUS_CANCELLED,
                         .reason = stop.reason,
                         .error = stop.message,
                         .gentle = stop.gentle});
    g_clear_handle_id(&run->grace, g_source_remove);
    run->grace = g_timeout_add(GRACE_MS, on_grace_over, run);
}

void ucx_run_refuse(UcxRun *run, const char *message)
{
    ucx_run_stop(run, (UcxStop){UCX_REASON_INVALID, (char *)message, UCX_STATUS_FAILED, .exit = UCX_EXIT_USAGE});
}

void ucx_run_break(UcxRun *run, UcxReason reason, const char *message)
{
    ucx_run_stop(run, (UcxStop){reason, (char *)message, UCX_STATUS_FAILED, .exit = UCX_EXIT_FAILED});
}

static void cancel_entry(UcxEntry *entry, UcxReason reason, const char *message)
{
    if (entry->state == UCX_ENTRY_RUNNING || entry->state == UCX_ENTRY_PARKED)
        ucx_worker_pipe_send(
            entry->run,
            &(UcxOrder){.kind = UCX_ORDER_CANCEL, .id = entry->id, .reason = reason, .error = (char *)message});
    else if (entry->state != UCX_ENTRY_DONE && entry->state != UCX_ENTRY_LANDING)
        ucx_entry_give_up(entry, UCX_STATUS_CANCELLED, reason, message);
}

void ucx_run_cancel(UcxRun *run, const UcxOrder *order)
{
    int number = order->signal > 0 && order->signal < NSIG ? (int)order->signal : SIGINT;
    g_autofree char *message = number == SIGPIPE ? g_strdup("stdout was closed")
                               : order->signal   ? g_strdup_printf("stopped by signal %d", number)
                                                 : g_strdup("cancelled");
    UcxEntry *entry = order->id ? g_hash_table_lookup(run->entries, order->id) : NULL;
    if (!order->id)
        ucx_run_stop(run,
                     (UcxStop){UCX_REASON_SIGNAL, message, UCX_STATUS_CANCELLED, .exit = UCX_EXIT_SIGNAL + number});
    else if (entry)
        cancel_entry(entry, UCX_REASON_SIGNAL, message);
}

void ucx_run_abandon(UcxRun *run, UcxReason reason, const char *message)
{
    g_autoptr(GList) entries = g_hash_table_get_values(run->entries);
    for (GList *link = entries; link; link = link->next)
        cancel_entry(link->data, reason, message);
}
