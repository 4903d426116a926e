#include "base/child.h"
#include "base/error.h"
#include "launch/launch.h"
#include "worker/serve.h"

#include <unistd.h>

static const UcxOption options[] = {
    {"prompt-file", 0, "FILE", "read the task from a file, or from stdin with -"},
    {"serve", 0, "RUN_DIR", NULL},
    {NULL, 0, NULL, NULL},
};

static int serve(const UcxCli *cli, const char *run_dir, GError **error)
{
    g_autoptr(UcxSettings) settings = ucx_cli_settings(cli, error);
    if (settings && !settings->cwd)
        ucx_fail(error, UCX_EXIT_USAGE, "--serve is for ucx-batch, which also gives -C");
    return settings && settings->cwd ? ucx_serve(settings, run_dir, error) : UCX_EXIT_USAGE;
}

static int run(const UcxCli *cli, GError **error)
{
    if (ucx_cli_value(cli, "serve"))
        return serve(cli, ucx_cli_value(cli, "serve"), error);
    guint tasks = cli->count + (ucx_cli_value(cli, "prompt-file") != NULL);
    if (tasks > 1)
        return !ucx_fail(error, UCX_EXIT_USAGE, "expected one task; put it in quotes, or in a --prompt-file");
    if (!tasks && !ucx_json_get(cli->flags, "resume") && isatty(STDIN_FILENO))
        return ucx_cli_usage(cli);
    /* Every run is ucx-batch's to own. */
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "ucx-batch", "--as-worker", NULL);
    g_strv_builder_addv(words, (const char **)cli->argv + 1);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    return !ucx_child_become((const char *const *)argv, error);
}

static const UcxProgram program = {
    .name = "ucx-worker",
    .summary = "hand one task to Codex and get back a short, checked result",
    .usage = "[OPTIONS] TASK\n[OPTIONS] --prompt-file FILE|-\n[OPTIONS] < UNITS",
    .description =
        "The worker's edits are in your tree when it ends, pass or fail. The result says which files changed\n"
        "on disk and whether --verify passed; the whole answer, patch and logs stay in the result's dir.\n"
        "\n"
        "Exit: 0 ok, 1 failed, 2 bad input, 3 Codex is unavailable (the run can be resumed).",
    .example = "ucx-worker --verify 'make test' --expect-files 1 'Add a --quiet flag to src/main.c'",
    .options = options,
    .settings = UCX_LAUNCH_FLAGS,
    .run = run,
};

int main(int argc, char **argv)
{
    return ucx_main(&program, argc, argv);
}
