#include "base/error.h"
#include "batch/batch.h"
#include "launch/launch.h"
#include "rights/inputs.h"

static const UcxOption options[] = {
    {"prompt-file", 0, "FILE", "read the task from a file, or from stdin with -"},
    {NULL, 0, NULL, NULL},
};

static int run(const UcxCli *cli, GError **error)
{
    const char *prompt_file = ucx_cli_value(cli, "prompt-file"), *given = cli->args[0];
    if (cli->count + (prompt_file != NULL) > 1)
        return ucx_fail(error, UCX_EXIT_USAGE, "expected one task; put it in quotes, or in a --prompt-file");
    if (given && g_file_test(given, G_FILE_TEST_IS_REGULAR))
        return ucx_fail(error, UCX_EXIT_USAGE,
                        "%s is a file, not a task; use --prompt-file for one task, or ucx-batch for many", given);
    g_autofree char *prompt = NULL;
    if (prompt_file && !(prompt = ucx_input_read(prompt_file, NULL, error)))
        return UCX_EXIT_USAGE;
    UcxBatch batch = {cli->program->name, cli->argv + 1, cli->flags, .in_place = TRUE};
    if (g_strcmp0(given, "-") == 0)
        batch.path = given;
    else
        batch.task = prompt ? prompt : given;
    return ucx_batch_lacks_input(&batch) ? ucx_cli_usage(cli) : ucx_batch_run(&batch, error);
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
