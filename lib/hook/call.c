#include "hook/call.h"

#include "base/file.h"
#include "base/paths.h"
#include "base/record.h"
#include "base/text.h"
#include "hook/bridge.h"
#include "rights/claude_files.h"

static const char *const event_names[] = {
    "",  "SessionStart", "PreToolUse", "ModuleScript", "ModuleSpawn", "ModuleLaunch", "ModuleResult", "ModuleRuns",
    NULL};
const char *const ucx_tool_names[] = {"", "Agent", "Task", "Workflow", "Bash", "Monitor", NULL};

static const UcxMember input_members[] = {
    UCX_MEMBER(UcxToolInput, prompt, TEXT),
    UCX_MEMBER(UcxToolInput, description, TEXT),
    UCX_MEMBER(UcxToolInput, subagent_type, TEXT),
    UCX_MEMBER(UcxToolInput, model, TEXT),
    UCX_MEMBER(UcxToolInput, isolation, TEXT),
    UCX_MEMBER(UcxToolInput, script, TEXT),
    UCX_MEMBER(UcxToolInput, scriptPath, TEXT),
    UCX_MEMBER(UcxToolInput, name, TEXT),
    UCX_MEMBER(UcxToolInput, args, JSON),
    UCX_MEMBER(UcxToolInput, command, TEXT),
    UCX_MEMBERS_END,
};

static const UcxMember members[] = {
    UCX_MEMBER_OF(UcxCall, hook_event_name, ENUM, event_names),
    UCX_MEMBER_OF(UcxCall, tool_name, ENUM, ucx_tool_names),
    UCX_MEMBER(UcxCall, session_id, TEXT),
    UCX_MEMBER(UcxCall, cwd, TEXT),
    UCX_MEMBER(UcxCall, permission_mode, TEXT),
    UCX_MEMBER_OF(UcxCall, tool_input, STRUCT, input_members),
    UCX_MEMBER(UcxCall, provider, TEXT),
    UCX_MEMBER(UcxCall, teammate, BOOL),
    UCX_MEMBER(UcxCall, resumed, BOOL),
    UCX_MEMBER(UcxCall, history, TEXT),
    UCX_MEMBER(UcxCall, run, TEXT),
    UCX_MEMBER(UcxCall, since, INT),
    UCX_MEMBER(UcxCall, news, BOOL),
    UCX_MEMBERS_END,
};

void ucx_call_clear(UcxCall *call)
{
    ucx_record_clear(members, call);
    g_clear_pointer(&call->type, g_free);
    g_clear_pointer(&call->schema, g_free);
    g_clear_pointer(&call->claude, ucx_claude_settings_free);
    ucx_agent_file_clear(&call->definition);
}

gboolean ucx_call_is_command(const UcxCall *call)
{
    return call->tool_name == UCX_TOOL_BASH || call->tool_name == UCX_TOOL_MONITOR;
}

gboolean ucx_call_is_script(const UcxCall *call)
{
    return call->tool_name == UCX_TOOL_WORKFLOW &&
           (call->hook_event_name == UCX_CALL_PRE_TOOL_USE || call->hook_event_name == UCX_CALL_MODULE_SCRIPT);
}

/* Claude Code knows a saved workflow by the name in its `meta`. */
static char *read_saved(const UcxCall *call)
{
    g_autofree char *name = g_regex_escape_string(call->tool_input.name, -1);
    g_autofree char *pattern = g_strdup_printf("export const meta[^}]*?\\bname\\W?\\s*:\\s*([\"'`])%s\\1", name);
    g_auto(GStrv) folders = ucx_claude_folders(call->cwd ? call->cwd : ".");
    UCX_EACH_STRING (folder, folders) {
        g_autoptr(GPtrArray) files = ucx_dir_entries(folder, "workflows");
        for (guint i = 0; i < files->len; i++) {
            const char *path = files->pdata[i];
            gboolean is_script = g_str_has_suffix(path, ".js") && g_file_test(path, G_FILE_TEST_IS_REGULAR);
            g_autofree char *script = is_script ? ucx_file_read_text(path, NULL) : NULL;
            if (script && g_regex_match_simple(pattern, script, G_REGEX_RAW, 0))
                return g_steal_pointer(&script);
        }
    }
    return NULL;
}

/* As in Claude Code, a path wins over the others. */
static gboolean read_script(UcxCall *call)
{
    UcxToolInput *input = &call->tool_input;
    call->type = g_strdup("workflow");
    if (input->scriptPath) {
        char *path = ucx_path_real(input->scriptPath, call->cwd);
        g_free(input->scriptPath);
        g_free(input->script);
        input->scriptPath = path;
        input->script = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? ucx_file_read_text(path, NULL) : NULL;
    } else if (!input->script && input->name && g_utf8_validate(input->name, -1, NULL)) {
        input->script = read_saved(call);
        call->saved = input->script != NULL;
    }
    call->bridged = input->script && ucx_bridge_remove(input->script);
    return input->script || input->scriptPath || input->name;
}

static gboolean read_agent(UcxCall *call)
{
    UcxToolInput *input = &call->tool_input;
    const char *type = input->subagent_type && *input->subagent_type ? input->subagent_type : "general-purpose";
    call->type = g_strdup(g_str_equal(type, "workflow-subagent") ? "workflow" : type);
    if (input->prompt && call->tool_name == UCX_TOOL_WORKFLOW)
        call->bridged = ucx_bridge_take_options(input->prompt, &call->schema);
    return call->tool_name && input->prompt && *input->prompt;
}

void ucx_call_read(UcxCall *call, const cJSON *json)
{
    ucx_record_read(members, call, json);
    if (call->hook_event_name != UCX_CALL_SESSION_START && call->hook_event_name != UCX_CALL_MODULE_RUNS &&
        !ucx_call_is_command(call) && !(ucx_call_is_script(call) ? read_script(call) : read_agent(call)))
        call->hook_event_name = UCX_CALL_OTHER;
}

void ucx_call_study(UcxCall *call)
{
    call->claude = ucx_claude_settings_read();
    ucx_claude_settings_add_plugins(call->claude);
    /* What the command line or a policy defines wins over a file of the same name. */
    gboolean unfiled =
        ucx_list_index((const char *[]){"engine", "flag", "policy", NULL}, call->provider ? call->provider : "") >= 0;
    if (!ucx_call_is_script(call) && !unfiled)
        ucx_agent_file_find(&call->definition, call->claude, call->type, call->cwd);
}
