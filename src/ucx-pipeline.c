/* ucx-pipeline: turns items and stages, or a graph of steps, into the units of one run. */
#include "base/error.h"
#include "launch/launch.h"
#include "pipeline/item.h"
#include "pipeline/pipeline.h"
#include "pipeline/stages.h"
#include "settings/parse.h"
#include "steps/graph.h"

static gboolean read_stages(const UcxCli *cli, UcxPipeline *pipeline, GError **error)
{
    if (cli->count < 2)
        return ucx_fail(error, UCX_EXIT_USAGE, "give at least one stage after the items, or name a graph with --steps");
    pipeline->stages = ucx_stages_read(cli->args + 1, error);
    g_auto(GStrv) items = pipeline->stages ? ucx_item_read_all(cli->args[0], ucx_cli_switch(cli, "null"), error) : NULL;
    pipeline->items = items ? ucx_json_from_list(items) : NULL;
    return items != NULL;
}

static gboolean read_input(const UcxCli *cli, UcxPipeline *pipeline, GError **error)
{
    const char *steps = ucx_cli_value(cli, "steps"), *panel = ucx_cli_value(cli, "workers-spec");
    const char *task = ucx_cli_value(cli, "task"), *workers = ucx_cli_value(cli, "workers");
    if ((cli->count > 0) + !!steps + !!panel + !!task > 1)
        return ucx_fail(error, UCX_EXIT_USAGE, "give only one of ITEMS STAGE..., --steps, --workers-spec and --task");
    if (workers && !task)
        return ucx_fail(error, UCX_EXIT_USAGE, "--workers goes with --task; -j sets how many units run at once");
    if (steps)
        return (pipeline->steps = ucx_pipeline_read(pipeline, "--steps", steps, error)) != NULL;
    if (panel)
        return (pipeline->panel = ucx_pipeline_read(pipeline, "--workers-spec", panel, error)) != NULL;
    if (!task)
        return cli->count == 0 || read_stages(cli, pipeline, error);
    pipeline->task = g_strdup(task);
    pipeline->workers = UCX_DEFAULT_WORKERS;
    if (!workers || ucx_value_count(workers, &pipeline->workers, error))
        return TRUE;
    g_prefix_error(error, "--workers: ");
    return FALSE;
}

static int run(const UcxCli *cli, GError **error)
{
    g_auto(UcxPipeline) pipeline = {0};
    if (!read_input(cli, &pipeline, error))
        return FALSE;
    return ucx_pipeline_run(&pipeline, cli, ucx_cli_switch(cli, "validate"), error);
}

static const UcxOption options[] = {
    {"null", '0', NULL, "items end with a NUL, not a newline"},
    {"steps", 0, "JSON|FILE", "run a graph of steps"},
    {"workers-spec", 0, "JSON|FILE", "run a panel of workers, all at once"},
    {"task", 0, "TEXT", "put one task to a panel of fixed roles"},
    {"workers", 0, "N", "how many of the eight roles (default: 3)"},
    {"validate", 0, NULL, "check the input, and run nothing"},
    {NULL, 0, NULL, NULL},
};

static const UcxProgram program = {
    .name = "ucx-pipeline",
    .summary = "take items through stages, or run a graph of steps",
    .usage = "[FLAGS] ITEMS|- STAGE...\n"
             "[FLAGS] --steps JSON|FILE\n"
             "[FLAGS] --workers-spec JSON|FILE\n"
             "[FLAGS] --task TEXT [--workers N]",
    .description = "Each line of ITEMS goes through the stages without waiting for the others. A stage is a\n"
                   "prompt or a JSON unit. {item} is the line, {stem} and {dir} are parts of it as a path, and\n"
                   "{prev} is the summary of the stage before. An item's edits land when its last stage passes.\n"
                   "\n"
                   "Steps, panels and roles are read-only unless they say otherwise. They print one record,\n"
                   "whose value maps each step's id to its output.",
    .example = "git ls-files 'src/*.py' | ucx-pipeline - 'Add types to {item}.' 'Test {item}. So far: {prev}'\n"
               "ucx-pipeline --steps audit.json --brief\n"
               "ucx-pipeline --task 'Move the cache to SQLite' --workers 4",
    .options = options,
    .settings = UCX_LAUNCH_FLAGS,
    .run = run,
};

int main(int argc, char **argv)
{
    return ucx_main(&program, argc, argv);
}
