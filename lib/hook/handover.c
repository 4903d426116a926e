#include "hook/handover.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"
#include "hook/hand_back.h"
#include "hook/hold.h"
#include "hook/policy.h"

#include <string.h>
#include <utime.h>

enum { LABEL_BYTES = 60, INLINE_ARGS_BYTES = 200, NAME_DIGITS = 10, NAME_BYTES = 40, SHOWN_TASK_BYTES = 700 };

static void add(GString *command, const char *flag, const char *value)
{
    g_autofree char *word = value ? ucx_text_quote(value) : NULL;
    if (word)
        g_string_append_printf(command, "%s%s %s", *flag ? " " : "", flag, word);
}

/* The words of `title` in lower case, each with a dash after it. */
static char *name_from(const char *title)
{
    GString *name = g_string_new(NULL);
    for (const char *at = title; at && *at && name->len < NAME_BYTES;) {
        gsize length = strspn(at, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS);
        if (length)
            g_string_append_printf(name, "%.*s-", (int)MIN(length, NAME_BYTES), at);
        at += MAX(length, 1);
    }
    return g_string_free(g_string_ascii_down(name), FALSE);
}

/* A file's name ends in a sum of its contents, so that a call made again takes no more room and only renews it. */
static gboolean add_saved(GString *command, const char *flag, const char *title, const char *text, const char *suffix,
                          GError **error)
{
    g_autofree char *dir = ucx_path_state("prompts", NULL), *words = name_from(title);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    g_autofree char *name = g_strdup_printf("%s%.*s%s", words, NAME_DIGITS, hash, suffix);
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

/* A setting `search` of the user's decides by itself. */
static gboolean add_options(GString *command, const UcxCall *call, const UcxSettings *settings, GError **error)
{
    const UcxAgentFile *definition = &call->definition;
    g_autofree char *lane = ucx_policy_lane(call->tool_input.model ? call->tool_input.model : definition->model);
    add_label(command, call->tool_input.description);
    /* The user's default checks are for edits: a search must not fail because the tests do. */
    if (ucx_policy_read_only(call))
        g_string_append(command, " --sandbox read-only --no-verify --no-check");
    add(command, "--model", lane);
    if (settings->origin[UCX_SET_SEARCH] == UCX_FROM_BUILT_IN && ucx_hold_lets_search(call->claude, definition))
        g_string_append(command, " --search");
    if (!definition->path)
        return TRUE;
    const char *lacking;
    g_autofree char *brief = ucx_agent_file_brief(definition, call->claude, call->cwd, &lacking, error);
    return brief && (!*brief || add_saved(command, "--context", call->type, brief, ".md", error));
}

static gboolean add_task(GString *command, const UcxCall *call, const char *prompt, const char *schema, GError **error)
{
    return (!schema || add_saved(command, "--schema", "schema", schema, ".json", error)) &&
           add_saved(command, "--prompt-file", call->tool_input.description, prompt, ".md", error);
}

static char *finish(GString *command, gboolean saved)
{
    return g_string_free(command, !saved);
}

static gboolean add_args(GString *command, const cJSON *args, GError **error)
{
    g_autofree char *json = args ? ucx_json_print(args) : NULL;
    if (json && (strlen(json) > INLINE_ARGS_BYTES || strpbrk(json, "'\\`$")))
        return add_saved(command, "--args-file", "args", json, ".json", error);
    add(command, "--args", json);
    return TRUE;
}

static char *script_command(const UcxCall *call, GError **error)
{
    const UcxToolInput *input = &call->tool_input;
    GString *command = start("ucx-workflow");
    gboolean copied = input->script && !call->saved && (!input->scriptPath || call->bridged);
    g_autofree char *given = input->scriptPath ? g_strdup(input->scriptPath) : g_strconcat("@", input->name, NULL);
    add(command, "", copied ? NULL : given);
    gboolean saved = (!copied || add_saved(command, "", "workflow", input->script, ".js", error)) &&
                     add_args(command, input->args, error);
    add(command, "--sandbox", ucx_policy_read_only(call) ? "read-only" : NULL);
    return finish(g_string_append(command, " --brief"), saved);
}

char *ucx_handover_command(const UcxCall *call, const UcxSettings *settings, GError **error)
{
    if (ucx_call_is_script(call))
        return script_command(call, error);
    gboolean read_only = ucx_policy_read_only(call);
    GString *command = start("ucx-worker");
    gboolean saved = add_options(command, call, settings, error);
    if ((call->tool_input.isolation || call->definition.isolated) && !read_only)
        g_string_append(command, " --isolation worktree --no-apply");
    saved = saved && add_task(command, call, call->tool_input.prompt, call->schema, error);
    return finish(g_string_append(command, read_only ? " --answers" : " --brief"), saved);
}

static void add_sentence(GString *prompt, const char *key)
{
    g_autoptr(GKeyFile) table = ucx_embedded_table("hook/task.ini");
    g_autofree char *sentence = g_key_file_get_string(table, "task", key, NULL);
    g_string_append_printf(prompt, "\n\n%s", sentence);
}

/* Claude Code has made any worktree that was asked for: that is then the call's folder. */
char *ucx_handover_launch(const UcxCall *call, const UcxSettings *settings, GError **error)
{
    g_autofree char *task = ucx_text_fill(call->history ? ucx_embedded_text("hook/follow-up.txt") : "{prompt}",
                                          "history", call->history, "prompt", call->tool_input.prompt, NULL);
    g_autofree char *widened = call->schema ? ucx_hand_back_schema(call->schema) : NULL;
    g_autoptr(GString) prompt = g_string_new(task);
    if (!ucx_policy_read_only(call) && call->tool_name != UCX_TOOL_WORKFLOW)
        add_sentence(prompt, "report");
    if (widened || !call->schema)
        add_sentence(prompt, widened ? "needs_member" : "needs");
    GString *command = start("ucx-worker");
    gboolean saved = add_options(command, call, settings, error);
    add(command, "-C", call->cwd);
    g_string_append(command, " --reply full --detach");
    return finish(command, saved && add_task(command, call, prompt->str, widened ? widened : call->schema, error));
}

char *ucx_handover_description(const UcxCall *call)
{
    g_autofree char *task = ucx_text_line(call->tool_input.prompt, SHOWN_TASK_BYTES);
    return g_strconcat(
        ucx_policy_read_only(call) ? "Have a read-only Codex worker do this: " : "Have a Codex worker do this: ", task,
        NULL);
}
