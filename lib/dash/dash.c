#include "dash/dash.h"

#include "base/child.h"
#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"
#include "dash/http.h"
#include "store/runs.h"

#include <errno.h>
#include <glib-unix.h>
#include <glib/gstdio.h>
#include <string.h>
#include <sys/file.h>

#define ALIVE "lock"           /* flocked by the server for as long as it serves */
#define GATE "gate"            /* flocked while a server starts or ends, or someone asks about it */
#define ADDRESS "address.json" /* its URL and pid; true only while ALIVE is held */
#define WANTED "wanted"        /* left by whoever was given its URL, so that it does not end before they come */
#define LOG "stderr"

enum { CHECK_MS = 5000, PATIENCE_MS = 10000, PAUSE_US = 2000 };

static int lock(const char *name, int operation)
{
    g_autofree char *path = ucx_path_state("dash", name, NULL);
    return ucx_file_lock(path, operation);
}

static int enter_gate(const char *dir, GError **error)
{
    if (!ucx_dir_make(dir, error))
        return -1;
    int gate = lock(GATE, LOCK_EX);
    if (gate < 0)
        ucx_fail_errno(error, "cannot lock %s/" GATE, dir);
    return gate;
}

/* Within the gate: the address of the running server, or NULL. */
static cJSON *address_of_server(const char *dir)
{
    g_auto(UcxFd) alive = lock(ALIVE, LOCK_EX | LOCK_NB);
    return alive < 0 && errno == EWOULDBLOCK ? ucx_json_load(dir, ADDRESS) : NULL;
}

static char *url_of_server(const char *dir)
{
    g_autoptr(cJSON) address = address_of_server(dir);
    if (address)
        ucx_file_put(dir, WANTED, "", 0, UCX_WRITE_ATOMIC, NULL);
    return g_strdup(ucx_json_string(address, "url"));
}

typedef struct {
    const char *dir;
    UcxHttp *http;
    int alive;
    gint64 idle_ms, busy_at;
    gboolean over;
} Server;

static gboolean any_run_alive(void)
{
    g_auto(GStrv) dirs = ucx_runs_list();
    UCX_EACH_STRING (dir, dirs)
        if (ucx_runs_alive(dir))
            return TRUE;
    return FALSE;
}

/* With its address gone, as when the state folder was removed, nobody could find it or stop it. */
static gboolean on_check(gpointer data)
{
    Server *server = data;
    g_autofree char *wanted = g_build_filename(server->dir, WANTED, NULL);
    g_auto(UcxFd) gate = lock(GATE, LOCK_EX);
    gint64 now = g_get_monotonic_time() / G_TIME_SPAN_MILLISECOND;
    if (g_unlink(wanted) == 0 || ucx_http_was_used(server->http) || any_run_alive())
        server->busy_at = now;
    gboolean idle = server->idle_ms && now - server->busy_at >= server->idle_ms;
    if (idle || gate < 0 || !ucx_file_size(server->dir, ADDRESS)) {
        ucx_fd_clear(&server->alive);
        server->over = TRUE;
    }
    return G_SOURCE_CONTINUE;
}

static gboolean on_signal(gpointer server)
{
    ((Server *)server)->over = TRUE;
    return G_SOURCE_CONTINUE;
}

static void run_until_over(Server *server)
{
    server->busy_at = g_get_monotonic_time() / G_TIME_SPAN_MILLISECOND;
    guint sources[] = {
        g_timeout_add(server->idle_ms ? MIN(server->idle_ms, CHECK_MS) : CHECK_MS, on_check, server),
        g_unix_signal_add(SIGINT, on_signal, server),
        g_unix_signal_add(SIGTERM, on_signal, server),
    };
    while (!server->over)
        g_main_context_iteration(NULL, TRUE);
    for (gsize i = 0; i < G_N_ELEMENTS(sources); i++)
        g_source_remove(sources[i]);
}

