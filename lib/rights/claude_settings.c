#include "rights/claude_settings.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"
#include "rights/claude_session.h"

#include <string.h>

#define MANIFEST ".claude-plugin/plugin.json"

static void layer_free(gpointer data)
{
    UcxClaudeLayer *layer = data;
    g_free(layer->file);
    g_free(layer->base);
    cJSON_Delete(layer->json);
    g_free(layer);
}

void ucx_claude_settings_free(UcxClaudeSettings *settings)
{
    g_ptr_array_unref(settings->layers);
    g_ptr_array_unref(settings->projects);
    g_ptr_array_unref(settings->plugins);
    g_ptr_array_unref(settings->plugin_names);
    g_free(settings->unreadable);
    g_free(settings);
}

/* Takes `json`. */
static void add_layer(UcxClaudeSettings *settings, UcxClaudeLevel level, const char *file, const char *base,
                      cJSON *json)
{
    UcxClaudeLayer layer = {level, g_strdup(file), g_strdup(base), json};
    g_ptr_array_add(settings->layers, g_memdup2(&layer, sizeof layer));
}

static void add_file(UcxClaudeSettings *settings, UcxClaudeLevel level, const char *dir, const char *name,
                     const char *base)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return;
    for (guint i = 0; i < settings->layers->len; i++)
        if (g_str_equal(((UcxClaudeLayer *)settings->layers->pdata[i])->file, path))
            return;
    g_autoptr(GError) error = NULL;
    g_autofree char *text = ucx_file_read_text(path, &error);
    add_layer(settings, level, path, base, text && *g_strchomp(text) ? ucx_json_parse(text, -1, &error) : NULL);
    if (error && !settings->unreadable)
        settings->unreadable = g_strdup_printf("%s: %s", path, error->message);
}

static void add_managed(UcxClaudeSettings *settings)
{
    g_autoptr(GKeyFile) table = ucx_embedded_table("rights/claude.ini");
    g_auto(GStrv) folders = g_key_file_get_string_list(table, "managed", "folders", NULL, NULL);
    UCX_EACH_STRING (folder, folders) {
        add_file(settings, UCX_LEVEL_MANAGED, folder, "managed-settings.json", NULL);
        g_autoptr(GPtrArray) drop_ins = ucx_dir_entries(folder, "managed-settings.d");
        for (guint i = 0; i < drop_ins->len; i++) {
            const char *path = drop_ins->pdata[i];
            if (strrchr(path, '/')[1] != '.' && g_str_has_suffix(path, ".json"))
                add_file(settings, UCX_LEVEL_MANAGED, path, NULL, NULL);
        }
    }
}

