#include "rights/claude_session.h"

#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"

#include <string.h>
#include <unistd.h>

/* Linux starts no program with a variable of 128 KiB. */
enum { MAX_VARIABLE_BYTES = 100000 };

gboolean ucx_claude_is_around(void)
{
    return g_getenv("CLAUDECODE") || g_getenv("CLAUDE_CODE_SESSION_ID") || g_getenv(UCX_CLAUDE_VARIABLE);
}

static const char *claude_pid(void)
{
    const char *pid = g_getenv("CLAUDE_PID");
    return pid && g_ascii_string_to_unsigned(pid, 10, 1, G_MAXINT, NULL, NULL) ? pid : NULL;
}

/* Hooks get a variable. Commands do not, but Claude Code keeps a record of each running session. */
char *ucx_claude_start_dir(void)
{
    g_autofree char *home = ucx_path_claude_home();
    g_autofree char *name = claude_pid() ? g_strdup_printf("sessions/%s.json", claude_pid()) : NULL;
    g_autoptr(cJSON) record = name && ucx_file_size(home, name) ? ucx_json_load(home, name) : NULL;
    const char *dir = ucx_json_string(record, "cwd");
    if (!dir)
        dir = g_getenv("CLAUDE_PROJECT_DIR");
    return dir && *dir ? g_strdup(dir) : NULL;
}

static cJSON *add_part(cJSON *parts, const char *from)
{
    cJSON *part = cJSON_CreateObject();
    ucx_json_add_string(part, "from", from);
    cJSON_AddItemToArray(parts, part);
    return part;
}

static cJSON *add_denials(cJSON *parts, const char *from)
{
    return cJSON_AddArrayToObject(cJSON_AddObjectToObject(add_part(parts, from), "permissions"), "deny");
}

/* Commas and spaces part the rules, but not within brackets. */
static void add_rules(cJSON *rules, const char *list)
{
    for (const char *start = list, *end; *start; start = end + (*end != '\0')) {
        int depth = 0;
        for (end = start; *end && (depth > 0 || !strchr(", ", *end)); end++)
            depth += (*end == '(') - (*end == ')');
        g_autofree char *rule = g_strndup(start, end - start);
        if (*rule)
            cJSON_AddItemToArray(rules, cJSON_CreateString(rule));
    }
}

static void add_missing_tools(cJSON *parts, const char *list)
{
    g_auto(GStrv) given = g_strsplit_set(list, ", ", -1);
    cJSON *denials = add_denials(parts, "--tools");
    UCX_EACH_STRING (tool, ((const char *[]){"Bash", "Read", "Edit", NULL}))
        if (!ucx_list_has(given, tool) && !ucx_list_has(given, "default"))
            add_rules(denials, tool);
}

/* Only what limits is kept: settings may hold keys too. */
static void add_settings(cJSON *parts, const char *value, const char *start_dir)
{
    g_autofree char *path = value[strspn(value, " \t\n")] == '{' ? NULL : ucx_path_real(value, start_dir);
    g_autofree char *text = path && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? ucx_file_read_text(path, NULL) : NULL;
    g_autofree char *base = path ? g_path_get_dirname(path) : NULL;
    g_autoptr(cJSON) json = ucx_json_parse(text ? text : value, -1, NULL);
    cJSON *part = add_part(parts, "--settings");
    ucx_json_add_string(part, "base", base);
    UCX_EACH_STRING (name, ((const char *[]){"permissions", "hooks", "enabledPlugins", "sandbox", NULL}))
        ucx_json_set(part, name, cJSON_Duplicate(ucx_json_get(json, name), TRUE));
}

