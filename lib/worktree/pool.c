#include "worktree/pool.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "tree/change.h"
#include "worktree/mtimes.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

enum { MAX_PASSES = 5 };

UcxSlot *ucx_pool_take(UcxTree *tree, GError **error)
{
    for (guint n = 1;; n++) {
        g_autofree char *dir = g_strdup_printf("%s/slots/%u", tree->state, n);
        g_autofree char *path = g_build_filename(dir, "lock", NULL);
        if (!ucx_dir_make(dir, error))
            return NULL;
        int lock = ucx_file_lock(path, LOCK_EX | LOCK_NB);
        if (lock < 0 && errno == EWOULDBLOCK)
            continue;
        if (lock < 0) {
            ucx_fail_errno(error, "cannot lock %s", path);
            return NULL;
        }
        futimens(lock, NULL);
        /* Some tools take a project's name from its folder. */
        g_autofree char *name = g_path_get_basename(tree->root);
        UcxSlot slot = {tree, g_strdup(dir), g_build_filename(dir, "work", name, NULL), lock,
                        ucx_listing_load(dir, "listing")};
        return g_memdup2(&slot, sizeof slot);
    }
}

void ucx_pool_return(UcxSlot *slot)
{
    ucx_listing_save(slot->cache, slot->dir, "listing");
    ucx_listing_clear(&slot->cache);
    /* A child that another thread is just starting may share the descriptor for a moment. */
    flock(slot->lock, LOCK_UN);
    ucx_fd_close(slot->lock);
    g_free(slot->dir);
    g_free(slot->root);
    g_free(slot);
}

static void remember(UcxSlot *slot, UcxListing *listing)
{
    ucx_listing_clear(&slot->cache);
    slot->cache = listing;
}

gboolean ucx_pool_wipe(UcxSlot *slot, GError **error)
{
    remember(slot, ucx_listing_new());
    g_auto(UcxFd) dir = ucx_disk_folder(AT_FDCWD, slot->dir);
    g_auto(GStrv) names = ucx_disk_names(dir);
    UCX_EACH_STRING (name, names)
        if (!g_str_equal(name, "lock") && !ucx_disk_remove_at(dir, name))
            return ucx_fail_errno(error, "cannot clear %s", slot->dir);
    return TRUE;
}

static gboolean walk(UcxSlot *slot, const UcxScan *wanted, UcxScanKind kind, GError **error)
{
    UcxScan scan = *wanted;
    scan.kind = kind;
    scan.root = slot->root;
    scan.users_root = slot->tree->root;
    scan.objects = slot->tree->objects;
    scan.cache = slot->cache;
    scan.layout = NULL;
    fchmodat(AT_FDCWD, slot->root, S_IRWXU, AT_SYMLINK_NOFOLLOW);
    UcxListing *listing = ucx_scan(&scan, error);
    if (listing)
        remember(slot, listing);
    return listing != NULL;
}

UcxListing *ucx_pool_list(UcxSlot *slot, const UcxScan *wanted, GError **error)
{
    return walk(slot, wanted, UCX_SCAN_WORKTREE, error) ? g_ptr_array_ref(slot->cache) : NULL;
}

/* The folder of the latest file, which is most often that of the next. */
typedef struct {
    int root, dir;
    const char *path;
    gsize depth;
} Place;

static const char *go_to(Place *place, const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    if (place->dir < 0 || place->depth != (gsize)(name - path) || strncmp(place->path, path, place->depth) != 0) {
        ucx_fd_clear(&place->dir);
        place->dir = ucx_disk_parent(place->root, path, UCX_PARENTS_FORCE, &name);
        place->path = path;
        place->depth = name - path;
    }
    return name;
}

/* An opaque file becomes a link to the user's. Returns a new entry with the stamp of what was written. */
static UcxFileEntry *check_out(const UcxSlot *slot, Place *place, const UcxFileEntry *wanted, GError **error)
{
    g_auto(UcxVersion) version = {0};
    if (!ucx_version_load(&version, slot->tree->objects, wanted, error))
        return NULL;
    ucx_version_retarget(&version, slot->tree->root, slot->root);
    if (wanted->mode == UCX_MODE_OPAQUE)
        version = ucx_version_link(slot->tree->root, wanted->path);
    const char *name = go_to(place, wanted->path);
    struct stat info;
    gboolean made = place->dir >= 0 && (ucx_disk_create_at(place->dir, name, &version, FALSE) ||
                                        (errno == EEXIST && ucx_disk_remove_at(place->dir, name) &&
                                         ucx_disk_create_at(place->dir, name, &version, FALSE)));
    if (!made || fstatat(place->dir, name, &info, AT_SYMLINK_NOFOLLOW) != 0) {
        ucx_fail_errno(error, "cannot write %s/%s", slot->root, wanted->path);
        return NULL;
    }
    UcxFileEntry *entry = ucx_file_entry_new(wanted->path, wanted->mode, &wanted->id);
    entry->stamp = ucx_stamp(&info);
    return entry;
}

