#include "tree/fresh.h"

#include "base/file.h"
#include "tree/disk.h"

#include <fcntl.h>
#include <time.h>

void ucx_fresh_after_work(int root, const UcxListing *before, const UcxListing *after, gint64 started)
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
        if (!handled && ucx_entry_same(pair.before, pair.after))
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

void ucx_fresh_after_check(int root, const UcxListing *start, const UcxListing *work, const UcxListing *checked)
{
    if (!ucx_pair_next_change(&(UcxPair)UCX_PAIR(work, checked)))
        return;
    for (UcxPair pair = UCX_PAIR(start, work); ucx_pair_next_change(&pair);)
        if (pair.after && ucx_entry_same(pair.after, ucx_listing_find(checked, pair.path)))
            make_newest(root, pair.path);
}

void ucx_fresh_after_copies(int root, const UcxListing *files, gint64 oldest)
{
    for (guint i = 0; i < files->len; i++) {
        const UcxEntry *entry = files->pdata[i];
        if (!entry->stamp.mtime || entry->stamp.mtime >= oldest)
            make_newest(root, entry->path);
    }
}
