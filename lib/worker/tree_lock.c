/* The lock file is also the list of mount points: each holder appends those that it made, and one more NUL. */
#include "worker/tree_lock.h"

#include "base/error.h"
#include "base/file.h"
#include "base/guarded.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define NAME "in-place"

struct UcxTreeLock {
    char *state;
    int fd;
    gboolean joined; /* another held it first */
    gint64 size;     /* of the list, with our part */
};

UcxTreeLock *ucx_tree_lock_try(const char *state, const char *cwd, gboolean alone, GError **error)
{
    g_autofree char *path = g_build_filename(state, NAME, NULL);
    int fd = ucx_file_lock(path, LOCK_EX | LOCK_NB);
    gboolean joined = fd < 0;
    if (!alone) {
        ucx_fd_clear(&fd);
        fd = ucx_file_lock(path, LOCK_SH | LOCK_NB);
    }
    if (fd < 0) {
        if (errno != EWOULDBLOCK)
            ucx_fail_errno(error, "cannot lock %s", path);
        return NULL;
    }
    g_auto(GStrv) made = cwd ? ucx_guarded_prepare(cwd) : NULL;
    g_autoptr(GString) list = g_string_new(NULL);
    UCX_EACH_STRING (point, made)
        g_string_append_len(list, point, strlen(point) + 1);
    fcntl(fd, F_SETFL, O_APPEND);
    ucx_file_write_all(fd, list->str, list->len + 1);
    return g_memdup2(&(UcxTreeLock){g_strdup(state), fd, joined, lseek(fd, 0, SEEK_CUR)}, sizeof(UcxTreeLock));
}

gboolean ucx_tree_lock_was_shared(const UcxTreeLock *tree_lock)
{
    return tree_lock->joined || ucx_file_size(tree_lock->state, NAME) > tree_lock->size;
}

void ucx_tree_lock_free(UcxTreeLock *tree_lock)
{
    close(tree_lock->fd);
    ucx_tree_lock_sweep(tree_lock->state);
    g_free(tree_lock->state);
    g_free(tree_lock);
}

void ucx_tree_lock_sweep(const char *state)
{
    g_autofree char *path = g_build_filename(state, NAME, NULL);
    g_auto(UcxFd) fd = ucx_file_lock(path, LOCK_EX | LOCK_NB);
    gsize length = 0;
    g_autofree char *list = fd < 0 ? NULL : ucx_file_get(state, NAME, &length);
    for (gsize at = 0; at < length; at += strlen(list + at) + 1)
        if (list[at])
            rmdir(list + at);
    if (length && ftruncate(fd, 0) != 0)
        ucx_warn("cannot empty %s: %s", path, g_strerror(errno));
}
