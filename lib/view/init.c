#include "view/init.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "view/kernel.h"
#include "view/relay.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

typedef struct {
    char *const *command;
    int *out; /* to get its stdout; NULL to send that to stderr */
    GPid pid;
    GError **error;
} Start;

static gboolean open_ports(char *const *ports, GError **error)
{
    UCX_EACH_STRING (text, ports) {
        guint16 port = g_ascii_strtoull(text, NULL, 10);
        g_auto(UcxFd) v4 = ucx_relay_listen(AF_INET, &port);
        if (v4 < 0 || !ucx_relay_send(UCX_VIEW_PORTS_FD, v4, port))
            return ucx_fail_errno(error, "cannot pass on port %s", text);
        g_auto(UcxFd) v6 = ucx_relay_listen(AF_INET6, &port);
        if (v6 >= 0)
            ucx_relay_send(UCX_VIEW_PORTS_FD, v6, port);
    }
    close(UCX_VIEW_PORTS_FD);
    return TRUE;
}

/* On a thread of its own, since what the kernel is told here holds for that thread and its children alone. */
static gpointer start_command(gpointer data)
{
    Start *start = data;
    ucx_kernel_confine();
    g_spawn_async_with_pipes_and_fds(
        NULL, (const char *const *)start->command, NULL, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH, NULL, NULL,
        -1, start->out ? -1 : STDERR_FILENO, -1, NULL, NULL, 0, &start->pid, NULL, start->out, NULL, start->error);
    return NULL;
}

/* Every orphan of the view is ours. The kernel would end them with us, but then their CPU time is counted nowhere. */
static gpointer reap(gpointer command)
{
    int status = 0;
    while (wait(&status) != GPOINTER_TO_INT(command))
        continue;
    while (kill(-1, SIGKILL) == 0 && wait(NULL) > 0)
        continue;
    _exit(WIFSIGNALED(status) ? UCX_EXIT_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status));
}

static gboolean on_input_end(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED, gpointer data G_GNUC_UNUSED)
{
    kill(-1, SIGKILL);
    return G_SOURCE_REMOVE;
}

static gboolean open_door(int out, GError **error)
{
    char line[256];
    FILE *server = fdopen(out, "r"); /* left open, as the server may print more */
    const char *colon = server && fgets(line, sizeof line, server) ? strrchr(line, ':') : NULL;
    if (!colon)
        return ucx_fail(error, UCX_EXIT_FAILED, "the server gave no address");
    ucx_relay_start(UCX_VIEW_DOOR_FD, g_ascii_strtoull(colon + 1, NULL, 10));
    return TRUE;
}

gboolean ucx_view_init(char *const *command, gboolean serves, char *const *ports, GError **error)
{
    if (getpid() != 1)
        return ucx_fail(error, UCX_EXIT_USAGE, "this is started by ucx-serve, as the first process of a view");
    ucx_kernel_shield();
    int out = -1;
    Start start = {command, serves ? &out : NULL, 0, error};
    if (!open_ports(ports, error))
        return FALSE;
    g_thread_join(g_thread_new("start", start_command, &start));
    if (!start.pid || (serves && !open_door(out, error)))
        return FALSE;
    puts("{\"kind\":\"ready\"}");
    fflush(stdout);
    g_thread_unref(g_thread_new("reap", reap, GINT_TO_POINTER(start.pid)));
    g_unix_fd_add(STDIN_FILENO, G_IO_IN | G_IO_HUP, on_input_end, NULL);
    for (;;)
        g_main_context_iteration(NULL, TRUE);
}