static void add_option(cJSON *parts, const char *option, char **values, const char *start_dir)
{
    g_autofree char *list = g_strjoinv(",", values);
    if (g_str_equal(option, "--disallowedTools") || g_str_equal(option, "--disallowed-tools")) {
        add_rules(add_denials(parts, option), list);
    } else if (*values && g_str_equal(option, "--tools")) {
        add_missing_tools(parts, list);
    } else if (*values && g_str_equal(option, "--settings")) {
        add_settings(parts, *values, start_dir);
    } else if (*values && g_str_equal(option, "--add-dir")) {
        ucx_json_set(cJSON_AddObjectToObject(add_part(parts, option), "permissions"), "additionalDirectories",
                     ucx_json_from_list(values));
    } else if (*values && g_str_equal(option, "--plugin-dir")) {
        g_autofree char *dir = ucx_path_real(*values, start_dir);
        ucx_json_add_string(add_part(parts, option), "plugin", dir);
    }
}

static void add_command_line(cJSON *parts, const char *start_dir)
{
    gsize length = 0;
    g_autofree char *process = claude_pid() ? g_strconcat("/proc/", claude_pid(), NULL) : NULL;
    g_autofree char *line =
        process && g_file_test(process, G_FILE_TEST_IS_DIR) ? ucx_file_get(process, "cmdline", &length) : NULL;
    for (char *at = line, *end = line ? line + length : NULL; line && at < end && !g_str_equal(at, "--");) {
        g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
        char *option = at, *equals = strchr(at, '=');
        at += strlen(at) + 1;
        if (equals) {
            *equals = '\0';
            g_strv_builder_add(builder, equals + 1);
        }
        for (; at < end && *at != '-'; at += strlen(at) + 1)
            g_strv_builder_add(builder, at);
        g_auto(GStrv) values = g_strv_builder_end(builder);
        add_option(parts, option, values, start_dir);
    }
}

static gboolean holds(const cJSON *parts, const cJSON *wanted)
{
    UCX_EACH_JSON (part, parts)
        if (cJSON_Compare(part, wanted, TRUE))
            return TRUE;
    return FALSE;
}

cJSON *ucx_claude_session_parts(void)
{
    const char *variable = g_getenv(UCX_CLAUDE_VARIABLE);
    g_autoptr(cJSON) given = variable ? ucx_json_parse(variable, -1, NULL) : NULL;
    cJSON *parts = cJSON_CreateArray();
    g_autofree char *start_dir = ucx_claude_start_dir();
    if (start_dir)
        ucx_json_add_string(add_part(parts, NULL), "project", start_dir);
    add_command_line(parts, start_dir);
    UCX_EACH_JSON (part, given)
        if (!holds(parts, part))
            cJSON_AddItemToArray(parts, cJSON_Duplicate(part, TRUE));
    return parts;
}

void ucx_claude_session_hand_down(void)
{
    g_autoptr(cJSON) parts = ucx_claude_is_around() ? ucx_claude_session_parts() : NULL;
    g_autofree char *text = parts ? ucx_json_print(parts) : NULL;
    if (text && strlen(text) <= MAX_VARIABLE_BYTES)
        g_setenv(UCX_CLAUDE_VARIABLE, text, TRUE);
}

static char *note_name(const char *session)
{
    return g_strcanon(g_strdup(session), G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-", '_');
}

gboolean ucx_claude_note_planning(const char *session, gboolean planning, GError **error)
{
    g_autofree char *dir = ucx_path_state("planning", NULL), *name = note_name(session);
    g_autofree char *path = g_build_filename(dir, name, NULL);
    if (planning)
        return ucx_dir_make(dir, error) && ucx_file_put(dir, name, "plan\n", -1, UCX_WRITE_ATOMIC, error);
    unlink(path);
    return TRUE;
}

gboolean ucx_claude_is_planning(void)
{
    const char *session = g_getenv("CLAUDE_CODE_SESSION_ID");
    g_autofree char *name = session && *session ? note_name(session) : NULL;
    g_autofree char *path = name ? ucx_path_state("planning", name, NULL) : NULL;
    return path && g_file_test(path, G_FILE_TEST_EXISTS);
}
