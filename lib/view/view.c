#include "view/view.h"

#include "base/child.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "view/kernel.h"
#include "view/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <sys/socket.h>

enum { PROBE_MS = 10000, STOP_GRACE_MS = 1000, MAX_FAULT = 240 };

struct UcxView {
    UcxViewSpec spec;
    UcxChild *child;
    int output, ports;
    guint16 door;
    guint reading, timer;
    GArray *relays;
    GString *said; /* before the command started; NULL once it has */
};

static GStrvBuilder *sandbox(const char *bwrap, UcxMounts *mounts, gboolean network, char **environment)
{
    GStrvBuilder *argv = g_strv_builder_new();
    g_strv_builder_add_many(argv, bwrap, "--unshare-user", "--unshare-pid", "--unshare-ipc", "--as-pid-1",
                            "--die-with-parent", "--new-session", "--cap-drop", "ALL", network ? NULL : "--unshare-net",
                            NULL);
    ucx_mounts_finish(mounts, environment, argv);
    return argv;
}

/* Bubblewrap's last words, without an overlay's options, which are longer than all the rest. */
static char *fault_in(const char *said)
{
    g_autoptr(GRegex) options = g_regex_new(" with options .*(?=: [^:]*$)", G_REGEX_RAW, 0, NULL);
    g_autofree char *brief = g_regex_replace_literal(options, said, -1, 0, "", 0, NULL);
    g_autofree char *tail = ucx_text_tail(brief, MAX_FAULT);
    return ucx_text_line(*tail ? tail : "bubblewrap failed", MAX_FAULT);
}

