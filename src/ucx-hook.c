/* ucx-hook: answers Claude Code's hooks. */
#include "base/error.h"
#include "base/file.h"
#include "hook/hook.h"
#include "settings/cli.h"

#include <unistd.h>

/* Exit code 2 would block Claude's call, so trouble with the input or the state is only a warning. */
static int run(const UcxCli *cli, GError **error G_GNUC_UNUSED)
{
    if (cli->count || isatty(STDIN_FILENO))
        return ucx_cli_usage(cli);
    gsize length;
    g_autoptr(GError) trouble = NULL;
    g_autofree char *text = ucx_file_read_bytes("-", &length, &trouble);
    g_autoptr(cJSON) input = text ? ucx_json_parse(text, length, &trouble) : NULL;
    g_autoptr(cJSON) answer = input ? ucx_hook_answer(input, &trouble) : NULL;
    if (answer)
        ucx_json_print_line(answer);
    if (trouble)
        ucx_warn("letting the call through: %s", trouble->message);
    return UCX_EXIT_OK;
}

static const UcxProgram program = {
    .name = "ucx-hook",
    .summary = "answer Claude Code's hooks",
    .usage = "< EVENT",
    .description =
        "Reads one PreToolUse or SessionStart event as JSON. Agents that review, check, verify, audit or\n"
        "plan stay on Claude, as do those that need what no worker has; other agents, and workflows, are\n"
        "sent to Codex. It prints nothing to let a call through, and never starts a worker itself. Before a\n"
        "shell command it notes whether Claude Code is in plan mode, in which no worker may write.\n"
        "\n"
        "UCX_ALLOW_AGENTS and UCX_DENY_AGENTS list further types that stay and that go; the second wins.\n"
        "ALLOW_CLAUDE_SUBAGENTS=1, or ucx-config set routing off, keeps everything on Claude.",
    .example = "echo '{\"hook_event_name\":\"SessionStart\"}' | ucx-hook",
    .run = run,
};

int main(int argc, char **argv)
{
    return ucx_main(&program, argc, argv);
}
