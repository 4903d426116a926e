#include "workflow/agent_options.h"

#include "base/error.h"
#include "base/paths.h"
#include "base/text.h"
#include "hook/hold.h"
#include "hook/policy.h"
#include "launch/dispatch.h"
#include "settings/parse.h"

#include <string.h>

cJSON *ucx_agent_spell(const cJSON *options)
{
    cJSON *spelled = cJSON_CreateObject();
    UCX_EACH_JSON (option, cJSON_IsObject(options) ? options : NULL) {
        g_autoptr(GString) name = g_string_new(NULL);
        for (const char *p = option->string; *p; p++)
            g_string_append_c(g_ascii_isupper(*p) ? g_string_append_c(name, '_') : name, g_ascii_tolower(*p));
        if (!cJSON_IsNull(option) || g_str_equal(name->str, "schema"))
            ucx_json_set(spelled, name->str, cJSON_Duplicate(option, TRUE));
    }
    return spelled;
}

/* A type is one of Claude Code's own, or has a definition, whose prompt and skills then go before the agent's. */
static gboolean take_type(cJSON *options, const char *type, const UcxSettings *run, GError **error)
{
    g_auto(UcxCall) call = {.type = g_strdup(type), .cwd = g_strdup(run->cwd)};
    ucx_call_study(&call);
    const UcxAgentFile *definition = &call.definition;
    if (ucx_policy_read_only(&call))
        ucx_dispatch_default(options, "sandbox", "read-only");
    if (!definition->path)
        return ucx_policy_is_built_in(type) ||
               ucx_fail(
                   error, UCX_EXIT_USAGE,
                   "agentType \"%s\" is not one of Claude Code's own, and has no file in .claude/agents or a plugin",
                   type);
    const char *lacking;
    g_autofree char *role = ucx_agent_file_brief(definition, call.claude, run->cwd, &lacking, error);
    if (!role)
        return FALSE;
    g_autofree char *lane = run->origin[UCX_SET_MODEL] < UCX_FROM_RUN ? ucx_policy_lane(definition->model) : NULL;
    if (lane)
        ucx_dispatch_default(options, "model", lane);
    if (definition->searches && run->origin[UCX_SET_SEARCH] == UCX_FROM_BUILT_IN &&
        ucx_hold_lets_search(call.claude, definition))
        ucx_dispatch_default(options, "search", "1");
    g_autofree char *prompt = g_strconcat(role, "\n\n", ucx_json_string(options, "prompt"), NULL);
    ucx_json_set(options, "prompt", cJSON_CreateString(prompt));
    ucx_dispatch_default(options, "label", type);
    return TRUE;
}

/* The names that a unit takes, which belong to the tables. */
static const char **field_names(void)
{
    GPtrArray *names = g_ptr_array_new();
    for (int id = 0; id < UCX_SETTING_COUNT; id++)
        if (ucx_settings_table[id].uses & UCX_USE_FIELD)
            g_ptr_array_add(names, (gpointer)ucx_settings_table[id].name);
    for (const UcxAlias *alias = ucx_settings_aliases; alias->name; alias++)
        if (!alias->before && ucx_settings_table[alias->id].uses & UCX_USE_FIELD)
            g_ptr_array_add(names, (gpointer)alias->name);
    g_ptr_array_add(names, NULL);
    return (const char **)g_ptr_array_free(names, FALSE);
}

gboolean ucx_agent_translate(cJSON *options, const UcxSettings *run, GPtrArray *ignored, GError **error)
{
    g_autoptr(cJSON) type = cJSON_DetachItemFromObjectCaseSensitive(options, "agent_type");
    g_autoptr(cJSON) name = cJSON_DetachItemFromObjectCaseSensitive(options, "name");
    if (cJSON_IsString(name))
        ucx_dispatch_default(options, "label", name->valuestring);
    if (cJSON_IsString(type) && !take_type(options, type->valuestring, run, error))
        return FALSE;
    g_autofree const char **names = field_names();
    for (cJSON *option = options->child, *next; option; option = next) {
        next = option->next;
        if (ucx_list_index(names, option->string) >= 0)
            continue;
        g_autofree char *hint = ucx_text_suggest(option->string, names, "");
        if (*hint)
            return ucx_fail(error, UCX_EXIT_USAGE, "unknown option \"%s\"%s", option->string, hint);
        g_ptr_array_add(ignored, ucx_text_line(option->string, 80));
        cJSON_Delete(cJSON_DetachItemViaPointer(options, option));
    }
    return TRUE;
}

