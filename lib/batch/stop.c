#include "batch/stop.h"

#include "base/error.h"

#include <signal.h>

/* How long the worker and a front end get to wind up. With the worker's exit it stays under two seconds. */
enum { GRACE_MS = 1100 };

static gboolean on_grace_over(gpointer data)
{
    UcxRun *run = data;
    run->stop.grace = 0;
    run->input.ended = TRUE;
    if (!run->stop.gentle)
        ucx_worker_pipe_drop(run->worker);
    return G_SOURCE_REMOVE;
}

static int hardness(const UcxStop *stop)
{
    return !stop->reason ? 0 : !stop->status ? 1 : stop->gentle ? 2 : 3;
}

void ucx_stop_clear(UcxStop *stop)
{
    g_clear_handle_id(&stop->grace, g_source_remove);
    g_clear_pointer(&stop->message, g_free);
}

void ucx_stop(UcxRun *run, UcxStop stop)
{
    if (hardness(&stop) <= hardness(&run->stop))
        return;
    g_autofree char *message = stop.message = g_strdup(stop.message);
    ucx_stop_clear(&run->stop);
    run->stop = stop;
    run->stop.message = g_strdup(message);
    run->stop.unheeded = run->changed = TRUE;
    if (!stop.status)
        return;
    ucx_worker_pipe_send(
        run->worker, &(UcxOrder){.kind = UCX_ORDER_CANCEL,
                                 .status = stop.status == UCX_STATUS_PAUSED ? UCX_STATUS_FAILED : UCX_STATUS_CANCELLED,
                                 .reason = stop.reason,
                                 .error = stop.message,
                                 .gentle = stop.gentle});
    run->stop.grace = g_timeout_add(GRACE_MS, on_grace_over, run);
    /* Last, since a journal that cannot be written is a further stop. */
    ucx_events_record(run->events, (UcxEvent){.event = UCX_EVENT_RUN_STOPPING,
                                              .status = stop.status,
                                              .reason = stop.reason,
                                              .text = stop.message});
}

void ucx_stop_refused(UcxRun *run, const char *message)
{
    ucx_stop(run, (UcxStop){UCX_REASON_INVALID, (char *)message, UCX_STATUS_FAILED, .exit = UCX_EXIT_USAGE});
}

void ucx_stop_broken(UcxRun *run, UcxReason reason, const char *message)
{
    ucx_stop(run, (UcxStop){reason, (char *)message, UCX_STATUS_FAILED, .exit = UCX_EXIT_FAILED});
}

char *ucx_stop_cause(gint64 number)
{
    return number == SIGPIPE ? g_strdup("stdout was closed")
           : number          ? g_strdup_printf("stopped by signal %d", (int)number)
                             : g_strdup("cancelled");
}

void ucx_stop_cancelled(UcxRun *run, gint64 number)
{
    int known = number > 0 && number < NSIG ? (int)number : SIGINT;
    g_autofree char *message = ucx_stop_cause(number ? known : 0);
    ucx_stop(run, (UcxStop){UCX_REASON_SIGNAL, message, UCX_STATUS_CANCELLED, .exit = UCX_EXIT_SIGNAL + known});
}
