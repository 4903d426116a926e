#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "batch/batch.h"
#include "batch/overview.h"
#include "launch/launch.h"
#include "rights/inputs.h"

#include <stdio.h>
#include <unistd.h>

static const UcxOption options[] = {
    {"order", 0, "auto|any|written",
     "a plan's tasks that name none to follow go as numbered, side by side, or in turn"},
    {"overview", 0, NULL, "print a map of the tree and the project's checks, in 2 KB, and run nothing"},
    {"serve", 0, NULL, "speak JSON lines with a front end, as docs/design.md describes"},
    /* ucx-worker hands its command line over with these. */
    {"as-worker", 0, NULL, NULL},
    {"prompt-file", 0, "FILE", NULL},
    {NULL, 0, NULL, NULL},
};

/* A skill opens with this, and does not load if it fails. */
static int print_overview(const UcxCli *cli)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(UcxSettings) settings = ucx_launch_settings(cli->flags, NULL, &error);
    g_autofree char *text =
        settings ? ucx_overview(settings) : g_strdup_printf("No run can start: %s\n", error->message);
    fputs(text, stdout);
    return UCX_EXIT_OK;
}

static int run(const UcxCli *cli, GError **error)
{
    gboolean as_worker = ucx_cli_switch(cli, "as-worker");
    const char *prompt_file = as_worker ? ucx_cli_value(cli, "prompt-file") : NULL, *given = cli->args[0];
    const char *order = ucx_cli_value(cli, "order");
    UcxBatch batch = {as_worker ? "ucx-worker" : "ucx-batch", cli->argv + 1 + as_worker, cli->flags, as_worker,
                      .order = order ? ucx_list_index((const char *[]){"auto", "any", "written", NULL}, order)
                                     : UCX_PLAN_AUTO};
    g_set_prgname(batch.program);
    if (ucx_cli_switch(cli, "serve"))
        return ucx_batch_serve(&batch, error);
    if (ucx_cli_switch(cli, "overview"))
        return print_overview(cli);
    if (!as_worker && (cli->count > 1 || (given && ucx_task_list_is_unit(given)))) {
        batch.units = cli->args;
        return ucx_batch_run(&batch, error);
    }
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
    .usage = "[OPTIONS] [FILE|-]\n[OPTIONS] UNIT UNIT...\n--resume RUN [OPTIONS] [FILE|-]",
    .description =
        "Each line of FILE is a task: plain text, or a JSON unit whose fields are named as the options are.\n"
        "A plan in Markdown gives a unit for each open task; --dry-run shows how it was read.\n"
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
