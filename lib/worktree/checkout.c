#include "worktree/checkout.h"

#include "base/error.h"
#include "base/file.h"
#include "base/os.h"
#include "tree/change.h"
#include "view/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { WORTH_CLONING = 64 << 10, FILES_PER_THREAD = 1000, MOST_THREADS = 4 };

/* One thread's share of the files to write. The folders of the latest file are most often those of the next. */
typedef struct {
    const UcxCheckout *checkout;
    UcxFileEntry *const *entries;
    guint count;
    int root, users_root, dir, users_dir;
    UcxListing *written;
    GError *error;
} Share;

gboolean ucx_checkout_serves(const UcxFileEntry *have, const UcxFileEntry *want)
{
    gboolean has_time = want->mode != UCX_MODE_FOLDER && want->mode != UCX_MODE_GONE && want->mode != UCX_MODE_OPAQUE;
    return ucx_file_entry_same(have, want) &&
           (!has_time || (want->stamp.mtime && have->stamp.mtime == want->stamp.mtime));
}

/* The user's file is quicker to read than the store, and can be cloned. */
static gboolean is_as_listed(const Share *share, const char *name, const UcxFileEntry *entry)
{
    struct stat info;
    if (fstatat(share->users_dir, name, &info, AT_SYMLINK_NOFOLLOW) != 0)
        return FALSE;
    UcxStamp stamp = ucx_stamp(&info);
    return entry->source >= UCX_SOURCE_OUTPUT || ucx_stamp_equal(&stamp, &entry->stamp);
}

static gboolean clone_users(const Share *share, const char *name, const UcxFileEntry *entry)
{
    g_auto(UcxFd) from = openat(share->users_dir, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (from >= 0 && ucx_os_copy(from, share->dir, name, &(gboolean){0}) && is_as_listed(share, name, entry) &&
        fchmodat(share->dir, name, entry->permissions, 0) == 0)
        return TRUE;
    unlinkat(share->dir, name, 0);
    return FALSE;
}

/* FALSE leaves the cause in `share->error` or errno. An ignored file that is gone, or is disguised away, is left out.
 */
static gboolean write_file(Share *share, const char *name, const UcxFileEntry *entry)
{
    const UcxCheckout *checkout = share->checkout;
    gboolean plain =
        !checkout->disguise || entry->source == UCX_SOURCE_PACKAGE || entry->stamp.size > UCX_MAX_FILE_BYTES;
    gboolean clones =
        S_ISREG(entry->mode) && (entry->stamp.size >= WORTH_CLONING || entry->source == UCX_SOURCE_PACKAGE);
    if (plain && clones && clone_users(share, name, entry))
        return TRUE;
    g_auto(UcxVersion) version = entry->stamp.ctime ? ucx_disk_read_at(share->users_dir, name) : (UcxVersion){0};
    if (!version.bytes || !is_as_listed(share, name, entry)) {
        ucx_version_clear(&version);
        if (entry->source < UCX_SOURCE_OUTPUT &&
            !ucx_version_load(&version, checkout->tree->objects, entry, &share->error))
            return FALSE;
    }
    g_auto(UcxVersion) original = ucx_version_copy(&version);
    if (!plain && version.mode)
        checkout->disguise(&version, entry, checkout->data);
    if (!version.mode || (!plain && clones && version.bytes == original.bytes && clone_users(share, name, entry)))
        return TRUE;
    return ucx_disk_create_at(share->dir, name, &version, FALSE);
}

static gboolean write_entry(Share *share, const char *name, const UcxFileEntry *entry)
{
    if (entry->mode == UCX_MODE_FOLDER)
        return mkdirat(share->dir, name, 0777) == 0 || errno == EEXIST;
    if (entry->mode == UCX_MODE_GONE)
        return ucx_kernel_whiteout(share->dir, name);
    if (entry->mode == UCX_MODE_OPAQUE) {
        g_auto(UcxVersion) link = ucx_version_link(share->checkout->tree->root, entry->path);
        return ucx_disk_create_at(share->dir, name, &link, FALSE);
    }
    if (!write_file(share, name, entry))
        return FALSE;
    /* The file system's own clock is too coarse to put a new file after all that was built before. */
    gint64 time = entry->stamp.mtime ? entry->stamp.mtime : g_get_real_time() * 1000;
    struct timespec when = {time / 1000000000, time % 1000000000};
    utimensat(share->dir, name, (struct timespec[]){when, when}, AT_SYMLINK_NOFOLLOW);
    return TRUE;
}

static const char *go_to(Share *share, const char *path, const char *last)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    if (!last || strncmp(last, path, name - path) != 0 || strchr(last + (name - path), '/')) {
        ucx_fd_clear(&share->dir);
        ucx_fd_clear(&share->users_dir);
        share->users_dir = ucx_disk_parent(share->users_root, path, UCX_PARENTS_FIND, &name);
        share->dir = ucx_disk_parent(share->root, path, UCX_PARENTS_FORCE, &name);
    }
    return slash ? slash + 1 : path;
}

