#include "hook/agent_file.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/front_matter.h"
#include "base/text.h"
#include "rights/claude_files.h"
#include "rights/inputs.h"

#include <string.h>

void ucx_agent_file_clear(UcxAgentFile *definition)
{
    g_free(definition->path);
    g_free(definition->model);
    g_free(definition->plugin);
    g_strfreev(definition->skills);
    *definition = (UcxAgentFile){0};
}

/* Whether `tools` has one of that kind in config/hook/agents.ini. */
static gboolean has_kind(GKeyFile *table, GStrv tools, const char *kind)
{
    g_auto(GStrv) patterns = g_key_file_get_string_list(table, "tools", kind, NULL, NULL);
    UCX_EACH_STRING (pattern, patterns)
        UCX_EACH_STRING (tool, tools)
            if (g_pattern_match_simple(pattern, tool))
                return TRUE;
    return FALSE;
}

static gboolean has_value(const char *matter, const char *key, const char *wanted)
{
    g_autofree char *value = ucx_front_matter_value(matter, key);
    return wanted ? !g_strcmp0(value, wanted) : value && value[strspn(value, "[]{} ")] && !g_str_equal(value, "false");
}

static gboolean can_block(const char *matter)
{
    g_autofree char *hooks = ucx_front_matter_value(matter, "hooks");
    return hooks && (strstr(hooks, "PreToolUse") || strstr(hooks, "PermissionRequest"));
}

static void read_matter(UcxAgentFile *definition, const char *matter)
{
    g_autoptr(GKeyFile) table = ucx_embedded_table("hook/agents.ini");
    g_auto(GStrv) tools = ucx_front_matter_list(matter, "tools");
    g_auto(GStrv) barred = ucx_front_matter_list(matter, "disallowedTools");
    gboolean all = !tools || ucx_list_has(tools, "*");
    definition->model = ucx_front_matter_value(matter, "model");
    definition->skills = ucx_front_matter_list(matter, "skills");
    definition->isolated = has_value(matter, "isolation", "worktree");
    definition->read_only = (!all && !has_kind(table, tools, "editing")) || has_kind(table, barred, "editing") ||
                            has_value(matter, "permissionMode", "plan");
    definition->offline = (!all && !has_kind(table, tools, "web")) || has_kind(table, barred, "web");
    definition->searches = !definition->offline && has_kind(table, tools, "web");
    if (can_block(matter))
        definition->guard = "its file has a hook that can stop a tool";
    else if (has_kind(table, tools, "narrowed") || has_kind(table, barred, "narrowed") ||
             has_kind(table, barred, "reading"))
        definition->guard = "its file limits its commands or its files";
    else if (!all && !has_kind(table, tools, "reading"))
        definition->guard = "its file gives it no tool that reads files";
    if (has_kind(table, tools, "foreign") || has_value(matter, "mcpServers", NULL))
        definition->need = "it has an MCP tool";
    else if (has_value(matter, "memory", NULL))
        definition->need = "it keeps a memory";
    else if (has_value(matter, "hooks", NULL))
        definition->need = "its file has hooks";
    else if (has_value(matter, "isolation", "remote"))
        definition->need = "it runs remotely";
}

static gboolean read_if_named(UcxAgentFile *definition, const char *path, const char *name)
{
    const char *body;
    g_autofree char *text = ucx_file_read_text(path, NULL), *file = g_path_get_basename(path);
    g_autofree char *matter = text ? ucx_front_matter_split(text, &body) : NULL;
    g_autofree char *given = ucx_front_matter_value(matter, "name");
    file[strlen(file) - strlen(".md")] = '\0';
    if (!matter || g_ascii_strcasecmp(given ? given : file, name) != 0)
        return FALSE;
    definition->path = g_strdup(path);
    read_matter(definition, matter);
    return TRUE;
}

