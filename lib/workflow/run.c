#include "workflow/run.h"

#include "base/error.h"
#include "steps/rounds.h"
#include "workflow/engine.h"
#include "workflow/host_calls.h"

static cJSON *input_of(const UcxScriptOrder *order)
{
    cJSON *input = ucx_script_to_json(order->script);
    ucx_json_add_bool(input, "project", order->script->scope == UCX_SCOPE_PROJECT);
    ucx_json_set(input, "args", cJSON_Duplicate(order->args, TRUE));
    ucx_json_add_string(input, "dialect", order->dialect);
    ucx_json_add_int(input, "budget", order->budget);
    return input;
}

UcxScript *ucx_script_recall(UcxScriptOrder *order, const cJSON *input)
{
    const char *file = ucx_json_string(input, "file"), *source = ucx_json_string(input, "source");
    if (!order->args)
        order->args = ucx_json_get(input, "args");
    if (!order->dialect)
        order->dialect = ucx_json_string(input, "dialect");
    if (order->budget < 0)
        order->budget = ucx_json_int(input, "budget");
    if (order->script || !file || !source)
        return NULL;
    UcxScript *script =
        ucx_script_new(file, source, ucx_json_bool(input, "project") ? UCX_SCOPE_PROJECT : UCX_SCOPE_GIVEN);
    order->script = script;
    return script;
}

static void abandon(UcxHost *host, const char *why)
{
    ucx_host_end(host, &(UcxEnding){.status = UCX_STATUS_FAILED, .error = why, .abandon = TRUE});
}

static void on_message(const cJSON *message, gpointer host)
{
    ucx_host_serve(host, message);
}

static void on_engine_exit(int code, gpointer data)
{
    UcxHost *host = data;
    g_autofree char *why = ucx_engine_death(code, host->order->script->file);
    abandon(host, why);
}

static void on_result(const UcxResult *result, gpointer data)
{
    ucx_caps_result(((UcxHost *)data)->gate, result);
}

static void on_event(const UcxEvent *event, gpointer data)
{
    UcxHost *host = data;
    ucx_caps_event(host->gate, event);
    ucx_surveys_keep(host->surveys, event->run);
    /* A script can make something of a spent budget. After any other stop it would only compute with nulls. */
    if (event->event == UCX_EVENT_RUN_STOPPING && event->reason != UCX_REASON_BUDGET)
        ucx_host_end(host, &(UcxEnding){0});
}

static void start_engine(UcxHost *host, cJSON *input)
{
    g_autoptr(GError) error = NULL;
    if (!(host->engine = ucx_engine_start(on_message, on_engine_exit, host, &error))) {
        abandon(host, error->message);
        return;
    }
    cJSON_AddStringToObject(input, "op", "run");
    cJSON_AddStringToObject(input, "cwd", host->settings->cwd);
    ucx_json_add_bool(input, "dryRun", host->settings->dry_run);
    ucx_json_set(input, "budget", cJSON_CreateNumber((double)ucx_caps_budget(host->gate)));
    cJSON *limits = cJSON_AddObjectToObject(input, "limits");
    ucx_json_add_int(limits, "maxAgentCalls", host->settings->max_units);
    ucx_json_add_int(limits, "maxParallelism", host->settings->max);
    ucx_json_add_int(limits, "agentConcurrency", host->settings->max);
    ucx_child_send(host->engine, input);
    host->told++;
}

int ucx_script_run(const UcxCli *cli, const UcxSettings *settings, const UcxScriptOrder *order, GError **error)
{
    g_autoptr(cJSON) input = input_of(order), first = input_of(order);
    g_autoptr(GPtrArray) loops = g_ptr_array_new_with_free_func((GDestroyNotify)ucx_rounds_free);
    g_autoptr(GHashTable) ignored = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    UcxHost host = {.settings = settings, .order = order, .loops = loops, .ignored = ignored};
    UcxFrontSpec spec = {
        .input = input, .ends_dry_run = TRUE, .on_result = on_result, .on_event = on_event, .data = &host};
    if (!(host.front = ucx_batch_client_start(cli, settings, &spec, error)))
        return UCX_EXIT_FAILED;
    host.gate = ucx_caps_new(host.front, settings, order->budget);
    host.surveys = ucx_surveys_new(settings);
    start_engine(&host, first);
    int code = ucx_batch_client_wait(host.front, error);
    if (host.engine)
        ucx_child_stop(host.engine, 0);
    ucx_caps_free(host.gate);
    ucx_surveys_free(host.surveys);
    g_free(host.failure);
    return code;
}
