#include "codex/rpc.h"

#include "base/embedded.h"
#include "base/error.h"

enum { ASK_SECONDS = 60, STOP_GRACE_MS = 700, METHOD_NOT_FOUND = -32601 };

typedef struct {
    UcxReplyFunc on_reply;
    UcxNoticeFunc on_notice;
    UcxRequestFunc on_request;
    gpointer data;
} Callback;

struct UcxRpc {
    UcxChild *child;
    GHashTable *calls;     /* request id -> Callback */
    GHashTable *listeners; /* subject -> Callback */
    int last_id;
    int exit_code; /* -1 while it lives */
    UcxExitFunc on_exit;
    gpointer data;
};

cJSON *ucx_params(const char *name, const char *value)
{
    cJSON *params = cJSON_CreateObject();
    cJSON_AddStringToObject(params, name, value);
    return params;
}

static const Callback *listener_of(const UcxRpc *server, const cJSON *params)
{
    const char *subject = ucx_json_string(params, "threadId");
    if (!subject)
        subject = ucx_json_string(params, "processId");
    return g_hash_table_lookup(server->listeners, subject ? subject : "");
}

/* An unanswered request would stall its turn. */
static void answer(UcxRpc *server, const cJSON *id, const char *method, const cJSON *params)
{
    const Callback *listener = listener_of(server, params);
    g_autoptr(cJSON) reply = cJSON_CreateObject();
    cJSON *result = listener && listener->on_request ? listener->on_request(method, params, listener->data) : NULL;
    cJSON *error = result ? NULL : ucx_params("message", "this client is headless");
    if (error)
        ucx_json_add_int(error, "code", METHOD_NOT_FOUND);
    ucx_json_set(reply, "id", cJSON_Duplicate(id, TRUE));
    ucx_json_set(reply, result ? "result" : "error", result ? result : error);
    ucx_child_send(server->child, reply);
}

static void notify(UcxRpc *server, const char *method, const cJSON *params)
{
    const Callback *listener = listener_of(server, params);
    if (listener)
        listener->on_notice(method, params, listener->data);
}

static void on_message(const cJSON *message, gpointer data)
{
    UcxRpc *server = data;
    const char *method = ucx_json_string(message, "method");
    const cJSON *id = ucx_json_get(message, "id"), *result = ucx_json_get(message, "result");
    g_autofree Callback *call = NULL;
    if (method && id) {
        answer(server, id, method, ucx_json_get(message, "params"));
    } else if (method) {
        notify(server, method, ucx_json_get(message, "params"));
    } else if (g_hash_table_steal_extended(server->calls, GINT_TO_POINTER(ucx_json_int(message, "id")), NULL,
                                           (gpointer *)&call)) {
        const char *refusal = ucx_json_string(ucx_json_get(message, "error"), "message");
        call->on_reply(result, result ? NULL : refusal ? refusal : "no reason given", call->data);
    }
}

static void on_child_exit(int code, gpointer data)
{
    UcxRpc *server = data;
    server->exit_code = code;
    if (server->on_exit)
        server->on_exit(code, server->data);
}

static void greet(UcxRpc *server)
{
    g_auto(GStrv) unread = ucx_embedded_lines("codex/muted-notifications.txt");
    cJSON *params = cJSON_CreateObject(), *client = ucx_params("name", "ultracodex");
    ucx_json_add_string(client, "version", UCX_VERSION);
    ucx_json_set(params, "clientInfo", client);
    cJSON *capabilities = cJSON_AddObjectToObject(params, "capabilities");
    ucx_json_add_bool(capabilities, "experimentalApi", TRUE);
    ucx_json_set(capabilities, "optOutNotificationMethods", ucx_json_from_list(unread));
    ucx_rpc_call(server, "initialize", params, NULL, NULL);
    g_autoptr(cJSON) done = ucx_params("method", "initialized");
    ucx_child_send(server->child, done);
}

