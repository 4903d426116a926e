/* ucx-resolve: prints the Codex binary that the other programs use. */
#include "base/error.h"
#include "codex/resolve.h"
#include "settings/cli.h"

#include <stdio.h>

static void print(const UcxInstall *install)
{
    g_autoptr(cJSON) json = cJSON_CreateObject();
    ucx_json_add_string(json, "path", install->path);
    ucx_json_add_string(json, "version", install->version);
    ucx_json_add_string(json, "source", install->source);
    ucx_json_add_string(json, "lost", install->problem);
    ucx_json_print_line(json);
}

static int run(const UcxCli *cli, GError **error)
{
    if (cli->count)
        return ucx_cli_usage(cli);
    UcxMachine machine = {.system = ucx_cli_value(cli, "system"), .root = ucx_cli_value(cli, "root")};
    g_autoptr(GPtrArray) installs = ucx_resolve_all(&machine, ucx_cli_switch(cli, "refresh"), error);
    for (guint i = 0; i < installs->len; i++) {
        const UcxInstall *install = installs->pdata[i];
        if (install->problem && !ucx_cli_switch(cli, "all"))
            break;
        if (ucx_cli_switch(cli, "path"))
            puts(install->path);
        else
            print(install);
    }
    return UCX_EXIT_OK;
}

static const UcxOption options[] = {
    {"path", 0, NULL, "print the path alone"},
    {"all", 0, NULL, "print every candidate, the chosen one first, the others with why they lost"},
    {"refresh", 0, NULL, "ask every candidate for its version again"},
    {"system", 0, "linux|darwin|wsl", NULL},
    {"root", 0, "DIR", NULL},
    {NULL, 0, NULL, NULL},
};

static const UcxProgram program = {
    .name = "ucx-resolve",
    .summary = "find the best working Codex binary",
    .usage = "[--path] [--all] [--refresh]",
    .description = "CODEX_BIN, or else CODEX_CLI_PATH, names the binary. Without them it is the newest working\n"
                   "build on PATH, from npm, pnpm, bun or Homebrew, in the desktop app, or in an editor's\n"
                   "extension. Versions are remembered until a file changes. If none works, the exit code is 3.",
    .example = "ucx-resolve --all\n"
               "\"$(ucx-resolve --path)\" login",
    .options = options,
    .run = run,
};

int main(int argc, char **argv)
{
    return ucx_main(&program, argc, argv);
}