/* The top of the checkout around `dir`, or NULL. */
static char *checkout_of(const char *dir)
{
    g_autofree char *top = g_strdup(dir);
    for (char *slash; (slash = strrchr(top, '/')); *slash = '\0') {
        g_autofree char *git = g_build_filename(top, ".git", NULL);
        if (g_file_test(git, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&top);
    }
    return NULL;
}

/* The checkout that `top` is a linked worktree of, or NULL. */
static char *main_checkout_of(const char *top)
{
    g_autofree char *git = g_build_filename(top, ".git", NULL);
    g_autofree char *link = g_file_test(git, G_FILE_TEST_IS_REGULAR) ? ucx_file_get(top, ".git", NULL) : NULL;
    char *end = link && g_str_has_prefix(link, "gitdir: ") ? g_strrstr(link, ".git/worktrees/") : NULL;
    if (!end)
        return NULL;
    *end = '\0';
    return ucx_path_real(link + strlen("gitdir: "), top);
}

/* Local settings count from the top of the repository too; shared ones do not. */
static void add_project_files(UcxClaudeSettings *settings, const char *project)
{
    g_autofree char *top = checkout_of(project), *main_top = top ? main_checkout_of(top) : NULL;
    g_autofree char *own = ucx_path_real(".claude", project);
    add_file(settings, UCX_LEVEL_PROJECT, own, "settings.json", NULL);
    if (main_top)
        add_file(settings, UCX_LEVEL_PROJECT, main_top, ".claude/settings.local.json", NULL);
    if (top)
        add_file(settings, UCX_LEVEL_PROJECT, top, ".claude/settings.local.json", NULL);
    add_file(settings, UCX_LEVEL_PROJECT, own, "settings.local.json", NULL);
}

static void add_project(UcxClaudeSettings *settings, const char *dir)
{
    g_autofree char *real = dir && *dir ? ucx_path_real(dir, NULL) : NULL;
    if (real && !g_ptr_array_find_with_equal_func(settings->projects, real, g_str_equal, NULL))
        g_ptr_array_add(settings->projects, g_steal_pointer(&real));
}

/* When Claude Code does not say where it started, any folder with settings from here up may be the place. */
static void guess_projects(UcxClaudeSettings *settings, const char *here)
{
    g_autofree char *dir = g_strdup(here), *home = ucx_path_real("~", NULL);
    add_project(settings, here);
    for (char *slash; ucx_claude_is_around() && (slash = strrchr(dir, '/')) && !g_str_equal(dir, home); *slash = '\0')
        if (ucx_file_size(dir, ".claude/settings.json") || ucx_file_size(dir, ".claude/settings.local.json") ||
            ucx_file_size(dir, ".git"))
            add_project(settings, dir);
}

/* A worktree that Claude Code made for an agent is the project over again. */
static void find_projects(UcxClaudeSettings *settings, const cJSON *session)
{
    g_autofree char *here = ucx_path_real(".", NULL), *started = ucx_claude_start_dir();
    add_project(settings, started);
    if (!started)
        guess_projects(settings, here);
    UCX_EACH_JSON (part, session)
        add_project(settings, ucx_json_string(part, "project"));
    g_autofree char *top = checkout_of(here), *main_top = top ? main_checkout_of(top) : NULL;
    const char *rest = main_top ? ucx_path_below(settings->projects->pdata[0], main_top) : NULL;
    g_autofree char *twin = rest ? g_build_filename(top, rest, NULL) : NULL;
    add_project(settings, twin);
}

UcxClaudeSettings *ucx_claude_settings_read(void)
{
    UcxClaudeSettings *settings = g_new0(UcxClaudeSettings, 1);
    settings->layers = g_ptr_array_new_with_free_func(layer_free);
    settings->projects = g_ptr_array_new_with_free_func(g_free);
    settings->plugins = g_ptr_array_new_with_free_func(g_free);
    settings->plugin_names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(cJSON) session = ucx_claude_session_parts();
    g_autofree char *home = ucx_path_claude_home();
    find_projects(settings, session);
    add_file(settings, UCX_LEVEL_USER, home, "settings.json", home);
    for (guint i = 0; i < settings->projects->len; i++)
        add_project_files(settings, settings->projects->pdata[i]);
    UCX_EACH_JSON (part, session) {
        const char *from = ucx_json_string(part, "from");
        add_layer(settings, UCX_LEVEL_SESSION, from ? from : UCX_CLAUDE_VARIABLE, ucx_json_string(part, "base"),
                  cJSON_Duplicate(part, TRUE));
    }
    add_managed(settings);
    return settings;
}

/* A manifest's `hooks` is a file's name, the hooks themselves, or a list of those. */
static void add_declared(UcxClaudeSettings *settings, const char *dir, const cJSON *hooks)
{
    if (cJSON_IsString(hooks)) {
        add_file(settings, UCX_LEVEL_PLUGIN, dir,
                 hooks->valuestring + (g_str_has_prefix(hooks->valuestring, "./") ? 2 : 0), dir);
    } else if (cJSON_IsObject(hooks)) {
        g_autofree char *file = g_build_filename(dir, MANIFEST, NULL);
        const cJSON *inner = ucx_json_get(hooks, "hooks");
        cJSON *json = cJSON_CreateObject();
        ucx_json_set(json, "hooks", cJSON_Duplicate(inner ? inner : hooks, TRUE));
        add_layer(settings, UCX_LEVEL_PLUGIN, file, dir, json);
    } else {
        UCX_EACH_JSON (item, hooks)
            add_declared(settings, dir, item);
    }
}

cJSON *ucx_claude_plugin_manifest(const char *dir)
{
    return ucx_file_size(dir, MANIFEST) ? ucx_json_load(dir, MANIFEST) : NULL;
}

/* One with no manifest is named by its marketplace, `listed`, or else by its folder. */
static void add_plugin(UcxClaudeSettings *settings, const char *dir, const char *listed)
{
    if (!dir)
        return;
    g_autoptr(cJSON) manifest = ucx_claude_plugin_manifest(dir);
    const char *name = ucx_json_string(manifest, "name") ? ucx_json_string(manifest, "name") : listed;
    g_ptr_array_add(settings->plugins, g_strdup(dir));
    g_ptr_array_add(settings->plugin_names, name ? g_strdup(name) : g_path_get_basename(dir));
    add_file(settings, UCX_LEVEL_PLUGIN, dir, "hooks/hooks.json", dir);
    add_declared(settings, dir, ucx_json_get(manifest, "hooks"));
}

/* Each folder in `parent` that has a manifest is a plugin, unless `choices` turns it off. */
static void add_plugins_in(UcxClaudeSettings *settings, const char *parent, const cJSON *choices)
{
    g_autoptr(GPtrArray) entries = ucx_dir_entries(parent, NULL);
    for (guint i = 0; i < entries->len; i++) {
        const char *dir = entries->pdata[i];
        g_autofree char *id = g_strconcat(strrchr(dir, '/') + 1, "@skills-dir", NULL);
        if (ucx_file_size(dir, MANIFEST) && !cJSON_IsFalse(ucx_json_get(choices, id)))
            add_plugin(settings, dir, NULL);
    }
}

/* The folder of the plugin `name` within a marketplace that is on this machine, or NULL. */
static char *local_folder(const cJSON *marketplace, const char *name)
{
    const cJSON *origin = ucx_json_get(marketplace, "source");
    const char *kind = ucx_json_string(origin, "source"), *root = ucx_json_string(marketplace, "installLocation");
    gboolean by_file = g_strcmp0(kind, "file") == 0 && ucx_json_string(origin, "path");
    if (!root || !(by_file || g_strcmp0(kind, "directory") == 0))
        return NULL;
    g_autoptr(cJSON) list = by_file ? ucx_json_load(ucx_json_string(origin, "path"), NULL)
                                    : ucx_json_load(root, ".claude-plugin/marketplace.json");
    const char *plugin_root = ucx_json_string(ucx_json_get(list, "metadata"), "pluginRoot");
    UCX_EACH_JSON (entry, ucx_json_get(list, "plugins")) {
        const char *source = ucx_json_string(entry, "source");
        if (source && g_strcmp0(ucx_json_string(entry, "name"), name) == 0) {
            g_autofree char *base = g_build_filename(root, *source == '.' ? NULL : plugin_root, NULL);
            return g_canonicalize_filename(source, base);
        }
    }
    return NULL;
}

/* Claude Code keeps a copy of each, but runs one of a local marketplace from where it is. */
static void add_installed(UcxClaudeSettings *settings, const char *home, const cJSON *choices)
{
    g_autoptr(cJSON) installed = ucx_json_load(home, "plugins/installed_plugins.json");
    g_autoptr(cJSON) marketplaces = ucx_json_load(home, "plugins/known_marketplaces.json");
    UCX_EACH_JSON (choice, choices) {
        const char *id = choice->string, *at = strrchr(id, '@');
        if (cJSON_IsFalse(choice) || !at)
            continue;
        const cJSON *install = ucx_json_first(ucx_json_get(ucx_json_get(installed, "plugins"), id));
        g_autofree char *name = g_strndup(id, at - id), *local = local_folder(ucx_json_get(marketplaces, at + 1), name);
        add_plugin(settings, local ? local : ucx_json_string(install, "installPath"), name);
    }
}

void ucx_claude_settings_add_plugins(UcxClaudeSettings *settings)
{
    g_autoptr(cJSON) choices = cJSON_CreateObject();
    for (guint i = 0, count = settings->layers->len; i < count; i++) {
        const UcxClaudeLayer *layer = settings->layers->pdata[i];
        UCX_EACH_JSON (choice, ucx_json_get(layer->json, "enabledPlugins"))
            if (choice->string)
                ucx_json_set(choices, choice->string, cJSON_Duplicate(choice, FALSE));
        const char *given = layer->level == UCX_LEVEL_SESSION ? ucx_json_string(layer->json, "plugin") : NULL;
        add_plugin(settings, given, NULL);
        if (given)
            add_plugins_in(settings, given, NULL);
    }
    g_autofree char *home = ucx_path_claude_home(), *skills = g_build_filename(home, "skills", NULL);
    add_plugins_in(settings, skills, choices);
    if (choices->child)
        add_installed(settings, home, choices);
}

/* A matcher is a list of names, or else an expression that may match anywhere in one. */
gboolean ucx_claude_matcher_takes(const char *matcher, const char *tool)
{
    if (!matcher || !*matcher || g_str_equal(matcher, "*"))
        return TRUE;
    if (matcher[strspn(matcher, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-|, ")]) {
        g_autoptr(GRegex) regex = g_regex_new(matcher, 0, 0, NULL);
        return regex && g_regex_match(regex, tool, 0, NULL);
    }
    g_auto(GStrv) names = g_strsplit_set(matcher, "|, ", -1);
    return ucx_list_has(names, tool);
}
