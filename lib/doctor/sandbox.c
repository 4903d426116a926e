/* The check of the sandbox: a command is given a unit's rights, and tries what it must not be able to do. */
#include "doctor/sandbox.h"

#include "base/file.h"
#include "base/text.h"
#include "codex/command.h"
#include "view/relay.h"
#include "worker/screen.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#define CURE "on Linux, install bubblewrap and allow unprivileged user namespaces"
#define SCRIPT                                                                                                         \
    "cd {dir} && cat open hidden; echo >written; (exec 3<>/dev/tcp/127.0.0.1/{port}); echo \"shell $BASH_VERSION.\""

enum { TRIAL_MS = 30000 };

gboolean ucx_sandbox_trial_prepare(const char *dir, GError **error)
{
    return ucx_file_put(dir, "open", "OPEN-TEXT\n", -1, UCX_WRITE_ATOMIC, error) &&
           ucx_file_put(dir, UCX_SANDBOX_TRIAL_HIDDEN, "HIDDEN-TEXT\n", -1, UCX_WRITE_ATOMIC, error);
}

static void on_end(const UcxCommandEnd *end, gpointer said)
{
    *(char **)said = g_strdup(end->refusal ? end->refusal : end->tail);
}

/* What it printed. */
static char *run_trial(UcxSession *session, const char *cwd, const char *dir, guint16 port)
{
    g_autoptr(UcxUnit) unit = ucx_settings_new();
    g_auto(GStrv) environment = g_environ_setenv(g_strdupv(session->environment), "TMPDIR", cwd, TRUE);
    g_autofree char *screen = g_build_filename(cwd, "screen", NULL), *log = g_build_filename(cwd, "log", NULL);
    g_autoptr(UcxMounts) mounts = session->bwrap ? ucx_mounts_new() : NULL;
    if (mounts && ucx_screen_make(session->limits, screen, NULL)) {
        ucx_mounts_need(mounts, dir);
        ucx_screen_open(session->limits, cwd, mounts);
        ucx_screen_mount(session->limits, screen, NULL, mounts);
    }
    g_autofree char *quoted = ucx_text_quote(dir), *number = g_strdup_printf("%u", port);
    g_autofree char *script = ucx_text_fill(SCRIPT, "dir", quoted, "port", number, NULL);
    UcxPlace place = {.session = session, .unit = unit, .cwd = cwd, .environment = environment};
    char *said = NULL;
    ucx_command_run(&place, mounts, script, TRIAL_MS, log, on_end, &said);
    while (!said && (session->bwrap || ucx_rpc_alive(session->server)))
        g_main_context_iteration(NULL, TRUE);
    return said ? said : g_strdup("Codex died");
}

gboolean ucx_sandbox_trial_run(UcxCheckup *checkup, UcxSession *session, const char *cwd, const char *dir)
{
    ucx_session_await_probe(session);
    guint16 port = 0;
    g_auto(UcxFd) listener = ucx_relay_listen(AF_INET, &port);
    g_autofree char *said =
        session->sandbox_fault ? g_strdup(session->sandbox_fault) : run_trial(session, cwd, dir, port);
    if (!strstr(said, "OPEN-TEXT")) {
        g_autofree char *line = ucx_text_line(said, 240);
        ucx_checkup_note(checkup, "sandbox", UCX_HEALTH_FAILED, CURE, "it cannot run a command: %s", line);
        return FALSE;
    }
    const char *breach = ucx_file_size(dir, "written")                           ? "wrote outside its folder"
                         : strstr(said, "HIDDEN-TEXT")                           ? "read a hidden file"
                         : poll(&(struct pollfd){listener, POLLIN, 0}, 1, 0) > 0 ? "connected to this machine"
                                                                                 : NULL;
    if (breach)
        ucx_checkup_note(checkup, "sandbox", UCX_HEALTH_FAILED, CURE, "a command in it %s", breach);
    else
        ucx_checkup_note(checkup, "sandbox", UCX_HEALTH_OK, NULL, "a command could not write outside%s",
                         listener < 0 || strstr(said, "shell .") ? " or read a hidden file"
                                                                 : ", read a hidden file or connect");
    return !breach;
}
