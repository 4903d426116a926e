#include "workflow/host_calls.h"

#include "base/error.h"
#include "base/text.h"
#include "steps/graph.h"
#include "steps/rounds.h"
#include "steps/vote.h"
#include "workflow/agent_options.h"
#include "workflow/engine.h"
#include "workflow/library.h"

typedef struct {
    UcxHost *host;
    gint64 number; /* 0 if the script awaits no reply */
} Call;

/* Takes `value`. */
static void send_reply(const Call *call, const char *member, cJSON *value)
{
    UcxHost *host = call->host;
    g_autoptr(cJSON) message = cJSON_CreateObject();
    cJSON_AddItemToObject(message, member, value ? value : cJSON_CreateNull());
    cJSON_AddNumberToObject(message, "call", (double)call->number);
    cJSON_AddNumberToObject(message, "spent", (double)ucx_caps_spent(host->gate));
    if (host->engine) {
        ucx_child_send(host->engine, message);
        host->told++;
    }
}

/* TRUE, for a service to end on. */
static gboolean reply(const Call *call, cJSON *value)
{
    send_reply(call, "value", value);
    return TRUE;
}

/* A copy that lasts until reply_later. */
static Call *put_off(const Call *call)
{
    Call *copy = g_memdup2(call, sizeof *call);
    ucx_dispatch_adopt(ucx_caps_dispatch(call->host->gate), copy, g_free);
    return copy;
}

static void note_failure(UcxHost *host, const char *failure)
{
    if (!host->failure)
        host->failure = g_strdup(failure);
}

static void reply_later(Call *call, cJSON *value, const char *failure)
{
    note_failure(call->host, failure);
    reply(call, value);
    ucx_dispatch_drop(ucx_caps_dispatch(call->host->gate), call);
}

static gint64 count_or(const cJSON *data, const char *name, gint64 usual)
{
    return ucx_json_get(data, name) ? ucx_json_int(data, name) : usual;
}

static cJSON *read_options(UcxHost *host, const cJSON *options, GError **error)
{
    g_autoptr(cJSON) fields = ucx_agent_spell(options);
    g_autoptr(GPtrArray) ignored = g_ptr_array_new_with_free_func(g_free);
    if (!ucx_agent_translate(fields, host->settings, ignored, error))
        return NULL;
    for (guint i = 0; i < ignored->len; i++) {
        g_autofree char *text = g_strdup_printf("the unknown option \"%s\" is ignored", (char *)ignored->pdata[i]);
        if (g_hash_table_add(host->ignored, g_strdup(text)))
            ucx_batch_client_event(host->front, &(UcxEvent){.event = UCX_EVENT_LOG, .text = text});
    }
    return g_steal_pointer(&fields);
}

static void on_answer(const UcxResult *result, const cJSON *answer, gpointer call)
{
    cJSON *record = ucx_result_to_json(result);
    ucx_json_set(record, "value", answer ? cJSON_Duplicate(answer, TRUE) : cJSON_CreateNull());
    g_autofree char *failure = result->status == UCX_STATUS_FAILED ? ucx_dispatch_failure(result) : NULL;
    reply_later(call, record, failure);
}

static gboolean serve_agent(const Call *call, const cJSON *data, GError **error)
{
    UcxCaps *gate = call->host->gate;
    g_autoptr(cJSON) fields = read_options(call->host, data, error);
    if (!fields || !ucx_caps_name(gate, fields, error))
        return FALSE;
    ucx_dispatch_send(ucx_caps_dispatch(gate), fields, on_answer, put_off(call));
    return TRUE;
}

static void on_dag(const UcxGraphOutcome *outcome, gpointer call)
{
    reply_later(call, cJSON_Duplicate(outcome->value, TRUE), outcome->error);
}

static void on_fanout(const UcxGraphOutcome *outcome, gpointer call)
{
    cJSON *outputs = cJSON_CreateArray();
    UCX_EACH_JSON (output, outcome->value)
        cJSON_AddItemToArray(outputs, cJSON_Duplicate(output, TRUE));
    reply_later(call, outputs, outcome->error);
}

