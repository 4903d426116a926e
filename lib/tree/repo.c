#include "tree/repo.h"

#include "base/error.h"
#include "base/file.h"
#include "base/git.h"
#include "base/paths.h"

#include <string.h>

#define SUBMODULE_MODE "160000 "

gboolean ucx_repo_git(const char *gitdir, const char *cwd, const char *const *args, const GString *input,
                      UcxCapture *capture, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "--git-dir", gitdir, "--work-tree", cwd, NULL);
    g_strv_builder_addv(builder, (const char **)args);
    g_auto(GStrv) all = g_strv_builder_end(builder);
    return ucx_git_run(cwd, all, input, UCX_GIT_OFFLINE, capture, error);
}

char *ucx_repo_ask(const UcxRepo *repo, const char *const *args)
{
    g_auto(UcxCapture) git = {0};
    gboolean ran = ucx_repo_git(repo->gitdir, repo->gitdir, args, NULL, &git, NULL);
    return ran && git.code == 0 ? g_strchomp(g_strdup(git.out->str)) : NULL;
}

char *ucx_repo_read(const char *dir, const char *name, gsize *length)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? ucx_file_get(dir, name, length) : NULL;
}

/* The path that DIR/NAME holds after `lead`, or NULL. */
static char *read_pointer(const char *dir, const char *name, const char *lead)
{
    g_autofree char *text = ucx_repo_read(dir, name, NULL);
    if (!text || !g_str_has_prefix(text, lead))
        return NULL;
    text[strcspn(text, "\r\n")] = '\0';
    return ucx_path_real(text + strlen(lead), dir);
}

static void append_file(GString *text, const char *dir, const char *name)
{
    g_autofree char *rules = ucx_repo_read(dir, name, NULL);
    g_string_append_printf(text, "%s\n", rules ? rules : "");
}

static void read_settings(UcxRepo *repo)
{
    const char *const args[] = {"config", "-z", "--get-regexp",
                                "^(core\\.(excludes|attributes)file|extensions\\.objectformat)$", NULL};
    g_autofree char *global = g_build_filename(g_get_user_config_dir(), "git", "ignore", NULL);
    g_autofree char *global_attributes = g_build_filename(g_get_user_config_dir(), "git", "attributes", NULL);
    g_auto(UcxCapture) git = {0};
    if (ucx_repo_git(repo->gitdir, repo->gitdir, args, NULL, &git, NULL))
        for (const char *at = git.out->str; at < git.out->str + git.out->len; at += strlen(at) + 1) {
            repo->sha256 |= g_str_equal(at, "extensions.objectformat\nsha256");
            char **file = g_str_has_prefix(at, "core.excludesfile\n")     ? &global
                          : g_str_has_prefix(at, "core.attributesfile\n") ? &global_attributes
                                                                          : NULL;
            if (file) {
                g_free(*file);
                *file = ucx_path_real(strchr(at, '\n') + 1, repo->gitdir);
            }
        }
    GString *excludes = g_string_new(NULL);
    append_file(excludes, "/", global);
    append_file(excludes, repo->common, "info/exclude");
    repo->excludes = g_string_free_to_bytes(excludes);
    GString *attributes = g_string_new(NULL);
    append_file(attributes, "/", global_attributes);
    append_file(attributes, repo->common, "info/attributes");
    repo->attributes = g_string_free(attributes, FALSE);
}

UcxRepo *ucx_repo_open(const char *dir)
{
    g_autofree char *gitdir = read_pointer(dir, ".git", "gitdir: ");
    if (!gitdir)
        gitdir = g_build_filename(dir, ".git", NULL);
    if (!ucx_file_size(gitdir, "HEAD"))
        return NULL;
    UcxRepo *repo = g_atomic_rc_box_new0(UcxRepo);
    char *common = read_pointer(gitdir, "commondir", "");
    repo->common = common ? common : g_strdup(gitdir);
    repo->gitdir = g_steal_pointer(&gitdir);
    repo->tracked = ucx_listing_new();
    read_settings(repo);
    return repo;
}

static void clear_repo(gpointer data)
{
    UcxRepo *repo = data;
    g_free(repo->gitdir);
    g_free(repo->common);
    g_bytes_unref(repo->excludes);
    g_free(repo->attributes);
    ucx_listing_clear(&repo->tracked);
}

void ucx_repo_unref(gpointer repo)
{
    g_atomic_rc_box_release_full(repo, clear_repo);
}

/* Each record is "MODE HASH STAGE\tPATH". */
static void read_tracked(UcxRepo *repo, const GString *records, const char *prefix)
{
    g_autoptr(GString) path = g_string_new(prefix);
    gsize depth = path->len;
    gboolean has_submodules = FALSE;
    g_ptr_array_set_size(repo->tracked, 0);
    for (const char *at = records->str; at < records->str + records->len; at += strlen(at) + 1) {
        const char *hash = strchr(at, ' '), *name = strchr(at, '\t');
        git_oid id = {0};
        if (!hash || !name)
            continue;
        if (!repo->sha256)
            git_oid_fromstr(&id, hash + 1);
        g_string_append(g_string_truncate(path, depth), name + 1);
        if (g_str_has_prefix(at, SUBMODULE_MODE)) {
            g_string_append_c(path, '/');
            has_submodules = TRUE;
        }
        g_ptr_array_add(repo->tracked, ucx_file_entry_new(path->str, UCX_MODE_FILE, &id));
    }
    if (has_submodules)
        ucx_listing_sort(repo->tracked);
}

gboolean ucx_repo_refresh(UcxRepo *repo, const char *prefix, GError **error)
{
    g_autofree char *index = g_build_filename(repo->gitdir, "index", NULL);
    struct stat info;
    if (stat(index, &info) != 0) {
        g_ptr_array_set_size(repo->tracked, 0);
        return TRUE;
    }
    UcxStamp stamp = ucx_stamp(&info);
    if (ucx_stamp_equal(&stamp, &repo->index))
        return TRUE;
    repo->index = ucx_stamp_settled(&stamp, g_get_real_time()) ? stamp : (UcxStamp){0};
    g_auto(UcxCapture) git = {0};
    gboolean ran = ucx_repo_git(repo->gitdir, repo->gitdir, (const char *const[]){"ls-files", "--stage", "-z", NULL},
                                NULL, &git, error);
    if (ran && git.code == 0) {
        read_tracked(repo, git.out, prefix);
        return TRUE;
    }
    repo->index = (UcxStamp){0};
    return ran && ucx_fail(error, UCX_EXIT_USAGE, "git cannot read %s; mend the repository: %s", index,
                           g_strstrip(git.err->str));
}
