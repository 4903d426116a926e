#include "codex/thread.h"

#include "base/paths.h"
#include "codex/managed.h"
#include "codex/steering.h"

enum {
    INTERRUPT_RETRY_MS = 100, /* the server refuses to interrupt a turn that it has not quite begun */
    INTERRUPT_TRIES = 50,
    TRIES_SPARED = 5, /* for a turn that has given its answer and is about to complete */
    PROBE_PAUSE_MS = 1,
    CLEAN_PAUSE_MS = 10,
    CLEAN_TRIES = 200,
};

struct UcxThread {
    UcxThreadSpec spec;
    UcxRpc *server;
    UcxCodexConfig *local; /* Codex's configuration with a project's own on top; NULL if that has none */
    cJSON *asked;          /* what it was opened with */
    char *id, *dear_tier;
    UcxUsage total;
    gboolean entitled; /* a review has been given its rights */
    gboolean shown;    /* the model has been given the images */
    gboolean counted;  /* `total` is known */

    /* The turn under way. */
    char *text, *turn, *answer;
    char *stand_in; /* the model that the service rerouted it to */
    UcxSteering steering;
    const cJSON *schema;
    UcxFault fault;
    gboolean busy, begun, ending, interrupted, retried, answered;
    guint timer, tries;
    guint waiting; /* for the sandbox to be tried */
};

UcxThread *ucx_thread_new(const UcxThreadSpec *spec)
{
    UcxThread *thread = g_new(UcxThread, 1);
    *thread = (UcxThread){.spec = *spec, .server = spec->place->session->server};
    return thread;
}

static void call(UcxThread *thread, const char *method, cJSON *params, UcxReplyFunc on_reply)
{
    params = params ? params : cJSON_CreateObject();
    ucx_json_add_string(params, "threadId", thread->id);
    ucx_rpc_call(thread->server, method, params, on_reply, thread);
}

void ucx_thread_free(UcxThread *thread)
{
    if (thread->id)
        call(thread, "thread/unsubscribe", NULL, NULL);
    ucx_rpc_forget(thread->server, thread);
    if (thread->spec.parents)
        ucx_parents_forget(thread->spec.parents, thread);
    g_clear_handle_id(&thread->timer, g_source_remove);
    g_clear_handle_id(&thread->waiting, g_source_remove);
    g_clear_pointer(&thread->local, ucx_codex_config_free);
    ucx_fault_clear(&thread->fault);
    cJSON_Delete(thread->asked);
    g_free(thread->id);
    g_free(thread->dear_tier);
    g_free(thread->text);
    g_free(thread->turn);
    g_free(thread->answer);
    g_free(thread->stand_in);
    g_free(ucx_steering_take(&thread->steering));
    g_free(thread);
}

const char *ucx_thread_id(const UcxThread *thread)
{
    return thread->id;
}

/* The callback may free the thread. */
static void deliver(UcxThread *thread)
{
    g_autofree char *answer = g_steal_pointer(&thread->answer), *stand_in = g_steal_pointer(&thread->stand_in);
    g_autofree char *unheard = ucx_steering_take(&thread->steering), *tier = g_strdup(thread->dear_tier);
    g_auto(UcxFault) fault = thread->fault;
    thread->fault = (UcxFault){0};
    thread->busy = thread->begun = thread->ending = thread->interrupted = thread->retried = thread->answered = FALSE;
    g_clear_pointer(&thread->turn, g_free);
    g_clear_handle_id(&thread->timer, g_source_remove);
    thread->spec.on_end(&(UcxTurnEnd){answer, fault.reason ? &fault : NULL, unheard, stand_in, tier},
                        thread->spec.data);
}

static void refused(UcxThread *thread, const char *refusal)
{
    thread->fault = (UcxFault){.reason = UCX_REASON_CODEX, .message = g_strdup(refusal)};
    deliver(thread);
}

static gboolean list_commands(gpointer data);

/* Commands outlive their turn, and would go on writing while we look at the files. */
static void on_commands(const cJSON *result, const char *refusal G_GNUC_UNUSED, gpointer data)
{
    UcxThread *thread = data;
    if (!ucx_json_first(ucx_json_get(result, "data")) || ++thread->tries > CLEAN_TRIES) {
        deliver(thread);
        return;
    }
    call(thread, "thread/backgroundTerminals/clean", NULL, NULL);
    thread->timer = g_timeout_add(CLEAN_PAUSE_MS, list_commands, thread);
}

