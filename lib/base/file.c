#include "base/file.h"

#include "base/error.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const char *input_name(const char *path)
{
    return g_str_equal(path, "-") ? "stdin" : path;
}

char *ucx_file_read_bytes(const char *path, gsize *length, GError **error)
{
    g_auto(UcxFd) fd = g_str_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    g_autoptr(GString) bytes = g_string_new(NULL);
    struct stat info;
    gboolean too_long = fd >= 0 && fstat(fd, &info) == 0 && info.st_size > UCX_MAX_INPUT_BYTES;
    while (!too_long) {
        char block[65536];
        gssize got = fd < 0 ? -1 : read(fd, block, sizeof block);
        if (got == 0) {
            *length = bytes->len;
            return g_string_free(g_steal_pointer(&bytes), FALSE);
        }
        if (got < 0 && errno != EINTR) {
            ucx_fail(error, UCX_EXIT_USAGE, "%s: %s", input_name(path), g_strerror(errno));
            return NULL;
        }
        too_long = bytes->len + MAX(got, 0) > UCX_MAX_INPUT_BYTES;
        if (!too_long)
            g_string_append_len(bytes, block, MAX(got, 0));
    }
    ucx_fail(error, UCX_EXIT_USAGE, "%s: larger than the limit of %d MiB", input_name(path), UCX_MAX_INPUT_BYTES >> 20);
    return NULL;
}

char *ucx_file_read_text(const char *path, GError **error)
{
    gsize length;
    g_autofree char *bytes = ucx_file_read_bytes(path, &length, error);
    return bytes ? ucx_text_decode(bytes, length, input_name(path), error) : NULL;
}

char *ucx_file_get(const char *dir, const char *name, gsize *length)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    char *bytes = NULL;
    g_file_get_contents(path, &bytes, length, NULL);
    return bytes;
}

gint64 ucx_file_size(const char *dir, const char *name)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    struct stat info;
    return stat(path, &info) == 0 ? info.st_size : 0;
}

gboolean ucx_file_write_all(int fd, const char *bytes, gsize length)
{
    while (length > 0) {
        gssize written = write(fd, bytes, length);
        if (written < 0 && errno != EINTR)
            return FALSE;
        bytes += MAX(written, 0);
        length -= MAX(written, 0);
    }
    return TRUE;
}

/* GLib's atomic write always syncs, which a cache rewritten at every event cannot afford. */
gboolean ucx_file_put(const char *dir, const char *name, const char *bytes, gssize length, UcxWrite how, GError **error)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    if (how == UCX_WRITE_DURABLE)
        return g_file_set_contents_full(path, bytes, length,
                                        G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600, error);
    g_autofree char *draft = g_strdup_printf("%s.%08x", path, g_random_int());
    if (g_file_set_contents_full(draft, bytes, length, G_FILE_SET_CONTENTS_NONE, 0600, NULL) &&
        rename(draft, path) == 0)
        return TRUE;
    ucx_fail_errno(error, "cannot write %s", path);
    unlink(draft);
    return FALSE;
}

gboolean ucx_file_pour(int from, int to)
{
    char block[1 << 16];
    for (gssize got; (got = read(from, block, sizeof block)) != 0;)
        if (got < 0 ? errno != EINTR : !ucx_file_write_all(to, block, got))
            return FALSE;
    return TRUE;
}

gboolean ucx_file_has_input(int fd)
{
    int waiting = 0;
    return !isatty(fd) && poll(&(struct pollfd){fd, POLLIN, 0}, 1, 50) > 0 && ioctl(fd, FIONREAD, &waiting) == 0 &&
           waiting > 0;
}

void ucx_file_add_line(const char *dir, const char *name, const char *line)
{
    g_autofree char *path = g_build_filename(dir, name, NULL), *whole = g_strconcat(line, "\n", NULL);
    g_auto(UcxFd) fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (fd >= 0)
        ucx_file_write_all(fd, whole, strlen(whole));
}

gboolean ucx_dir_make(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, 0700) == 0 || ucx_fail_errno(error, "cannot create %s", path);
}

GPtrArray *ucx_dir_entries(const char *parent, const char *name)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *dir = g_build_filename(parent, name, NULL);
    /* A g_dir_open that fails loads the tables of character sets, for a message that nobody reads. */
    g_autoptr(GDir) entries = g_file_test(dir, G_FILE_TEST_IS_DIR) ? g_dir_open(dir, 0, NULL) : NULL;
    for (const char *entry; entries && (entry = g_dir_read_name(entries));)
        g_ptr_array_add(paths, g_build_filename(dir, entry, NULL));
    g_ptr_array_sort(paths, ucx_list_order);
    return paths;
}

static gboolean empty(int dir, const char *name)
{
    int inner = openat(dir, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *stream = inner < 0 ? NULL : fdopendir(inner);
    gboolean emptied = stream != NULL;
    for (const struct dirent *item; emptied && (item = readdir(stream));)
        emptied =
            g_str_equal(item->d_name, ".") || g_str_equal(item->d_name, "..") || ucx_dir_remove_at(inner, item->d_name);
    int cause = errno;
    if (stream)
        closedir(stream);
    else
        ucx_fd_clear(&inner);
    errno = cause;
    return emptied;
}

gboolean ucx_dir_remove_at(int dir, const char *name)
{
    struct stat info;
    if (fstatat(dir, name, &info, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT;
    gboolean folder = S_ISDIR(info.st_mode);
    if (folder && (info.st_mode & S_IRWXU) != S_IRWXU)
        fchmodat(dir, name, S_IRWXU, AT_SYMLINK_NOFOLLOW); /* as Go leaves its module cache */
    return ((!folder || empty(dir, name)) && unlinkat(dir, name, folder ? AT_REMOVEDIR : 0) == 0) || errno == ENOENT;
}

gboolean ucx_dir_remove(const char *path, GError **error)
{
    return ucx_dir_remove_at(AT_FDCWD, path) || ucx_fail_errno(error, "cannot remove %s", path);
}

int ucx_file_lock(const char *path, int operation)
{
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    while (fd >= 0 && flock(fd, operation) != 0)
        if (errno != EINTR)
            ucx_fd_clear(&fd);
    return fd;
}

void ucx_fd_close(int fd)
{
    int cause = errno;
    close(fd);
    errno = cause;
}

void ucx_fd_clear(int *fd)
{
    if (*fd >= 0)
        ucx_fd_close(*fd);
    *fd = -1;
}