static gboolean check_file(const char *field, const char *path, const UcxSettings *run, GError **error)
{
    g_autofree char *real = ucx_path_real(path, run->cwd);
    if (ucx_path_below(real, run->cwd) && g_file_test(real, G_FILE_TEST_IS_REGULAR))
        return TRUE;
    g_autofree char *shown = ucx_text_line(path, 120);
    return ucx_fail(error, UCX_EXIT_USAGE, "%s: %s is not a file inside the run's directory %s", field, shown,
                    run->cwd);
}

/* A number, too, is taken as a file's name. */
static char *named_file(const cJSON *value)
{
    return cJSON_IsNumber(value) ? ucx_json_print(value) : g_strdup(cJSON_GetStringValue(value));
}

static gboolean check_images(const cJSON *value, const UcxSettings *run, GError **error)
{
    g_autofree char *text = named_file(value);
    g_auto(GStrv) paths = text ? ucx_value_list(text) : ucx_json_to_list(value);
    UCX_EACH_STRING (path, paths)
        if (!check_file("image", path, run, error))
            return FALSE;
    return TRUE;
}

gboolean ucx_agent_check_files(const cJSON *fields, const UcxSettings *run, GError **error)
{
    g_autofree char *context = named_file(ucx_json_get(fields, "context"));
    g_autofree char *schema = named_file(ucx_json_get(fields, "schema"));
    gboolean is_inline =
        !schema || !*schema || g_str_equal(schema, "verdict") || schema[strspn(schema, " \t\r\n")] == '{';
    return (!context || !*context || check_file("context", context, run, error)) &&
           check_images(ucx_json_get(fields, "image"), run, error) &&
           (is_inline || check_file("schema", schema, run, error));
}

/* "opus", or a whole name such as claude-opus-5-6, is a lane; "inherit" is the run's model. */
static void choose_lane(cJSON *fields)
{
    const char *model = ucx_json_string(fields, "model");
    g_autofree char *lane = ucx_policy_lane(model);
    if (lane || g_strcmp0(model, "inherit") == 0)
        ucx_json_set(fields, "model", lane ? cJSON_CreateString(lane) : NULL);
}

static gboolean same_list(GStrv a, GStrv b)
{
    return a && b && g_strv_equal((const char *const *)a, (const char *const *)b);
}

/* The flag that the unit would get round, or NULL. */
static const char *overstepped(const UcxUnit *unit, const UcxSettings *run)
{
    if (unit->search && !run->search && run->origin[UCX_SET_SEARCH] != UCX_FROM_BUILT_IN)
        return "--no-search";
    if (!ucx_unit_writes(unit))
        return NULL;
    if (!ucx_unit_writes(run))
        return "--sandbox read-only";
    gboolean in_place = g_str_equal(unit->isolation, "none");
    if (!run->apply && (unit->apply || in_place))
        return "--no-apply";
    if (ucx_unit_isolated(run) && (in_place || ucx_unit_direct(unit) > ucx_unit_direct(run)))
        return "--isolation worktree";
    return run->only && !same_list(unit->only, run->only) ? "--only" : NULL;
}

static void keep_protected(cJSON *fields, const UcxUnit *unit, const UcxSettings *run)
{
    if (!run->protect || same_list(unit->protect, run->protect))
        return;
    cJSON *globs = ucx_json_from_list(run->protect);
    UCX_EACH_STRING (glob, unit->protect)
        cJSON_AddItemToArray(globs, cJSON_CreateString(glob));
    ucx_json_set(fields, "protect", globs);
}

UcxUnit *ucx_agent_confine(cJSON *fields, const UcxSettings *run, GError **error)
{
    choose_lane(fields);
    ucx_dispatch_spare_reader(fields, run);
    if (!run->reply)
        ucx_dispatch_default(fields, "reply", "full");
    g_autoptr(UcxUnit) unit = ucx_agent_check_files(fields, run, error) ? ucx_unit_new(run, run, fields, error) : NULL;
    if (!unit)
        return NULL;
    /* Each agent leaves its edits for the next, but for those whose change is to stay out of the tree for now. */
    if (g_str_equal(run->isolation, "auto") && unit->apply && !unit->after && !unit->interim)
        ucx_dispatch_default(fields, "isolation", ucx_unit_lone_isolation(unit));
    const char *flag = overstepped(unit, run);
    if (flag) {
        ucx_fail(error, UCX_EXIT_USAGE, "the agent asks for more than the run's %s allows", flag);
        return NULL;
    }
    keep_protected(fields, unit, run);
    return g_steal_pointer(&unit);
}
