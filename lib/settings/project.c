#include "settings/project.h"

#include "base/error.h"
#include "base/file.h"
#include "base/glob.h"
#include "base/paths.h"
#include "base/text.h"
#include "settings/defaults.h"

#include <string.h>
#include <sys/stat.h>

enum { MAX_BYTES = 64 << 10 };

static const UcxSettingId commands[] = {UCX_SET_VERIFY, UCX_SET_CHECK, UCX_SET_SETUP};

static gboolean has(const char *dir, const char *name)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    return lstat(path, &(struct stat){0}) == 0;
}

char *ucx_project_path(const char *dir, gboolean to_be)
{
    g_autofree char *at = g_strdup(dir), *nearest = NULL;
    for (;;) {
        if (!nearest && has(at, UCX_PROJECT_FILE))
            nearest = g_strdup(at);
        if (has(at, ".git"))
            return nearest || to_be ? g_build_filename(nearest ? nearest : at, UCX_PROJECT_FILE, NULL) : NULL;
        if (g_str_equal(at, "/"))
            return to_be || has(dir, UCX_PROJECT_FILE) ? g_build_filename(dir, UCX_PROJECT_FILE, NULL) : NULL;
        g_autofree char *inner = at;
        at = g_path_get_dirname(inner);
    }
}

gboolean ucx_project_allows(UcxSettingId id, const char *value, GError **error)
{
    const char *name = ucx_settings_table[id].name;
    if (id == UCX_SET_ESCALATE && strstr(value, "profile:"))
        return ucx_fail(error, UCX_EXIT_USAGE,
                        "escalate: a project cannot choose a profile, which may be another provider's");
    if (ucx_settings_table[id].uses & UCX_USE_PROJECT)
        return TRUE;
    g_autoptr(GString) allowed = g_string_new(NULL);
    for (UcxSettingId other = 0; other < UCX_SETTING_COUNT; other++)
        if (ucx_settings_table[other].uses & UCX_USE_PROJECT)
            g_string_append_printf(allowed, "%s%s", allowed->len ? ", " : "", ucx_settings_table[other].name);
    return ucx_fail(error, UCX_EXIT_USAGE, "%s is the user's to set; a project may set %s", name, allowed->str);
}

gboolean ucx_project_check_place(const char *path, GError **error)
{
    g_autofree char *real = ucx_path_real(path, NULL);
    struct stat info;
    gboolean there = lstat(path, &info) == 0;
    if (!g_str_equal(real, path) || (there && !S_ISREG(info.st_mode)))
        return ucx_fail(error, UCX_EXIT_USAGE,
                        "%s must be a plain file in a plain folder, since a worker could change what a link leads to",
                        path);
    return !there || info.st_size <= MAX_BYTES ||
           ucx_fail(error, UCX_EXIT_USAGE, "%s is larger than the limit of %d KiB", path, MAX_BYTES >> 10);
}

static gboolean read_line(UcxSettings *project, const char *line, GError **error)
{
    int id;
    g_autofree char *value = NULL;
    if (!ucx_defaults_parse_line(line, &id, &value, error) || (id >= 0 && !ucx_project_allows(id, value, error)))
        return FALSE;
    if (id < 0 || ucx_settings_set(project, id, value, UCX_FROM_PROJECT, error))
        return TRUE;
    g_prefix_error(error, "%s: ", ucx_settings_table[id].name);
    return FALSE;
}

static UcxSettings *load(const char *path, GError **error)
{
    g_autofree char *text = ucx_project_check_place(path, error) ? ucx_file_read_text(path, error) : NULL;
    if (!text)
        return NULL;
    g_autoptr(UcxSettings) project = ucx_settings_new();
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (guint i = 0; lines[i]; i++) {
        if (!read_line(project, lines[i], error)) {
            g_prefix_error(error, "%s:%u: ", path, i + 1);
            return NULL;
        }
    }
    return g_steal_pointer(&project);
}

/* Adds what `glob` matches inside the folder `name`, as globs from there. */
static void add_inside(GStrvBuilder *globs, const char *glob, const char *name)
{
    const char *rest = glob + (g_str_has_prefix(glob, "./") ? 2 : *glob == '/'), *slash = strchr(rest, '/');
    g_autofree char *head = slash ? g_strndup(rest, slash - rest) : NULL;
    g_autofree char *tail = slash ? g_strconcat(".", slash, NULL) : NULL;
    g_autofree char *any = g_strconcat(name, "/\001", NULL);
    if (ucx_glob_match(glob, any)) {
        g_strv_builder_add(globs, "*");
    } else if (!slash || !slash[1]) {
        if (rest == glob)
            g_strv_builder_add(globs, glob);
    } else if (g_str_equal(head, "**")) {
        g_strv_builder_add(globs, glob);
        add_inside(globs, tail, name);
    } else if (ucx_glob_match(head, name)) {
        g_strv_builder_add(globs, tail);
    }
}

