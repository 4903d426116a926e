#include "hook/hook.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"
#include "hook/bridge.h"
#include "hook/handover.h"
#include "hook/policy.h"
#include "rights/claude_session.h"
#include "settings/defaults.h"

#include <string.h>

enum { LOGGED_NAME_BYTES = 80 };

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

static char *denial(const UcxCall *call, GError **error)
{
    g_autofree char *command = ucx_handover_command(call, error);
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

static cJSON *answer_tool_call(const UcxCall *call, const UcxRouting *verdict, GError **error)
{
    gboolean denied = verdict->route == UCX_ROUTE_DENIED;
    g_autofree char *reason = denied ? denial(call, error) : verdict->outage ? question(verdict) : NULL;
    return reason ? hook_output("PreToolUse", denied ? "deny" : "ask", "permissionDecisionReason", reason) : NULL;
}

static cJSON *answer_script(const UcxCall *call, const UcxRouting *verdict)
{
    gboolean served = verdict->route == UCX_ROUTE_REROUTED;
    if (!served && !call->bridged)
        return NULL;
    g_autofree char *script = served ? ucx_bridge_add(call->tool_input.script) : g_strdup(call->tool_input.script);
    cJSON *answer = cJSON_CreateObject();
    ucx_json_add_string(answer, "script", script);
    return answer;
}

/* A `deny`; or the `prompt` to start with and, if a worker serves it, the `command`, what the agent `returns`, and what
 * it says if the command is `refused`. */
static cJSON *answer_spawn(const UcxCall *call, const UcxRouting *verdict, GError **error)
{
    gboolean denied = verdict->route == UCX_ROUTE_DENIED, served = verdict->route == UCX_ROUTE_REROUTED;
    g_autofree char *text = denied ? denial(call, error) : served ? ucx_handover_launch(call, error) : NULL;
    const char *returns = call->schema ? "value" : call->tool_name == UCX_TOOL_WORKFLOW ? "answer" : "report";
    cJSON *answer = cJSON_CreateObject();
    ucx_json_add_string(answer, denied ? "deny" : "command", text);
    if (served) {
        g_autofree char *way_out = way_out_word(call);
        g_autofree char *refused = ucx_text_fill(ucx_embedded_text("hook/refused.txt"), "way_out", way_out, NULL);
        ucx_json_add_string(answer, "returns", returns);
        ucx_json_add_string(answer, "refused", refused);
    }
    ucx_json_add_string(answer, "prompt", call->bridged ? call->tool_input.prompt : NULL);
    return answer;
}

/* With the module, an agent passes here twice: as a tool call, and as it starts. Each outcome is logged at one. */
static gboolean is_news(const UcxCall *call, UcxRoute route)
{
    if (call->hook_event_name == UCX_CALL_PRE_TOOL_USE)
        return route != UCX_ROUTE_REROUTED;
    if (call->hook_event_name != UCX_CALL_MODULE_SPAWN || route == UCX_ROUTE_ASKED)
        return FALSE;
    return route != UCX_ROUTE_KEPT || call->bridged;
}

static void log_decision(const UcxCall *call, UcxRoute route, UcxHold held)
{
    g_autofree char *agent = ucx_text_line(call->type, LOGGED_NAME_BYTES);
    g_autofree char *session = call->session_id ? ucx_text_line(call->session_id, LOGGED_NAME_BYTES) : NULL;
    UcxDecision decision = {.t = g_get_real_time() / 1000,
                            .session = session,
                            .tool = (char *)ucx_tool_names[call->tool_name],
                            .agent = agent,
                            .route = route,
                            .held = held};
    ucx_decision_log(&decision, NULL);
}

cJSON *ucx_hook_answer(const cJSON *input, GError **error)
{
    g_auto(UcxCall) call = {0};
    ucx_call_read(&call, input);
    if (call.hook_event_name == UCX_CALL_SESSION_START)
        return notice();
    if (ucx_call_is_command(&call))
        return answer_command(&call);
    g_autoptr(UcxSettings) settings = call.hook_event_name ? ucx_defaults_load(error) : NULL;
    if (!settings)
        return NULL;
    UcxRouting verdict = ucx_policy_decide(&call, settings);
    g_autoptr(GError) failure = NULL;
    cJSON *answer = call.hook_event_name == UCX_CALL_PRE_TOOL_USE    ? answer_tool_call(&call, &verdict, &failure)
                    : call.hook_event_name == UCX_CALL_MODULE_SCRIPT ? answer_script(&call, &verdict)
                                                                     : answer_spawn(&call, &verdict, &failure);
    if (is_news(&call, verdict.route))
        log_decision(&call, failure ? UCX_ROUTE_KEPT : verdict.route, verdict.held);
    if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    return answer;
}