/* Checking a graph reads the files that its steps name, so those are checked first. */
static cJSON *read_steps(const UcxHost *host, const cJSON *data, GError **error)
{
    g_autoptr(cJSON) steps = cJSON_CreateArray();
    UCX_EACH_JSON (given, ucx_json_get(data, "steps")) {
        cJSON *step = ucx_agent_spell(given);
        cJSON_AddItemToArray(steps, step);
        g_autoptr(cJSON) files = cJSON_Duplicate(step, TRUE);
        if (g_strcmp0(ucx_json_string(step, "kind"), "verify") == 0)
            ucx_json_set(files, "context", NULL); /* there it is text */
        if (!ucx_agent_check_files(files, host->settings, error))
            return NULL;
    }
    return g_steal_pointer(&steps);
}

/* Takes `built`, which may be NULL. */
static gboolean start_graph(const Call *call, UcxGraph *built, UcxGraphFunc on_done, GError **error)
{
    UcxHost *host = call->host;
    g_autoptr(UcxGraph) graph = built;
    if (!graph || !ucx_graph_check(graph, host->settings, host->settings, error))
        return FALSE;
    g_autofree char *prefix = g_strdup_printf("g%u.", ++host->groups);
    ucx_graph_run(g_steal_pointer(&graph), ucx_caps_dispatch(host->gate), prefix, on_done, put_off(call));
    return TRUE;
}

static gboolean serve_dag(const Call *call, const cJSON *data, GError **error)
{
    g_autoptr(cJSON) steps = read_steps(call->host, data, error);
    return steps && start_graph(call, ucx_graph_from_steps(steps, NULL, error), on_dag, error);
}

static gboolean serve_fanout(const Call *call, const cJSON *data, GError **error)
{
    const char *task = ucx_json_string(data, "task");
    g_autoptr(cJSON) fields = read_options(call->host, ucx_json_get(data, "fields"), error);
    g_autoptr(cJSON) members = fields ? read_steps(call->host, data, error) : NULL;
    if (!members || !ucx_agent_check_files(fields, call->host->settings, error))
        return FALSE;
    ucx_json_set(fields, "id", NULL);
    ucx_json_set(fields, "prompt", NULL);
    UcxGraph *graph = task ? ucx_graph_from_task(task, count_or(data, "workers", UCX_DEFAULT_WORKERS), fields, error)
                           : ucx_graph_from_panel(members, fields, error);
    return start_graph(call, graph, on_fanout, error);
}

static void on_vote(const UcxVoteOutcome *outcome, gpointer call)
{
    reply_later(call, cJSON_Duplicate(outcome->places, TRUE), outcome->error);
}

static gboolean serve_vote(const Call *call, const cJSON *data, GError **error)
{
    UcxHost *host = call->host;
    g_autoptr(cJSON) fields = read_options(host, ucx_json_get(data, "fields"), error);
    g_auto(GStrv) descriptions = ucx_json_to_list(ucx_json_get(data, "descriptions"));
    g_auto(GStrv) lenses = ucx_json_to_list(ucx_json_get(data, "lenses"));
    g_autofree char *prefix = g_strdup_printf("g%u.", ++host->groups);
    UcxVoteSpec spec = {.prefix = prefix,
                        .name = "skeptic",
                        .fields = fields,
                        .findings = ucx_json_get(data, "findings"),
                        .descriptions = descriptions,
                        .skeptics = count_or(data, "skeptics", UCX_DEFAULT_SKEPTICS),
                        .lenses = lenses,
                        .context = ucx_json_string(data, "context")};
    if (!fields)
        return FALSE;
    if (spec.skeptics < 1 || spec.skeptics > UCX_MAX_SKEPTICS)
        return ucx_fail(error, UCX_EXIT_USAGE, "skeptics: expected a number from 1 to %d", UCX_MAX_SKEPTICS);
    if (!cJSON_IsArray(spec.findings) ||
        (descriptions && (int)g_strv_length(descriptions) != cJSON_GetArraySize(spec.findings)))
        return ucx_fail(error, UCX_EXIT_USAGE, "expected an array of findings, and a description for each");
    gint64 units = spec.skeptics * cJSON_GetArraySize(spec.findings);
    if (!ucx_dispatch_check_room(host->settings, units, "the vote needs", error))
        return FALSE;
    ucx_vote_run(&spec, ucx_caps_dispatch(host->gate), on_vote, put_off(call));
    return TRUE;
}

