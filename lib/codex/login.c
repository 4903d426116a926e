#include "codex/login.h"

#include "base/error.h"
#include "base/text.h"

enum { FIRST_PAUSE_MS = 250, PATIENCE_MS = 3000 };

/* On a ChatGPT login, account/read calls the service. */
UcxLogin ucx_login_read(UcxRpc *server)
{
    gint64 deadline = g_get_monotonic_time() + PATIENCE_MS * G_TIME_SPAN_MILLISECOND;
    for (gulong pause = FIRST_PAUSE_MS;; pause *= 2) {
        g_autoptr(GError) error = NULL;
        g_autoptr(cJSON) reply = ucx_rpc_ask(server, "account/read", NULL, &error);
        if (reply)
            return (UcxLogin){.usable = cJSON_IsObject(ucx_json_get(reply, "account")) ||
                                        !ucx_json_bool(reply, "requiresOpenaiAuth")};
        if (!ucx_rpc_alive(server) || g_get_monotonic_time() >= deadline)
            return (UcxLogin){.fault = g_strdup(error->message)};
        g_usleep(pause * G_TIME_SPAN_MILLISECOND);
    }
}

static gboolean needs_no_login(const UcxCodexConfig *config, const UcxCodexConfig *profile)
{
    const char *provider = profile ? profile->provider : NULL;
    return provider && !g_str_equal(provider, UCX_OWN_PROVIDER) && !ucx_list_has(profile->with_login, provider) &&
           !ucx_list_has(config->with_login, provider);
}

gboolean ucx_login_check(const UcxLogin *login, const UcxCodexConfig *config, const UcxCodexConfig *profile,
                         UcxReason *reason, GError **error)
{
    if (login->usable || needs_no_login(config, profile))
        return TRUE;
    *reason = login->fault ? UCX_REASON_CODEX : UCX_REASON_AUTH;
    if (login->fault)
        return ucx_fail(error, UCX_EXIT_UNAVAILABLE, "%s; check the network, or run ucx-doctor", login->fault);
    return ucx_fail(error, UCX_EXIT_UNAVAILABLE, "Codex is not logged in; run: codex login");
}
