#include "codex/managed.h"

#include "base/error.h"
#include "base/text.h"

#define THEY "your organisation's Codex requirements "

gboolean ucx_managed_check(const cJSON *requirements, GError **error)
{
    if (cJSON_IsFalse(ucx_json_get(requirements, "allowLocal")))
        return ucx_fail(error, UCX_EXIT_UNAVAILABLE, THEY "allow no sessions on this machine");
    if (cJSON_IsObject(ucx_json_get(requirements, "allowedPermissionProfiles")))
        return ucx_fail(error, UCX_EXIT_UNAVAILABLE,
                        THEY "allow only their own permission profiles (allowed_permission_profiles), in which a "
                             "worker cannot be kept to its rights");
    return TRUE;
}

/* Not all that bars an outside sandbox is listed, so a thread that takes no turn asks for one. */
gboolean ucx_managed_allow_views(const cJSON *requirements, UcxRpc *server, char *const *mcp, GError **error)
{
    if (!cJSON_IsObject(requirements))
        return TRUE;
    if (cJSON_IsObject(ucx_json_get(requirements, "network")))
        return ucx_fail(error, UCX_EXIT_UNAVAILABLE, THEY "limit the network, which only Codex's sandbox can do");
    cJSON *params = ucx_params("sandbox", "read-only");
    ucx_json_add_bool(params, "ephemeral", TRUE);
    cJSON *servers = cJSON_AddObjectToObject(cJSON_AddObjectToObject(params, "config"), "mcp_servers");
    UCX_EACH_STRING (name, mcp)
        cJSON_AddFalseToObject(cJSON_AddObjectToObject(servers, name), "enabled");
    g_autoptr(cJSON) opened = ucx_rpc_ask(server, "thread/start", params, error);
    if (!opened)
        return FALSE;
    const char *id = ucx_json_string(ucx_json_get(opened, "thread"), "id");
    params = ucx_params("threadId", id);
    ucx_json_set(params, "sandboxPolicy", ucx_params("type", "externalSandbox"));
    g_autoptr(cJSON) updated = ucx_rpc_ask(server, "thread/settings/update", params, NULL);
    ucx_rpc_call(server, "thread/unsubscribe", ucx_params("threadId", id), NULL, NULL);
    return updated || ucx_fail(error, UCX_EXIT_UNAVAILABLE, THEY "allow no sandbox but Codex's");
}

const char *ucx_managed_approval(const cJSON *requirements, const char *const *wanted, GError **error)
{
    const cJSON *allowed = ucx_json_get(requirements, "allowedApprovalPolicies");
    UCX_EACH_STRING (policy, wanted) {
        if (!cJSON_IsArray(allowed))
            return policy;
        UCX_EACH_JSON (one, allowed)
            if (g_strcmp0(cJSON_GetStringValue(one), policy) == 0)
                return policy;
    }
    ucx_fail(error, UCX_EXIT_UNAVAILABLE, THEY "bar the approval policy \"%s\", which this run needs", *wanted);
    return NULL;
}

char *ucx_managed_difference(const cJSON *asked, const cJSON *reply)
{
    const char *sandbox = ucx_json_string(ucx_json_get(reply, "sandbox"), "type");
    const struct {
        const char *member, *got;
    } rights[] = {
        {"approvalPolicy", ucx_json_string(reply, "approvalPolicy")},
        {"approvalsReviewer", ucx_json_string(reply, "approvalsReviewer")},
        {"permissions", ucx_json_string(ucx_json_get(reply, "activePermissionProfile"), "id")},
        {"sandbox", g_strcmp0(sandbox, "readOnly") == 0 ? "read-only" : sandbox},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(rights); i++) {
        const char *wanted = ucx_json_string(asked, rights[i].member);
        if (wanted && g_strcmp0(wanted, rights[i].got) != 0)
            return g_strdup_printf("Codex opened the thread with %s \"%s\", not \"%s\", so no turn was taken; " THEY
                                   "may be the cause",
                                   rights[i].member, rights[i].got ? rights[i].got : "another", wanted);
    }
    return NULL;
}
