/* JSON-RPC with one `codex app-server`, on the thread's default main context. */
#pragma once
#include "base/child.h"

typedef struct UcxRpc UcxRpc;

/* Exactly one of `result` and `refusal` (the server's message) is set. Both live until the callback returns. */
typedef void (*UcxReplyFunc)(const cJSON *result, const char *refusal, gpointer data);
typedef void (*UcxNoticeFunc)(const char *method, const cJSON *params, gpointer data);

/* Returns the result for a request of the server's, or NULL to refuse it. */
typedef cJSON *(*UcxRequestFunc)(const char *method, const cJSON *params, gpointer data);

/* Starts it and sends `initialize`; calls may follow at once. If it dies, `on_exit` (may be NULL) is called and no
 * reply comes any more. */
UcxRpc *ucx_rpc_start(const UcxSpawn *spawn, UcxExitFunc on_exit, gpointer data, GError **error);

/* Ends it, and with it every command that it runs. */
void ucx_rpc_stop(UcxRpc *server);
/* The same without waiting, for one that has nothing to save. */
void ucx_rpc_kill(UcxRpc *server);

gboolean ucx_rpc_alive(const UcxRpc *server);

/* Takes `params`, which may be NULL, as may `on_reply`. */
void ucx_rpc_call(UcxRpc *server, const char *method, cJSON *params, UcxReplyFunc on_reply, gpointer data);

/* Runs the main context until the reply comes, and returns a copy. Errors are UCX_EXIT_UNAVAILABLE. */
cJSON *ucx_rpc_ask(UcxRpc *server, const char *method, cJSON *params, GError **error);

/* Sends the notifications about one thread or process to `on_notice`, and the requests to `on_request`, which may be
 * NULL. The subject "" is all the others. */
void ucx_rpc_listen(UcxRpc *server, const char *subject, UcxNoticeFunc on_notice, UcxRequestFunc on_request,
                    gpointer data);

/* Makes no more callbacks with `data`. */
void ucx_rpc_forget(UcxRpc *server, gpointer data);

/* A new object with one string member: the start of most `params`. */
cJSON *ucx_params(const char *name, const char *value);
