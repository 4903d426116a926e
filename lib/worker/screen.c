#include "worker/screen.h"

#include "base/file.h"
#include "base/guarded.h"
#include "base/paths.h"
#include "base/text.h"
#include "rights/secrets.h"

#include <string.h>

#define ATTRIBUTES "attributes"

static char *list_attributes(const UcxLimits *limits)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    for (guint i = 0; i < limits->hidden->len; i++) {
        g_autofree char *path = g_strdup(ucx_path_below(limits->hidden->pdata[i], limits->root));
        if (path && g_strdelimit(path, " \t\r\n[*\\", '?'))
            g_string_append_printf(lines, "/%s -diff\n/%s/** -diff\n", path, path);
    }
    return lines->len ? g_strdup(lines->str) : NULL;
}

gboolean ucx_screen_make(const UcxLimits *limits, const char *dir, GError **error)
{
    g_autofree char *folder = g_build_filename(dir, "folder", NULL), *ours = list_attributes(limits);
    g_autofree char *users = ours ? ucx_file_get(g_get_user_config_dir(), "git/attributes", NULL) : NULL;
    g_autofree char *attributes = g_strconcat(users ? users : "", "\n", ours, NULL);
    gboolean made = ucx_dir_make(folder, error) && ucx_file_put(dir, "file", "", 0, UCX_WRITE_ATOMIC, error) &&
                    (!ours || ucx_file_put(dir, ATTRIBUTES, attributes, -1, UCX_WRITE_ATOMIC, error));
    for (guint i = 0; made && i < limits->veils->len; i++) {
        g_autofree char *name = g_strdup_printf("%u", i);
        made = ucx_file_put(dir, name, ((UcxVeil *)limits->veils->pdata[i])->text, -1, UCX_WRITE_ATOMIC, error);
    }
    return made;
}

static void cover(UcxMounts *mounts, const char *dir, const char *name, const char *path)
{
    g_autofree char *source = g_build_filename(dir, name, NULL);
    ucx_mounts_cover(mounts, source, path);
}

void ucx_screen_mount(const UcxLimits *limits, const char *dir, const UcxWorkspace *isolated, UcxMounts *mounts)
{
    for (guint i = 0; i < limits->hidden->len; i++) {
        const char *path = limits->hidden->pdata[i];
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            cover(mounts, dir, g_file_test(path, G_FILE_TEST_IS_DIR) ? "folder" : "file", path);
    }
    for (guint i = 0; i < limits->veils->len; i++) {
        const char *real = ((UcxVeil *)limits->veils->pdata[i])->real;
        g_autofree char *name = g_strdup_printf("%u", i);
        if (g_file_test(real, G_FILE_TEST_IS_REGULAR) && !(isolated && ucx_workspace_veils(isolated, real)))
            cover(mounts, dir, name, real);
    }
    if (ucx_file_size(dir, ATTRIBUTES))
        cover(mounts, dir, ATTRIBUTES, UCX_VIEW_DIR "/" ATTRIBUTES);
}

void ucx_screen_open(const UcxLimits *limits, const char *folder, UcxMounts *mounts)
{
    if (ucx_paths_hold(limits->fixed, folder) || ucx_paths_hold(limits->hidden, folder))
        return;
    ucx_mounts_writable(mounts, folder);
    UCX_EACH_STRING (name, ucx_guarded_mount_points) {
        g_autofree char *path = ucx_path_real(name, folder);
        if (!ucx_paths_hold(limits->hidden, path))
            ucx_mounts_show(mounts, path, path);
    }
    for (guint i = 0; i < limits->fixed->len; i++) {
        const char *path = limits->fixed->pdata[i];
        if (ucx_path_below(path, folder) && !ucx_paths_hold(limits->hidden, path))
            ucx_mounts_show(mounts, path, path);
    }
}

GStrv ucx_screen_environment(const char *dir, gboolean viewed, GStrv environment)
{
    if (!ucx_file_size(dir, ATTRIBUTES))
        return environment;
    g_autofree char *setting = g_strconcat("core.attributesfile=", viewed ? UCX_VIEW_DIR : dir, "/" ATTRIBUTES, NULL);
    g_autofree char *quoted = g_shell_quote(setting);
    return g_environ_setenv(environment, "GIT_CONFIG_PARAMETERS", quoted, TRUE);
}
