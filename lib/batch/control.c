#include "batch/control.h"

#include "batch/entry.h"
#include "batch/orders.h"
#include "batch/states.h"
#include "batch/stop.h"
#include "store/runs.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct UcxControl {
    int fd;
    UcxReader *reader;
};

gboolean ucx_control_obey(UcxRun *run, const UcxOrder *order)
{
    UcxEntry *entry = ucx_entry_find(run, order->id);
    if (order->kind == UCX_ORDER_STEER) {
        ucx_orders_steer(run, order);
    } else if (order->kind != UCX_ORDER_CANCEL) {
        return FALSE;
    } else if (!order->id) {
        ucx_stop_cancelled(run, order->signal);
    } else if (entry) {
        g_autofree char *message = ucx_stop_cause(order->signal);
        ucx_states_cancel(entry, UCX_REASON_SIGNAL, message);
    }
    return TRUE;
}

static void on_line(const char *line, gsize length, gpointer run)
{
    g_autoptr(cJSON) json = ucx_json_parse(line, length, NULL);
    g_auto(UcxOrder) order = {0};
    if (ucx_order_read(&order, json))
        ucx_control_obey(run, &order);
}

static void on_end(const GError *error G_GNUC_UNUSED, gpointer data G_GNUC_UNUSED)
{
}

UcxControl *ucx_control_open(UcxRun *run)
{
    g_autofree char *path = g_build_filename(run->dir, UCX_RUN_CONTROL, NULL);
    mkfifo(path, 0600);
    /* With our own writing end open, it does not end when a caller closes theirs. */
    int fd = open(path, O_RDWR | O_CLOEXEC);
    return fd < 0 ? NULL : g_memdup2(&(UcxControl){fd, ucx_reader_new(fd, on_line, on_end, run)}, sizeof(UcxControl));
}

void ucx_control_free(UcxControl *control)
{
    ucx_reader_free(control->reader);
    close(control->fd);
    g_free(control);
}
