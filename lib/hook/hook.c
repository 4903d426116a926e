#include "hook/hook.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"
#include "hook/bridge.h"
#include "hook/handover.h"
#include "hook/outcome.h"
#include "hook/policy.h"
#include "hook/session_runs.h"
#include "rights/claude_session.h"
#include "settings/defaults.h"

#include <string.h>

enum { LOGGED_NAME_BYTES = 80, WHY_BYTES = 300 };

/* Claude Code's form of an answer. `decision` may be NULL. */
static cJSON *hook_output(const char *event, const char *decision, const char *member, const char *text)
{
    cJSON *answer = cJSON_CreateObject(), *output = cJSON_AddObjectToObject(answer, "hookSpecificOutput");
    g_autofree char *trimmed = g_strchomp(g_strdup(text));
    ucx_json_add_string(output, "hookEventName", event);
    ucx_json_add_string(output, "permissionDecision", decision);
    ucx_json_add_string(output, member, trimmed);
    return answer;
}

char *ucx_hook_skill_dir(void)
{
    g_autofree char *home = ucx_path_claude_home(), *installed = g_build_filename(home, "skills/ultracodex", NULL);
    const char *plugin = g_getenv("CLAUDE_PLUGIN_ROOT"), *dir = plugin ? plugin : installed;
    return ucx_file_size(dir, "skill/SKILL.md") || ucx_file_size(dir, "SKILL.md") ? g_strdup(dir) : NULL;
}

static cJSON *notice(void)
{
    g_autofree char *skill = ucx_hook_skill_dir();
    return skill ? hook_output("SessionStart", NULL, "additionalContext", ucx_embedded_text("hook/notice.txt")) : NULL;
}

/* If our programs cannot be told of plan mode, they must not start. */
static cJSON *answer_command(const UcxCall *call)
{
    g_autoptr(GError) error = NULL;
    if (call->hook_event_name != UCX_CALL_PRE_TOOL_USE || !call->session_id ||
        ucx_claude_note_planning(call->session_id, !g_strcmp0(call->permission_mode, "plan"), &error) ||
        !call->tool_input.command || !strstr(call->tool_input.command, "ucx-"))
        return NULL;
    g_autofree char *reason = g_strconcat("ultracodex cannot keep to plan mode: ", error->message, NULL);
    return hook_output("PreToolUse", "deny", "permissionDecisionReason", reason);
}

static char *advice(const UcxCall *call, const char *command)
{
    const char *kind = !g_ascii_strcasecmp(call->type, "fork")                             ? "fork"
                       : !ucx_call_is_script(call) && g_str_has_suffix(command, "--brief") ? "edit"
                                                                                           : NULL;
    if (!kind)
        return NULL;
    g_autoptr(GKeyFile) table = ucx_embedded_table("hook/advice.ini");
    g_autofree char *sentence = g_key_file_get_string(table, "advice", kind, NULL);
    return g_strconcat(sentence, "\n", NULL);
}

static char *way_out_word(const UcxCall *call)
{
    g_autofree char *path = ucx_policy_way_out(call);
    return ucx_text_quote(path);
}

static char *denial(const UcxCall *call, const UcxSettings *settings, GError **error)
{
    g_autofree char *command = ucx_handover_command(call, settings, error);
    if (!command)
        return NULL;
    g_autofree char *way_out = way_out_word(call), *more = advice(call, command);
    return ucx_text_fill(ucx_embedded_text("hook/denial.txt"), "command", command, "advice", more, "way_out", way_out,
                         NULL);
}

static char *question(const UcxRouting *verdict)
{
    gboolean logged_out = verdict->outage == UCX_REASON_AUTH;
    g_autofree char *time = verdict->resets_at ? ucx_text_time(verdict->resets_at) : g_strdup("an unknown time");
    g_autofree char *cure = logged_out ? g_strdup("To log in: codex login") : g_strdup_printf("It resets at %s.", time);
    return ucx_text_fill(ucx_embedded_text("hook/outage.txt"), "state", logged_out ? "logged out" : "out of quota",
                         "cure", cure, NULL);
}

static cJSON *answer_tool_call(const UcxCall *call, const UcxSettings *settings, const UcxRouting *verdict,
                               GError **error)
{
    gboolean denied = verdict->route == UCX_ROUTE_DENIED;
    g_autofree char *reason = denied ? denial(call, settings, error) : verdict->outage ? question(verdict) : NULL;
    return reason ? hook_output("PreToolUse", denied ? "deny" : "ask", "permissionDecisionReason", reason) : NULL;
}

/* Tells the user of what stays on Claude against the usual choice. */
static cJSON *new_module_answer(const UcxCall *call, const UcxRouting *verdict)
{
    cJSON *answer = cJSON_CreateObject();
    g_autofree char *whole = verdict->why ? g_strdup_printf("%s stays on Claude: %s", call->type, verdict->why) : NULL;
    g_autofree char *line = whole ? ucx_text_line(whole, WHY_BYTES) : NULL;
    ucx_json_add_string(answer, "notice", line);
    return answer;
}

