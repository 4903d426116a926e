#include "codex/params.h"

#include "base/embedded.h"
#include "base/text.h"
#include "codex/sandbox.h"

#include <fnmatch.h>
#include <string.h>

/* The object `name` in `parent`, made if it is missing. */
static cJSON *table(cJSON *parent, const char *name)
{
    if (!cJSON_IsObject(ucx_json_get(parent, name)))
        ucx_json_set(parent, name, cJSON_CreateObject());
    return (cJSON *)ucx_json_get(parent, name);
}

GStrv ucx_params_withheld(const UcxPlace *place)
{
    const UcxSession *session = place->session;
    g_autoptr(GPtrArray) lists = g_ptr_array_new();
    g_ptr_array_add(lists, session->secrets);
    g_ptr_array_add(lists, session->config->keys);
    /* Not only its present profile's: it may escalate to another. */
    g_autoptr(GList) profiles = g_hash_table_get_values(session->profiles);
    for (const GList *profile = profiles; profile; profile = profile->next)
        g_ptr_array_add(lists, ((UcxCodexConfig *)profile->data)->keys);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (guint i = 0; i < lists->len; i++)
        UCX_EACH_STRING (name, (GStrv)lists->pdata[i])
            if (!ucx_list_has(place->unit->pass_env, name) && g_environ_getenv(session->environment, name))
                g_strv_builder_add(names, name);
    return g_strv_builder_end(names);
}

/* As in Codex, whatever the case. */
static gboolean is_matched(char *const *globs, const char *name)
{
    UCX_EACH_STRING (glob, globs)
        if (fnmatch(glob, name, FNM_CASEFOLD) == 0)
            return TRUE;
    return FALSE;
}

static gboolean is_let_through(const UcxCodexConfig *config, const char *name, gboolean wanted)
{
    static char *const core[] = {"PATH", "SHELL", "TMPDIR",  "TEMP", "TMP", "HOME",
                                 "LANG", "LC_*",  "LOGNAME", "USER", NULL};
    if (!config)
        return TRUE;
    gboolean inherited = !config->inherit || g_str_equal(config->inherit, "all") ||
                         (g_str_equal(config->inherit, "core") && is_matched(core, name));
    return !is_matched(config->excluded, name) &&
           (wanted || (inherited && (!*config->included || is_matched(config->included, name))));
}

static GStrv with_entries(GStrv environment, char *const *entries)
{
    UCX_EACH_STRING (entry, entries) {
        g_autofree char *name = g_strndup(entry, strcspn(entry, "="));
        environment = g_environ_setenv(environment, name, entry + strlen(name) + 1, TRUE);
    }
    return environment;
}

GStrv ucx_params_environment(const UcxPlace *place, const UcxCodexConfig *local)
{
    const UcxSession *session = place->session;
    g_auto(GStrv) withheld = ucx_params_withheld(place);
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    local = local ? local : session->config;
    UCX_EACH_STRING (entry, place->environment) {
        g_autofree char *name = g_strndup(entry, strcspn(entry, "="));
        gboolean wanted = ucx_list_has(place->unit->pass_env, name) || !ucx_list_has(session->environment, entry);
        if (!ucx_list_has(withheld, name) && is_let_through(local, name, wanted) &&
            is_let_through(place->profile, name, wanted))
            g_strv_builder_add(kept, entry);
    }
    return with_entries(with_entries(g_strv_builder_end(kept), local->set),
                        place->profile ? place->profile->set : NULL);
}

/* It makes its helper programs in its home, and reads none of the user's settings. A thread for each core would cost
 * more than all its work. */
static char *const executors_own[] = {"CODEX_HOME=" UCX_VIEW_DIR, "TOKIO_WORKER_THREADS=1", NULL};

GStrv ucx_params_executor_environment(const UcxPlace *place)
{
    return with_entries(ucx_params_environment(place, NULL), executors_own);
}

/* How the commands' variables differ from the server's: a string sets one, and null removes it. Those of `pass_env`
 * are set, as the server's own policy may leave them out. */
static cJSON *variables_of(const UcxPlace *place, const UcxCodexConfig *local)
{
    const UcxSession *session = place->session;
    g_auto(GStrv) environment = ucx_params_environment(place, local);
    cJSON *variables = cJSON_CreateObject();
    UCX_EACH_STRING (entry, session->environment) {
        g_autofree char *name = g_strndup(entry, strcspn(entry, "="));
        if (!g_environ_getenv(environment, name))
            ucx_json_set(variables, name, cJSON_CreateNull());
    }
    UCX_EACH_STRING (entry, environment) {
        g_autofree char *name = g_strndup(entry, strcspn(entry, "="));
        if ((!ucx_list_has(session->environment, entry) || ucx_list_has(place->unit->pass_env, name)) &&
            entry[strlen(name)])
            ucx_json_set(variables, name, cJSON_CreateString(entry + strlen(name) + 1));
    }
    return variables;
}

