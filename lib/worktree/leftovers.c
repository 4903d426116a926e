#include "worktree/leftovers.h"

#include "base/file.h"
#include "base/text.h"
#include "rights/stand_in.h"
#include "tree/land.h"
#include "worktree/ignored.h"

#include <fcntl.h>
#include <string.h>

/* More than this is the output of a tool that the table does not know. */
enum { MOST_FILES = 1000 };

typedef struct {
    UcxLeftovers *leftovers;
    UcxTree *tree;
    const UcxScan *scan;
    UcxIgnore *litter;
    int root, users_root;
    gboolean lands_new;
    GError **error;
} Search;

void ucx_leftovers_clear(UcxLeftovers *leftovers)
{
    ucx_listing_clear(&leftovers->fresh);
    ucx_listing_clear(&leftovers->aside);
    g_clear_pointer(&leftovers->dropped, g_ptr_array_unref);
    g_clear_pointer(&leftovers->folders, g_ptr_array_unref);
}

/* Adds the files at or below `path` that the worker wrote, until there are `most`. */
static void find_written(const Search *search, const char *path, GPtrArray *written, guint most)
{
    const char *name;
    g_auto(UcxFd) dir = ucx_disk_parent(search->root, path, UCX_PARENTS_FIND, &name);
    struct stat info;
    if (written->len >= most || dir < 0 || fstatat(dir, name, &info, AT_SYMLINK_NOFOLLOW) != 0)
        return;
    g_autofree char *folder = g_strconcat(path, "/", NULL);
    if (S_ISDIR(info.st_mode) && (most == 1 || !ucx_ignore_match(search->litter, folder))) {
        g_auto(UcxFd) inner = ucx_disk_folder(dir, name);
        g_auto(GStrv) names = ucx_disk_names(inner);
        UCX_EACH_STRING (child, names) {
            g_autofree char *below = g_strconcat(folder, child, NULL);
            if (*child != '.' || most > 1) /* tools keep their caches under such names */
                find_written(search, below, written, most);
        }
    }
    const UcxFileEntry *laid = search->scan->cache ? ucx_listing_find(search->scan->cache, path) : NULL;
    UcxStamp stamp = ucx_stamp(&info);
    if ((S_ISREG(info.st_mode) || S_ISLNK(info.st_mode)) && !(laid && ucx_stamp_equal(&laid->stamp, &stamp)))
        g_ptr_array_add(written, g_strdup(path));
}

static gboolean store(const Search *search, UcxListing *listing, const UcxVersion *version, const char *path)
{
    UcxFileEntry *entry = ucx_version_store(version, search->tree->objects, path, search->error);
    if (entry)
        g_ptr_array_add(listing, entry);
    return entry != NULL;
}

static gboolean sort_file(const Search *search, const char *path)
{
    g_auto(UcxVersion) version = ucx_disk_read(search->root, path);
    if (ucx_ignore_match(search->litter, path) ||
        (ucx_version_binary(&version) && ucx_ignored_is_product(search->scan->root, path, version.mode)))
        return TRUE;
    if (search->scan->restore)
        search->scan->restore(&version, search->scan->data);
    if (search->lands_new && version.bytes && ucx_disk_is_free(search->users_root, path) && !ucx_land_forbids(path) &&
        !ucx_version_mentions(&version, UCX_STAND_IN))
        return store(search, search->leftovers->fresh, &version, path);
    g_auto(UcxVersion) users = ucx_disk_read(search->users_root, path);
    if (ucx_version_same(&users, &version))
        return TRUE;
    g_ptr_array_add(search->leftovers->dropped, g_strdup(path));
    return search->scan->kind != UCX_SCAN_COPY || !version.bytes ||
           store(search, search->leftovers->aside, &version, path);
}

static gboolean sort_item(const Search *search, const char *ignored)
{
    gboolean is_folder = g_str_has_suffix(ignored, "/");
    gboolean derived =
        ucx_ignored_is_derived(search->scan->root, ignored) || ucx_ignored_is_derived(search->tree->root, ignored);
    if (derived ? !is_folder : ucx_ignore_match(search->litter, ignored))
        return TRUE;
    g_autofree char *path = g_strndup(ignored, strlen(ignored) - is_folder);
    g_autoptr(GPtrArray) written = g_ptr_array_new_with_free_func(g_free);
    find_written(search, path, written, derived ? 1 : MOST_FILES);
    if (written->len && (derived || written->len == MOST_FILES)) {
        g_ptr_array_add(derived ? search->leftovers->folders : search->leftovers->dropped, g_strdup(ignored));
        return TRUE;
    }
    for (guint i = 0; i < written->len; i++)
        if (!sort_file(search, written->pdata[i]))
            return FALSE;
    return TRUE;
}

gboolean ucx_leftovers_find(UcxLeftovers *leftovers, UcxTree *tree, const UcxScan *scan, gboolean lands_new,
                            GError **error)
{
    *leftovers = (UcxLeftovers){ucx_listing_new(), g_ptr_array_new_with_free_func(g_free), ucx_listing_new(),
                                g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(UcxIgnore) litter = ucx_ignore_table(UCX_LITTER_TABLE);
    g_auto(UcxFd) root = ucx_disk_folder(AT_FDCWD, scan->root), users_root = ucx_disk_folder(AT_FDCWD, tree->root);
    Search search = {leftovers, tree, scan, litter, root, users_root, lands_new, error};
    for (guint i = 0; i < scan->ignored->len; i++)
        if (!sort_item(&search, scan->ignored->pdata[i]))
            return FALSE;
    ucx_listing_sort(leftovers->fresh);
    ucx_listing_sort(leftovers->aside);
    return TRUE;
}
