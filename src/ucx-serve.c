#include "base/error.h"
#include "settings/cli.h"
#include "settings/defaults.h"
#include "worker/serve.h"

/* Each is the run's setting of that name. */
static const UcxOption options[] = {
    {"cwd", 'C', "DIR", "where the run works"},
    {"verify-jobs", 0, "N", "checks to run at once; 0 is one per processor"},
    {"profile", 0, "NAME", "the run's Codex profile"},
    {NULL, 0, NULL, NULL},
};

static int run(const UcxCli *cli, GError **error)
{
    if (cli->count != 1 || !ucx_cli_value(cli, "cwd"))
        return ucx_cli_usage(cli);
    g_autoptr(UcxSettings) settings = ucx_defaults_load(error);
    if (!settings || !ucx_settings_apply(settings, cli->own, UCX_USE_FLAG, UCX_FROM_FLAG, error))
        return UCX_EXIT_USAGE;
    return ucx_serve(settings, cli->args[0], error);
}

static const UcxProgram program = {
    .name = "ucx-serve",
    .summary = "run the units of one run on Codex, check them and land them",
    .usage = "[OPTIONS] -C DIR RUN_DIR",
    .description = "Each run starts one, and gives it orders on stdin; it is of no use by hand. It owns Codex and the\n"
                   "tree, and exits when its run ends.",
    .example = "ucx-serve -C ~/project ~/.local/state/ultracodex/runs/r5jtufda",
    .options = options,
    .run = run,
};

int main(int argc, char **argv)
{
    return ucx_main(&program, argc, argv);
}