static gpointer write_share(gpointer data)
{
    Share *share = data;
    for (guint i = 0; i < share->count && !share->error; i++) {
        const UcxFileEntry *entry = share->entries[i];
        const char *name = go_to(share, entry->path, i ? share->entries[i - 1]->path : NULL);
        struct stat info;
        gboolean made = share->dir >= 0 && (write_entry(share, name, entry) ||
                                            (!share->error && errno == EEXIST && ucx_dir_remove_at(share->dir, name) &&
                                             write_entry(share, name, entry)));
        if (!made && !share->error)
            ucx_fail_errno(&share->error, "cannot write %s/%s", share->checkout->dir, entry->path);
        if (made && fstatat(share->dir, name, &info, AT_SYMLINK_NOFOLLOW) == 0) {
            UcxStamp stamp = ucx_stamp(&info);
            /* A write in this very tick would leave a file of today with the same stamp. */
            gboolean telling = entry->stamp.ctime || !S_ISREG(entry->mode);
            g_ptr_array_add(share->written,
                            ucx_file_entry_stamped(entry, telling ? &stamp : &(UcxStamp){.mtime = stamp.mtime}));
        }
    }
    ucx_fd_clear(&share->dir);
    ucx_fd_clear(&share->users_dir);
    return NULL;
}

/* Appends what it wrote to `written`. */
static gboolean write_all(const UcxCheckout *checkout, int root, const GPtrArray *entries, UcxListing *written,
                          GError **error)
{
    g_auto(UcxFd) users_root = ucx_disk_folder(AT_FDCWD, checkout->tree->root);
    guint count = CLAMP(entries->len / FILES_PER_THREAD, 1, MIN(g_get_num_processors(), MOST_THREADS));
    Share shares[MOST_THREADS];
    GThread *threads[MOST_THREADS] = {NULL};
    for (guint i = count; i-- > 0;) {
        guint first = entries->len * i / count, end = entries->len * (i + 1) / count;
        shares[i] = (Share){
            checkout, (UcxFileEntry **)entries->pdata + first, end - first, root, users_root, -1, -1, ucx_listing_new(),
            NULL};
        if (i)
            threads[i] = g_thread_new("checkout", write_share, &shares[i]);
        else
            write_share(&shares[i]);
    }
    gboolean ok = TRUE;
    for (guint i = 0; i < count; i++) {
        if (threads[i])
            g_thread_join(threads[i]);
        g_ptr_array_extend_and_steal(written, shares[i].written);
        if (shares[i].error) {
            g_propagate_error(ok ? error : NULL, shares[i].error);
            ok = FALSE;
        }
    }
    return ok;
}

UcxListing *ucx_checkout(const UcxCheckout *checkout, const UcxListing *have, const UcxListing *want, GError **error)
{
    mkdir(checkout->dir, 0777);
    g_auto(UcxFd) root = ucx_disk_folder(AT_FDCWD, checkout->dir);
    if (root < 0) {
        ucx_fail_errno(error, "cannot create %s", checkout->dir);
        return NULL;
    }
    g_autoptr(UcxListing) kept = ucx_listing_new(), written = ucx_listing_new();
    g_autoptr(GPtrArray) missing = g_ptr_array_new();
    for (UcxPair pair = UCX_PAIR(have, want); ucx_pair_next(&pair);) {
        if (pair.after && ucx_checkout_serves(pair.before, pair.after)) {
            ucx_listing_share(kept, pair.before);
            continue;
        }
        if (pair.after)
            g_ptr_array_add(missing, (gpointer)pair.after);
        const char *name;
        g_auto(UcxFd) dir = pair.before ? ucx_disk_parent(root, pair.path, UCX_PARENTS_FIND, &name) : -1;
        if (dir >= 0 && unlinkat(dir, name, pair.before->mode == UCX_MODE_FOLDER ? AT_REMOVEDIR : 0) == 0 &&
            !pair.after)
            ucx_disk_prune(root, pair.path, NULL, FALSE);
    }
    return !missing->len || write_all(checkout, root, missing, written, error) ? ucx_listing_overlay(kept, written)
                                                                               : NULL;
}
