#include "codex/profile.h"

#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"
#include "codex/sandbox.h"
#include "settings/defaults.h"

#include <string.h>

static void read_variable_policy(UcxCodexConfig *config, const cJSON *policy)
{
    g_autoptr(GStrvBuilder) excluded = g_strv_builder_new(), included = g_strv_builder_new();
    UCX_EACH_JSON (glob, ucx_json_get(policy, "exclude"))
        if (cJSON_IsString(glob))
            g_strv_builder_add(excluded, glob->valuestring);
    UCX_EACH_JSON (glob, ucx_json_get(policy, "include_only"))
        if (cJSON_IsString(glob))
            g_strv_builder_add(included, glob->valuestring);
    UCX_EACH_JSON (filter, ucx_json_get(policy, "filters"))
        if (filter->string && cJSON_IsString(filter))
            g_strv_builder_add(g_str_equal(filter->valuestring, "exclude") ? excluded : included, filter->string);
    UCX_EACH_JSON (variable, ucx_json_get(policy, "set"))
        if (variable->string && *variable->string && !strchr(variable->string, '=') && cJSON_IsString(variable))
            config->set = g_environ_setenv(config->set, variable->string, variable->valuestring, TRUE);
    config->inherit = g_strdup(ucx_json_string(policy, "inherit"));
    config->excluded = g_strv_builder_end(excluded);
    config->included = g_strv_builder_end(included);
}

UcxCodexConfig *ucx_codex_config_new(const cJSON *json)
{
    UcxCodexConfig *config = g_new0(UcxCodexConfig, 1);
    config->model = g_strdup(ucx_json_string(json, "model"));
    config->effort = g_strdup(ucx_json_string(json, "model_reasoning_effort"));
    config->tier = g_strdup(ucx_json_string(json, "service_tier"));
    config->provider = g_strdup(ucx_json_string(json, "model_provider"));
    config->instructions = g_strdup(ucx_json_string(json, "developer_instructions"));
    g_autoptr(GStrvBuilder) mcp = g_strv_builder_new(), keys = g_strv_builder_new(), with_login = g_strv_builder_new();
    UCX_EACH_JSON (server, ucx_json_get(json, "mcp_servers")) {
        if (server->string)
            g_strv_builder_add(mcp, server->string);
        g_strv_builder_add_many(keys, ucx_json_string(server, "bearer_token_env_var"), NULL);
    }
    UCX_EACH_JSON (provider, ucx_json_get(json, "model_providers")) {
        if (provider->string && ucx_json_bool(provider, "requires_openai_auth"))
            g_strv_builder_add(with_login, provider->string);
        g_strv_builder_add_many(keys, ucx_json_string(provider, "env_key"), NULL);
        UCX_EACH_JSON (header, ucx_json_get(provider, "env_http_headers"))
            g_strv_builder_add_many(keys, cJSON_GetStringValue(header), NULL);
    }
    config->mcp = g_strv_builder_end(mcp);
    config->keys = g_strv_builder_end(keys);
    config->with_login = g_strv_builder_end(with_login);
    read_variable_policy(config, ucx_json_get(json, "shell_environment_policy"));
    return config;
}

void ucx_codex_config_free(UcxCodexConfig *config)
{
    g_free(config->model);
    g_free(config->effort);
    g_free(config->tier);
    g_free(config->provider);
    g_free(config->instructions);
    g_strfreev(config->with_login);
    g_strfreev(config->mcp);
    g_strfreev(config->excluded);
    g_strfreev(config->included);
    g_strfreev(config->set);
    g_free(config->inherit);
    g_strfreev(config->keys);
    cJSON_Delete(config->overlay);
    g_free(config);
}

const char *ucx_profile_model(const UcxCodexConfig *profile, const UcxCodexConfig *config)
{
    return profile && profile->model ? profile->model : config->model ? config->model : "standard";
}

static char *profile_path(const char *name)
{
    g_autofree char *home = ucx_path_codex_home();
    return g_strdup_printf("%s/%s.config.toml", home, name);
}

gboolean ucx_profile_exists(const char *name)
{
    g_autofree char *path = profile_path(name);
    return !strchr(name, '/') && g_file_test(path, G_FILE_TEST_EXISTS);
}