static gboolean list_commands(gpointer data)
{
    UcxThread *thread = data;
    thread->timer = 0;
    call(thread, "thread/backgroundTerminals/list", NULL, on_commands);
    return G_SOURCE_REMOVE;
}

static void on_turn_completed(UcxThread *thread, const cJSON *turn)
{
    const char *status = ucx_json_string(turn, "status"), *answer = "";
    UCX_EACH_JSON (item, ucx_json_get(turn, "items"))
        if (g_strcmp0(ucx_json_string(item, "type"), "agentMessage") == 0 && ucx_json_string(item, "text"))
            answer = ucx_json_string(item, "text");
    if (g_strcmp0(status, "completed") == 0) {
        thread->answer = g_strdup(answer);
    } else if (!thread->interrupted) {
        g_autoptr(GDateTime) now = g_date_time_new_now_local();
        ucx_turn_error_read(&thread->fault, ucx_json_get(turn, "error"), now);
        thread->fault.passing &= !thread->retried;
        if (thread->fault.reason == UCX_REASON_QUOTA && thread->spec.place->session->resets_at)
            thread->fault.resets_at = thread->spec.place->session->resets_at;
    }
    g_clear_handle_id(&thread->timer, g_source_remove);
    thread->ending = TRUE;
    thread->tries = 0;
    list_commands(thread);
}

static UcxUsage read_usage(const cJSON *json)
{
    return (UcxUsage){ucx_json_int(json, "inputTokens"), ucx_json_int(json, "cachedInputTokens"),
                      ucx_json_int(json, "outputTokens"), ucx_json_int(json, "cacheWriteInputTokens")};
}

/* The server repeats its last figures after a failure and on a resume, and its total spans resumes. */
static void on_usage(UcxThread *thread, const cJSON *params)
{
    const cJSON *figures = ucx_json_get(params, "tokenUsage");
    UcxUsage total = read_usage(ucx_json_get(figures, "total")), used = read_usage(ucx_json_get(figures, "last"));
    if (thread->counted)
        used = (UcxUsage){total.input - thread->total.input, total.cached - thread->total.cached,
                          total.output - thread->total.output, total.written - thread->total.written};
    gboolean ours =
        !thread->spec.resume || thread->counted || g_strcmp0(ucx_json_string(params, "turnId"), thread->turn) == 0;
    thread->total = total;
    thread->counted = TRUE;
    if (!ours || used.input + used.output <= 0)
        return;
    ucx_steering_replied(&thread->steering);
    thread->spec.on_usage(&used, thread->spec.data);
}

static void send_steering(UcxThread *thread)
{
    if (!thread->begun || !thread->turn || thread->ending || thread->interrupted)
        return;
    for (const char *text; (text = ucx_steering_next(&thread->steering));)
        call(thread, "turn/steer", ucx_params_steer(thread->turn, text), NULL);
}

void ucx_thread_steer(UcxThread *thread, const char *text)
{
    ucx_steering_add(&thread->steering, text);
    send_steering(thread);
}

/* The server can steer a turn from its first item on. */
static void on_item_started(UcxThread *thread, const cJSON *item)
{
    const char *type = ucx_json_string(item, "type");
    if (g_strcmp0(type, "userMessage") == 0)
        ucx_steering_recorded(&thread->steering,
                              ucx_json_string(ucx_json_first(ucx_json_get(item, "content")), "text"));
    else if (g_strcmp0(type, "agentMessage") == 0)
        ucx_steering_replied(&thread->steering);
    thread->begun = thread->busy;
    send_steering(thread);
}

static void on_item(UcxThread *thread, const cJSON *item)
{
    thread->answered = g_strcmp0(ucx_json_string(item, "type"), "agentMessage") == 0 &&
                       g_strcmp0(ucx_json_string(item, "phase"), "commentary") != 0;
    thread->spec.on_item(item, thread->spec.data);
}

