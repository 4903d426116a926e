#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "worktree/site.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

UcxPool *ucx_pool_new(UcxTree *tree, const UcxPoolSpec *spec)
{
    UcxPool *pool = g_new(UcxPool, 1);
    *pool = (UcxPool){.tree = tree,
                      .spec = *spec,
                      .shutters = ucx_shutters_new(tree->root),
                      .id = g_uuid_string_random(),
                      .frozen_lock = -1};
    g_mutex_init(&pool->lock);
    return pool;
}

void ucx_pool_free(UcxPool *pool)
{
    if (pool->warmth.slot.dir) {
        ucx_slot_wipe(&pool->warmth.slot, NULL);
        ucx_slot_return(&pool->warmth.slot);
    }
    ucx_listing_clear(&pool->warmth.sources);
    g_free(pool->warmth.setup);
    ucx_shutters_free(pool->shutters);
    ucx_listing_clear(&pool->frozen);
    ucx_fd_clear(&pool->frozen_lock);
    g_mutex_clear(&pool->lock);
    g_free(pool->warning);
    g_free(pool->id);
    g_free(pool);
}

void ucx_pool_expect(UcxPool *pool, char *const *files)
{
    UCX_EACH_STRING (file, files)
        ucx_shutters_expect(pool->shutters, file);
}

char *ucx_pool_take_warning(UcxPool *pool)
{
    if (pool->spec.views) /* they have none, and hold the lock for long */
        return NULL;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);
    return g_steal_pointer(&pool->warning);
}

gboolean ucx_slot_wipe(const UcxSlot *slot, GError **error)
{
    g_auto(UcxFd) dir = ucx_disk_folder(AT_FDCWD, slot->dir);
    g_auto(GStrv) names = ucx_disk_names(dir);
    UCX_EACH_STRING (name, names)
        if (!g_str_equal(name, "lock") && !ucx_dir_remove_at(dir, name))
            return ucx_fail_errno(error, "cannot clear %s", slot->dir);
    return TRUE;
}

gboolean ucx_slot_take(UcxSlot *slot, const UcxPool *pool, const char *mark, GError **error)
{
    for (guint n = 1; !slot->dir; n++) {
        g_autofree char *dir = g_strdup_printf("%s/slots/%u", pool->tree->state, n);
        g_autofree char *path = g_build_filename(dir, "lock", NULL);
        if (!ucx_dir_make(dir, error))
            return FALSE;
        int lock = ucx_file_lock(path, LOCK_EX | LOCK_NB);
        if (lock < 0 && errno != EWOULDBLOCK)
            return ucx_fail_errno(error, "cannot lock %s", path);
        if (lock >= 0)
            *slot = (UcxSlot){g_steal_pointer(&dir), lock, n};
    }
    g_autofree char *left = ucx_file_get(slot->dir, "mark", NULL);
    return g_strcmp0(left, mark) == 0 ||
           (ucx_slot_wipe(slot, error) && ucx_file_put(slot->dir, "mark", mark, -1, UCX_WRITE_ATOMIC, error));
}

void ucx_slot_return(UcxSlot *slot)
{
    /* A child that another thread is just starting may share the descriptor for a moment. */
    flock(slot->lock, LOCK_UN);
    ucx_fd_close(slot->lock);
    g_clear_pointer(&slot->dir, g_free);
}
