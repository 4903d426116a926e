#include "codex/executor.h"

#include "base/file.h"
#include "base/paths.h"

#include <fcntl.h>
#include <unistd.h>

struct UcxExecutor {
    UcxPlace *place;
    UcxView *view;
    char *token, *name, *fault;
    gboolean stopped;
    void (*on_ready)(gpointer data);
    void (*on_end)(const char *fault, gpointer data);
    gpointer data;
};

/* Anyone on the machine can connect to it. */
static char *new_token(void)
{
    guchar bytes[32];
    g_auto(UcxFd) source = open("/dev/urandom", O_RDONLY | O_CLOEXEC);
    if (read(source, bytes, sizeof bytes) != sizeof bytes)
        g_error("cannot read /dev/urandom");
    return g_compute_checksum_for_data(G_CHECKSUM_SHA256, bytes, sizeof bytes);
}

/* The server cannot forget an environment, but does replace one of the same name. */
static char *take_name(GHashTable *taken)
{
    for (guint n = 1;; n++) {
        g_autofree char *name = g_strdup_printf("view-%u", n);
        if (!g_hash_table_contains(taken, name)) {
            g_hash_table_add(taken, g_strdup(name));
            return g_steal_pointer(&name);
        }
    }
}

static void on_added(const cJSON *result G_GNUC_UNUSED, const char *refusal, gpointer data)
{
    UcxExecutor *executor = data;
    executor->fault = g_strdup(refusal);
    if (refusal) {
        ucx_view_stop(executor->view);
    } else if (!executor->stopped) {
        executor->place->executor = executor->name;
        executor->on_ready(executor->data);
    }
}

static void on_serving(guint16 port, gpointer data)
{
    UcxExecutor *executor = data;
    g_autofree char *url = g_strdup_printf("ws://127.0.0.1:%u", port);
    cJSON *params = ucx_params("environmentId", executor->name);
    ucx_json_add_string(params, "execServerUrl", url);
    ucx_json_add_string(params, "authBearerToken", executor->token);
    ucx_rpc_call(executor->place->session->server, "environment/add", params, on_added, executor);
}

static void on_view_end(int code, const char *fault, gpointer data)
{
    g_autofree UcxExecutor *executor = data;
    UcxSession *session = executor->place->session;
    g_autofree char *name = executor->name, *refusal = executor->fault;
    g_autofree char *message = fault || refusal
                                   ? g_strconcat("its sandbox could not start: ", fault ? fault : refusal, NULL)
                                   : g_strdup_printf("its sandbox ended with code %d", code);
    ucx_rpc_forget(session->server, executor);
    if (executor->stopped) /* else its thread may go on, and would wait for this one under that name */
        g_hash_table_remove(session->executors, name);
    executor->place->executor = NULL;
    g_free(executor->token);
    executor->on_end(executor->stopped ? NULL : message, executor->data);
}

UcxExecutor *ucx_executor_start(UcxPlace *place, UcxMounts *mounts, void (*on_ready)(gpointer data),
                                void (*on_end)(const char *fault, gpointer data), gpointer data)
{
    UcxExecutor *executor = g_new(UcxExecutor, 1);
    *executor = (UcxExecutor){.place = place,
                              .token = new_token(),
                              .name = take_name(place->session->executors),
                              .on_ready = on_ready,
                              .on_end = on_end,
                              .data = data};
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, executor->token, -1);
    g_autofree char *codex = ucx_path_real(place->session->binary.path, NULL), *folder = g_path_get_dirname(codex);
    g_autofree char *package = g_path_get_dirname(folder);
    ucx_mounts_need(mounts, package);
    ucx_mounts_need(mounts, folder);
    g_auto(GStrv) environment = ucx_params_executor_environment(place);
    const char *argv[] = {codex,       "exec-server",      "--listen",          "ws://127.0.0.1:0",
                          "--ws-auth", "capability-token", "--ws-token-sha256", digest,
                          NULL};
    UcxViewSpec spec = ucx_params_view(place, mounts, argv, environment);
    spec.on_serving = on_serving;
    spec.on_end = on_view_end;
    spec.data = executor;
    executor->view = ucx_view_start(&spec);
    return executor;
}

void ucx_executor_stop(UcxExecutor *executor)
{
    executor->stopped = TRUE;
    ucx_view_stop(executor->view);
}