static void on_notice(const char *method, const cJSON *params, gpointer data)
{
    UcxThread *thread = data;
    const cJSON *started = g_str_equal(method, "item/started") ? ucx_json_get(params, "item") : NULL;
    if (thread->spec.on_activity && thread->busy && !thread->ending)
        thread->spec.on_activity(started, thread->spec.data);
    if (started)
        on_item_started(thread, started);
    else if (g_str_equal(method, "thread/tokenUsage/updated"))
        on_usage(thread, params);
    else if (g_str_equal(method, "model/rerouted") && !thread->stand_in)
        thread->stand_in = g_strdup(ucx_json_string(params, "toModel"));
    else if (g_str_equal(method, "item/completed"))
        on_item(thread, ucx_json_get(params, "item"));
    else if (g_str_equal(method, "error"))
        thread->retried |= ucx_json_bool(params, "willRetry");
    else if (g_str_equal(method, "turn/completed") && thread->busy && !thread->ending)
        on_turn_completed(thread, ucx_json_get(params, "turn"));
}

/* The sandbox is the limit of what anything can do, so only Claude Code's rules stand in the way. But a request with a
 * reason is for more than the sandbox, or comes of a rule that wants a person asked; and so does any in Codex's own
 * sandbox, unless all are put to us. */
static cJSON *on_request(const char *method, const cJSON *params, gpointer data)
{
    const UcxPlace *place = ((UcxThread *)data)->spec.place;
    const UcxSession *session = place->session;
    if (!g_str_equal(method, "item/commandExecution/requestApproval") &&
        !g_str_equal(method, "item/fileChange/requestApproval"))
        return NULL;
    const char *command = ucx_json_string(params, "command");
    gboolean confined = session->bwrap ? place->executor != NULL : g_str_equal(session->approval, "untrusted");
    gboolean more = ucx_json_string(params, "reason") || cJSON_IsObject(ucx_json_get(params, "networkApprovalContext"));
    gboolean barred = command && ucx_claude_rules_bar_command(session->limits->claude, command);
    return ucx_params("decision", confined && !more && !barred ? "accept" : "decline");
}

static gboolean ask_to_stop(gpointer data)
{
    UcxThread *thread = data;
    if (thread->turn && (!thread->answered || thread->tries >= TRIES_SPARED))
        call(thread, "turn/interrupt", ucx_params("turnId", thread->turn), NULL);
    if (++thread->tries <= INTERRUPT_TRIES)
        return G_SOURCE_CONTINUE;
    deliver(thread);
    return G_SOURCE_REMOVE;
}

void ucx_thread_interrupt(UcxThread *thread)
{
    if (!thread->busy || thread->ending || thread->interrupted)
        return;
    thread->interrupted = TRUE;
    thread->tries = 0;
    thread->timer = g_timeout_add(INTERRUPT_RETRY_MS, ask_to_stop, thread);
    ask_to_stop(thread);
}

static void on_turn_started(const cJSON *result, const char *refusal, gpointer data)
{
    UcxThread *thread = data;
    if (!thread->busy)
        return;
    g_free(thread->turn);
    thread->turn = g_strdup(ucx_json_string(ucx_json_get(result, "turn"), "id"));
    if (refusal)
        refused(thread, refusal);
    else
        send_steering(thread);
}

static void send_turn(UcxThread *thread, const char *given)
{
    const UcxPlace *place = thread->spec.place;
    g_autofree char *text = place->unit->review ? g_strdup(given) : ucx_steering_append(&thread->steering, given);
    cJSON *params = ucx_params_turn(place, thread->spec.choice, text, thread->schema, thread->spec.parents != NULL);
    ucx_params_add_images(params, thread->shown ? NULL : place->unit->image);
    thread->shown = TRUE;
    call(thread, place->unit->review ? "review/start" : "turn/start", params, on_turn_started);
}

static void start_turn(const cJSON *result, const char *refusal, gpointer data);

static gboolean try_again(gpointer data)
{
    ((UcxThread *)data)->waiting = 0;
    start_turn(NULL, NULL, data);
    return G_SOURCE_REMOVE;
}

static void start_turn(const cJSON *result G_GNUC_UNUSED, const char *refusal, gpointer data)
{
    UcxThread *thread = data;
    const UcxPlace *place = thread->spec.place;
    if (!refusal && !thread->interrupted && !place->session->probed) {
        thread->waiting = g_timeout_add(PROBE_PAUSE_MS, try_again, thread);
        return;
    }
    if (!refusal && !thread->interrupted && place->unit->review && !thread->entitled) {
        thread->entitled = TRUE;
        call(thread, "thread/settings/update", ucx_params_rights(place), start_turn);
        return;
    }
    g_autofree char *text = g_steal_pointer(&thread->text);
    if (refusal)
        refused(thread, refusal);
    else if (thread->interrupted)
        deliver(thread);
    else if (thread->busy)
        send_turn(thread, text);
}

