#include "tree/disk.h"

#include "base/error.h"
#include "base/file.h"
#include "base/relocate.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

void ucx_version_clear(UcxVersion *version)
{
    g_bytes_unref(version->bytes);
    *version = (UcxVersion){0};
}

UcxVersion ucx_version_copy(const UcxVersion *version)
{
    return (UcxVersion){version->mode, version->permissions, version->bytes ? g_bytes_ref(version->bytes) : NULL};
}

gboolean ucx_version_same(const UcxVersion *a, const UcxVersion *b)
{
    return a->mode == b->mode && (a->bytes && b->bytes ? g_bytes_equal(a->bytes, b->bytes) : a->bytes == b->bytes);
}

gboolean ucx_version_identical(const UcxVersion *a, const UcxVersion *b)
{
    return ucx_version_same(a, b) && (a->permissions == b->permissions || !a->permissions || !b->permissions);
}

const char *ucx_version_data(const UcxVersion *version, gsize *length)
{
    gsize size = version->bytes ? g_bytes_get_size(version->bytes) : 0;
    if (length)
        *length = size;
    return size ? g_bytes_get_data(version->bytes, NULL) : "";
}

gboolean ucx_version_binary(const UcxVersion *version)
{
    gsize length;
    const char *data = ucx_version_data(version, &length);
    return memchr(data, '\0', length) != NULL;
}

char *ucx_version_text(const UcxVersion *version)
{
    gsize length;
    const char *data = ucx_version_data(version, &length);
    return g_strndup(data, length);
}

char *ucx_version_blob(const UcxVersion *version, gboolean sha256)
{
    gsize length;
    const char *data = ucx_version_data(version, &length);
    g_autofree char *header = g_strdup_printf("blob %zu", length);
    g_autoptr(GChecksum) sum = g_checksum_new(sha256 ? G_CHECKSUM_SHA256 : G_CHECKSUM_SHA1);
    g_checksum_update(sum, (const guchar *)header, strlen(header) + 1);
    g_checksum_update(sum, (const guchar *)data, length);
    return g_strdup(g_checksum_get_string(sum));
}

UcxVersion ucx_version_link(const char *dir, const char *path)
{
    char *target = g_build_filename(dir, path, NULL);
    return (UcxVersion){.mode = UCX_MODE_LINK, .bytes = g_bytes_new_take(target, strlen(target))};
}

gboolean ucx_version_mentions(const UcxVersion *version, const char *text)
{
    gsize length;
    const char *data = ucx_version_data(version, &length);
    return memmem(data, length, text, strlen(text)) != NULL;
}

void ucx_version_set_text(UcxVersion *version, char *text)
{
    g_bytes_unref(version->bytes);
    version->bytes = g_bytes_new_take(text, strlen(text));
}

void ucx_version_relocate(UcxVersion *version, const char *from, const char *to)
{
    g_autofree char *text =
        ucx_version_mentions(version, from) && !ucx_version_binary(version) ? ucx_version_text(version) : NULL;
    if (text)
        ucx_version_set_text(version, ucx_relocate_text(text, from, to));
}

static UcxVersion read_link(int dir, const char *name)
{
    char target[PATH_MAX];
    gssize length = readlinkat(dir, name, target, sizeof target);
    if (length < 0)
        return (UcxVersion){.mode = errno == ENOENT ? 0 : UCX_MODE_OPAQUE};
    return (UcxVersion){.mode = UCX_MODE_LINK, .bytes = g_bytes_new(target, length)};
}

