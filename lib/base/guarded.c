#include "base/guarded.h"

#include "base/text.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CODEXS ".agents", ".codex"
#define GUARDED ".git", ".claude", ".mcp.json", CODEXS
#define MOUNTED ".aws"

const char *const ucx_guarded_mount_points[] = {GUARDED, MOUNTED, NULL};

static gboolean is_guarded(const char *name, gsize length)
{
    static const char *const names[] = {GUARDED, NULL};
    UCX_EACH_STRING (guarded, *name == '.' ? names : NULL)
        if (strlen(guarded) == length && g_ascii_strncasecmp(guarded, name, length) == 0)
            return TRUE;
    return FALSE;
}

gboolean ucx_guarded_name(const char *name)
{
    return is_guarded(name, strlen(name));
}

const char *ucx_guarded_part(const char *path)
{
    for (const char *name = path; *name; name += strcspn(name, "/"), name += *name == '/')
        if (is_guarded(name, strcspn(name, "/")))
            return name;
    return NULL;
}

GStrv ucx_guarded_links(const char *dir, const char *folder)
{
    static const char *const names[] = {CODEXS, MOUNTED, NULL};
    g_autoptr(GStrvBuilder) links = g_strv_builder_new();
    UCX_EACH_STRING (name, names) {
        g_autofree char *path = g_strconcat(folder, name, NULL), *whole = g_build_filename(dir, path, NULL);
        if (g_file_test(whole, G_FILE_TEST_IS_SYMLINK))
            g_strv_builder_add(links, path);
    }
    return g_strv_builder_end(links);
}

GStrv ucx_guarded_prepare(const char *dir)
{
    g_autoptr(GStrvBuilder) made = g_strv_builder_new();
    UCX_EACH_STRING (name, ucx_guarded_mount_points) {
        g_autofree char *path = g_build_filename(dir, name, NULL);
        if (mkdir(path, 0777) == 0)
            g_strv_builder_add(made, path);
    }
    return g_strv_builder_end(made);
}

void ucx_guarded_remove(GStrv made)
{
    UCX_EACH_STRING (path, made)
        rmdir(path);
    g_strfreev(made);
}
