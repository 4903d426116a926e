#include "worktree/shutter.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "tree/disk.h"
#include "view/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <string.h>

struct UcxShutters {
    char *root;
    GMutex lock;
    GPtrArray *each;
    GHashTable *watched; /* a watch's number -> its folder */
    int watcher, stop[2];
    GThread *thread; /* NULL until there is a shutter */
};

struct UcxShutter {
    UcxShutters *all;
    int dir;
    GHashTable *open;  /* folders, each with its slash; "" is the root */
    GHashTable *shown; /* paths with no slash at the end: what is let through, and the open folders */
};

UcxShutters *ucx_shutters_new(const char *root)
{
    UcxShutters *all = g_new(UcxShutters, 1);
    *all = (UcxShutters){.root = g_strdup(root),
                         .each = g_ptr_array_new(),
                         .watched = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                         .watcher = -1};
    g_mutex_init(&all->lock);
    return all;
}

void ucx_shutters_free(UcxShutters *all)
{
    if (all->thread) {
        ucx_file_write_all(all->stop[1], "", 1);
        g_thread_join(all->thread);
        ucx_fd_close(all->stop[0]);
        ucx_fd_close(all->stop[1]);
    }
    ucx_fd_clear(&all->watcher);
    g_ptr_array_unref(all->each);
    g_hash_table_unref(all->watched);
    g_mutex_clear(&all->lock);
    g_free(all->root);
    g_free(all);
}

/* Closes the first name on the way to `path` that is in an open folder and is not to show. */
static gboolean close_way(const UcxShutter *shutter, const char *path)
{
    for (const char *name = path; *name; name += strcspn(name, "/"), name += *name == '/') {
        g_autofree char *folder = g_strndup(path, name - path),
                        *step = g_strndup(path, name - path + strcspn(name, "/"));
        if (!g_hash_table_contains(shutter->open, folder))
            break;
        if (!g_hash_table_contains(shutter->shown, step))
            return ucx_kernel_whiteout(shutter->dir, step) || errno == EEXIST;
    }
    return TRUE;
}

void ucx_shutters_expect(UcxShutters *all, const char *path)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&all->lock);
    for (guint i = 0; i < all->each->len; i++)
        close_way(all->each->pdata[i], path);
}

static void on_arrival(int number, const char *name, gpointer data)
{
    UcxShutters *all = data;
    g_mutex_lock(&all->lock);
    g_autofree char *path = g_strconcat(g_hash_table_lookup(all->watched, GINT_TO_POINTER(number)), name, NULL);
    g_mutex_unlock(&all->lock);
    if (path)
        ucx_shutters_expect(all, path);
}

static gpointer watch(gpointer data)
{
    UcxShutters *all = data;
    for (struct pollfd fds[] = {{all->watcher, POLLIN, 0}, {all->stop[0], POLLIN, 0}}; !fds[1].revents;)
        if (poll(fds, G_N_ELEMENTS(fds), -1) > 0 && fds[0].revents)
            ucx_kernel_arrivals(all->watcher, on_arrival, all);
    return NULL;
}

static void show(UcxShutter *shutter, const char *path)
{
    gsize length = strlen(path) - g_str_has_suffix(path, "/");
    g_hash_table_add(shutter->shown, g_strndup(path, length));
    for (const char *slash = path; (slash = memchr(slash, '/', path + length - slash)); slash++) {
        g_hash_table_add(shutter->shown, g_strndup(path, slash - path));
        g_hash_table_add(shutter->open, g_strndup(path, slash + 1 - path));
    }
}

/* The watch comes first, so that no name slips in between. */
static gboolean fit(UcxShutter *shutter, const char *folder, const UcxListing *above)
{
    UcxShutters *all = shutter->all;
    g_autofree char *live = g_build_filename(all->root, folder, NULL);
    g_mutex_lock(&all->lock);
    g_hash_table_insert(all->watched, GINT_TO_POINTER(ucx_kernel_watch(all->watcher, live)), g_strdup(folder));
    g_mutex_unlock(&all->lock);
    g_auto(UcxFd) dir = ucx_disk_folder(AT_FDCWD, live);
    g_auto(GStrv) names = ucx_disk_names(dir);
    UCX_EACH_STRING (name, names) {
        g_autofree char *path = g_strconcat(folder, name, NULL);
        if (!ucx_listing_find(above, path) && !close_way(shutter, path))
            return FALSE;
    }
    return TRUE;
}

static void enlist(UcxShutter *shutter)
{
    UcxShutters *all = shutter->all;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&all->lock);
    g_ptr_array_add(all->each, shutter);
    if (all->watcher < 0 && (all->watcher = ucx_kernel_watcher()) >= 0 && g_unix_open_pipe(all->stop, FD_CLOEXEC, NULL))
        all->thread = g_thread_new("shutters", watch, all);
}

UcxShutter *ucx_shutter_new(UcxShutters *all, const char *dir, const GPtrArray *shown, const UcxListing *above,
                            GError **error)
{
    mkdir(dir, 0777);
    UcxShutter *shutter = g_new(UcxShutter, 1);
    *shutter =
        (UcxShutter){all, ucx_disk_folder(AT_FDCWD, dir), g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                     g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    g_hash_table_add(shutter->open, g_strdup(""));
    for (guint i = 0; i < shown->len; i++)
        show(shutter, shown->pdata[i]);
    g_autofree const char **folders = (const char **)g_hash_table_get_keys_as_array(shutter->open, NULL);
    gboolean made = TRUE;
    UCX_EACH_STRING (folder, folders)
        made = made && ucx_disk_make(shutter->dir, folder, UCX_PARENTS_MAKE);
    if (made)
        enlist(shutter);
    UCX_EACH_STRING (folder, folders)
        made = made && fit(shutter, folder, above);
    if (made)
        return shutter;
    ucx_fail_errno(error, "cannot write in %s", dir);
    ucx_shutter_free(shutter);
    return NULL;
}

void ucx_shutter_free(UcxShutter *shutter)
{
    g_mutex_lock(&shutter->all->lock);
    g_ptr_array_remove_fast(shutter->all->each, shutter);
    g_mutex_unlock(&shutter->all->lock);
    ucx_fd_clear(&shutter->dir);
    g_hash_table_unref(shutter->open);
    g_hash_table_unref(shutter->shown);
    g_free(shutter);
}

gboolean ucx_shutter_is_open(const UcxShutter *shutter, const char *folder)
{
    return g_hash_table_contains(shutter->open, folder);
}

gboolean ucx_shutter_lets_through(const UcxShutter *shutter, const char *path)
{
    for (const char *name = path; *name; name += strcspn(name, "/"), name += *name == '/') {
        g_autofree char *step = g_strndup(path, name - path + strcspn(name, "/")),
                        *folder = g_strconcat(step, "/", NULL);
        if (!g_hash_table_contains(shutter->open, folder))
            return g_hash_table_contains(shutter->shown, step);
    }
    return FALSE;
}