static gboolean try_bwrap(const char *bwrap, const char *root, const char *dir, GError **error)
{
    g_autofree char *layer = g_build_filename(dir, "layer", NULL);
    if (!ucx_dir_make(layer, error))
        return FALSE;
    g_auto(UcxFd) fd = open(layer, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (!ucx_kernel_can_mark(fd) || !ucx_kernel_whiteout(fd, "gone"))
        return ucx_fail_errno(error, "the state folder cannot hold an overlay's layers");
    g_autoptr(UcxMounts) mounts = ucx_mounts_new();
    g_auto(GStrv) environment = g_get_environ();
    ucx_mounts_overlay(mounts, root, (char *[]){layer, (char *)root, NULL}, dir);
    g_autoptr(GStrvBuilder) words = sandbox(bwrap, mounts, FALSE, environment);
    g_strv_builder_add_many(words, "--", UCX_VIEW_INIT, "--version", NULL);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    g_auto(UcxCapture) capture = {0};
    UcxSpawn spawn = {.argv = (const char *const *)argv, .cwd = "/", .own_group = TRUE};
    if (!ucx_child_run(&spawn, NULL, PROBE_MS, &capture, error))
        return FALSE;
    g_autofree char *fault = capture.code ? fault_in(capture.err->str) : NULL;
    return !fault || ucx_fail(error, UCX_EXIT_UNAVAILABLE, "%s", fault);
}

char *ucx_view_probe(const char *codex, const char *root, const char *scratch, GError **error)
{
    g_autofree char *bundled = g_canonicalize_filename("../../codex-resources/bwrap", codex);
    /* AppArmor may let only the system's make namespaces. PATH is not searched: a project can add to it. */
    const char *const candidates[] = {bundled, "/usr/bin/bwrap", "/usr/local/bin/bwrap",
                                      "/run/current-system/sw/bin/bwrap", NULL};
    g_autoptr(GError) first = NULL;
    UCX_EACH_STRING (bwrap, candidates) {
        if (!g_file_test(bwrap, G_FILE_TEST_IS_EXECUTABLE))
            continue;
        g_autofree char *dir = g_strdup_printf("%s/probe-%08x", scratch, g_random_int());
        gboolean works = try_bwrap(bwrap, root, dir, first ? NULL : &first);
        ucx_dir_remove(dir, NULL);
        if (works)
            return g_strdup(bwrap);
    }
    ucx_fail(error, UCX_EXIT_UNAVAILABLE, "%s", first ? first->message : "there is no bubblewrap here");
    return NULL;
}

/* Returns whether there may be more to read at once. */
static gboolean read_output(UcxView *view)
{
    char block[1 << 16];
    gssize got = read(view->output, block, sizeof block);
    if (got > 0 && view->said && view->said->len < sizeof block)
        g_string_append_len(view->said, block, got);
    if (got > 0 && view->spec.on_output)
        view->spec.on_output(block, got, view->spec.data);
    if (got == 0)
        g_clear_handle_id(&view->reading, g_source_remove);
    return got > 0;
}

static gboolean on_readable(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED, gpointer view)
{
    read_output(view);
    return G_SOURCE_CONTINUE;
}

static void on_ready(const cJSON *message G_GNUC_UNUSED, gpointer data)
{
    UcxView *view = data;
    if (!view->said)
        return;
    g_string_free(g_steal_pointer(&view->said), TRUE);
    guint16 port;
    for (int listener; (listener = ucx_relay_receive(view->ports, &port)) >= 0;)
        g_array_append_vals(view->relays, &(guint){ucx_relay_start(listener, port)}, 1);
    ucx_fd_clear(&view->ports);
    if (view->spec.on_serving && !view->timer)
        view->spec.on_serving(view->door, view->spec.data);
}

static void on_exit_of(int code, gpointer data)
{
    g_autofree UcxView *view = data;
    while (view->reading && read_output(view))
        continue;
    g_clear_handle_id(&view->reading, g_source_remove);
    g_clear_handle_id(&view->timer, g_source_remove);
    for (guint i = 0; i < view->relays->len; i++)
        g_source_remove(g_array_index(view->relays, guint, i));
    g_array_unref(view->relays);
    ucx_fd_clear(&view->output);
    ucx_fd_clear(&view->ports);
    if (view->child)
        ucx_child_stop(view->child, 0);
    g_autoptr(GString) said = view->said;
    g_autofree char *fault = said ? fault_in(said->str) : NULL;
    view->spec.on_end(code, fault, view->spec.data);
}

/* For one that never started, or that hangs while it mounts. */
static gboolean give_up(gpointer view)
{
    on_exit_of(UCX_EXIT_SIGNAL + SIGKILL, view);
    return G_SOURCE_REMOVE;
}

static GStrv command_line(const UcxViewSpec *spec)
{
    g_autoptr(GStrvBuilder) argv = sandbox(spec->bwrap, spec->mounts, spec->network, spec->environment);
    g_autofree char *ports = spec->ports && !spec->network ? g_strjoinv(",", (char **)spec->ports) : NULL;
    g_strv_builder_add_many(argv, "--chdir", spec->cwd, "--", UCX_VIEW_INIT, spec->on_serving ? "--serve" : NULL, NULL);
    if (ports)
        g_strv_builder_add_many(argv, "--ports", ports, NULL);
    g_strv_builder_add(argv, "--");
    g_strv_builder_addv(argv, (const char **)spec->argv);
    return g_strv_builder_end(argv);
}

static gboolean launch(UcxView *view, GError **error)
{
    int output[2], ports[2];
    if (!g_unix_open_pipe(output, FD_CLOEXEC, error))
        return FALSE;
    g_auto(UcxFd) its_output = output[1];
    view->output = output[0];
    g_unix_set_fd_nonblocking(view->output, TRUE, NULL);
    view->reading = g_unix_fd_add(view->output, G_IO_IN | G_IO_HUP, on_readable, view);
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ports) != 0)
        return ucx_fail_errno(error, "cannot make a socket");
    g_auto(UcxFd) its_ports = ports[1];
    view->ports = ports[0];
    g_auto(UcxFd) door = view->spec.on_serving ? ucx_relay_listen(AF_INET, &view->door) : -1;
    if (view->spec.on_serving && door < 0)
        return ucx_fail_errno(error, "cannot listen on loopback");
    g_auto(GStrv) argv = command_line(&view->spec);
    UcxSpawn spawn = {.argv = (const char *const *)argv,
                      .cwd = "/",
                      .env = view->spec.environment,
                      .own_group = TRUE,
                      .fds = (int[]){its_output, its_ports, door, -1}};
    return (view->child = ucx_child_start(&spawn, on_ready, on_exit_of, view, error)) != NULL;
}

UcxView *ucx_view_start(const UcxViewSpec *spec)
{
    UcxView *view = g_new(UcxView, 1);
    *view = (UcxView){.spec = *spec,
                      .output = -1,
                      .ports = -1,
                      .relays = g_array_new(FALSE, FALSE, sizeof(guint)),
                      .said = g_string_new(NULL)};
    g_autoptr(GError) error = NULL;
    if (!launch(view, &error)) {
        g_string_append(view->said, error->message);
        view->timer = g_idle_add(give_up, view);
    }
    return view;
}

void ucx_view_stop(UcxView *view)
{
    if (view->timer)
        return;
    ucx_child_close_input(view->child);
    view->timer = g_timeout_add(view->said ? STOP_GRACE_MS : PROBE_MS, give_up, view);
}
