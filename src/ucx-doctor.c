/* ucx-doctor: says whether this machine is ready, and how to mend it. */
#include "doctor/checkup.h"
#include "settings/cli.h"

#include <unistd.h>

static int run(const UcxCli *cli, GError **error)
{
    if (cli->count)
        return ucx_cli_usage(cli);
    gboolean brief = ucx_cli_switch(cli, "brief") || (isatty(STDOUT_FILENO) && !ucx_cli_switch(cli, "json"));
    return ucx_checkup_run(ucx_cli_switch(cli, "quick"), brief, error);
}

static const UcxOption options[] = {
    {"quick", 0, NULL, "skip the round trip, the one check that spends tokens"},
    {"brief", 0, NULL, "print a checklist (the default on a terminal)"},
    {"json", 0, NULL, "print a JSON line for each check (the default elsewhere)"},
    {NULL, 0, NULL, NULL},
};

static const UcxProgram program = {
    .name = "ucx-doctor",
    .summary = "say whether this machine is ready, and how to mend it",
    .usage = "[--quick] [--brief|--json]",
    .description = "Checks the saved defaults, the installed programs and the state folder; Codex's binary, protocol,\n"
                   "login, models, quota and sandbox; Claude Code's hooks and skill; and one live round trip.\n"
                   "\n"
                   "Exits 0 if it is ready, warnings or not; 3 if Codex is unavailable; 1 if another check failed.",
    .example = "ucx-doctor --quick",
    .options = options,
    .run = run,
};

int main(int argc, char **argv)
{
    return ucx_main(&program, argc, argv);
}
