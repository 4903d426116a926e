#include "base/error.h"
#include "settings/cli.h"
#include "view/init.h"

static const UcxOption options[] = {
    {"serve", 0, NULL, "COMMAND prints a URL; lead the host's connections there"},
    {"ports", 0, "LIST", "lead these ports of the view's loopback to the host's"},
    {NULL, 0, NULL, NULL},
};

static int run(const UcxCli *cli, GError **error)
{
    if (!cli->count)
        return ucx_cli_usage(cli);
    const char *list = ucx_cli_value(cli, "ports");
    g_auto(GStrv) ports = list ? g_strsplit(list, ",", -1) : NULL;
    ucx_view_init(cli->args, ucx_cli_switch(cli, "serve"), ports, error);
    return UCX_EXIT_FAILED;
}

static const UcxProgram program = {
    .name = "ucx-view",
    .summary = "be the first process of a worker's sandbox",
    .usage = "[OPTIONS] -- COMMAND [ARG...]",
    .description =
        "ucx-serve starts this under bubblewrap; it is of no use by hand. It runs COMMAND, and exits as that\n"
        "does or when its own input ends. Whatever else runs in the sandbox ends with it.",
    .example = "ucx-view --ports 5432 -- bash -c 'make test'",
    .options = options,
    .run = run,
};

int main(int argc, char **argv)
{
    return ucx_main(&program, argc, argv);
}
