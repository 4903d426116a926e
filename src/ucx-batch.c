#include "base/error.h"
#include "base/text.h"
#include "batch/batch.h"
#include "batch/front_end.h"
#include "batch/overview.h"
#include "launch/launch.h"

#include <stdio.h>
#include <string.h>

static const UcxOption options[] = {
    {"order", 0, "auto|any|written",
     "a plan's tasks that name none to follow go as numbered, side by side, or in turn"},
    {"overview", 0, NULL, "print a map of the tree and the project's checks, in 2 KB, and run nothing"},
    {"serve", 0, NULL, "speak JSON lines with a front end, as docs/design.md describes"},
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
    if (ucx_cli_switch(cli, "serve"))
        return ucx_front_end_serve(cli->argv + 1, cli->flags, error);
    if (ucx_cli_switch(cli, "overview"))
        return print_overview(cli);
    const char *order = ucx_cli_value(cli, "order"), *given = cli->args[0];
    UcxBatch batch = {cli->program->name, cli->argv + 1, cli->flags,
                      .order = order ? ucx_list_index((const char *[]){"auto", "any", "written", NULL}, order)
                                     : UCX_PLAN_AUTO};
    if (cli->count > 1 || (given && ucx_task_list_is_unit(given)))
        batch.units = cli->args;
    else if (given && strchr(given, ' ') && !g_file_test(given, G_FILE_TEST_EXISTS))
        return ucx_fail(error, UCX_EXIT_USAGE, "%.200s: No such file; if it is a task, give it to ucx-worker", given);
    else
        batch.path = given;
    return ucx_batch_lacks_input(&batch) ? ucx_cli_usage(cli) : ucx_batch_run(&batch, error);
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