/* `type` is PLUGIN:NAME, with any folders below the plugin's agents/ in between. */
static gboolean find_in_plugin(UcxAgentFile *definition, const UcxClaudeSettings *settings, const char *type)
{
    const char *first = strchr(type, ':'), *last = strrchr(type, ':');
    g_autofree char *name = g_strndup(type, first - type);
    g_autofree char *folder = g_strdelimit(g_strndup(first, last + 1 - first), ":", '/');
    const char *plugin = ucx_claude_plugin_find(settings, name);
    g_autoptr(GPtrArray) files = plugin ? ucx_claude_plugin_files(plugin, "agents") : NULL;
    for (guint i = 0; files && i < files->len; i++)
        if (strstr(files->pdata[i], folder) && read_if_named(definition, files->pdata[i], last + 1)) {
            definition->plugin = g_strdup(plugin);
            return TRUE;
        }
    return FALSE;
}

/* Where Claude Code started. */
static const char *project_of(const char *cwd)
{
    const char *project = g_getenv("CLAUDE_PROJECT_DIR");
    return project ? project : cwd ? cwd : ".";
}

gboolean ucx_agent_file_find(UcxAgentFile *definition, const UcxClaudeSettings *settings, const char *type,
                             const char *cwd)
{
    if (strchr(type, ':'))
        return find_in_plugin(definition, settings, type);
    g_auto(GStrv) folders = ucx_claude_folders(project_of(cwd));
    UCX_EACH_STRING (folder, folders) {
        g_autoptr(GPtrArray) files = ucx_claude_markdown_below(folder, "agents");
        for (guint i = 0; i < files->len; i++)
            if (read_if_named(definition, files->pdata[i], type))
                return TRUE;
    }
    return FALSE;
}

/* A plugin's skill also goes by its own name: first in the agent's plugin, then in any. */
static const UcxClaudeSkill *find_skill(const GPtrArray *skills, const char *name, const char *plugin)
{
    const UcxClaudeSkill *found = NULL;
    for (guint i = 0; i < skills->len; i++) {
        const UcxClaudeSkill *skill = skills->pdata[i];
        if (g_str_equal(skill->name, name))
            return skill;
        if (skill->plugin && g_str_equal(strrchr(skill->name, ':') + 1, name) &&
            (!found || !g_strcmp0(skill->plugin, plugin)))
            found = skill;
    }
    return found;
}

/* The file without its front matter, and with the folders that Claude Code would put in. */
static char *read_body(const char *path, const char *plugin, gboolean *has_hooks, GError **error)
{
    g_autofree char *text = ucx_input_read(path, NULL, error), *dir = g_path_get_dirname(path);
    if (!text)
        return NULL;
    const char *start;
    g_autofree char *matter = ucx_front_matter_split(text, &start);
    GString *body = g_string_new(start);
    *has_hooks = has_value(matter, "hooks", NULL);
    g_string_replace(body, "${CLAUDE_SKILL_DIR}", dir, 0);
    if (plugin)
        g_string_replace(body, "${CLAUDE_PLUGIN_ROOT}", plugin, 0);
    return g_strchomp(g_string_free(body, FALSE));
}

char *ucx_agent_file_brief(const UcxAgentFile *definition, const UcxClaudeSettings *settings, const char *cwd,
                           const char **lacking, GError **error)
{
    gboolean has_hooks = FALSE;
    *lacking = NULL;
    g_autofree char *role = read_body(definition->path, definition->plugin, &has_hooks, error);
    if (!role)
        return NULL;
    g_autoptr(GString) brief = g_string_new(role);
    g_autoptr(GPtrArray) skills = definition->skills ? ucx_claude_skills(settings, project_of(cwd)) : NULL;
    UCX_EACH_STRING (name, definition->skills) {
        const UcxClaudeSkill *skill = find_skill(skills, name, definition->plugin);
        g_autofree char *body = skill ? read_body(skill->path, skill->plugin, &has_hooks, error) : NULL;
        if (skill && !body)
            return NULL;
        if ((!skill || has_hooks) && !*lacking)
            *lacking = name;
        g_autofree char *dir = skill ? g_path_get_dirname(skill->path) : NULL;
        g_autofree char *part =
            ucx_text_fill(ucx_embedded_text("hook/skill.txt"), "name", name, "dir", dir, "text", body, NULL);
        if (skill)
            g_string_append_printf(brief, "\n\n%s", part);
    }
    return g_string_free(g_steal_pointer(&brief), FALSE);
}
