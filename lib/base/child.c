#include "base/child.h"

#include "base/error.h"
#include "base/file.h"
#include "base/lines.h"
#include "base/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <limits.h>
#include <poll.h>
#include <sys/wait.h>

enum {
    EXIT_GRACE_MS = 2000, /* how long a child that closed its output may take to exit */
    MOST_FDS = 4,
};

struct UcxChild {
    GPid pid; /* 0 once reaped */
    int in, out;
    UcxWriter *writer;
    UcxReader *reader;
    UcxMessageFunc on_message;
    UcxExitFunc on_exit;
    gpointer data;
};

static void enter_own_group(gpointer data G_GNUC_UNUSED)
{
    setsid();
}

static gboolean start(const UcxSpawn *spawn, GSpawnFlags flags, GPid *pid, int *in, int *out, int *err, GError **error)
{
    g_auto(UcxFd) log = spawn->log ? open(spawn->log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600) : -1;
    int targets[MOST_FDS];
    gsize count = 0;
    for (; spawn->fds && spawn->fds[count + 1] >= 0 && count < MOST_FDS; count++)
        targets[count] = STDERR_FILENO + 1 + (int)count;
    int errors = spawn->fds ? spawn->fds[0] : log;
    return g_spawn_async_with_pipes_and_fds(
        spawn->cwd, spawn->argv, (const char *const *)spawn->env, flags | G_SPAWN_SEARCH_PATH | G_SPAWN_CLOEXEC_PIPES,
        spawn->own_group ? enter_own_group : NULL, NULL, -1, -1, err ? -1 : errors, count ? spawn->fds + 1 : NULL,
        count ? targets : NULL, count, pid, in, out, err, error);
}

/* Waits for a child, and kills it with its group when the grace is over. */
static int reap(GPid pid, int grace_ms)
{
    gint64 deadline = g_get_monotonic_time() + grace_ms * G_TIME_SPAN_MILLISECOND;
    int status = 0;
    for (gulong pause = 20; waitpid(pid, &status, WNOHANG) == 0; pause = MIN(pause * 2, 1000)) {
        if (g_get_monotonic_time() >= deadline && kill(-pid, SIGKILL) != 0)
            kill(pid, SIGKILL);
        g_usleep(pause);
    }
    return WIFSIGNALED(status) ? UCX_EXIT_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
}

static void on_line(const char *line, gsize length, gpointer data)
{
    UcxChild *child = data;
    g_autoptr(cJSON) message = ucx_json_parse(line, length, NULL);
    if (message)
        child->on_message(message, child->data);
}

static void on_end(const GError *error, gpointer data)
{
    UcxChild *child = data;
    int code = reap(child->pid, error ? 0 : EXIT_GRACE_MS);
    child->pid = 0;
    child->on_exit(code, child->data);
}

UcxChild *ucx_child_start(const UcxSpawn *spawn, UcxMessageFunc on_message, UcxExitFunc on_exit, gpointer data,
                          GError **error)
{
    g_autofree UcxChild *child = g_new(UcxChild, 1);
    *child = (UcxChild){.on_message = on_message, .on_exit = on_exit, .data = data};
    if (!start(spawn, G_SPAWN_DO_NOT_REAP_CHILD, &child->pid, &child->in, &child->out, NULL, error))
        return NULL;
    child->writer = ucx_writer_new(child->in, NULL, NULL);
    child->reader = ucx_reader_new(child->out, on_line, on_end, child);
    return g_steal_pointer(&child);
}

void ucx_child_send(UcxChild *child, const cJSON *message)
{
    ucx_writer_json(child->writer, message);
}

/* Reads what is there into `into`, which may be NULL; at the end, closes the descriptor. */
static void drain(struct pollfd *from, GString *into)
{
    if (!from->revents)
        return;
    char block[65536];
    gssize got = read(from->fd, block, sizeof block);
    if (got > 0 && into)
        g_string_append_len(into, block, got);
    else if (got == 0 || (got < 0 && errno != EINTR))
        ucx_fd_clear(&from->fd);
}