static cJSON *answer_script(const UcxCall *call, const UcxRouting *verdict)
{
    gboolean served = verdict->route == UCX_ROUTE_REROUTED;
    g_autofree char *script = served ? ucx_bridge_add(call->tool_input.script) : NULL;
    cJSON *answer = new_module_answer(call, verdict);
    ucx_json_add_string(answer, "script", served ? script : call->bridged ? call->tool_input.script : NULL);
    return answer;
}

/* A `deny`; or the `prompt` to start with, and whether it is `served` by a worker. */
static cJSON *answer_spawn(const UcxCall *call, const UcxSettings *settings, const UcxRouting *verdict, GError **error)
{
    g_autofree char *text = verdict->route == UCX_ROUTE_DENIED ? denial(call, settings, error) : NULL;
    cJSON *answer = new_module_answer(call, verdict);
    ucx_json_add_string(answer, "deny", text);
    ucx_json_add_bool(answer, "served", verdict->route == UCX_ROUTE_REROUTED);
    ucx_json_add_string(answer, "prompt", call->bridged ? call->tool_input.prompt : NULL);
    return answer;
}

/* The `input` of a Bash call, and what the agent says if that is `refused`. */
static cJSON *answer_launch(UcxCall *call, const UcxSettings *settings, GError **error)
{
    ucx_call_study(call);
    g_autofree char *command = ucx_handover_launch(call, settings, error);
    if (!command)
        return NULL;
    g_autofree char *description = ucx_handover_description(call), *way_out = way_out_word(call);
    g_autofree char *refused = ucx_text_fill(ucx_embedded_text("hook/refused.txt"), "way_out", way_out, NULL);
    cJSON *answer = cJSON_CreateObject(), *input = cJSON_AddObjectToObject(answer, "input");
    ucx_json_add_string(input, "command", command);
    ucx_json_add_string(input, "description", description);
    ucx_json_add_string(answer, "refused", refused);
    return answer;
}

/* With the module, an agent passes here twice: as a tool call, and as it starts. Each outcome is logged at one. */
static gboolean is_news(const UcxCall *call, UcxRoute route)
{
    gboolean kept = route == UCX_ROUTE_KEPT;
    if (call->hook_event_name == UCX_CALL_PRE_TOOL_USE)
        return kept ? ucx_call_is_script(call) || !ucx_policy_has_module(call) : route != UCX_ROUTE_REROUTED;
    if (call->hook_event_name != UCX_CALL_MODULE_SPAWN || route == UCX_ROUTE_ASKED)
        return FALSE;
    return !kept || call->bridged || (call->tool_name != UCX_TOOL_WORKFLOW && !call->resumed);
}

static void log_decision(const UcxCall *call, const UcxRouting *verdict)
{
    g_autofree char *agent = ucx_text_line(call->type, LOGGED_NAME_BYTES);
    g_autofree char *session = call->session_id ? ucx_text_line(call->session_id, LOGGED_NAME_BYTES) : NULL;
    g_autofree char *why = verdict->why ? ucx_text_line(verdict->why, WHY_BYTES) : NULL;
    UcxDecision decision = {.t = g_get_real_time() / 1000,
                            .session = session,
                            .tool = (char *)ucx_tool_names[call->tool_name],
                            .agent = agent,
                            .route = verdict->route,
                            .held = verdict->held,
                            .why = why};
    ucx_decision_log(&decision, NULL);
}

static cJSON *route(UcxCall *call, const UcxSettings *settings, GError **error)
{
    g_auto(UcxRouting) verdict = ucx_policy_decide(call, settings);
    g_autoptr(GError) failure = NULL;
    cJSON *answer =
        call->hook_event_name == UCX_CALL_PRE_TOOL_USE    ? answer_tool_call(call, settings, &verdict, &failure)
        : call->hook_event_name == UCX_CALL_MODULE_SCRIPT ? answer_script(call, &verdict)
                                                          : answer_spawn(call, settings, &verdict, &failure);
    if (failure) {
        verdict.route = UCX_ROUTE_KEPT;
        g_propagate_error(error, g_steal_pointer(&failure));
    }
    if (is_news(call, verdict.route))
        log_decision(call, &verdict);
    return answer;
}

cJSON *ucx_hook_answer(const cJSON *input, GError **error)
{
    g_auto(UcxCall) call = {0};
    ucx_call_read(&call, input);
    if (call.hook_event_name == UCX_CALL_SESSION_START)
        return notice();
    if (call.hook_event_name == UCX_CALL_MODULE_RUNS)
        return ucx_session_runs(&call);
    if (ucx_call_is_command(&call))
        return answer_command(&call);
    g_autoptr(UcxSettings) settings = call.hook_event_name ? ucx_defaults_load(error) : NULL;
    if (!settings)
        return NULL;
    if (call.hook_event_name == UCX_CALL_MODULE_LAUNCH)
        return answer_launch(&call, settings, error);
    if (call.hook_event_name == UCX_CALL_MODULE_RESULT)
        return ucx_outcome_of_agent(&call, settings, error);
    return route(&call, settings, error);
}