static gboolean publish(Server *server, const char *url, GError **error)
{
    g_autoptr(cJSON) address = cJSON_CreateObject();
    ucx_json_add_string(address, "url", url);
    ucx_json_add_int(address, "pid", getpid());
    g_autofree char *text = ucx_json_print(address);
    if (!ucx_file_put(server->dir, ADDRESS, text, -1, UCX_WRITE_ATOMIC, error))
        return FALSE;
    server->alive = lock(ALIVE, LOCK_EX);
    return server->alive >= 0 || ucx_fail_errno(error, "cannot lock %s/" ALIVE, server->dir);
}

gboolean ucx_dash_serve(const UcxSettings *settings, UcxReadyFunc on_ready, gpointer data, GError **error)
{
    g_autofree char *dir = ucx_path_state("dash", NULL);
    g_auto(UcxFd) gate = enter_gate(dir, error);
    if (gate < 0)
        return FALSE;
    Server server = {.dir = dir, .idle_ms = settings->ui_idle};
    g_autofree char *url = url_of_server(dir);
    g_autoptr(UcxHttp) http = url ? NULL : ucx_http_start(settings->ui_port, error);
    if (!url && (!http || !publish(&server, url = ucx_http_url(http), error)))
        return FALSE;
    ucx_fd_clear(&gate);
    on_ready(url, data);
    if (!http)
        return TRUE;
    server.http = http;
    run_until_over(&server);
    g_clear_pointer(&http, ucx_http_stop); /* frees the port for whoever sees the lock go */
    ucx_fd_clear(&server.alive);
    return TRUE;
}

static gboolean launch(const char *dir, GError **error)
{
    g_autofree char *self = ucx_path_sibling("ucx-dash"), *log = g_build_filename(dir, LOG, NULL);
    g_autofree char *state = ucx_path_state(NULL);
    g_auto(GStrv) env = g_environ_setenv(g_get_environ(), "ULTRACODEX_HOME", state, TRUE);
    g_unlink(log);
    return ucx_child_launch(&(UcxSpawn){.argv = (const char *[]){self, NULL}, .cwd = "/", .env = env, .log = log},
                            error);
}

char *ucx_dash_ensure(GError **error)
{
    g_autofree char *dir = ucx_path_state("dash", NULL);
    gint64 deadline = g_get_monotonic_time() + PATIENCE_MS * G_TIME_SPAN_MILLISECOND;
    for (gboolean launched = FALSE; g_get_monotonic_time() < deadline; launched = TRUE) {
        g_auto(UcxFd) gate = enter_gate(dir, error);
        char *url = gate < 0 ? NULL : url_of_server(dir);
        if (gate < 0 || url)
            return url;
        if (!launched && !launch(dir, error))
            return NULL;
        g_autofree char *complaint = ucx_file_get(dir, LOG, NULL);
        if (complaint && g_str_has_suffix(complaint, "\n")) {
            gsize name = g_str_has_prefix(complaint, "ucx-dash: ") ? strlen("ucx-dash: ") : 0;
            ucx_fail(error, UCX_EXIT_FAILED, "%s", g_strchomp(complaint + name));
            return NULL;
        }
        ucx_fd_clear(&gate);
        g_usleep(PAUSE_US);
    }
    ucx_fail(error, UCX_EXIT_FAILED, "the server did not start; to see why, run: ucx-dash");
    return NULL;
}

gboolean ucx_dash_stop(GError **error)
{
    g_autofree char *dir = ucx_path_state("dash", NULL);
    g_auto(UcxFd) gate = enter_gate(dir, error);
    if (gate < 0)
        return FALSE;
    g_autoptr(cJSON) address = address_of_server(dir);
    pid_t pid = ucx_json_int(address, "pid");
    if (pid <= 0)
        return TRUE;
    if (kill(pid, SIGTERM) != 0)
        return ucx_fail_errno(error, "cannot stop the server, process %d", (int)pid);
    ucx_fd_clear(&gate); /* it may be waiting there */
    g_auto(UcxFd) alive = lock(ALIVE, LOCK_EX);
    return alive >= 0 || ucx_fail_errno(error, "cannot lock %s/" ALIVE, dir);
}
