#include "base/error.h"
#include "settings/cli.h"
#include "worker/serve.h"

static int run(const UcxCli *cli, GError **error)
{
    if (cli->count != 1 || !ucx_json_get(cli->flags, "cwd"))
        return ucx_cli_usage(cli);
    g_autoptr(UcxSettings) settings = ucx_cli_settings(cli, error);
    return settings ? ucx_serve(settings, cli->args[0], error) : UCX_EXIT_USAGE;
}

static const UcxProgram program = {
    .name = "ucx-serve",
    .summary = "run the units of one run on Codex, check them and land them",
    .usage = "[OPTIONS] -C DIR RUN_DIR",
    .description = "Each run starts one, and gives it orders on stdin; it is of no use by hand. It owns Codex and the\n"
                   "tree, and exits when its run ends.",
    .example = "ucx-serve -C ~/project ~/.local/state/ultracodex/runs/r5jtufda",
    .settings = UCX_USE_SERVER,
    .run = run,
};

int main(int argc, char **argv)
{
    return ucx_main(&program, argc, argv);
}
