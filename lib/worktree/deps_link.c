#include "worktree/deps_link.h"

#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>

enum { SMALL_BYTES = 1 << 20 };

typedef struct {
    const UcxBorrow *borrow;
    gsize depth;    /* of the borrowed folder's path, with its slash */
    gboolean whole; /* every file here is copied */
    GError **error;
} Job;

/* Replaces `from` where it is a whole path or the start of one. */
static GString *with_root_replaced(const char *text, const char *from, const char *to)
{
    GString *result = g_string_new(NULL);
    for (const char *hit; (hit = strstr(text, from)); text = hit + strlen(from)) {
        char next = hit[strlen(from)], previous = hit > text ? hit[-1] : ' ';
        gboolean whole = (!next || strchr("/\\\"':;\r\n", next)) && !g_ascii_isalnum(previous);
        g_string_append(g_string_append_len(result, text, hit - text), whole ? to : from);
    }
    return g_string_append(result, text);
}

/* A #! line cannot hold a path with a space. These lines run under sh, and are a string to Python. */
static void mend_interpreter(GString *text, const char *root)
{
    gsize length = strcspn(text->str, "\n");
    if (!strchr(root, ' ') || !g_str_has_prefix(text->str, "#!") || !g_str_has_prefix(text->str + 2, root))
        return;
    g_autofree char *program = g_strndup(text->str + 2, length - 2), *quoted = g_shell_quote(program);
    g_autofree char *lines = g_strdup_printf("#!/bin/sh\n'''exec' %s \"$0\" \"$@\"\n' '''", quoted);
    if (strstr(program + strlen(root), "/python"))
        g_string_prepend(g_string_erase(text, 0, length), lines);
}

static void repoint_text(UcxVersion *file, const UcxBorrow *borrow)
{
    gsize length;
    const char *data = ucx_version_data(file, &length);
    if (!memmem(data, length, borrow->from, strlen(borrow->from)) || ucx_version_binary(file))
        return;
    g_autofree char *text = g_strndup(data, length);
    GString *moved = with_root_replaced(text, borrow->from, borrow->to);
    mend_interpreter(moved, borrow->to);
    g_bytes_unref(file->bytes);
    file->bytes = g_string_free_to_bytes(moved);
}

/* Whether the link at `path` is right as it is in any copy of the tree: absolute, or within the tree. */
static gboolean is_portable(const UcxVersion *link, const char *root, const char *path)
{
    gsize length;
    const char *data = ucx_version_data(link, &length);
    g_autofree char *relative = g_strdup_printf("%s/../%.*s", path, (int)length, data);
    g_autofree char *target = g_canonicalize_filename(relative, root);
    return *data == '/' || ucx_path_below(target, root);
}

/* What stands in the worktree for something that is not made a real folder. */
static UcxVersion stand_in(const Job *job, int from, const char *name, const char *path, const struct stat *info)
{
    const UcxBorrow *borrow = job->borrow;
    gboolean copied = S_ISREG(info->st_mode) && (job->whole || (borrow->open && info->st_size <= SMALL_BYTES));
    UcxVersion version = copied || S_ISLNK(info->st_mode) ? ucx_disk_read_at(from, name) : (UcxVersion){0};
    if (!version.bytes || (version.mode == UCX_MODE_LINK && !is_portable(&version, borrow->from, path))) {
        ucx_version_clear(&version);
        return ucx_version_link(borrow->from, path);
    }
    version.permissions |= S_IWUSR;
    if (version.mode == UCX_MODE_LINK)
        ucx_version_retarget(&version, borrow->from, borrow->to);
    else
        repoint_text(&version, borrow);
    return version;
}

static gboolean is_opened(const Job *job, const char *path)
{
    if (job->whole || strlen(path) < job->depth)
        return TRUE;
    UCX_EACH_STRING (package, job->borrow->packages)
        if (ucx_path_below(package, path))
            return TRUE;
    UCX_EACH_STRING (glob, job->borrow->open)
        if (fnmatch(glob, path + job->depth, FNM_PATHNAME) == 0)
            return TRUE;
    return FALSE;
}

static gboolean borrow_item(const Job *job, int from, int to, const char *name, const char *path);

static gboolean borrow_folder(const Job *job, int from_above, int to_above, const char *name, const char *path)
{
    g_auto(UcxFd) from = ucx_disk_folder(from_above, name);
    g_auto(UcxFd) to = ucx_disk_enter(to_above, name, UCX_PARENTS_FORCE);
    if (to < 0)
        return ucx_fail_errno(job->error, "cannot create %s/%s", job->borrow->to, path);
    g_auto(GStrv) wanted = ucx_disk_names(from),
                  present = job->borrow->copy || job->borrow->only_add ? NULL : ucx_disk_names(to);
    struct stat info;
    UCX_EACH_STRING (child, present)
        if (fstatat(from, child, &info, AT_SYMLINK_NOFOLLOW) != 0 && !ucx_list_has(job->borrow->own, child))
            ucx_disk_remove_at(to, child);
    UCX_EACH_STRING (child, wanted) {
        g_autofree char *below = g_build_filename(path, child, NULL);
        if (!ucx_list_has(job->borrow->own, child) && !borrow_item(job, from, to, child, below))
            return FALSE;
    }
    return TRUE;
}

static gboolean borrow_item(const Job *job, int from, int to, const char *name, const char *path)
{
    struct stat info;
    if (fstatat(from, name, &info, AT_SYMLINK_NOFOLLOW) != 0)
        return TRUE;
    gboolean opened = S_ISDIR(info.st_mode) && is_opened(job, path);
    gboolean package = opened && ucx_list_has(job->borrow->packages, path);
    struct stat there = {0}, written;
    gboolean present = fstatat(to, name, &there, AT_SYMLINK_NOFOLLOW) == 0;
    /* What `setup` installed is not mixed with the user's version of it. */
    if (job->borrow->only_add && present && (S_ISDIR(there.st_mode) ? !opened || package : !package))
        return TRUE;
    if (opened)
        return borrow_folder(&(Job){job->borrow, job->depth, job->whole || package, job->error}, from, to, name, path);
    g_auto(UcxVersion) version = stand_in(job, from, name, path, &info);
    if (!ucx_disk_force(to, name, &version, job->error))
        return FALSE;
    gint64 *oldest = job->borrow->oldest;
    if (oldest && fstatat(to, name, &written, AT_SYMLINK_NOFOLLOW) == 0 &&
        ucx_stamp(&written).ctime != ucx_stamp(&there).ctime)
        *oldest = MIN(*oldest, ucx_stamp(&info).mtime);
    return TRUE;
}

gboolean ucx_borrow(const UcxBorrow *borrow, const char *path, GError **error)
{
    const char *name;
    g_auto(UcxFd) from_root = ucx_disk_folder(AT_FDCWD, borrow->from), to_root = ucx_disk_folder(AT_FDCWD, borrow->to);
    g_auto(UcxFd) from = ucx_disk_parent(from_root, path, UCX_PARENTS_FIND, &name);
    g_auto(UcxFd) to = from < 0 ? -1 : ucx_disk_parent(to_root, path, UCX_PARENTS_MAKE, &name);
    /* If either is missing, the user or an earlier unit of the chain has put something else there. */
    return to < 0 || borrow_item(&(Job){borrow, strlen(path) + 1, borrow->copy, error}, from, to, name, path);
}
