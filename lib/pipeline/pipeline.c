#include "pipeline/pipeline.h"

#include "base/error.h"
#include "launch/driver.h"
#include "pipeline/stages.h"
#include "print/results.h"
#include "rights/inputs.h"
#include "steps/graph.h"

#include <stdio.h>
#include <string.h>

static const UcxMember members[] = {
    UCX_MEMBER(UcxPipeline, items, JSON),  UCX_MEMBER(UcxPipeline, stages, JSON), UCX_MEMBER(UcxPipeline, steps, JSON),
    UCX_MEMBER(UcxPipeline, panel, JSON),  UCX_MEMBER(UcxPipeline, task, TEXT),   UCX_MEMBER(UcxPipeline, workers, INT),
    UCX_MEMBER(UcxPipeline, source, TEXT), UCX_MEMBER(UcxPipeline, each, JSON),   UCX_MEMBERS_END,
};

typedef struct {
    UcxPipeline *pipeline;
    const UcxCli *cli;
    UcxSettings *settings, *granted;
    gboolean only_check;
    UcxStages *stages;
    UcxGraph *graph;
} Call;

static void clear_call(Call *call)
{
    g_clear_pointer(&call->settings, ucx_settings_free);
    g_clear_pointer(&call->granted, ucx_settings_free);
    g_clear_pointer(&call->stages, ucx_stages_free);
    g_clear_pointer(&call->graph, ucx_graph_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Call, clear_call)

void ucx_pipeline_clear(UcxPipeline *pipeline)
{
    ucx_record_clear(members, pipeline);
}

cJSON *ucx_pipeline_read(UcxPipeline *pipeline, const char *flag, const char *argument, GError **error)
{
    char first = argument[strspn(argument, " \t\r\n")];
    gboolean inline_json = (first == '[' || first == '{') && !g_file_test(argument, G_FILE_TEST_EXISTS);
    pipeline->source = g_strdup(inline_json ? flag : g_str_equal(argument, "-") ? "stdin" : argument);
    g_autofree char *text = inline_json ? g_strdup(argument) : ucx_input_read(argument, NULL, error);
    cJSON *json = text ? ucx_json_parse(text, -1, error) : NULL;
    if (text && !json)
        g_prefix_error(error, "%s: ", pipeline->source);
    return json;
}

static gboolean has_input(const UcxPipeline *pipeline)
{
    return pipeline->items || pipeline->steps || pipeline->panel || pipeline->task;
}

static gboolean recall(UcxPipeline *pipeline, const UcxSettings *settings, GError **error)
{
    g_autoptr(cJSON) input = ucx_launch_saved_input(settings, error);
    if (!input)
        return FALSE;
    if (!has_input(pipeline))
        ucx_record_read(members, pipeline, input);
    else if (!pipeline->items == !ucx_json_get(input, "items"))
        pipeline->each = cJSON_Duplicate(ucx_json_get(input, "each"), TRUE);
    return TRUE;
}

static int run_checked(Call *call, void (*begin)(UcxDriver *driver), GError **error)
{
    if (call->only_check) {
        const char *what = call->graph ? "steps" : "units";
        gint64 count = call->graph ? ucx_graph_size(call->graph) : ucx_stages_size(call->stages);
        g_autoptr(cJSON) record = ucx_record_new("validation");
        ucx_json_add_string(record, "status", "ok");
        ucx_json_add_int(record, what, count);
        if (ucx_results_is_brief(call->settings))
            printf("ok, %s: %" G_GINT64_FORMAT "\n", what, count);
        else
            ucx_json_print_line(record);
        return UCX_EXIT_OK;
    }
    g_autoptr(cJSON) input = ucx_record_write(members, call->pipeline, cJSON_CreateObject());
    UcxDriverSpec spec = {.input = input, .prints_results = call->stages != NULL, .begin = begin, .data = call};
    return ucx_driver_run(call->cli, call->settings, &spec, error);
}

static void end_stages(gpointer data)
{
    ucx_batch_client_end(((UcxDriver *)data)->front, &(UcxEnding){0});
}

static void begin_stages(UcxDriver *driver)
{
    const Call *call = driver->data;
    ucx_batch_client_event(driver->front,
                           &(UcxEvent){.event = UCX_EVENT_RUN_PLANNED, .units = ucx_stages_size(call->stages)});
    if (call->settings->dry_run)
        ucx_stages_show(call->stages, driver->dispatch);
    else
        ucx_stages_run(call->stages, driver->dispatch, end_stages, driver);
}

static int run_stages(Call *call, GError **error)
{
    const UcxPipeline *pipeline = call->pipeline;
    ucx_stages_take_settings(call->settings, pipeline->each);
    call->stages =
        ucx_stages_new(pipeline->items, pipeline->stages, pipeline->each, call->settings, call->granted, error);
    return call->stages ? run_checked(call, begin_stages, error) : UCX_EXIT_USAGE;
}

static void end_graph(const UcxGraphOutcome *outcome, gpointer data)
{
    g_autofree char *text = ucx_graph_brief(outcome);
    ucx_batch_client_end(((UcxDriver *)data)->front,
                         &(UcxEnding){.status = outcome->error ? UCX_STATUS_FAILED : UCX_STATUS_OK,
                                      .error = outcome->error,
                                      .value = outcome->value,
                                      .text = text});
}

static void begin_graph(UcxDriver *driver)
{
    ucx_graph_run(g_steal_pointer(&((Call *)driver->data)->graph), driver->dispatch, "", end_graph, driver);
}

static int run_graph(Call *call, GError **error)
{
    /* Only a flag displaces what steps have by default: a saved sandbox is meant for the units that edit. */
    static const UcxSettingId defaults[] = {UCX_SET_SANDBOX, UCX_SET_SCHEMA};
    const UcxPipeline *pipeline = call->pipeline;
    for (gsize i = 0; i < G_N_ELEMENTS(defaults); i++)
        if (call->settings->origin[defaults[i]] == UCX_FROM_FLAG)
            ucx_json_set(pipeline->each, ucx_settings_table[defaults[i]].name,
                         ucx_settings_value(call->settings, defaults[i]));
    call->graph = pipeline->task    ? ucx_graph_from_task(pipeline->task, pipeline->workers, pipeline->each, error)
                  : pipeline->panel ? ucx_graph_from_panel(pipeline->panel, pipeline->each, error)
                                    : ucx_graph_from_steps(pipeline->steps, pipeline->each, error);
    if (call->graph && ucx_graph_check(call->graph, call->settings, call->granted, error))
        return run_checked(call, begin_graph, error);
    if (pipeline->source)
        g_prefix_error(error, "%s: ", pipeline->source);
    return UCX_EXIT_USAGE;
}

int ucx_pipeline_run(UcxPipeline *pipeline, const UcxCli *cli, gboolean only_check, GError **error)
{
    g_auto(Call) call = {.pipeline = pipeline, .cli = cli, .only_check = only_check};
    call.settings = ucx_launch_settings(cli->flags, &call.granted, error);
    if (!call.settings || (call.settings->resume && !recall(pipeline, call.settings, error)))
        return UCX_EXIT_USAGE;
    if (!has_input(pipeline))
        return ucx_cli_usage(cli);
    if (!pipeline->each)
        pipeline->each = cJSON_CreateObject();
    return pipeline->items ? run_stages(&call, error) : run_graph(&call, error);
}
