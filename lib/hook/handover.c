#include "hook/handover.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"
#include "hook/agent_file.h"
#include "hook/policy.h"

#include <string.h>
#include <utime.h>

enum { LABEL_BYTES = 60, INLINE_ARGS_BYTES = 200, NAME_DIGITS = 16 };

static void add(GString *command, const char *flag, const char *value)
{
    g_autofree char *word = value ? ucx_text_quote(value) : NULL;
    if (word)
        g_string_append_printf(command, "%s%s %s", *flag ? " " : "", flag, word);
}

/* A file is named after its contents, so that a call made again takes no more room and only renews it. */
static gboolean add_saved(GString *command, const char *flag, const char *text, const char *suffix, GError **error)
{
    g_autofree char *dir = ucx_path_state("prompts", NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    g_autofree char *name = g_strdup_printf("%.*s%s", NAME_DIGITS, hash, suffix);
    g_autofree char *path = g_build_filename(dir, name, NULL);
    add(command, flag, path);
    g_autofree char *saved = ucx_file_get(dir, name, NULL);
    return (!g_strcmp0(saved, text) && utime(path, NULL) == 0) ||
           (ucx_dir_make(dir, error) && ucx_file_put(dir, name, text, -1, UCX_WRITE_ATOMIC, error));
}

/* A plugin's programs are on the Bash tool's PATH. Hooks that were wired by hand may be anywhere. */
static GString *start(const char *program)
{
    g_autofree char *found = g_getenv("CLAUDE_PLUGIN_ROOT") ? g_strdup(program) : g_find_program_in_path(program);
    g_autofree char *name = found ? g_strdup(program) : ucx_path_sibling(program), *word = ucx_text_quote(name);
    return g_string_new(word);
}

/* Claude Code asks the user about a command with shell syntax in it, even inside quotes. */
static void add_label(GString *command, const char *description)
{
    g_autofree char *plain = g_strdelimit(g_strdup(description ? description : ""), "'\"`$\\{}<>|&;#!", ' ');
    g_autofree char *label = ucx_text_line(plain, LABEL_BYTES);
    add(command, "--label", *label ? label : NULL);
}

static GString *start_worker(const UcxCall *call, gboolean read_only, const char *usual_model)
{
    GString *command = start("ucx-worker");
    g_autofree char *lane = ucx_policy_lane(call->tool_input.model ? call->tool_input.model : usual_model);
    add_label(command, call->tool_input.description);
    /* The user's default checks are for edits: a search must not fail because the tests do. */
    if (read_only)
        g_string_append(command, " --sandbox read-only --no-verify --no-check");
    add(command, "--model", lane);
    return command;
}

static char *finish(GString *command, gboolean saved)
{
    return g_string_free(command, !saved);
}

static gboolean add_args(GString *command, const cJSON *args, GError **error)
{
    g_autofree char *json = args ? ucx_json_print(args) : NULL;
    if (json && (strlen(json) > INLINE_ARGS_BYTES || strpbrk(json, "'\\`$")))
        return add_saved(command, "--args-file", json, ".json", error);
    add(command, "--args", json);
    return TRUE;
}

static char *script_command(const UcxCall *call, GError **error)
{
    const UcxToolInput *input = &call->tool_input;
    GString *command = start("ucx-workflow");
    gboolean copied = input->script && (!input->scriptPath || call->bridged);
    g_autofree char *given = input->scriptPath ? g_strdup(input->scriptPath) : g_strconcat("@", input->name, NULL);
    add(command, "", copied ? NULL : given);
    gboolean saved =
        (!copied || add_saved(command, "", input->script, ".js", error)) && add_args(command, input->args, error);
    add(command, "--sandbox", ucx_policy_read_only(call) ? "read-only" : NULL);
    return finish(g_string_append(command, " --brief"), saved);
}

char *ucx_handover_command(const UcxCall *call, GError **error)
{
    if (ucx_call_is_script(call))
        return script_command(call, error);
    g_auto(UcxAgentFile) definition = {0};
    ucx_agent_file_find(&definition, call);
    gboolean read_only = definition.read_only || ucx_policy_read_only(call);
    GString *command = start_worker(call, read_only, definition.model);
    add(command, "--context", definition.path);
    if (call->tool_input.isolation && !read_only)
        g_string_append(command, " --isolation worktree --no-apply");
    gboolean saved = (!call->schema || add_saved(command, "--schema", call->schema, ".json", error)) &&
                     add_saved(command, "--prompt-file", call->tool_input.prompt, ".md", error);
    return finish(g_string_append(command, read_only ? " --answers" : " --brief"), saved);
}

/* Claude Code has made any worktree that was asked for, and runs the command there. */
char *ucx_handover_launch(const UcxCall *call, GError **error)
{
    gboolean read_only = ucx_policy_read_only(call), reports = !read_only && call->tool_name != UCX_TOOL_WORKFLOW;
    g_autofree char *task = ucx_text_fill(call->history ? ucx_embedded_text("hook/follow-up.txt") : "{prompt}",
                                          "history", call->history, "prompt", call->tool_input.prompt, NULL);
    g_autofree char *prompt =
        ucx_text_fill(reports ? ucx_embedded_text("hook/report.txt") : "{prompt}", "prompt", task, NULL);
    GString *command = g_string_append(start_worker(call, read_only, NULL), " --reply full --detach");
    return finish(command, (!call->schema || add_saved(command, "--schema", call->schema, ".json", error)) &&
                               add_saved(command, "--prompt-file", prompt, ".md", error));
}
