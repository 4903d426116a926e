#include "codex/params.h"

#include "base/embedded.h"
#include "base/text.h"
#include "codex/sandbox.h"

#include <string.h>

/* The object `name` in `parent`, made if it is missing. */
static cJSON *table(cJSON *parent, const char *name)
{
    if (!cJSON_IsObject(ucx_json_get(parent, name)))
        ucx_json_set(parent, name, cJSON_CreateObject());
    return (cJSON *)ucx_json_get(parent, name);
}

static void withhold(cJSON *variables, char *const *names, const UcxUnit *unit)
{
    UCX_EACH_STRING (name, names)
        if (!ucx_list_has(unit->pass_env, name))
            ucx_json_set(variables, name, cJSON_CreateNull());
}

/* How the commands' variables differ from the server's: a string sets one, and null removes it. */
static cJSON *variables_of(const UcxPlace *place)
{
    const UcxSession *session = place->session;
    cJSON *variables = cJSON_CreateObject();
    UCX_EACH_STRING (entry, session->environment) {
        g_autofree char *name = g_strndup(entry, strcspn(entry, "="));
        if (!g_environ_getenv(place->environment, name))
            ucx_json_set(variables, name, cJSON_CreateNull());
    }
    UCX_EACH_STRING (entry, place->environment) {
        g_autofree char *name = g_strndup(entry, strcspn(entry, "="));
        if (!ucx_list_has(session->environment, entry) && entry[strlen(name)])
            ucx_json_set(variables, name, cJSON_CreateString(entry + strlen(name) + 1));
    }
    withhold(variables, session->secrets, place->unit);
    withhold(variables, session->config->keys, place->unit);
    withhold(variables, place->profile ? place->profile->keys : NULL, place->unit);
    return variables;
}

/* Our lists replace the user's, in either of Codex's two spellings, so they must hold the user's too. */
static void add_variable_policy(cJSON *config, const UcxPlace *place, const UcxCodexConfig *local)
{
    const UcxCodexConfig *user = place->profile && *place->profile->included ? place->profile : local;
    cJSON *policy = table(config, "shell_environment_policy"), *set = table(policy, "set");
    cJSON *excluded = ucx_json_from_list(local->excluded), *included = ucx_json_from_list(user->included);
    UCX_EACH_STRING (glob, place->profile ? place->profile->excluded : NULL)
        cJSON_AddItemToArray(excluded, cJSON_CreateString(glob));
    g_autoptr(cJSON) variables = variables_of(place);
    UCX_EACH_JSON (variable, variables) {
        if (!cJSON_IsNull(variable))
            ucx_json_set(set, variable->string, cJSON_Duplicate(variable, FALSE));
        if (cJSON_IsNull(variable) || included->child)
            cJSON_AddItemToArray(cJSON_IsNull(variable) ? excluded : included, cJSON_CreateString(variable->string));
    }
    ucx_json_set(policy, "filters", NULL);
    ucx_json_set(policy, "exclude", excluded);
    ucx_json_set(policy, "include_only", included);
}

/* Every server that is not switched off starts again for each thread. */
static void choose_mcp(cJSON *config, char *const *known, char *const *named)
{
    UCX_EACH_STRING (name, known) {
        cJSON *server = table(table(config, "mcp_servers"), name);
        gboolean wanted = ucx_list_has(named, name);
        ucx_json_set(server, "enabled", cJSON_CreateBool(wanted));
        if (wanted) {
            ucx_json_set(server, "default_tools_approval_mode", cJSON_CreateString("approve"));
            ucx_json_set(server, "required", cJSON_CreateTrue());
        }
    }
}

/* A thread's `config` outranks the server's -c, so a profile could otherwise undo those. */
static void drop_server_settings(cJSON *config)
{
    g_auto(GStrv) settings = ucx_embedded_lines("codex/server-settings.txt");
    for (GStrv setting = settings; *setting; setting++) {
        (*setting)[strcspn(*setting, "=")] = '\0';
        g_auto(GStrv) path = g_strsplit(*setting, ".", -1);
        const cJSON *parent = config;
        GStrv key = path;
        for (; key[1]; key++)
            parent = ucx_json_get(parent, *key);
        if (cJSON_IsObject(parent))
            ucx_json_set((cJSON *)parent, *key, NULL);
    }
}

static gboolean is_lean(const UcxUnit *unit)
{
    return !unit->no_preamble && g_str_equal(unit->instructions, "lean");
}