static int ms_until(gint64 deadline)
{
    return MAX(deadline - g_get_monotonic_time(), 0) / G_TIME_SPAN_MILLISECOND;
}

void ucx_child_close_input(UcxChild *child)
{
    if (child->writer)
        ucx_writer_flush(child->writer, 0);
    g_clear_pointer(&child->writer, ucx_writer_free);
    ucx_fd_clear(&child->in);
}

void ucx_child_stop(UcxChild *child, int grace_ms)
{
    gint64 deadline = g_get_monotonic_time() + grace_ms * G_TIME_SPAN_MILLISECOND;
    ucx_reader_free(child->reader);
    ucx_child_close_input(child);
    struct pollfd out = {.fd = child->out, .events = POLLIN};
    while (child->pid && out.fd >= 0 && ms_until(deadline) > 0)
        if (poll(&out, 1, ms_until(deadline)) > 0)
            drain(&out, NULL);
    ucx_fd_clear(&out.fd);
    if (child->pid)
        reap(child->pid, ms_until(deadline));
    g_free(child);
}

void ucx_capture_clear(UcxCapture *capture)
{
    if (capture->out) {
        g_string_free(capture->out, TRUE);
        g_string_free(capture->err, TRUE);
    }
    *capture = (UcxCapture){0};
}

static void feed(struct pollfd *to, const GString *input, gsize *sent)
{
    if (!to->revents)
        return;
    gssize written = write(to->fd, input->str + *sent, MIN(input->len - *sent, PIPE_BUF));
    *sent += MAX(written, 0);
    if (*sent == input->len || (written < 0 && errno != EINTR))
        ucx_fd_clear(&to->fd);
}

gboolean ucx_child_run(const UcxSpawn *spawn, const GString *input, int timeout_ms, UcxCapture *capture, GError **error)
{
    struct pollfd fds[] = {{-1, POLLOUT, 0}, {-1, POLLIN, 0}, {-1, POLLIN, 0}};
    GPid pid;
    ucx_capture_clear(capture);
    *capture = (UcxCapture){.out = g_string_new(NULL), .err = g_string_new(NULL)};
    if (!start(spawn, G_SPAWN_DO_NOT_REAP_CHILD, &pid, input ? &fds[0].fd : NULL, &fds[1].fd, &fds[2].fd, error))
        return FALSE;
    gint64 deadline = g_get_monotonic_time() + timeout_ms * G_TIME_SPAN_MILLISECOND;
    gboolean late = FALSE;
    for (gsize sent = 0; !late && (fds[1].fd >= 0 || fds[2].fd >= 0);) {
        if (poll(fds, G_N_ELEMENTS(fds), timeout_ms ? ms_until(deadline) : -1) > 0) {
            if (input)
                feed(&fds[0], input, &sent);
            drain(&fds[1], capture->out);
            drain(&fds[2], capture->err);
        }
        late = timeout_ms && ms_until(deadline) == 0;
    }
    for (gsize i = 0; i < G_N_ELEMENTS(fds); i++)
        ucx_fd_clear(&fds[i].fd);
    capture->code = reap(pid, timeout_ms ? ms_until(deadline) : G_MAXINT);
    return !late || ucx_fail(error, UCX_EXIT_TIMEOUT, "%s did not finish within %d ms", spawn->argv[0], timeout_ms);
}

gboolean ucx_child_launch(const UcxSpawn *spawn, GError **error)
{
    UcxSpawn apart = *spawn;
    apart.own_group = TRUE;
    GSpawnFlags quiet = G_SPAWN_STDOUT_TO_DEV_NULL | (spawn->log ? 0 : G_SPAWN_STDERR_TO_DEV_NULL);
    return start(&apart, quiet, NULL, NULL, NULL, NULL, error);
}

gboolean ucx_child_become(const char *const *argv, GError **error)
{
    g_auto(GStrv) words = g_strdupv((char **)argv);
    g_free(words[0]);
    words[0] = ucx_path_sibling(argv[0]);
    execv(words[0], words);
    return ucx_fail_errno(error, "cannot run %s", words[0]);
}
