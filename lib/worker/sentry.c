#include "worker/sentry.h"

#include "base/file.h"
#include "base/guarded.h"
#include "base/paths.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LOOK_MS = 25 };

typedef struct {
    char *path, *target; /* the latter of a link */
    ino_t inode;
    int fd; /* while it is open, no other file gets that number */
} Post;

struct UcxSentry {
    GArray *posts;
    char *aside;
    guint timer;
    void (*on_lifted)(const char *path, gpointer data);
    gpointer data;
};

static void clear_post(gpointer data)
{
    Post *post = data;
    g_free(post->path);
    g_free(post->target);
    ucx_fd_clear(&post->fd);
}

static void add_post(UcxSentry *sentry, const char *cwd, const char *path)
{
    struct stat info;
    if (!ucx_path_below(path, cwd) || lstat(path, &info) != 0 || (!sentry->aside && S_ISLNK(info.st_mode)))
        return;
    Post post = {g_strdup(path), g_file_read_link(path, NULL), info.st_ino,
                 open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)};
    g_array_append_val(sentry->posts, post);
}

static gboolean stands(const UcxSentry *sentry, const Post *post)
{
    struct stat info;
    if (!post->target)
        return lstat(post->path, &info) == 0 && info.st_ino == post->inode;
    g_autofree char *target = g_file_read_link(post->path, NULL);
    if (g_strcmp0(target, post->target) == 0)
        return TRUE;
    g_autofree char *kept = g_strconcat(sentry->aside, "/replaced", strrchr(post->path, '/') + 1, NULL);
    rename(post->path, kept);
    G_GNUC_UNUSED int restored = symlink(post->target, post->path);
    return FALSE;
}

void ucx_sentry_look(UcxSentry *sentry)
{
    const char *lifted = NULL;
    for (guint i = 0; i < sentry->posts->len; i++)
        if (!stands(sentry, &g_array_index(sentry->posts, Post, i)) && !lifted)
            lifted = g_array_index(sentry->posts, Post, i).path;
    if (lifted && sentry->timer) {
        g_clear_handle_id(&sentry->timer, g_source_remove);
        sentry->on_lifted(lifted, sentry->data);
    }
}

static gboolean on_time(gpointer sentry)
{
    ucx_sentry_look(sentry);
    return G_SOURCE_CONTINUE;
}

UcxSentry *ucx_sentry_new(const UcxLimits *limits, const char *cwd, const char *aside,
                          void (*on_lifted)(const char *path, gpointer data), gpointer data)
{
    UcxSentry *sentry = g_new(UcxSentry, 1);
    *sentry = (UcxSentry){g_array_new(FALSE, FALSE, sizeof(Post)), g_strdup(aside),
                          g_timeout_add(LOOK_MS, on_time, sentry), on_lifted, data};
    g_array_set_clear_func(sentry->posts, clear_post);
    UCX_EACH_STRING (name, aside ? ucx_guarded_mount_points : NULL) {
        g_autofree char *path = g_build_filename(cwd, name, NULL);
        add_post(sentry, cwd, path);
    }
    for (guint i = 0; aside && i < limits->fixed->len; i++)
        add_post(sentry, cwd, limits->fixed->pdata[i]);
    for (guint i = 0; i < limits->hidden->len; i++)
        add_post(sentry, cwd, limits->hidden->pdata[i]);
    for (guint i = 0; i < limits->veils->len; i++)
        add_post(sentry, cwd, ((UcxVeil *)limits->veils->pdata[i])->real);
    return sentry;
}

void ucx_sentry_free(UcxSentry *sentry)
{
    g_clear_handle_id(&sentry->timer, g_source_remove);
    g_array_unref(sentry->posts);
    g_free(sentry->aside);
    g_free(sentry);
}
