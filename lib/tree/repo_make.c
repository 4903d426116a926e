#include "tree/repo_make.h"

#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"
#include "tree/disk.h"
#include "view/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

/* For files that are copies of those that the index knows: they have the same sizes and times, and nothing else. */
#define FOR_COPIES "[core]\nfsmonitor =\nuntrackedCache = false\ncheckStat = minimal\ntrustctime = false\n"

static gboolean put(const char *gitdir, const char *name, const char *text, GError **error)
{
    return ucx_file_put(gitdir, name, text, -1, UCX_WRITE_ATOMIC, error);
}

static gboolean create(const char *gitdir, gboolean sha256, const char *head, const char *more, GError **error)
{
    const char *const folders[] = {"objects/info", "refs", "info", NULL};
    UCX_EACH_STRING (name, folders) {
        g_autofree char *path = g_build_filename(gitdir, name, NULL);
        if (!ucx_dir_make(path, error))
            return FALSE;
    }
    g_autofree char *config = g_strdup_printf("[core]\nrepositoryformatversion = %d\n%s%s", sha256,
                                              sha256 ? "[extensions]\nobjectformat = sha256\n" : "", more);
    return put(gitdir, "config", config, error) && put(gitdir, "HEAD", head, error);
}

gboolean ucx_repo_create(const char *gitdir, gboolean sha256, GError **error)
{
    return create(gitdir, sha256, "ref: refs/heads/main\n", "", error);
}

/* The time goes along, since git tells from an index's time which of its entries it may trust. */
static gboolean copy_if_there(const char *from, const char *name, const char *to, GError **error)
{
    gsize length;
    g_autofree char *bytes = ucx_repo_read(from, name, &length);
    g_autofree char *source = g_build_filename(from, name, NULL), *copy = g_build_filename(to, name, NULL);
    struct stat info;
    if (!bytes || stat(source, &info) != 0)
        return TRUE;
    if (!ucx_file_put(to, name, bytes, length, UCX_WRITE_ATOMIC, error))
        return FALSE;
    utimensat(AT_FDCWD, copy, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, {.tv_sec = info.st_mtime}}, 0);
    return TRUE;
}

static gboolean copy_index(const UcxRepo *repo, const char *gitdir, GError **error)
{
    if (!copy_if_there(repo->gitdir, "index", gitdir, error))
        return FALSE;
    g_autoptr(GDir) dir = g_dir_open(repo->gitdir, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));)
        if (g_str_has_prefix(name, "sharedindex.") && !copy_if_there(repo->gitdir, name, gitdir, error))
            return FALSE;
    return TRUE;
}

static void append_setting(GString *config, const char *section, const char *key, const char *dir, const char *name)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    g_autoptr(GString) value = g_string_new(path);
    g_string_replace(value, "\\", "\\\\", 0);
    g_string_replace(value, "\"", "\\\"", 0);
    g_string_replace(value, "\n", "\\n", 0);
    g_string_append_printf(config, "[%s]\n%s = \"%s\"\n", section, key, value->str);
}

/* Takes HEAD's line off the front of `refs`, and returns what the HEAD file should hold. */
static char *take_head(const UcxRepo *repo, GString *refs)
{
    g_autofree char *head = ucx_repo_read(repo->gitdir, "HEAD", NULL);
    gsize digits = strcspn(refs->str, " ");
    g_autofree char *commit = NULL;
    if (g_str_has_prefix(refs->str + digits, " HEAD\n")) {
        commit = g_strdup_printf("%.*s\n", (int)digits, refs->str);
        g_string_erase(refs, 0, digits + strlen(" HEAD\n"));
    }
    /* A reftable repository keeps only a placeholder in that file. */
    if (head && !g_str_has_prefix(head, "ref: refs/heads/.invalid"))
        return g_steal_pointer(&head);
    return commit ? g_steal_pointer(&commit) : g_strdup("ref: refs/heads/main\n");
}

gboolean ucx_repo_mirror(const UcxRepo *repo, const char *gitdir, const char *cache, GError **error)
{
    g_auto(UcxCapture) refs = {0};
    if (!ucx_repo_git(repo->gitdir, repo->gitdir, (const char *const[]){"show-ref", "--head", NULL}, NULL, &refs,
                      error))
        return FALSE;
    g_autofree char *head = take_head(repo, refs.out);
    g_autofree char *objects = g_strconcat(repo->common, "/objects\n", NULL);
    g_autoptr(GString) config = g_string_new(NULL);
    append_setting(config, "include", "path", repo->common, "config");
    append_setting(config, "include", "path", repo->gitdir, "config.worktree");
    append_setting(config, "lfs", "storage", cache, "lfs");
    g_string_append(config, FOR_COPIES "bare = false\n");
    return create(gitdir, repo->sha256, head, config->str, error) &&
           put(gitdir, "objects/info/alternates", objects, error) && put(gitdir, "packed-refs", refs.out->str, error) &&
           copy_index(repo, gitdir, error) && copy_if_there(repo->gitdir, "info/sparse-checkout", gitdir, error) &&
           copy_if_there(repo->common, "shallow", gitdir, error) &&
           copy_if_there(repo->common, "info/exclude", gitdir, error) &&
           copy_if_there(repo->common, "info/attributes", gitdir, error);
}

/* Pins DIR/NAME, or that there is none. */
static gboolean pin(const char *dir, const char *name, const char *over, const char *layer, GError **error)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    const char *below = ucx_path_below(path, over), *leaf;
    if (!below || strstr(below, ".."))
        return TRUE;
    g_auto(UcxFd) root = ucx_disk_folder(AT_FDCWD, layer);
    g_auto(UcxFd) folder = ucx_disk_parent(root, below, UCX_PARENTS_MAKE, &leaf);
    if (!g_str_has_suffix(name, ".lock") && g_file_test(path, G_FILE_TEST_EXISTS))
        return copy_if_there(over, below, layer, error);
    return ucx_kernel_whiteout(folder, leaf) || errno == EEXIST || ucx_fail_errno(error, "cannot write in %s", layer);
}

gboolean ucx_repo_pin(const UcxRepo *repo, const char *over, const char *layer, GError **error)
{
    g_autofree char *head = ucx_repo_read(repo->gitdir, "HEAD", NULL),
                    *config = ucx_repo_read(repo->common, "config", NULL);
    const char *branch = head && g_str_has_prefix(head, "ref: refs/heads/") && !strstr(head, "/.invalid")
                             ? g_strchomp(head) + strlen("ref: ")
                             : NULL;
    const char *common = ucx_path_below(repo->common, over);
    g_autofree char *name = g_build_filename(common ? common : "", "config", NULL);
    g_autofree char *settings = g_strconcat(config ? config : "", "\n" FOR_COPIES, NULL);
    return pin(repo->gitdir, "HEAD", over, layer, error) && pin(repo->gitdir, "index", over, layer, error) &&
           pin(repo->gitdir, "index.lock", over, layer, error) &&
           pin(repo->common, "packed-refs", over, layer, error) &&
           (!branch || pin(repo->common, branch, over, layer, error)) && (!common || put(layer, name, settings, error));
}
