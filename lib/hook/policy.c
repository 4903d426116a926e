#include "hook/policy.h"

#include "base/embedded.h"
#include "base/paths.h"
#include "base/text.h"
#include "codex/resolve.h"
#include "hook/bridge.h"
#include "hook/hold.h"
#include "settings/parse.h"
#include "store/outage.h"

#include <string.h>

#define TABLE "hook/agents.ini"

/* "reviewer" of "some-plugin:reviewer". */
static const char *own_name(const char *type)
{
    const char *colon = strrchr(type, ':');
    return colon ? colon + 1 : type;
}

static gboolean matches(char *const *patterns, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    UCX_EACH_STRING (pattern, patterns) {
        g_autofree char *lower_pattern = g_ascii_strdown(pattern, -1);
        if (g_pattern_match_simple(lower_pattern, lower))
            return TRUE;
    }
    return FALSE;
}

static gboolean user_lists(char *const *list, const char *type)
{
    return matches(list, type) || matches(list, own_name(type));
}

static gboolean table_lists(GKeyFile *table, const char *group, const char *type)
{
    g_auto(GStrv) types = g_key_file_get_string_list(table, group, "types", NULL, NULL);
    return matches(types, type);
}

/* At a capital, in codeReview and in PRReview. */
static gboolean starts_word(const char *letter)
{
    return g_ascii_isupper(*letter) && (g_ascii_islower(letter[-1]) || g_ascii_islower(letter[1]));
}

static gboolean names_judgment(GKeyFile *table, const char *name)
{
    g_auto(GStrv) words = g_key_file_get_string_list(table, "kept", "words", NULL, NULL);
    for (const char *start = own_name(name), *end; *start; start = MAX(end, start + 1)) {
        for (end = start; g_ascii_isalpha(*end); end++)
            if (end > start && starts_word(end))
                break;
        g_autofree char *word = g_strndup(start, end - start);
        if (*word && matches(words, word))
            return TRUE;
    }
    return FALSE;
}

static gboolean belongs_on_claude(GKeyFile *table, const UcxCall *call, const UcxSettings *settings)
{
    const char *name = ucx_call_is_script(call) && call->tool_input.name ? call->tool_input.name : call->type;
    if (user_lists(settings->deny_agents, call->type) || user_lists(settings->deny_agents, name))
        return FALSE;
    return user_lists(settings->allow_agents, call->type) || user_lists(settings->allow_agents, name) ||
           table_lists(table, "kept", call->type) || names_judgment(table, name);
}

char *ucx_policy_way_out(const UcxCall *call)
{
    g_autofree char *home = ucx_path_claude_home();
    g_autofree char *session = g_strdelimit(g_strdup(call->session_id ? call->session_id : ""), "/", '_');
    return g_strconcat(home, "/.allow-subagents-", session, NULL);
}

static gboolean lifted(const UcxCall *call, const UcxSettings *settings)
{
    const char *allow = g_getenv("ALLOW_CLAUDE_SUBAGENTS");
    gboolean on = FALSE;
    g_autofree char *way_out = ucx_policy_way_out(call);
    return !settings->routing || (allow && ucx_value_bool(allow, &on, NULL) && on) ||
           g_file_test(way_out, G_FILE_TEST_EXISTS);
}

/* The module names the session in a variable, so that a Claude Code started from this one is not taken in. */
static gboolean module_is_loaded(const UcxCall *call)
{
    return call->hook_event_name != UCX_CALL_PRE_TOOL_USE ||
           (call->session_id && !g_strcmp0(g_getenv("UCX_MODULE_SESSION"), call->session_id));
}

static gboolean module_can_serve(GKeyFile *table, const UcxCall *call)
{
    const UcxToolInput *input = &call->tool_input;
    if (call->hook_event_name == UCX_CALL_MODULE_SCRIPT)
        return input->script && ucx_bridge_fits(input->script);
    if (ucx_call_is_script(call))
        return call->bridged;
    return table_lists(table, "plain", call->type) && !call->custom && g_strcmp0(input->isolation, "remote") != 0;
}

/* Agents that Claude already has in hand: one that it ran before, and those of a workflow that was left to it. */
static gboolean begun_on_claude(const UcxCall *call)
{
    return call->hook_event_name == UCX_CALL_MODULE_SPAWN &&
           (call->resumed ? !call->history : call->tool_name == UCX_TOOL_WORKFLOW && !call->bridged);
}

static gboolean can_run_scripts(void)
{
    g_autofree char *program = ucx_path_sibling("ucx-workflow");
    return g_file_test(program, G_FILE_TEST_IS_EXECUTABLE);
}

UcxRouting ucx_policy_decide(const UcxCall *call, const UcxSettings *settings)
{
    g_autoptr(GKeyFile) table = ucx_embedded_table(TABLE);
    if (lifted(call, settings) || begun_on_claude(call) || belongs_on_claude(table, call, settings) ||
        !ucx_resolve_any())
        return (UcxRouting){.route = UCX_ROUTE_KEPT};
    UcxHold held = ucx_hold_find(call, ucx_policy_read_only(call));
    if (held)
        return (UcxRouting){.route = UCX_ROUTE_KEPT, .held = held};

    /* The user can be asked only at a tool call. Without one, the unit fails rather than spend Claude's tokens. */
    UcxRouting verdict = {.route = UCX_ROUTE_ASKED};
    gboolean has_call = !call->resumed && (call->tool_name != UCX_TOOL_WORKFLOW || ucx_call_is_script(call));
    if (has_call && (verdict.outage = ucx_outage_known(&verdict.resets_at)))
        return verdict;

    if (module_is_loaded(call) && module_can_serve(table, call))
        return (UcxRouting){.route = UCX_ROUTE_REROUTED};
    return (UcxRouting){.route = ucx_call_is_script(call) && !can_run_scripts() ? UCX_ROUTE_KEPT : UCX_ROUTE_DENIED};
}

gboolean ucx_policy_read_only(const UcxCall *call)
{
    g_autoptr(GKeyFile) table = ucx_embedded_table(TABLE);
    return !g_strcmp0(call->permission_mode, "plan") || table_lists(table, "read-only", call->type);
}

char *ucx_policy_lane(const char *model)
{
    g_auto(GStrv) words = g_strsplit_set(model ? model : "", "-[", -1);
    g_autoptr(GKeyFile) table = *words ? ucx_embedded_table(TABLE) : NULL;
    char *lane = NULL;
    for (char **word = words; !lane && *word && (word == words || g_str_equal(words[0], "claude")); word++)
        lane = g_key_file_get_string(table, "lanes", *word, NULL);
    return lane;
}