static void on_opened(const cJSON *result, const char *refusal, gpointer data)
{
    UcxThread *thread = data;
    if (!(thread->id = g_strdup(ucx_json_string(ucx_json_get(result, "thread"), "id")))) {
        refused(thread, refusal ? refusal : "Codex opened no thread");
        return;
    }
    g_autofree char *difference = ucx_managed_difference(thread->asked, result);
    if (difference) {
        refused(thread, difference);
        return;
    }
    ucx_rpc_listen(thread->server, thread->id, on_notice, on_request, thread);
    const char *tier = ucx_json_string(result, "serviceTier");
    thread->dear_tier = ucx_tier_is_dear(tier) ? g_strdup(tier) : NULL;
    /* A kept thread goes on with the instructions that it began with. */
    g_autoptr(cJSON) items = ucx_params_items(thread->spec.resume ? thread->spec.place->context : NULL);
    UCX_EACH_JSON (item, thread->spec.history)
        cJSON_AddItemToArray(items, cJSON_Duplicate(item, TRUE));
    if (!ucx_json_first(items)) {
        start_turn(NULL, NULL, thread);
        return;
    }
    cJSON *params = cJSON_CreateObject();
    ucx_json_set(params, "items", g_steal_pointer(&items));
    call(thread, "thread/inject_items", params, start_turn);
}

static const UcxCodexConfig *config_of(const UcxThread *thread)
{
    return thread->local ? thread->local : thread->spec.place->session->config;
}

/* `source` is the parent to fork, the thread to resume, or NULL. */
static void open_from(const char *source, const char *refusal, gpointer data)
{
    UcxThread *thread = data;
    const UcxPlace *place = thread->spec.place;
    if (refusal) {
        refused(thread, refusal);
        return;
    }
    cJSON *params = ucx_params_thread(place, thread->spec.choice, config_of(thread), thread->spec.parents != NULL);
    ucx_json_add_string(params, "threadId", source);
    ucx_json_add_bool(params, "excludeTurns", source != NULL);
    ucx_json_add_bool(params, "ephemeral", !place->unit->keep_thread && !thread->spec.resume);
    cJSON_Delete(thread->asked);
    thread->asked = cJSON_Duplicate(params, TRUE);
    call(thread, thread->spec.resume ? "thread/resume" : source ? "thread/fork" : "thread/start", params, on_opened);
}

static void on_configured(const cJSON *result, const char *refusal, gpointer data)
{
    UcxThread *thread = data;
    if (result && !thread->local)
        thread->local = ucx_codex_config_new(ucx_json_get(result, "config"));
    if (refusal || !thread->spec.parents) {
        open_from(thread->spec.resume, refusal, thread);
        return;
    }
    g_autoptr(cJSON) params = ucx_params_parent(thread->spec.place, thread->spec.choice, config_of(thread));
    /* A parent must hold a message. After a user's, each fork would be told that it had been interrupted. */
    g_autoptr(cJSON) items = ucx_params_items("The task follows.");
    ucx_parents_get(thread->spec.parents, params, items, open_from, thread);
}

/* A trusted project's .codex/config.toml can add MCP servers, which we must know in order to switch them off. */
static gboolean has_own_config(const char *dir)
{
    g_autofree char *own = g_build_filename(dir, ".codex", NULL), *file = g_build_filename(own, "config.toml", NULL);
    g_autofree char *home = g_file_test(file, G_FILE_TEST_EXISTS) ? ucx_path_codex_home() : NULL;
    g_autofree char *parent = g_path_get_dirname(dir);
    return (home && !g_str_equal(own, home)) || (!g_str_equal(parent, dir) && has_own_config(parent));
}

void ucx_thread_turn(UcxThread *thread, const char *text, const cJSON *schema)
{
    g_free(thread->text);
    thread->text = g_strdup(text);
    thread->schema = schema;
    thread->busy = TRUE;
    if (thread->id)
        start_turn(NULL, NULL, thread);
    else if (has_own_config(thread->spec.place->cwd))
        call(thread, "config/read", ucx_params("cwd", thread->spec.place->cwd), on_configured);
    else
        on_configured(NULL, NULL, thread);
}