UcxRpc *ucx_rpc_start(const UcxSpawn *spawn, UcxExitFunc on_exit, gpointer data, GError **error)
{
    g_autofree UcxRpc *server = g_new(UcxRpc, 1);
    *server = (UcxRpc){.exit_code = -1, .on_exit = on_exit, .data = data};
    g_autoptr(GError) cause = NULL;
    if (!(server->child = ucx_child_start(spawn, on_message, on_child_exit, server, &cause))) {
        ucx_fail(error, UCX_EXIT_UNAVAILABLE, "cannot start Codex: %s", cause->message);
        return NULL;
    }
    server->calls = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    server->listeners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    greet(server);
    return g_steal_pointer(&server);
}

static void stop(UcxRpc *server, int grace_ms)
{
    ucx_child_stop(server->child, grace_ms);
    g_hash_table_unref(server->calls);
    g_hash_table_unref(server->listeners);
    g_free(server);
}

void ucx_rpc_stop(UcxRpc *server)
{
    stop(server, STOP_GRACE_MS);
}

void ucx_rpc_kill(UcxRpc *server)
{
    stop(server, 0);
}

gboolean ucx_rpc_alive(const UcxRpc *server)
{
    return server->exit_code < 0;
}

void ucx_rpc_call(UcxRpc *server, const char *method, cJSON *params, UcxReplyFunc on_reply, gpointer data)
{
    g_autoptr(cJSON) request = ucx_params("method", method);
    ucx_json_add_int(request, "id", ++server->last_id);
    ucx_json_set(request, "params", params ? params : cJSON_CreateObject());
    if (on_reply)
        g_hash_table_insert(server->calls, GINT_TO_POINTER(server->last_id),
                            g_memdup2(&(Callback){.on_reply = on_reply, .data = data}, sizeof(Callback)));
    ucx_child_send(server->child, request);
}

typedef struct {
    cJSON *result;
    char *refusal;
} Answer;

static void keep_answer(const cJSON *result, const char *refusal, gpointer data)
{
    *(Answer *)data = (Answer){cJSON_Duplicate(result, TRUE), g_strdup(refusal)};
}

static gboolean give_up(gpointer data)
{
    keep_answer(NULL, "no reply in time", data);
    return G_SOURCE_REMOVE;
}

cJSON *ucx_rpc_ask(UcxRpc *server, const char *method, cJSON *params, GError **error)
{
    Answer answer = {0};
    GMainContext *context = g_main_context_get_thread_default();
    g_autoptr(GSource) timer = g_timeout_source_new_seconds(ASK_SECONDS);
    g_source_set_callback(timer, give_up, &answer, NULL);
    g_source_attach(timer, context);
    ucx_rpc_call(server, method, params, keep_answer, &answer);
    while (!answer.result && !answer.refusal && ucx_rpc_alive(server))
        g_main_context_iteration(context, TRUE);
    g_source_destroy(timer);
    ucx_rpc_forget(server, &answer);
    g_autofree char *refusal = answer.refusal;
    if (refusal)
        ucx_fail(error, UCX_EXIT_UNAVAILABLE, "Codex failed at %s: %s", method, refusal);
    else if (!answer.result)
        ucx_fail(error, UCX_EXIT_UNAVAILABLE, "Codex ended with code %d", server->exit_code);
    return answer.result;
}

void ucx_rpc_listen(UcxRpc *server, const char *subject, UcxNoticeFunc on_notice, UcxRequestFunc on_request,
                    gpointer data)
{
    g_hash_table_insert(
        server->listeners, g_strdup(subject),
        g_memdup2(&(Callback){.on_notice = on_notice, .on_request = on_request, .data = data}, sizeof(Callback)));
}

static gboolean calls_with(gpointer key G_GNUC_UNUSED, gpointer callback, gpointer data)
{
    return ((Callback *)callback)->data == data;
}

void ucx_rpc_forget(UcxRpc *server, gpointer data)
{
    g_hash_table_foreach_remove(server->calls, calls_with, data);
    g_hash_table_foreach_remove(server->listeners, calls_with, data);
}