static void remove_file(int root, const char *path)
{
    ucx_disk_force(root, path, &(UcxVersion){0}, NULL);
    ucx_disk_prune(root, path, NULL, FALSE);
}

/* Takes the worktree from its cache, which must be fresh, to `target`. */
static gboolean bring_to(UcxSlot *slot, int root, const UcxListing *target, GError **error)
{
    for (UcxPair pair = UCX_PAIR(slot->cache, target); ucx_pair_next_change(&pair);)
        if (!pair.after)
            remove_file(root, pair.path);
    g_autoptr(UcxListing) written = ucx_listing_new();
    Place place = {.root = root, .dir = -1};
    gboolean ok = TRUE;
    for (UcxPair pair = UCX_PAIR(slot->cache, target); ok && ucx_pair_next_change(&pair);) {
        UcxFileEntry *entry =
            pair.after ? check_out(slot, &place, pair.after, error) : ucx_file_entry_new(pair.path, 0, NULL);
        if ((ok = entry != NULL))
            g_ptr_array_add(written, entry);
    }
    ucx_fd_clear(&place.dir);
    gint64 now = g_get_real_time();
    for (guint i = 0; i < written->len; i++) {
        UcxFileEntry *entry = written->pdata[i];
        if (entry->mode != UCX_MODE_OPAQUE && !ucx_stamp_settled(&entry->stamp, now))
            entry->stamp = (UcxStamp){0};
    }
    remember(slot, ucx_listing_overlay(slot->cache, written));
    return ok;
}

static char *mirror_of(const UcxSlot *slot, const char *folder)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, folder, -1);
    return g_strdup_printf("%s/git/%.12s", slot->dir, hash);
}

static gboolean point_at_mirrors(const UcxSlot *slot, int root, GHashTable *repos, GError **error)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, repos);
    for (gpointer folder; g_hash_table_iter_next(&each, &folder, NULL);) {
        g_autofree char *mirror = mirror_of(slot, folder), *path = g_strconcat(folder, ".git", NULL);
        g_autofree char *text = g_strdup_printf("gitdir: %s\n", mirror);
        g_auto(UcxVersion) file = {.mode = UCX_MODE_FILE, .bytes = g_bytes_new(text, strlen(text))};
        if (!ucx_disk_force(root, path, &file, error))
            return FALSE;
    }
    return TRUE;
}

gboolean ucx_pool_mirror(UcxSlot *slot, GHashTable *repos, GError **error)
{
    g_autofree char *all = g_build_filename(slot->dir, "git", NULL);
    g_autofree char *cache = g_build_filename(slot->tree->state, "cache", NULL);
    if (!ucx_dir_remove(all, error))
        return FALSE;
    GHashTableIter each;
    g_hash_table_iter_init(&each, repos);
    for (gpointer folder, repo; g_hash_table_iter_next(&each, &folder, &repo);) {
        g_autofree char *mirror = mirror_of(slot, folder);
        if (!ucx_repo_mirror(repo, mirror, cache, error))
            return FALSE;
    }
    return TRUE;
}

gboolean ucx_pool_reset(UcxSlot *slot, const UcxScan *wanted, GError **error)
{
    g_auto(UcxFd) dir = ucx_disk_folder(AT_FDCWD, slot->dir);
    g_auto(UcxFd) root = ucx_disk_enter(dir, slot->root + strlen(slot->dir) + 1, UCX_PARENTS_FORCE);
    if (root < 0)
        return ucx_fail_errno(error, "cannot create %s", slot->root);
    g_autoptr(UcxListing) work = g_ptr_array_ref(slot->cache), checked = NULL;
    /* Putting a .gitignore right can uncover files that it hid. */
    for (int pass = 0, again = TRUE; again; pass++) {
        if (pass == MAX_PASSES)
            return ucx_fail(error, UCX_EXIT_FAILED, "%s keeps changing", slot->root);
        if (!walk(slot, wanted, UCX_SCAN_TIDY, error))
            return FALSE;
        if (!checked)
            checked = g_ptr_array_ref(slot->cache);
        again = slot->cache->len && ucx_scan_rules_differ(slot->cache, wanted->known);
        if (!bring_to(slot, root, wanted->known, error))
            return FALSE;
    }
    ucx_mtimes_after_reset(root, work, checked, wanted->known);
    return point_at_mirrors(slot, root, wanted->repos, error);
}
