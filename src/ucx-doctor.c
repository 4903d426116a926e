/* ucx-doctor: says whether this machine is ready, and how to mend it. */
#include "doctor/checkup.h"
#include "doctor/scores.h"
#include "settings/cli.h"

#include <unistd.h>

static int run(const UcxCli *cli, GError **error)
{
    gboolean trial = ucx_cli_switch(cli, "trial");
    const char *budget = ucx_cli_value(cli, "budget-tokens");
    if (cli->count || (trial ? ucx_cli_switch(cli, "quick") : budget != NULL))
        return ucx_cli_usage(cli);
    gboolean brief = ucx_cli_switch(cli, "brief") || (isatty(STDOUT_FILENO) && !ucx_cli_switch(cli, "json"));
    if (trial)
        return ucx_scores_measure(budget, brief, error);
    return ucx_checkup_run(ucx_cli_switch(cli, "quick"), brief, error);
}

static const UcxOption options[] = {
    {"quick", 0, NULL, "skip the round trip, the one check that spends tokens"},
    {"trial", 0, NULL, "measure each lane on a few built-in tasks, on your login"},
    {"budget-tokens", 0, "N", "what the trial may spend, input and output (default: 2m)"},
    {"brief", 0, NULL, "print a checklist, or the trial's table (the default on a terminal)"},
    {"json", 0, NULL, "print a JSON line for each check (the default elsewhere)"},
    {NULL, 0, NULL, NULL},
};

static const UcxProgram program = {
    .name = "ucx-doctor",
    .summary = "say whether this machine is ready, and how to mend it",
    .usage = "[--quick] [--brief|--json]\n--trial [--budget-tokens N] [--brief|--json]",
    .description =
        "Checks the saved defaults, the installed programs and the state folder; Codex's binary, protocol,\n"
        "login, models, quota and sandbox; Claude Code's hooks and skill; and one live round trip.\n"
        "\n"
        "Exits 0 if it is ready, warnings or not; 3 if Codex is unavailable; 1 if another check failed.\n"
        "\n"
        "--trial instead gives small tasks with hidden checks to each lane, with our instructions and with\n"
        "Codex's own, in a scratch tree. It prints pass rates, tokens, cache hits and times as Markdown, and\n"
        "exits 1 unless every try passed.",
    .example = "ucx-doctor --quick\nucx-doctor --trial --brief > trial.md",
    .options = options,
    .run = run,
};

int main(int argc, char **argv)
{
    return ucx_main(&program, argc, argv);
}