/* What a server makes of the config.toml in `home`. */
static cJSON *read_user_layer(const char *binary, const char *home, GError **error)
{
    g_auto(GStrv) env = g_environ_setenv(ucx_sandbox_server_environment(), "CODEX_HOME", home, TRUE);
    const char *argv[] = {binary, "app-server", "-c", "analytics.enabled=false", "-c", "features.plugins=false", NULL};
    UcxSpawn spawn = {.argv = argv, .cwd = home, .env = env, .log = "/dev/null", .own_group = TRUE};
    UcxRpc *server = ucx_rpc_start(&spawn, NULL, NULL, error);
    if (!server)
        return NULL;
    cJSON *params = cJSON_CreateObject();
    ucx_json_add_bool(params, "includeLayers", TRUE);
    g_autoptr(cJSON) reply = ucx_rpc_ask(server, "config/read", params, error);
    ucx_rpc_kill(server);
    UCX_EACH_JSON (layer, ucx_json_get(reply, "layers"))
        if (g_strcmp0(ucx_json_string(ucx_json_get(layer, "name"), "type"), "user") == 0)
            return cJSON_Duplicate(ucx_json_get(layer, "config"), TRUE);
    return reply ? cJSON_CreateObject() : NULL;
}

static cJSON *parse_profile(const char *binary, const char *toml, const char *cache, GError **error)
{
    g_autofree char *home = g_strdup_printf("%s/home-%08x", cache, g_random_int());
    if (!ucx_dir_make(home, error) || !ucx_file_put(home, "config.toml", toml, -1, UCX_WRITE_ATOMIC, error))
        return NULL;
    cJSON *json = read_user_layer(binary, home, error);
    ucx_dir_remove(home, NULL);
    return json;
}

UcxCodexConfig *ucx_profile_load(const char *binary, const char *name, GError **error)
{
    g_autofree char *path = profile_path(name), *cache = ucx_path_state("profiles", NULL);
    if (!ucx_profile_exists(name)) {
        ucx_fail(error, UCX_EXIT_USAGE, "there is no profile \"%s\": it would be %s", name, path);
        return NULL;
    }
    g_autofree char *toml = ucx_file_read_text(path, error);
    if (!toml)
        return NULL;
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, toml, -1);
    cJSON *json = ucx_json_load(cache, hash);
    if (!json) {
        g_autoptr(GError) cause = NULL;
        if (!(json = parse_profile(binary, toml, cache, &cause))) {
            ucx_fail(error, UCX_EXIT_USAGE, "%s is not a valid profile: %s", path, cause ? cause->message : "");
            return NULL;
        }
        g_autofree char *text = ucx_json_print(json);
        ucx_file_put(cache, hash, text, -1, UCX_WRITE_ATOMIC, NULL);
    }
    UcxCodexConfig *profile = ucx_codex_config_new(json);
    profile->overlay = json;
    return profile;
}

gboolean ucx_profile_fit_rights(const UcxCodexConfig *profile, const UcxSettings *granted, UcxUnit *unit,
                                GError **error)
{
    const cJSON *workspace = ucx_json_get(profile->overlay, "sandbox_workspace_write");
    const char *mode = ucx_json_string(profile->overlay, "sandbox_mode");
    g_autoptr(UcxSettings) asked = ucx_settings_new();
    asked->network = ucx_json_bool(workspace, "network_access");
    asked->writable = ucx_json_to_list(ucx_json_get(workspace, "writable_roots"));
    if (!ucx_settings_set(asked, UCX_SET_SANDBOX, mode, UCX_FROM_UNIT, error) ||
        !ucx_defaults_check_rights(asked, granted, error))
        return FALSE;
    if (!ucx_unit_writes(asked) && unit->origin[UCX_SET_SANDBOX] == UCX_FROM_BUILT_IN)
        ucx_settings_set(unit, UCX_SET_SANDBOX, mode, UCX_FROM_UNIT, NULL);
    return TRUE;
}

cJSON *ucx_profile_settings(const UcxCodexConfig *profile)
{
    static const char *const rights[] = {
        "approval_policy", "default_permissions",     "permissions", "projects",
        "sandbox_mode",    "sandbox_workspace_write", NULL,
    };
    cJSON *settings = profile ? cJSON_Duplicate(profile->overlay, TRUE) : cJSON_CreateObject();
    UCX_EACH_STRING (name, rights)
        ucx_json_set(settings, name, NULL);
    return settings;
}
