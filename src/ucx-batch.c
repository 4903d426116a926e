#include "base/error.h"
#include "base/file.h"
#include "batch/batch.h"
#include "launch/launch.h"
#include "rights/inputs.h"

#include <unistd.h>

static const UcxOption options[] = {
    {"serve", 0, NULL, "speak JSON lines with a front end, as docs/design.md describes"},
    /* ucx-worker hands its command line over with these. */
    {"as-worker", 0, NULL, NULL},
    {"prompt-file", 0, "FILE", NULL},
    {NULL, 0, NULL, NULL},
};

static int run(const UcxCli *cli, GError **error)
{
    gboolean as_worker = ucx_cli_switch(cli, "as-worker");
    const char *prompt_file = as_worker ? ucx_cli_value(cli, "prompt-file") : NULL, *given = cli->args[0];
    UcxBatch batch = {
        as_worker ? "ucx-worker" : "ucx-batch", cli->argv + 1 + as_worker, cli->flags, as_worker, NULL, NULL};
    g_set_prgname(batch.program);
    if (ucx_cli_switch(cli, "serve"))
        return ucx_batch_serve(&batch, error);
    if (cli->count > 1)
        return !ucx_fail(error, UCX_EXIT_USAGE, "expected one file of tasks; for one task, use: ucx-worker 'TASK'");
    g_autofree char *prompt = prompt_file ? ucx_input_read(prompt_file, NULL, error) : NULL;
    if (prompt_file && !prompt)
        return UCX_EXIT_USAGE;
    if (as_worker && given && g_file_test(given, G_FILE_TEST_IS_REGULAR))
        return !ucx_fail(error, UCX_EXIT_USAGE,
                         "%s is a file, not a task; use --prompt-file for one task, or ucx-batch for many", given);
    if (prompt || (as_worker && given && !g_str_equal(given, "-")))
        batch.task = prompt ? prompt : given;
    else if (given || !ucx_json_get(cli->flags, "resume"))
        batch.path = given ? given : "-";
    if (!batch.task && !batch.path && ucx_file_has_input(STDIN_FILENO))
        return !ucx_fail(error, UCX_EXIT_USAGE, "stdin has input: add - to resume with it, or use ucx-job resume");
    if (batch.path && !given && isatty(STDIN_FILENO))
        return ucx_cli_usage(cli);
    return ucx_batch_run(&batch, error);
}

static const UcxProgram program = {
    .name = "ucx-batch",
    .summary = "run many tasks on Codex at once, check them, and land those that pass",
    .usage = "[OPTIONS] [FILE|-]\n--resume RUN [OPTIONS] [FILE|-]",
    .description =
        "Each line of FILE is a task: plain text, or a JSON unit whose fields are named as the options are.\n"
        "A writing unit works on a private view or copy of your tree; if it passes, its change is merged\n"
        "into your tree, uncommitted. One result of at most 1 KiB is printed for each unit.\n"
        "\n"
        "Exit: 0 all ok, 1 some failed, 2 bad input, 3 Codex is unavailable (the run can be resumed).",
    .example = "ucx-batch tasks.txt --verify 'make test' --brief",
    .options = options,
    .settings = UCX_LAUNCH_FLAGS,
    .run = run,
};

int main(int argc, char **argv)
{
    return ucx_main(&program, argc, argv);
}
