#include "hook/hold.h"

#include "base/embedded.h"
#include "base/text.h"
#include "hook/agent_file.h"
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
    return (g_str_equal(rule->tool, "Agent") || g_str_equal(rule->tool, "Task")) && rule->pattern &&
           !g_ascii_strcasecmp(rule->pattern, type);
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

UcxHold ucx_hold_find(const UcxCall *call, gboolean read_only)
{
    g_auto(UcxAgentFile) definition = {0};
    if (!ucx_call_is_script(call))
        ucx_agent_file_find(&definition, call);
    if (definition.guarded)
        return UCX_HOLD_AGENT;
    g_autoptr(UcxClaudeSettings) settings = ucx_claude_settings_read();
    ucx_claude_settings_add_plugins(settings);
    const char *file;
    return ucx_hold_in_settings(settings, call->type, read_only || definition.read_only, &file);
}
