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

static gboolean table_has(GKeyFile *table, const char *group, const char *key, const char *word)
{
    g_auto(GStrv) patterns = g_key_file_get_string_list(table, group, key, NULL, NULL);
    return matches(patterns, word);
}

static gboolean table_lists(GKeyFile *table, const char *group, const char *type)
{
    return table_has(table, group, "types", type);
}

static gboolean is_built_in(GKeyFile *table, const char *type)
{
    return table_lists(table, "plain", type) || table_lists(table, "kept", type) ||
           table_lists(table, "unserved", type);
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

static gboolean describes_review(GKeyFile *table, const char *description)
{
    g_auto(GStrv) words = g_str_tokenize_and_fold(description, NULL, NULL);
    if (!*words || table_has(table, "reviews", "work", *words))
        return FALSE;
    for (GStrv word = words; *word; word++)
        if (table_has(table, "reviews", "nouns", *word) &&
            (!word[1] || g_ascii_isdigit(*word[1]) || table_has(table, "reviews", "links", word[1])))
            return TRUE;
    g_autofree char *first = g_strndup(description, strcspn(description, " :"));
    return table_has(table, "reviews", "verbs", first);
}

static gboolean is_marked(GKeyFile *table, const char *description)
{
    g_autofree char *mark = g_key_file_get_string(table, "kept", "mark", NULL);
    g_autofree char *lower = g_ascii_strdown(description, -1);
    return strstr(lower, mark) != NULL;
}

/* A workflow's agents are not judged by their labels, of which a script makes any number. */
static gboolean belongs_on_claude(GKeyFile *table, const UcxCall *call, const UcxSettings *settings)
{
    const char *name = ucx_call_is_script(call) && call->tool_input.name ? call->tool_input.name : call->type;
    g_autofree char *description =
        g_utf8_make_valid(call->tool_input.description ? call->tool_input.description : "", -1);
    if (is_marked(table, description))
        return TRUE;
    if (user_lists(settings->deny_agents, call->type) || user_lists(settings->deny_agents, name))
        return FALSE;
    return user_lists(settings->allow_agents, call->type) || user_lists(settings->allow_agents, name) ||
           table_lists(table, "kept", call->type) || names_judgment(table, name) ||
           (call->tool_name != UCX_TOOL_WORKFLOW && describes_review(table, description));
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
gboolean ucx_policy_has_module(const UcxCall *call)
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
    return !table_lists(table, "unserved", call->type) && !call->teammate && g_strcmp0(input->isolation, "remote") != 0;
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

/* ucx-workflow has no Claude to give an agent to, so a script stays if it names one that must. */
static UcxHold hold_for_types(GKeyFile *table, const UcxCall *call, char **why)
{
    g_autoptr(GRegex) regex = g_regex_new("\\bagentType\\W?\\s*:\\s*[\"'`]([\\w:. -]+)[\"'`]", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(regex, call->tool_input.script, 0, &match);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *type = g_match_info_fetch(match, 1), *cause = NULL;
        g_auto(UcxAgentFile) definition = {0};
        gboolean custom = ucx_agent_file_find(&definition, call->claude, type, call->cwd) || !is_built_in(table, type);
        UcxHold held = custom ? ucx_hold_in_file(call, &definition, &cause) : UCX_HOLD_NONE;
        if (held) {
            *why = g_strdup_printf("its agent %s must, since %s", type, cause);
            return held;
        }
    }
    return UCX_HOLD_NONE;
}

static UcxHold find_hold(GKeyFile *table, const UcxCall *call, const UcxSettings *settings, gboolean served, char **why)
{
    UcxHold held = ucx_hold_find(call, settings, ucx_policy_read_only(call), why);
    if (held || (call->teammate && !call->definition.path))
        return held;
    if (ucx_call_is_script(call))
        return served || !call->tool_input.script ? UCX_HOLD_NONE : hold_for_types(table, call, why);
    gboolean custom = call->provider ? !g_str_equal(call->provider, "engine") : !is_built_in(table, call->type);
    return custom || call->definition.path ? ucx_hold_in_file(call, &call->definition, why) : UCX_HOLD_NONE;
}

void ucx_routing_clear(UcxRouting *verdict)
{
    g_clear_pointer(&verdict->why, g_free);
}

UcxRouting ucx_policy_decide(UcxCall *call, const UcxSettings *settings)
{
    g_autoptr(GKeyFile) table = ucx_embedded_table(TABLE);
    UcxRouting verdict = {.route = UCX_ROUTE_KEPT};
    if (lifted(call, settings) || begun_on_claude(call) || belongs_on_claude(table, call, settings) ||
        !ucx_resolve_any())
        return verdict;
    ucx_call_study(call);
    gboolean served = ucx_policy_has_module(call) && module_can_serve(table, call);
    if ((verdict.held = find_hold(table, call, settings, served, &verdict.why)))
        return verdict;

    /* The user can be asked only at a tool call. Without one, the unit fails rather than spend Claude's tokens. */
    gboolean has_call = !call->resumed && (call->tool_name != UCX_TOOL_WORKFLOW || ucx_call_is_script(call));
    if (has_call && (verdict.outage = ucx_outage_known(&verdict.resets_at)))
        verdict.route = UCX_ROUTE_ASKED;
    else if (served)
        verdict.route = UCX_ROUTE_REROUTED;
    else if (!ucx_call_is_script(call) || can_run_scripts())
        verdict.route = UCX_ROUTE_DENIED;
    return verdict;
}

gboolean ucx_policy_is_built_in(const char *type)
{
    g_autoptr(GKeyFile) table = ucx_embedded_table(TABLE);
    return is_built_in(table, type) || g_str_equal(type, "workflow-subagent");
}

gboolean ucx_policy_read_only(const UcxCall *call)
{
    g_autoptr(GKeyFile) table = ucx_embedded_table(TABLE);
    return call->definition.read_only || !g_strcmp0(call->permission_mode, "plan") ||
           table_lists(table, "read-only", call->type);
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
