#include "worktree/mtimes.h"

#include "base/file.h"
#include "base/text.h"
#include "tree/disk.h"

#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

void ucx_mtimes_after_work(int root, const UcxListing *before, const UcxListing *after, gint64 started)
{
    for (UcxPair pair = UCX_PAIR(before, after); ucx_pair_next(&pair);) {
        if (!pair.after || pair.after == pair.before)
            continue;
        const char *name;
        g_auto(UcxFd) dir = ucx_disk_parent(root, pair.path, UCX_PARENTS_FIND, &name);
        struct stat info;
        if (fstatat(dir, name, &info, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        UcxStamp stamp = ucx_stamp(&info);
        gboolean handled = stamp.ctime / 1000 > started;
        if (!handled && ucx_file_entry_same(pair.before, pair.after))
            continue;
        /* A file that came with a renamed folder shows no sign of having been handled. */
        if (!handled || stamp.mtime != stamp.ctime)
            utimensat(dir, name, NULL, AT_SYMLINK_NOFOLLOW);
    }
}

/* Dates a file after all that has been written: the file system's own clock is too coarse for that. */
static void make_newest(int root, const char *path)
{
    const char *name;
    g_auto(UcxFd) dir = ucx_disk_parent(root, path, UCX_PARENTS_FIND, &name);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    utimensat(dir, name, (struct timespec[]){now, now}, AT_SYMLINK_NOFOLLOW);
}

/* Dates now each of `files` that is no older than `oldest`, but for those in `spared`, which may be NULL. */
static void renew_since(int root, const UcxListing *files, gint64 oldest, const UcxListing *spared)
{
    UcxCursor cursor = {spared, 0};
    for (guint i = 0; oldest < G_MAXINT64 && i < files->len; i++) {
        const UcxFileEntry *entry = files->pdata[i];
        if ((!entry->stamp.mtime || entry->stamp.mtime >= oldest) && !ucx_cursor_seek(&cursor, entry->path))
            make_newest(root, entry->path);
    }
}

/* TypeScript notes beside or above its output what it has written, and does not look whether that is still there. */
static void drop_build_notes(int root, const char *path, const UcxListing *files, GHashTable *done)
{
    for (const char *end = path; end; end = strchr(end, '/') ? strchr(end, '/') + 1 : NULL) {
        char *folder = g_strndup(path, end - path);
        if (!g_hash_table_add(done, folder))
            continue;
        g_auto(UcxFd) dir = ucx_disk_enter(root, folder, UCX_PARENTS_FIND);
        g_auto(GStrv) names = ucx_disk_names(dir);
        UCX_EACH_STRING (name, names) {
            g_autofree char *note = g_str_has_suffix(name, ".tsbuildinfo") ? g_strconcat(folder, name, NULL) : NULL;
            if (note && !ucx_listing_find(files, note))
                unlinkat(dir, name, 0);
        }
    }
}

void ucx_mtimes_after_reset(int root, const UcxListing *work, const UcxListing *checked, const UcxListing *files)
{
    g_autoptr(UcxListing) restored = ucx_listing_new();
    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    gint64 oldest = G_MAXINT64;
    for (UcxPair pair = UCX_PAIR(work, checked); ucx_pair_next_change(&pair);) {
        const UcxFileEntry *wanted = ucx_listing_find(files, pair.path);
        if (ucx_file_entry_same(wanted, pair.after))
            continue;
        drop_build_notes(root, pair.path, files, folders);
        ucx_listing_share(restored, wanted);
        oldest = wanted ? MIN(oldest, wanted->stamp.mtime) : oldest;
    }
    renew_since(root, files, oldest, restored);
}

void ucx_mtimes_after_copies(int root, const UcxListing *files, gint64 oldest)
{
    renew_since(root, files, oldest, NULL);
}