static void descend_once(UcxSettings *settings, const char *name)
{
    g_autoptr(GStrvBuilder) globs = g_strv_builder_new();
    UCX_EACH_STRING (glob, settings->protect)
        add_inside(globs, glob, name);
    g_strfreev(settings->protect);
    settings->protect = g_strv_builder_end(globs);
    if (!*settings->protect)
        g_clear_pointer(&settings->protect, g_strfreev);
}

void ucx_project_descend(UcxSettings *settings, const char *below)
{
    g_auto(GStrv) names = g_strsplit(below, "/", -1);
    g_autoptr(GString) up = g_string_new(NULL);
    UCX_EACH_STRING (name, names) {
        g_string_append(up, up->len ? "/.." : "..");
        if (settings->origin[UCX_SET_PROTECT] == UCX_FROM_PROJECT)
            descend_once(settings, name);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(commands) && up->len; i++) {
        g_autofree char *command = ucx_settings_text(settings, commands[i]);
        g_autofree char *moved = g_strdup_printf("cd %s; %s", up->str, command);
        if (*command && settings->origin[commands[i]] == UCX_FROM_PROJECT)
            ucx_settings_set(settings, commands[i], moved, UCX_FROM_PROJECT, NULL);
    }
}

static void forget(UcxSettings *settings, UcxSettingId id)
{
    if (settings->origin[id] == UCX_FROM_PROJECT)
        ucx_settings_set(settings, id, NULL, UCX_FROM_BUILT_IN, NULL);
}

void ucx_project_spare_reader(UcxSettings *settings)
{
    forget(settings, UCX_SET_VERIFY);
    if (!settings->verify && !settings->hidden_verify)
        forget(settings, UCX_SET_SETUP);
}

static void withhold_commands(UcxSettings *project, const UcxSettings *settings, const char *path)
{
    for (gsize i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (project->origin[commands[i]] == UCX_FROM_PROJECT && settings->origin[commands[i]] < UCX_FROM_PROJECT)
            ucx_warn("%s: %s is not used, since you have let commands run with no sandbox; if you trust it, give --%s",
                     path, ucx_settings_table[commands[i]].name, ucx_settings_table[commands[i]].name);
        forget(project, commands[i]);
    }
}

gboolean ucx_project_apply(UcxSettings *settings, const UcxSettings *granted, const char *dir, GError **error)
{
    g_autofree char *path = ucx_project_path(dir, FALSE);
    g_autoptr(UcxSettings) project = path ? load(path, error) : NULL;
    if (!project)
        return !path;
    if (g_str_equal(granted->sandbox, "danger-full-access"))
        withhold_commands(project, settings, path);
    g_autofree char *folder = g_path_get_dirname(path), *root = g_path_get_dirname(folder);
    ucx_project_descend(project, ucx_path_below(dir, root));
    g_autoptr(cJSON) values = cJSON_CreateObject();
    for (UcxSettingId id = 0; id < UCX_SETTING_COUNT; id++) {
        g_autofree char *text = ucx_settings_text(project, id);
        if (project->origin[id] != UCX_FROM_PROJECT || settings->origin[id] > UCX_FROM_PROJECT ||
            (!*text && id != UCX_SET_PROTECT))
            continue;
        cJSON *value = ucx_settings_value(project, id);
        /* A project can protect more than the user does, and never less. */
        UCX_EACH_STRING (glob, id == UCX_SET_PROTECT ? settings->protect : NULL)
            cJSON_AddItemToArray(value, cJSON_CreateString(glob));
        ucx_json_set(values, ucx_settings_table[id].name, value);
    }
    return ucx_settings_apply(settings, values, UCX_USE_PROJECT, UCX_FROM_PROJECT, error);
}

UcxSettings *ucx_project_defaults(GError **error)
{
    g_autoptr(UcxSettings) settings = ucx_defaults_load(error);
    g_autofree char *here = ucx_path_real(".", NULL);
    return settings && ucx_project_apply(settings, settings, here, error) ? g_steal_pointer(&settings) : NULL;
}
