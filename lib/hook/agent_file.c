#include "hook/agent_file.h"

#include "base/file.h"
#include "base/json.h"
#include "base/paths.h"

#include <string.h>

/* Of folders below agents/, which may be links that loop. */
enum { MAX_DEPTH = 4 };

/* A value may go on over indented lines. */
#define WITHHOLDS_EDITING                                                                                              \
    "^tools:(?!(.|\\n[ -])*(\\b(Edit|Write)\\b|\\*\\W*$))\\s*[\\w\\[\"'-]|"                                            \
    "^disallowedTools:(.|\\n[ -])*\\b(Edit|Write)\\b|^permissionMode:\\W*plan\\b"
#define HAS_GUARD "\\b(PreToolUse|PermissionRequest)[\"']?\\s*:|^disallowedTools:(.|\\n[ -])*\\b(Bash|Read)\\b"

void ucx_agent_file_clear(UcxAgentFile *definition)
{
    g_free(definition->path);
    g_free(definition->model);
    *definition = (UcxAgentFile){0};
}

static char *front_matter(const char *path)
{
    g_autofree char *text = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? ucx_file_read_text(path, NULL) : NULL;
    const char *end = text && g_str_has_prefix(text, "---") ? strstr(text, "\n---") : NULL;
    return end ? g_strndup(text, end - text) : NULL;
}

/* The value after `key`, such as "\nname:", without its quotes or a comment; NULL if there is no such line. */
static char *value_of(const char *matter, const char *key)
{
    const char *value = strstr(matter, key);
    if (!value)
        return NULL;
    value += strlen(key);
    value += strspn(value, " \t\"'");
    return g_strchomp(g_strndup(value, strcspn(value, "\"'#\n")));
}

static gboolean read_if_named(UcxAgentFile *definition, const char *path, const char *name)
{
    g_autofree char *matter = front_matter(path), *file = g_path_get_basename(path);
    if (!matter)
        return FALSE;
    g_autofree char *given = value_of(matter, "\nname:");
    file[strlen(file) - strlen(".md")] = '\0';
    if (g_ascii_strcasecmp(given ? given : file, name) != 0)
        return FALSE;
    *definition = (UcxAgentFile){.path = g_strdup(path),
                                 .model = value_of(matter, "\nmodel:"),
                                 .read_only = g_regex_match_simple(WITHHOLDS_EDITING, matter, G_REGEX_MULTILINE, 0),
                                 .guarded = g_regex_match_simple(HAS_GUARD, matter, G_REGEX_MULTILINE, 0)};
    return TRUE;
}

static gboolean find_below(UcxAgentFile *definition, const char *parent, const char *folder, const char *name,
                           int depth)
{
    g_autofree char *dir = parent && depth <= MAX_DEPTH ? g_build_filename(parent, folder, NULL) : NULL;
    /* A g_dir_open that fails loads the tables of character sets, for a message that nobody reads. */
    g_autoptr(GDir) entries = dir && g_file_test(dir, G_FILE_TEST_IS_DIR) ? g_dir_open(dir, 0, NULL) : NULL;
    for (const char *entry; entries && (entry = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(dir, entry, NULL);
        if (g_str_has_suffix(entry, ".md") ? read_if_named(definition, path, name)
                                           : find_below(definition, dir, entry, name, depth + 1))
            return TRUE;
    }
    return FALSE;
}

/* `type` is PLUGIN:NAME, with any folders below the plugin's agents/ in between. */
static gboolean find_in_plugin(UcxAgentFile *definition, const char *home, const char *type)
{
    const char *first = strchr(type, ':'), *last = strrchr(type, ':');
    g_autofree char *plugin = g_strndup(type, first - type), *key = g_strconcat(plugin, "@", NULL);
    g_autofree char *folder = g_strdelimit(g_strdup_printf("agents%.*s", (int)(last - first), first), ":", '/');
    g_autoptr(cJSON) installed = ucx_json_load(home, "plugins/installed_plugins.json");
    UCX_EACH_JSON (installs, ucx_json_get(installed, "plugins"))
        if (installs->string && g_str_has_prefix(installs->string, key) &&
            find_below(definition, ucx_json_string(ucx_json_first(installs), "installPath"), folder, last + 1, 0))
            return TRUE;
    g_autofree char *in_skills = g_build_filename(home, "skills", plugin, NULL);
    return find_below(definition, in_skills, folder, last + 1, 0);
}

/* The nearest folder wins, from the one where Claude Code started upwards. */
static gboolean find_in_project(UcxAgentFile *definition, const UcxCall *call)
{
    const char *project = g_getenv("CLAUDE_PROJECT_DIR");
    g_autofree char *dir = g_canonicalize_filename(project ? project : call->cwd ? call->cwd : ".", NULL);
    for (char *slash; (slash = strrchr(dir, '/')) && !g_str_equal(dir, g_get_home_dir()); *slash = '\0')
        if (find_below(definition, dir, ".claude/agents", call->type, 0))
            return TRUE;
    return FALSE;
}

gboolean ucx_agent_file_find(UcxAgentFile *definition, const UcxCall *call)
{
    g_autofree char *home = ucx_path_claude_home();
    if (strchr(call->type, ':'))
        return !strstr(call->type, "..") && find_in_plugin(definition, home, call->type);
    return find_in_project(definition, call) || find_below(definition, home, "agents", call->type, 0);
}
