#include "hook/hold.h"

#include "base/embedded.h"
#include "base/text.h"
#include "hook/reach.h"
#include "rights/claude_rule.h"

#include <string.h>

static gboolean can_block(const cJSON *group)
{
    UCX_EACH_JSON (hook, ucx_json_get(group, "hooks")) {
        const char *command = ucx_json_string(hook, "command");
        if (!ucx_json_bool(hook, "async") && !(command && strstr(command, "ucx-hook")))
            return TRUE;
    }
    return FALSE;
}

static gboolean guards(const UcxClaudeLayer *layer, char *const *events, char *const *tools)
{
    UCX_EACH_STRING (event, events)
        UCX_EACH_JSON (group, ucx_json_get(ucx_json_get(layer->json, "hooks"), event))
            UCX_EACH_STRING (tool, can_block(group) ? tools : NULL)
                if (ucx_claude_matcher_takes(ucx_json_string(group, "matcher"), tool))
                    return TRUE;
    return FALSE;
}

/* Claude Code looks at a rule on the agent itself only after our hook, whose denial would offer a way round it. */
static gboolean denies_agent(const UcxClaudeRule *rule, const char *type)
{
    if (rule->asks || !type)
        return FALSE;
    return (g_str_equal(rule->tool, "Agent") || g_str_equal(rule->tool, "Task") ||
            g_str_equal(rule->tool, "Workflow")) &&
           rule->pattern && !g_ascii_strcasecmp(rule->pattern, type);
}

static gboolean bars_any(const UcxClaudeRule *rule, char *const *tools)
{
    UCX_EACH_STRING (tool, tools)
        if (ucx_claude_rule_bars_tool(rule, tool))
            return TRUE;
    return FALSE;
}

UcxHold ucx_hold_in_settings(const UcxClaudeSettings *settings, const char *type, gboolean read_only, const char **file)
{
    *file = settings->unreadable;
    if (settings->unreadable)
        return UCX_HOLD_SETTINGS;
    g_autoptr(GKeyFile) table = ucx_embedded_table("rights/claude.ini");
    g_auto(GStrv) events = g_key_file_get_string_list(table, "guards", "events", NULL, NULL);
    g_auto(GStrv) tools = g_key_file_get_string_list(table, "guards", read_only ? "reading" : "editing", NULL, NULL);
    g_autoptr(GArray) rules = ucx_claude_rule_list(settings);
    for (guint i = 0; i < rules->len; i++) {
        const UcxClaudeRule *rule = &g_array_index(rules, UcxClaudeRule, i);
        *file = rule->layer->file;
        if (bars_any(rule, tools) || denies_agent(rule, type))
            return UCX_HOLD_RULE;
    }
    for (guint i = 0; i < settings->layers->len; i++) {
        const UcxClaudeLayer *layer = settings->layers->pdata[i];
        *file = layer->file;
        if (guards(layer, events, tools))
            return UCX_HOLD_HOOK;
    }
    *file = NULL;
    return UCX_HOLD_NONE;
}

UcxHold ucx_hold_in_file(const UcxCall *call, const UcxAgentFile *definition, char **why)
{
    const char *cause = !definition->path   ? "no file defines it"
                        : definition->guard ? definition->guard
                                            : definition->need;
    if (cause) {
        *why = g_strdup(cause);
        return definition->guard ? UCX_HOLD_AGENT : UCX_HOLD_NEEDS;
    }
    const char *lacking = NULL;
    g_autoptr(GError) error = NULL;
    g_autofree char *brief = ucx_agent_file_brief(definition, call->claude, call->cwd, &lacking, &error);
    if (brief && !lacking)
        return UCX_HOLD_NONE;
    *why = brief ? g_strdup_printf("its skill %s has no file, or has hooks", lacking) : g_strdup(error->message);
    return brief ? UCX_HOLD_NEEDS : UCX_HOLD_RULE;
}

UcxHold ucx_hold_find(const UcxCall *call, const UcxSettings *settings, gboolean read_only, char **why)
{
    gboolean script = ucx_call_is_script(call);
    const char *file, *type = script && call->tool_input.name ? call->tool_input.name : call->type;
    UcxHold held = ucx_hold_in_settings(call->claude, type, read_only, &file);
    if (held) {
        *why = held == UCX_HOLD_SETTINGS
                   ? g_strdup(file)
                   : g_strdup_printf("no worker can keep to a %s in %s", ucx_hold_names[held], file);
        return held;
    }
    g_autofree char *beyond = script ? NULL : ucx_reach_find(call, settings->writable, read_only);
    *why = beyond ? g_strdup_printf("its prompt names %s, which no worker can reach", beyond) : NULL;
    return beyond ? UCX_HOLD_NEEDS : UCX_HOLD_NONE;
}

static gboolean allows_search(const UcxClaudeLayer *layer)
{
    g_auto(GStrv) allowed = ucx_json_to_list(ucx_json_get(ucx_json_get(layer->json, "permissions"), "allow"));
    return layer->level != UCX_LEVEL_PLUGIN && ucx_list_has(allowed, "WebSearch");
}

gboolean ucx_hold_lets_search(const UcxClaudeSettings *settings, const UcxAgentFile *definition)
{
    gboolean wanted = definition->searches;
    for (guint i = 0; !definition->offline && i < settings->layers->len; i++)
        wanted |= allows_search(settings->layers->pdata[i]);
    if (!wanted)
        return FALSE;
    g_autoptr(GKeyFile) table = ucx_embedded_table("rights/claude.ini");
    g_auto(GStrv) events = g_key_file_get_string_list(table, "guards", "events", NULL, NULL);
    g_auto(GStrv) tools = g_key_file_get_string_list(table, "guards", "searching", NULL, NULL);
    g_autoptr(GArray) rules = ucx_claude_rule_list(settings);
    for (guint i = 0; i < rules->len; i++)
        if (ucx_list_has(tools, g_array_index(rules, UcxClaudeRule, i).tool))
            return FALSE;
    for (guint i = 0; i < settings->layers->len; i++)
        if (guards(settings->layers->pdata[i], events, tools))
            return FALSE;
    return TRUE;
}
