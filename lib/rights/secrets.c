#include "rights/secrets.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"
#include "rights/stand_in.h"

#include <dirent.h>
#include <fnmatch.h>
#include <sys/stat.h>

enum { LINK_DEPTH = 2, MAX_SETTINGS_BYTES = 1 << 20 };

typedef struct {
    GPtrArray *hidden, *veiled;
    GStrv names;
} Secrets;

gboolean ucx_paths_hold(const GPtrArray *paths, const char *path)
{
    for (guint i = 0; paths && i < paths->len; i++)
        if (ucx_path_below(path, paths->pdata[i]))
            return TRUE;
    return FALSE;
}

static void add_path(GPtrArray *paths, const char *path);

/* A manager of dotfiles keeps ~/.ssh as a folder of links. */
static void add_links(GPtrArray *paths, const char *folder, int depth)
{
    DIR *dir = opendir(folder);
    for (const struct dirent *item; dir && (item = readdir(dir));) {
        g_autofree char *path = g_build_filename(folder, item->d_name, NULL);
        if (item->d_type == DT_LNK)
            add_path(paths, path);
        else if (item->d_type == DT_DIR && depth > 1 && *item->d_name != '.')
            add_links(paths, path, depth - 1);
    }
    if (dir)
        closedir(dir);
}

static void add_path(GPtrArray *paths, const char *path)
{
    struct stat info;
    if (stat(path, &info) != 0 || !(S_ISREG(info.st_mode) || S_ISDIR(info.st_mode)))
        return;
    g_autofree char *real = ucx_path_real(path, NULL), *home = ucx_path_real("~", NULL);
    if (ucx_path_below(home, real) || ucx_paths_hold(paths, real))
        return;
    g_ptr_array_add(paths, g_strdup(real));
    add_links(paths, real, LINK_DEPTH);
}

static void add_variable(GPtrArray *paths, const char *name)
{
    g_auto(GStrv) named = g_getenv(name) ? g_strsplit(g_getenv(name), ":", -1) : NULL;
    UCX_EACH_STRING (path, named)
        if (*path == '/')
            add_path(paths, path);
}

static GPtrArray *find_group(GKeyFile *table, const char *group, gboolean folders)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *codex = ucx_path_codex_home(), *claude = ucx_path_claude_home();
    g_auto(GStrv) keys = g_key_file_get_keys(table, group, NULL, NULL);
    UCX_EACH_STRING (key, keys) {
        g_auto(GStrv) entries = g_key_file_get_string_list(table, group, key, NULL, NULL);
        UCX_EACH_STRING (entry, entries) {
            g_autofree char *named = ucx_text_fill(entry, "codex", codex, "claude", claude, "config",
                                                   g_get_user_config_dir(), "data", g_get_user_data_dir(), NULL);
            g_autofree char *path = g_canonicalize_filename(named, g_get_home_dir());
            if (g_str_equal(key, "variables"))
                add_variable(paths, entry);
            else if (folders || !g_file_test(path, G_FILE_TEST_IS_DIR))
                add_path(paths, path);
        }
    }
    return paths;
}

static const Secrets *get_secrets(void)
{
    static Secrets secrets;
    static gsize made;
    if (g_once_init_enter(&made)) {
        g_autoptr(GKeyFile) table = ucx_embedded_table("rights/secrets.ini");
        secrets = (Secrets){find_group(table, "hidden", TRUE), find_group(table, "veiled", FALSE),
                            g_key_file_get_string_list(table, "project", "names", NULL, NULL)};
        g_once_init_leave(&made, 1);
    }
    return &secrets;
}

const GPtrArray *ucx_secrets_hidden(void)
{
    return get_secrets()->hidden;
}

const GPtrArray *ucx_secrets_veiled(void)
{
    return get_secrets()->veiled;
}

gboolean ucx_secrets_name(const char *name)
{
    UCX_EACH_STRING (glob, get_secrets()->names)
        if ((*glob == '*' || *glob == *name) && fnmatch(glob, name, 0) == 0)
            return TRUE;
    return FALSE;
}

char *ucx_secrets_stand_in(const char *path, GPtrArray *names)
{
    struct stat info;
    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode))
        return NULL;
    if (info.st_size > MAX_SETTINGS_BYTES)
        return g_strdup("# " UCX_STAND_IN "\n");
    gsize length = 0;
    g_autofree char *bytes = ucx_file_get("/", path, &length);
    return bytes ? ucx_stand_in_make(bytes, length, names) : NULL;
}