static gboolean serve_loop(const Call *call, const cJSON *data, GError **error G_GNUC_UNUSED)
{
    UcxRounds *rounds = ucx_rounds_new(count_or(data, "dryRounds", UCX_DEFAULT_DRY_ROUNDS),
                                       count_or(data, "maxRounds", UCX_DEFAULT_MAX_ROUNDS), FALSE);
    g_auto(GStrv) seen = ucx_json_to_list(ucx_json_get(data, "seen"));
    UCX_EACH_STRING (key, seen)
        ucx_rounds_see(rounds, key);
    cJSON *state = cJSON_CreateObject();
    cJSON_AddNumberToObject(state, "loop", call->host->loops->len);
    cJSON_AddBoolToObject(state, "more", ucx_rounds_more(rounds));
    g_ptr_array_add(call->host->loops, rounds);
    return reply(call, state);
}

static gboolean serve_items(const Call *call, const cJSON *data, GError **error G_GNUC_UNUSED)
{
    return reply(call, cJSON_Duplicate(ucx_rounds_items(ucx_json_get(data, "answer")), TRUE));
}

/* The standard rule, in its parts: the script may bring its own `items`, their `keys`, and its own test of `dry`. */
static gboolean serve_round(const Call *call, const cJSON *data, GError **error)
{
    gint64 loop = ucx_json_int(data, "loop");
    if (loop < 0 || loop >= call->host->loops->len)
        return ucx_fail(error, UCX_EXIT_USAGE, "there is no such loop");
    UcxRounds *rounds = call->host->loops->pdata[loop];
    g_autoptr(UcxRounds) alone = ucx_rounds_new(1, 1, FALSE);
    const cJSON *items = ucx_json_get(data, ucx_json_get(data, "keys") ? "keys" : "items");
    cJSON *state = cJSON_CreateObject(), *fresh = cJSON_AddArrayToObject(state, "fresh");
    UCX_EACH_JSON (item, items) {
        g_autofree char *key = ucx_rounds_key(item, ucx_rounds_items(ucx_json_get(data, "answer")));
        if (*key && ucx_rounds_see(rounds, key))
            cJSON_AddItemToArray(fresh, cJSON_CreateString(key));
    }
    gboolean dry =
        ucx_json_get(data, "dry") ? ucx_json_bool(data, "dry") : ucx_rounds_is_dry(alone, ucx_json_get(data, "answer"));
    ucx_rounds_count(rounds, dry || (cJSON_IsArray(items) && !fresh->child));
    cJSON_AddNumberToObject(state, "round", (double)rounds->round);
    cJSON_AddNumberToObject(state, "streak", (double)rounds->dry);
    cJSON_AddBoolToObject(state, "more", ucx_rounds_more(rounds));
    return reply(call, state);
}

static gboolean serve_workspace(const Call *call, const cJSON *data, GError **error)
{
    const char *text = ucx_surveys_take(call->host->surveys, data, error);
    return text && reply(call, cJSON_CreateString(text));
}

static UcxScript *find_script(const char *cwd, const cJSON *data, GError **error)
{
    const char *name = ucx_json_string(data, "name"), *source = ucx_json_string(data, "source");
    const char *path = ucx_json_string(data, ucx_json_get(data, "scriptPath") ? "scriptPath" : "path");
    if (path)
        return ucx_library_open(cwd, path, error);
    if (source)
        return ucx_script_new("inline", source, UCX_SCOPE_GIVEN);
    if (name)
        return ucx_library_find(cwd, name, error);
    ucx_fail(error, UCX_EXIT_USAGE, "workflow() takes a name or { scriptPath }");
    return NULL;
}