static cJSON *common(const UcxPlace *place, const UcxChoice *choice, const char *cwd, char *const *mcp,
                     const UcxCodexConfig *local)
{
    cJSON *params = ucx_params("cwd", cwd), *config = ucx_profile_settings(place->profile);
    ucx_json_set(params, "config", config);
    ucx_json_add_string(params, "model", choice->model);
    ucx_json_add_string(params, "serviceTier", choice->tier);
    ucx_json_add_string(params, "modelProvider", ucx_json_string(config, "model_provider"));
    ucx_json_add_string(params, "approvalPolicy", "never");
    ucx_json_add_string(params, "sandbox", "read-only");
    if (place->profile)
        drop_server_settings(config);
    if (is_lean(place->unit)) {
        ucx_json_add_string(params, "baseInstructions", ucx_embedded_text("worker/contract.md"));
        ucx_json_set(config, "include_permissions_instructions", cJSON_CreateFalse());
    }
    ucx_json_set(config, "project_doc_max_bytes", cJSON_CreateNumber(0)); /* they are in the opening */
    ucx_json_set(config, "web_search", cJSON_CreateString(place->unit->search ? "live" : "disabled"));
    choose_mcp(config, local->mcp, mcp);
    choose_mcp(config, place->profile ? place->profile->mcp : NULL, mcp);
    return params;
}

static void add_rights(cJSON *params, const char *member, const UcxPlace *place)
{
    g_autofree char *profile = ucx_sandbox_profile(place->session->granted, place->unit);
    ucx_json_add_string(params, member, profile);
}

cJSON *ucx_params_thread(const UcxPlace *place, const UcxChoice *choice, const UcxCodexConfig *local, gboolean is_fork)
{
    cJSON *params = common(place, choice, place->cwd, place->unit->mcp, local), *config = table(params, "config");
    add_variable_policy(config, place, local);
    if (is_fork) {
        ucx_json_set(params, "sandbox", NULL);
        add_rights(params, "permissions", place);
    }
    if (choice->effort)
        ucx_json_set(config, "model_reasoning_effort", cJSON_CreateString(choice->effort));
    if (place->unit->review)
        ucx_json_set(config, "review_model", cJSON_CreateString(choice->model));
    return params;
}

cJSON *ucx_params_parent(const UcxPlace *place, const UcxChoice *choice)
{
    cJSON *params = common(place, choice, "/", NULL, place->session->config), *config = table(params, "config");
    ucx_json_set(config, "include_environment_context", cJSON_CreateFalse());
    ucx_json_set(config, "include_permissions_instructions", cJSON_CreateFalse());
    return params;
}

static cJSON *text_array(const char *type, const char *text)
{
    cJSON *array = cJSON_CreateArray(), *part = ucx_params("type", type);
    ucx_json_add_string(part, "text", text);
    cJSON_AddItemToArray(array, part);
    return array;
}

static void add_message(cJSON *items, const char *role, const char *text)
{
    cJSON *message = ucx_params("type", "message");
    ucx_json_add_string(message, "role", role);
    ucx_json_set(message, "content", text_array("input_text", text));
    cJSON_AddItemToArray(items, message);
}

cJSON *ucx_params_opening(const UcxPlace *place, gboolean for_parent)
{
    cJSON *items = cJSON_CreateArray();
    if (!place->unit->no_preamble && !is_lean(place->unit))
        add_message(items, "developer", ucx_embedded_text("worker/contract.md"));
    if (place->docs)
        add_message(items, "user", place->docs);
    if (for_parent && !items->child)
        add_message(items, "developer", "The task follows.");
    return items;
}

static cJSON *review_target(const char *review, const char *text)
{
    static const struct {
        const char *prefix, *type, *member;
    } targets[] = {
        {"uncommitted", "uncommittedChanges", NULL}, {"base:", "baseBranch", "branch"}, {"commit:", "commit", "sha"}};
    for (gsize i = 0; i < G_N_ELEMENTS(targets); i++) {
        if (g_str_has_prefix(review, targets[i].prefix)) {
            cJSON *target = ucx_params("type", targets[i].type);
            if (targets[i].member)
                ucx_json_add_string(target, targets[i].member, review + strlen(targets[i].prefix));
            return target;
        }
    }
    cJSON *target = ucx_params("type", "custom");
    ucx_json_add_string(target, "instructions", text);
    return target;
}

cJSON *ucx_params_turn(const UcxPlace *place, const UcxChoice *choice, const char *text, const cJSON *schema,
                       gboolean in_fork)
{
    cJSON *params = cJSON_CreateObject();
    if (place->unit->review) {
        ucx_json_set(params, "target", review_target(place->unit->review, text));
        return params;
    }
    ucx_json_set(params, "input", text_array("text", text));
    ucx_json_set(params, "outputSchema", cJSON_Duplicate(schema, TRUE));
    ucx_json_add_string(params, "effort", choice->effort);
    if (!in_fork)
        add_rights(params, "permissions", place);
    return params;
}

cJSON *ucx_params_command(const UcxPlace *place, const char *command)
{
    g_autofree char *bash = g_find_program_in_path("bash"), *script = g_strconcat("exec 2>&1; ", command, NULL);
    cJSON *params = ucx_params("cwd", place->cwd);
    ucx_json_set(params, "command", ucx_json_from_list((char *[]){bash ? bash : "/bin/sh", "-c", script, NULL}));
    ucx_json_set(params, "env", variables_of(place));
    add_rights(params, "permissionProfile", place);
    return params;
}