UcxVersion ucx_disk_read_at(int dir, const char *name)
{
    const UcxVersion opaque = {.mode = UCX_MODE_OPAQUE};
    g_auto(UcxFd) fd = openat(dir, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat info;
    if (fd < 0)
        return read_link(dir, name);
    if (fstat(fd, &info) != 0 || !S_ISREG(info.st_mode) || info.st_size > UCX_MAX_FILE_BYTES)
        return opaque;
    g_autofree char *bytes = g_malloc(info.st_size);
    gssize length = 0;
    for (gssize got = 1; got != 0 && length < info.st_size; length += MAX(got, 0))
        if (got = read(fd, bytes + length, info.st_size - length), got < 0 && errno != EINTR)
            return opaque;
    return (UcxVersion){info.st_mode & S_IXUSR ? UCX_MODE_PROGRAM : UCX_MODE_FILE, info.st_mode & 0777,
                        g_bytes_new_take(g_steal_pointer(&bytes), length)};
}

UcxVersion ucx_disk_read(int root, const char *path)
{
    const char *name;
    g_auto(UcxFd) dir = ucx_disk_parent(root, path, UCX_PARENTS_FIND, &name);
    if (dir >= 0)
        return ucx_disk_read_at(dir, name);
    return (UcxVersion){.mode = errno == ENOENT || errno == ENOTDIR || errno == ELOOP ? 0 : UCX_MODE_OPAQUE};
}

gboolean ucx_disk_is_free(int root, const char *path)
{
    const char *name;
    g_auto(UcxFd) dir = ucx_disk_parent(root, path, UCX_PARENTS_FIND, &name);
    struct stat info;
    return (dir < 0 || fstatat(dir, name, &info, AT_SYMLINK_NOFOLLOW) != 0) && errno == ENOENT;
}

/* The permissions that it had, executable as its mode says. */
static mode_t permissions_of(const UcxVersion *version)
{
    mode_t had = version->permissions;
    if (!(had & S_IXUSR) == (version->mode != UCX_MODE_PROGRAM))
        return had;
    return had & S_IXUSR ? had & 0666 : had | S_IXUSR | (had & 0044) >> 2;
}

gboolean ucx_disk_create_at(int dir, const char *name, const UcxVersion *version, gboolean durable)
{
    if (version->mode == UCX_MODE_LINK) {
        g_autofree char *target = ucx_version_text(version);
        return symlinkat(target, dir, name) == 0;
    }
    mode_t usual = version->mode == UCX_MODE_PROGRAM ? 0777 : 0666;
    g_auto(UcxFd) fd = openat(dir, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, version->permissions ? 0600 : usual);
    gsize length;
    const char *data = ucx_version_data(version, &length);
    if (fd >= 0 && version->permissions)
        fchmod(fd, permissions_of(version)); /* some file systems have none */
    return fd >= 0 && ucx_file_write_all(fd, data, length) && (!durable || fsync(fd) == 0);
}

int ucx_disk_folder(int dir, const char *name)
{
    return openat(dir, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static int enter(int dir, const char *name, UcxMakeFolders parents)
{
    int fd = ucx_disk_folder(dir, name);
    if (fd >= 0 || parents == UCX_PARENTS_FIND)
        return fd;
    if (errno != ENOENT && (parents != UCX_PARENTS_FORCE || !ucx_dir_remove_at(dir, name)))
        return -1;
    return mkdirat(dir, name, 0777) == 0 || errno == EEXIST ? ucx_disk_folder(dir, name) : -1;
}

int ucx_disk_parent(int root, const char *path, UcxMakeFolders parents, const char **name)
{
    int dir = ucx_disk_folder(root, ".");
    for (const char *slash; dir >= 0 && (slash = strchr(path, '/')); path = slash + 1) {
        g_auto(UcxFd) above = dir;
        g_autofree char *part = g_strndup(path, slash - path);
        dir = enter(above, part, parents);
    }
    *name = path;
    return dir;
}

int ucx_disk_enter(int root, const char *path, UcxMakeFolders parents)
{
    const char *name;
    g_auto(UcxFd) dir = ucx_disk_parent(root, path, parents, &name);
    return dir < 0 ? -1 : enter(dir, *name ? name : ".", parents);
}

gboolean ucx_disk_make(int root, const char *path, UcxMakeFolders parents)
{
    g_auto(UcxFd) dir = ucx_disk_enter(root, path, parents);
    return dir >= 0;
}

GStrv ucx_disk_names(int dir)
{
    GPtrArray *names = g_ptr_array_new();
    int fd = ucx_disk_folder(dir, ".");
    DIR *stream = fd < 0 ? NULL : fdopendir(fd);
    for (const struct dirent *item; stream && (item = readdir(stream));)
        if (!g_str_equal(item->d_name, ".") && !g_str_equal(item->d_name, ".."))
            g_ptr_array_add(names, g_strdup(item->d_name));
    if (stream)
        closedir(stream);
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, FALSE);
}

gboolean ucx_disk_force(int root, const char *path, const UcxVersion *version, GError **error)
{
    const char *name;
    g_auto(UcxFd) dir = ucx_disk_parent(root, path, version->mode ? UCX_PARENTS_FORCE : UCX_PARENTS_FIND, &name);
    if (dir < 0)
        return !version->mode || ucx_fail_errno(error, "cannot write %s in a worktree", path);
    g_auto(UcxVersion) present = ucx_disk_read_at(dir, name);
    return ucx_version_same(&present, version) ||
           (ucx_dir_remove_at(dir, name) && (!version->mode || ucx_disk_create_at(dir, name, version, FALSE))) ||
           ucx_fail_errno(error, "cannot write %s in a worktree", path);
}

void ucx_disk_prune(int root, const char *path, GStrv spared, gboolean spare_private)
{
    g_autofree char *above = g_strdup(path);
    struct stat here = {0}, info, outer;
    stat(".", &here);
    for (char *slash; (slash = strrchr(above, '/'));) {
        *slash = '\0';
        const char *name;
        g_auto(UcxFd) dir = ucx_disk_parent(root, above, UCX_PARENTS_FIND, &name);
        if (dir < 0 || fstatat(dir, name, &info, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        gboolean is_here = info.st_ino == here.st_ino && info.st_dev == here.st_dev;
        gboolean is_private = !(info.st_mode & S_IROTH) && fstat(dir, &outer) == 0 && outer.st_mode & S_IROTH;
        if (is_here || (spare_private && is_private) || ucx_list_has(spared, above) ||
            unlinkat(dir, name, AT_REMOVEDIR) != 0)
            return;
    }
}