/* The user's policy has been applied already. Our lists replace theirs, in either of Codex's two spellings. */
static void add_variable_policy(cJSON *config, const UcxPlace *place, const UcxCodexConfig *local)
{
    cJSON *policy = table(config, "shell_environment_policy"), *set = table(policy, "set");
    cJSON *excluded = cJSON_CreateArray();
    g_autoptr(cJSON) variables = variables_of(place, local);
    UCX_EACH_STRING (entry, place->session->bwrap ? executors_own : NULL) {
        g_autofree char *name = g_strndup(entry, strcspn(entry, "="));
        const char *users = g_environ_getenv(place->environment, name);
        if (!ucx_json_get(variables, name))
            ucx_json_set(variables, name, users ? cJSON_CreateString(users) : cJSON_CreateNull());
    }
    UCX_EACH_JSON (variable, variables) {
        if (cJSON_IsNull(variable))
            cJSON_AddItemToArray(excluded, cJSON_CreateString(variable->string));
        else if (!ucx_list_has(place->unit->pass_env, variable->string))
            ucx_json_set(set, variable->string, cJSON_Duplicate(variable, FALSE));
    }
    ucx_json_set(policy, "inherit", cJSON_CreateString("all"));
    ucx_json_set(policy, "ignore_default_excludes", cJSON_CreateTrue());
    ucx_json_set(policy, "filters", NULL);
    ucx_json_set(policy, "exclude", excluded);
    ucx_json_set(policy, "include_only", cJSON_CreateArray());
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

/* A table in a thread's `config` replaces that of the server's -c, so a profile's members go in one by one, and never
 * those that we have set. */
static void keep_server_settings(cJSON *config)
{
    g_auto(GStrv) settings = ucx_embedded_lines("codex/server-settings.txt");
    for (GStrv setting = settings; *setting; setting++) {
        (*setting)[strcspn(*setting, "=")] = '\0';
        for (const char *dot = *setting; (dot = strchr(dot, '.')); dot++) {
            g_autofree char *name = g_strndup(*setting, dot - *setting);
            g_autoptr(cJSON) members = cJSON_DetachItemFromObjectCaseSensitive(config, name);
            UCX_EACH_JSON (member, cJSON_IsObject(members) ? members : NULL) {
                g_autofree char *key = g_strconcat(name, ".", member->string, NULL);
                ucx_json_set(config, key, cJSON_Duplicate(member, TRUE));
            }
        }
        ucx_json_set(config, *setting, NULL);
    }
}

static gboolean is_lean(const UcxUnit *unit)
{
    return !unit->no_preamble && g_str_equal(unit->instructions, "lean");
}

/* Unlike an injected message, these are in the block at whose end a cache is looked up, and outlast a compaction. They
 * replace the user's own, so those come first. */
static void add_instructions(cJSON *params, const UcxPlace *place, const UcxCodexConfig *local)
{
    const UcxCodexConfig *users = place->profile && place->profile->instructions ? place->profile : local;
    gboolean stock_and_contract = !place->unit->no_preamble && !is_lean(place->unit);
    const char *parts[] = {users->instructions, stock_and_contract ? ucx_embedded_text("worker/contract.md") : NULL,
                           place->docs, place->context};
    g_autoptr(GString) text = g_string_new(NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++)
        if (parts[i] && *parts[i])
            g_string_append_printf(text, "%s%s", text->len ? "\n\n" : "", parts[i]);
    ucx_json_add_string(params, "developerInstructions", text->len ? text->str : NULL);
}

static cJSON *common(const UcxPlace *place, const UcxChoice *choice, const char *cwd, char *const *mcp,
                     const UcxCodexConfig *local)
{
    cJSON *params = ucx_params("cwd", cwd), *config = ucx_profile_settings(place->profile);
    ucx_json_set(params, "config", config);
    ucx_json_add_string(params, "model", choice->model);
    ucx_json_add_string(params, "serviceTier", choice->tier);
    ucx_json_add_string(params, "modelProvider", ucx_json_string(config, "model_provider"));
    ucx_json_add_string(params, "approvalPolicy", place->session->approval);
    ucx_json_add_string(params, "approvalsReviewer", "user");
    ucx_json_add_string(params, "sandbox", "read-only");
    if (place->profile)
        keep_server_settings(config);
    ucx_json_set(config, "features.network_proxy", cJSON_CreateBool(place->session->loopback));
    if (is_lean(place->unit)) {
        ucx_json_add_string(params, "baseInstructions", ucx_embedded_text("worker/contract.md"));
        ucx_json_set(config, "include_permissions_instructions", cJSON_CreateFalse());
    }
    ucx_json_set(config, "project_doc_max_bytes", cJSON_CreateNumber(0)); /* see add_instructions */
    ucx_json_set(config, "web_search", cJSON_CreateString(place->unit->search ? "live" : "disabled"));
    choose_mcp(config, local->mcp, mcp);
    choose_mcp(config, place->profile ? place->profile->mcp : NULL, mcp);
    return params;
}

static void add_profile(cJSON *params, const char *member, const UcxPlace *place)
{
    g_autofree char *profile = ucx_sandbox_profile(place->session->granted, place->unit, place->guarded);
    ucx_json_add_string(params, member, profile);
}

/* Codex's own sandbox is turned off only in the same breath as a view, and no other place, is named. */
static void add_rights(cJSON *params, const UcxPlace *place)
{
    if (!place->session->bwrap) {
        add_profile(params, "permissions", place);
        return;
    }
    cJSON *environments = cJSON_AddArrayToObject(params, "environments");
    if (!place->executor)
        return;
    cJSON *view = ucx_params("environmentId", place->executor), *policy = ucx_params("type", "externalSandbox");
    ucx_json_add_string(view, "cwd", place->cwd);
    cJSON_AddItemToArray(environments, view);
    ucx_json_add_string(policy, "networkAccess", place->unit->network ? "enabled" : "restricted");
    ucx_json_set(params, "sandboxPolicy", policy);
}

cJSON *ucx_params_rights(const UcxPlace *place)
{
    cJSON *params = cJSON_CreateObject();
    add_rights(params, place);
    return params;
}

cJSON *ucx_params_thread(const UcxPlace *place, const UcxChoice *choice, const UcxCodexConfig *local, gboolean is_fork)
{
    cJSON *params = common(place, choice, place->cwd, place->unit->mcp, local), *config = table(params, "config");
    add_instructions(params, place, local);
    add_variable_policy(config, place, local);
    if (is_fork && !place->session->bwrap) {
        ucx_json_set(params, "sandbox", NULL);
        add_rights(params, place);
    }
    if (choice->effort)
        ucx_json_set(config, "model_reasoning_effort", cJSON_CreateString(choice->effort));
    if (place->unit->review)
        ucx_json_set(config, "review_model", cJSON_CreateString(choice->model));
    return params;
}

cJSON *ucx_params_parent(const UcxPlace *place, const UcxChoice *choice, const UcxCodexConfig *local)
{
    cJSON *params = common(place, choice, "/", NULL, place->session->config), *config = table(params, "config");
    add_instructions(params, place, local);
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

cJSON *ucx_params_items(const char *text)
{
    cJSON *items = cJSON_CreateArray();
    if (!text)
        return items;
    cJSON *message = ucx_params("type", "message");
    ucx_json_add_string(message, "role", "developer");
    ucx_json_set(message, "content", text_array("input_text", text));
    cJSON_AddItemToArray(items, message);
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
    if (!in_fork || place->session->bwrap)
        add_rights(params, place);
    return params;
}

void ucx_params_add_images(cJSON *params, char *const *paths)
{
    cJSON *input = cJSON_GetObjectItemCaseSensitive(params, "input");
    UCX_EACH_STRING (path, input ? paths : NULL) {
        cJSON *image = ucx_params("type", "localImage");
        ucx_json_add_string(image, "path", path);
        cJSON_AddItemToArray(input, image);
    }
}

cJSON *ucx_params_steer(const char *turn, const char *text)
{
    cJSON *params = ucx_params("expectedTurnId", turn);
    ucx_json_set(params, "input", text_array("text", text));
    return params;
}

GStrv ucx_params_shell(const char *command)
{
    g_autofree char *bash = g_find_program_in_path("bash"), *script = g_strconcat("exec 2>&1; ", command, NULL);
    return g_strdupv((char *[]){bash ? bash : "/bin/sh", "-c", script, NULL});
}

cJSON *ucx_params_command(const UcxPlace *place, const char *command)
{
    g_auto(GStrv) argv = ucx_params_shell(command);
    cJSON *params = ucx_params("cwd", place->cwd);
    ucx_json_set(params, "command", ucx_json_from_list(argv));
    ucx_json_set(params, "env", variables_of(place, NULL));
    add_profile(params, "permissionProfile", place);
    return params;
}

UcxViewSpec ucx_params_view(const UcxPlace *place, UcxMounts *mounts, const char *const *argv, char **environment)
{
    return (UcxViewSpec){.bwrap = place->session->bwrap,
                         .mounts = mounts,
                         .argv = argv,
                         .cwd = place->cwd,
                         .environment = environment,
                         .network = place->unit->network,
                         .ports = place->unit->ports};
}