static gboolean serve_load(const Call *call, const cJSON *data, GError **error)
{
    const UcxScriptOrder *order = call->host->order;
    g_autoptr(UcxScript) script = find_script(call->host->settings->cwd, data, error);
    if (!script || !ucx_script_usable(script, error))
        return FALSE;
    /* Approving a project's workflow does not approve whatever a file that it loads may come to hold. */
    if (order->script->scope == UCX_SCOPE_PROJECT && script->scope == UCX_SCOPE_GIVEN &&
        g_path_is_absolute(script->file))
        script->scope = UCX_SCOPE_PROJECT;
    return ucx_library_permit(script, order->permission, FALSE, error) && reply(call, ucx_script_to_json(script));
}

static gboolean serve_fail(const Call *call, const cJSON *data, GError **error G_GNUC_UNUSED)
{
    note_failure(call->host, ucx_json_string(data, "text"));
    return TRUE;
}

static gboolean serve_end(const Call *call, const cJSON *data, GError **error G_GNUC_UNUSED)
{
    const char *thrown = ucx_json_string(data, "error"), *failure = thrown ? thrown : call->host->failure;
    ucx_host_end(call->host, &(UcxEnding){.status = failure ? UCX_STATUS_FAILED : UCX_STATUS_NONE,
                                          .error = failure,
                                          .value = ucx_json_get(data, "value"),
                                          .text = ucx_json_string(data, "value"),
                                          .abandon = thrown != NULL});
    return TRUE;
}

/* A dry run gets no answers, so it ends when the script has asked for all that it can without them. */
static gboolean serve_resting(const Call *call, const cJSON *data, GError **error G_GNUC_UNUSED)
{
    if (ucx_caps_settle(call->host->gate) && ucx_json_int(data, "received") == call->host->told)
        serve_end(call, NULL, NULL);
    return TRUE;
}

static gboolean serve_event(const Call *call, const cJSON *data, GError **error G_GNUC_UNUSED)
{
    UcxEvent event = {.event = ucx_list_index(ucx_event_names, ucx_json_string(data, "event")),
                      .text = (char *)ucx_json_string(data, "text"),
                      .phase = (char *)ucx_json_string(data, "phase"),
                      .units = ucx_json_int(data, "units")};
    if (event.event == UCX_EVENT_LOG || event.event == UCX_EVENT_RUN_PLANNED ||
        (event.phase && (event.event == UCX_EVENT_PHASE_PLANNED || event.event == UCX_EVENT_PHASE_STARTED)))
        ucx_batch_client_event(call->host->front, &event);
    return TRUE;
}

static gboolean serve(const Call *call, const char *op, const cJSON *data, GError **error)
{
    static const struct {
        const char *op;
        gboolean (*serve)(const Call *call, const cJSON *data, GError **error);
    } services[] = {
        {"agent", serve_agent}, {"dag", serve_dag},   {"fanout", serve_fanout},
        {"vote", serve_vote},   {"loop", serve_loop}, {"items", serve_items},
        {"round", serve_round}, {"load", serve_load}, {"workspace", serve_workspace},
        {"event", serve_event}, {"fail", serve_fail}, {"resting", serve_resting},
        {"end", serve_end},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(services); i++)
        if (g_strcmp0(op, services[i].op) == 0)
            return services[i].serve(call, data, error);
    return ucx_fail(error, UCX_EXIT_USAGE, "the engine made an unknown call");
}

void ucx_host_serve(UcxHost *host, const cJSON *message)
{
    Call call = {host, ucx_json_int(message, "call")};
    g_autoptr(GError) error = NULL;
    g_autoptr(cJSON) data = ucx_engine_data(message, &error);
    if (data && serve(&call, ucx_json_string(message, "op"), data, &error))
        return;
    if (call.number) {
        send_reply(&call, "error", cJSON_CreateString(error->message));
        return;
    }
    g_prefix_error(&error, "%s: ", host->order->script->file);
    ucx_host_end(host, &(UcxEnding){.status = UCX_STATUS_FAILED, .error = error->message, .abandon = TRUE});
}

void ucx_host_end(UcxHost *host, const UcxEnding *ending)
{
    if (host->engine)
        ucx_child_stop(g_steal_pointer(&host->engine), 0);
    if (host->settings->dry_run && ending->error) /* there will be no record to say it */
        ucx_warn("%s", ending->error);
    ucx_caps_close(host->gate);
    ucx_batch_client_end(host->front, ending);
}
