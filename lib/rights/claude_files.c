#include "rights/claude_files.h"

#include "base/file.h"
#include "base/front_matter.h"
#include "base/paths.h"
#include "base/text.h"

#include <string.h>

#define SKILL_FILE "SKILL.md"

/* Of folders, which may be links that loop. */
enum { MAX_DEPTH = 4 };

static void add_markdown(GPtrArray *found, const char *path, int depth)
{
    if (g_str_has_suffix(path, ".md") && g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        g_ptr_array_add(found, g_strdup(path));
        return;
    }
    g_autoptr(GPtrArray) entries = depth <= MAX_DEPTH ? ucx_dir_entries(path, NULL) : NULL;
    for (guint i = 0; entries && i < entries->len; i++)
        add_markdown(found, entries->pdata[i], depth + 1);
}

GPtrArray *ucx_claude_markdown_below(const char *parent, const char *name)
{
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *dir = g_build_filename(parent, name, NULL);
    add_markdown(found, dir, 0);
    return found;
}

GStrv ucx_claude_folders(const char *dir)
{
    g_autoptr(GStrvBuilder) folders = g_strv_builder_new();
    g_autofree char *at = g_canonicalize_filename(dir, NULL), *home = ucx_path_claude_home();
    for (char *slash; (slash = strrchr(at, '/')) && !g_str_equal(at, g_get_home_dir()); *slash = '\0') {
        g_autofree char *folder = g_build_filename(at, ".claude", NULL);
        if (g_file_test(folder, G_FILE_TEST_IS_DIR))
            g_strv_builder_add(folders, folder);
    }
    g_strv_builder_add(folders, home);
    return g_strv_builder_end(folders);
}

const char *ucx_claude_plugin_find(const UcxClaudeSettings *settings, const char *name)
{
    guint i;
    return g_ptr_array_find_with_equal_func(settings->plugin_names, name, g_str_equal, &i) ? settings->plugins->pdata[i]
                                                                                           : NULL;
}

static void add_listed(GPtrArray *found, const char *dir, const cJSON *listed)
{
    g_autofree char *path = cJSON_IsString(listed) ? g_canonicalize_filename(listed->valuestring, dir) : NULL;
    if (path)
        add_markdown(found, path, 0);
    UCX_EACH_JSON (item, listed)
        add_listed(found, dir, item);
}

GPtrArray *ucx_claude_plugin_files(const char *dir, const char *kind)
{
    g_autoptr(cJSON) manifest = ucx_claude_plugin_manifest(dir);
    GPtrArray *found = ucx_claude_markdown_below(dir, kind);
    add_listed(found, dir, ucx_json_get(manifest, kind));
    return found;
}

static void skill_free(gpointer data)
{
    UcxClaudeSkill *skill = data;
    g_free(skill->name);
    g_free(skill->path);
    g_free(skill->description);
    g_free(skill->plugin);
    g_free(skill);
}

static gboolean has_name(gconstpointer skill, gconstpointer name)
{
    return g_str_equal(((const UcxClaudeSkill *)skill)->name, name);
}

/* `plugin` is the folder of the plugin named `owner`; both are NULL for a skill of none. */
static void add_skill(GPtrArray *skills, const char *dir, const char *plugin, const char *owner)
{
    g_autofree char *path = g_build_filename(dir, SKILL_FILE, NULL);
    g_autofree char *text = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? ucx_file_read_text(path, NULL) : NULL;
    if (!text)
        return;
    const char *body;
    g_autofree char *matter = ucx_front_matter_split(text, &body), *folder = g_path_get_basename(dir);
    g_autofree char *given = plugin ? ucx_front_matter_value(matter, "name") : NULL;
    g_autofree char *name = plugin ? g_strconcat(owner, ":", given ? given : folder, NULL) : g_strdup(folder);
    g_autofree char *manual = ucx_front_matter_value(matter, "disable-model-invocation");
    if (g_ptr_array_find_with_equal_func(skills, name, has_name, NULL))
        return;
    UcxClaudeSkill skill = {g_steal_pointer(&name), g_steal_pointer(&path),
                            ucx_front_matter_value(matter, "description"), g_strdup(plugin),
                            g_strcmp0(manual, "true") != 0};
    g_ptr_array_add(skills, g_memdup2(&skill, sizeof skill));
}

GPtrArray *ucx_claude_skills(const UcxClaudeSettings *settings, const char *dir)
{
    GPtrArray *skills = g_ptr_array_new_with_free_func(skill_free);
    g_auto(GStrv) folders = ucx_claude_folders(dir);
    UCX_EACH_STRING (folder, folders) {
        g_autoptr(GPtrArray) entries = ucx_dir_entries(folder, "skills");
        for (guint i = 0; i < entries->len; i++)
            add_skill(skills, entries->pdata[i], NULL, NULL);
    }
    for (guint i = 0; i < settings->plugins->len; i++) {
        g_autoptr(GPtrArray) files = ucx_claude_plugin_files(settings->plugins->pdata[i], "skills");
        for (guint k = 0; k < files->len; k++) {
            g_autofree char *parent = g_path_get_dirname(files->pdata[k]);
            if (g_str_has_suffix(files->pdata[k], "/" SKILL_FILE))
                add_skill(skills, parent, settings->plugins->pdata[i], settings->plugin_names->pdata[i]);
        }
    }
    return skills;
}
