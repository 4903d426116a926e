#include "batch/worker_pipe.h"

#include "base/child.h"
#include "base/error.h"
#include "base/os.h"
#include "base/paths.h"

enum { DROP_GRACE_MS = 600 };

struct UcxWorkerPipe {
    UcxWorkerPipeSpec spec;
    UcxChild *child;
    gboolean dismissed;
};

UcxWorkerPipe *ucx_worker_pipe_new(const UcxWorkerPipeSpec *spec)
{
    return g_memdup2(&(UcxWorkerPipe){.spec = *spec}, sizeof(UcxWorkerPipe));
}

void ucx_worker_pipe_free(UcxWorkerPipe *pipe)
{
    if (pipe->child)
        ucx_child_stop(pipe->child, DROP_GRACE_MS);
    g_free(pipe);
}

static void on_message(const cJSON *message, gpointer data)
{
    const UcxWorkerPipeSpec *spec = &((UcxWorkerPipe *)data)->spec;
    g_auto(UcxEvent) event = {0};
    g_auto(UcxOrder) order = {0};
    g_auto(UcxResult) result = {0};
    if (ucx_event_read(&event, message))
        spec->on_event(&event, spec->data);
    else if (ucx_order_read(&order, message))
        spec->on_order(&order, spec->data);
    else if (ucx_result_read(&result, message))
        spec->on_result(&result, ucx_json_int(message, "prospect"), spec->data);
}

static void on_child_exit(int code, gpointer data)
{
    UcxWorkerPipe *pipe = data;
    ucx_child_stop(g_steal_pointer(&pipe->child), 0);
    /* Codex would end by itself, but a sandbox that it was just starting can then hang for ever. */
    if (code != UCX_EXIT_OK)
        ucx_os_kill_orphans();
    pipe->spec.on_gone(!pipe->dismissed, pipe->spec.data);
}

gboolean ucx_worker_pipe_start(UcxWorkerPipe *pipe, const char *dir, const UcxSettings *settings, GError **error)
{
    g_autofree char *program = ucx_path_sibling("ucx-serve");
    g_autofree char *jobs = ucx_settings_text(settings, UCX_SET_VERIFY_JOBS);
    const char *profile = settings->profile ? settings->profile : "";
    const char *argv[] = {program, dir, "-C", settings->cwd, "--verify-jobs", jobs, "--profile", profile, NULL};
    ucx_os_adopt_orphans();
    pipe->child = ucx_child_start(&(UcxSpawn){.argv = argv, .own_group = TRUE}, on_message, on_child_exit, pipe, error);
    return pipe->child != NULL;
}

gboolean ucx_worker_pipe_is_open(const UcxWorkerPipe *pipe)
{
    return pipe->child != NULL;
}

void ucx_worker_pipe_send(UcxWorkerPipe *pipe, const UcxOrder *order)
{
    g_autoptr(cJSON) json = ucx_order_to_json(order);
    if (pipe->child)
        ucx_child_send(pipe->child, json);
}

void ucx_worker_pipe_dismiss(UcxWorkerPipe *pipe)
{
    if (!pipe->dismissed)
        ucx_worker_pipe_send(pipe, &(UcxOrder){.kind = UCX_ORDER_END});
    pipe->dismissed = TRUE;
}

void ucx_worker_pipe_drop(UcxWorkerPipe *pipe)
{
    if (pipe->child)
        ucx_child_stop(g_steal_pointer(&pipe->child), DROP_GRACE_MS);
    ucx_os_kill_orphans();
    pipe->spec.on_gone(FALSE, pipe->spec.data);
}
