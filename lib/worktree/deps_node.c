#include "worktree/deps_node.h"

#include "base/file.h"
#include "base/json.h"
#include "base/paths.h"
#include "base/text.h"
#include "tree/disk.h"

#include <fcntl.h>
#include <string.h>

#define MODULES "node_modules"

typedef struct {
    const char *root;
    GPtrArray *installed; /* the paths of real packages */
    GPtrArray *reached;   /* the project's own, and then those that depend on them */
} Search;

/* What a package is imported as. It is a part of `path`. */
static const char *name_of(const char *path)
{
    const char *last = g_strrstr(path, MODULES "/");
    return last ? last + strlen(MODULES "/") : path;
}

static gboolean leads_to_project(const char *root, const char *link)
{
    g_autofree char *target = ucx_path_real(link, root);
    const char *below = ucx_path_below(target, root);
    return below && !strstr(below, MODULES "/");
}

static void read_folder(Search *search, int above, const char *folder, const char *path)
{
    g_auto(UcxFd) dir = ucx_disk_folder(above, folder);
    g_auto(GStrv) names = dir < 0 ? NULL : ucx_disk_names(dir);
    /* A store, such as node_modules/.pnpm, has a folder for each package, with a node_modules in it. */
    gboolean is_store = *folder == '.';
    UCX_EACH_STRING (name, names) {
        g_autofree char *item = g_build_filename(path, name, NULL);
        struct stat info;
        if (g_str_equal(name, ".bin") || fstatat(dir, name, &info, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        if (S_ISLNK(info.st_mode) && leads_to_project(search->root, item))
            g_ptr_array_add(search->reached, g_strdup(item));
        if (!S_ISDIR(info.st_mode))
            continue;
        if (!is_store && (*name == '@' || *name == '.')) {
            read_folder(search, dir, name, item);
            continue;
        }
        g_autofree char *inner = g_build_filename(item, MODULES, NULL);
        g_auto(UcxFd) package = ucx_disk_folder(dir, name);
        read_folder(search, package, MODULES, inner);
        if (!is_store)
            g_ptr_array_add(search->installed, g_steal_pointer(&item));
    }
}

/* Adds the package at `path` to the list in `users` of each name that it depends on. */
static void note_needs(GHashTable *users, const char *root, char *path)
{
    const char *const kinds[] = {"dependencies", "peerDependencies", "optionalDependencies", "peerDependenciesMeta",
                                 NULL};
    g_autofree char *dir = g_build_filename(root, path, NULL);
    g_autoptr(cJSON) manifest = ucx_json_load(dir, "package.json");
    UCX_EACH_STRING (kind, kinds)
        UCX_EACH_JSON (need, ucx_json_get(manifest, kind)) {
            if (!need->string)
                continue;
            if (!g_hash_table_contains(users, need->string))
                g_hash_table_insert(users, g_strdup(need->string), g_ptr_array_new());
            g_ptr_array_add(g_hash_table_lookup(users, need->string), path);
        }
}

GStrv ucx_node_dependents(const char *root, const GPtrArray *folders)
{
    g_autoptr(GPtrArray) installed = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) reached = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < folders->len; i++) {
        g_autofree char *whole = g_build_filename(root, folders->pdata[i], NULL);
        read_folder(&(Search){root, installed, reached}, AT_FDCWD, whole, folders->pdata[i]);
    }
    g_autoptr(GHashTable) users =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; reached->len && i < installed->len; i++)
        note_needs(users, root, installed->pdata[i]);
    g_autoptr(GStrvBuilder) dependents = g_strv_builder_new();
    for (guint i = 0; i < reached->len; i++) {
        const GPtrArray *paths = g_hash_table_lookup(users, name_of(reached->pdata[i]));
        for (guint k = 0; paths && k < paths->len; k++) {
            g_ptr_array_add(reached, g_strdup(paths->pdata[k]));
            g_strv_builder_add(dependents, paths->pdata[k]);
        }
        g_hash_table_remove(users, name_of(reached->pdata[i]));
    }
    return g_strv_builder_end(dependents);
}
