#include "store/runs.h"

#include "base/error.h"
#include "base/file.h"
#include "base/os.h"
#include "base/paths.h"
#include "base/text.h"
#include "rights/images.h"
#include "rights/inputs.h"
#include "store/status.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

enum { CLAIM_TRIES = 40, CLAIM_PAUSE_US = 5000 };

char *ucx_runs_create(GError **error)
{
    static const char letters[] = "23456789abcdefghjkmnpqrstuvwxyz";
    g_autofree char *runs = ucx_path_state("runs", NULL);
    if (!ucx_dir_make(runs, error))
        return NULL;
    do {
        char id[] = "r-------";
        for (char *p = id + 1; *p; p++)
            *p = letters[g_random_int_range(0, sizeof letters - 1)];
        g_autofree char *dir = g_build_filename(runs, id, NULL);
        if (mkdir(dir, 0700) == 0)
            return g_steal_pointer(&dir);
    } while (errno == EEXIST);
    ucx_fail_errno(error, "cannot create a run in %s", runs);
    return NULL;
}

typedef struct {
    char *dir;
    struct timespec active;
} Listed;

static int newest_first(gconstpointer a, gconstpointer b)
{
    const struct timespec *x = &((const Listed *)a)->active, *y = &((const Listed *)b)->active;
    return x->tv_sec != y->tv_sec ? (x->tv_sec < y->tv_sec ? 1 : -1) : (int)(y->tv_nsec - x->tv_nsec);
}

static GStrv list(const char *prefix)
{
    g_autofree char *runs = ucx_path_state("runs", NULL);
    g_autoptr(GDir) entries = g_dir_open(runs, 0, NULL);
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Listed));
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *journal = g_build_filename(runs, name, UCX_RUN_JOURNAL, NULL);
        struct stat info;
        if (g_str_has_prefix(name, prefix) && stat(journal, &info) == 0)
            g_array_append_vals(found, &(Listed){g_path_get_dirname(journal), ucx_os_mtime(&info)}, 1);
    }
    g_array_sort(found, newest_first);
    GStrv dirs = g_new0(char *, found->len + 1);
    for (guint i = 0; i < found->len; i++)
        dirs[i] = g_array_index(found, Listed, i).dir;
    return dirs;
}

GStrv ucx_runs_list(void)
{
    return list("");
}

static char *newest_here(GError **error)
{
    g_autofree char *here = ucx_path_real(".", NULL);
    g_auto(GStrv) dirs = list("");
    UCX_EACH_STRING (dir, dirs) {
        g_auto(UcxRunStatus) tally = {0};
        if (ucx_status_load(&tally, dir, NULL) && g_strcmp0(tally.cwd, here) == 0)
            return g_strdup(dir);
    }
    ucx_fail(error, UCX_EXIT_USAGE, "no run was started in %s; name one from: ucx-job list", here);
    return NULL;
}

char *ucx_runs_find(const char *run, GError **error)
{
    if (!run)
        return newest_here(error);
    g_autofree char *journal = ucx_path_state("runs", run, UCX_RUN_JOURNAL, NULL);
    if (!strchr(run, '/') && g_file_test(journal, G_FILE_TEST_EXISTS))
        return g_path_get_dirname(journal);
    g_auto(GStrv) dirs = list(run);
    if (*run && dirs[0] && !dirs[1])
        return g_strdup(dirs[0]);
    ucx_fail(error, UCX_EXIT_USAGE, "%s \"%s\"; see: ucx-job list",
             *run && dirs[0] ? "several runs start with" : "there is no run", run);
    return NULL;
}

const char *ucx_runs_id(const char *dir)
{
    return strrchr(dir, '/') + 1;
}

char *ucx_runs_unit_dir(const char *dir, gint64 n)
{
    return g_strdup_printf("%s/units/%" G_GINT64_FORMAT, dir, n);
}

static char *keep(const char *dir, const char *path, const char *bytes, gsize length, GError **error)
{
    g_autofree char *inputs = g_build_filename(dir, "inputs", NULL);
    g_autofree char *name = g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)bytes, length);
    if (!ucx_dir_make(inputs, error) ||
        (!ucx_file_size(inputs, name) && !ucx_file_put(inputs, name, bytes, length, UCX_WRITE_DURABLE, error)))
        return NULL;
    g_autofree char *source = g_strconcat(name, UCX_INPUT_SOURCE, NULL);
    if (!ucx_file_size(inputs, source) && !ucx_file_put(inputs, source, path, -1, UCX_WRITE_ATOMIC, error))
        return NULL;
    return g_build_filename(inputs, name, NULL);
}

char *ucx_runs_keep(const char *dir, const char *path, char *const *readable, GError **error)
{
    g_autofree char *text = ucx_input_read(path, readable, error);
    return text ? keep(dir, path, text, strlen(text), error) : NULL;
}

gboolean ucx_runs_keep_images(const char *dir, GStrv paths, char *const *readable, GError **error)
{
    for (GStrv path = paths; path && *path; path++) {
        g_autoptr(GBytes) image = ucx_image_read(*path, readable, error);
        char *copy = image ? keep(dir, *path, g_bytes_get_data(image, NULL), g_bytes_get_size(image), error) : NULL;
        if (!copy)
            return FALSE;
        g_free(*path);
        *path = copy;
    }
    return TRUE;
}

int ucx_runs_claim(const char *dir, GError **error)
{
    g_autofree char *path = g_build_filename(dir, UCX_RUN_LOCK, NULL);
    /* Whoever asks whether the run is alive holds the lock for a moment. */
    for (int tries = 0; tries < CLAIM_TRIES; tries++) {
        int fd = ucx_file_lock(path, LOCK_EX | LOCK_NB);
        if (fd < 0 && errno != EWOULDBLOCK)
            ucx_fail_errno(error, "cannot lock %s", path);
        if (fd >= 0 || errno != EWOULDBLOCK)
            return fd;
        g_usleep(CLAIM_PAUSE_US);
    }
    ucx_fail(error, UCX_EXIT_USAGE, "run %s is still running; see: ucx-job wait %s", ucx_runs_id(dir),
             ucx_runs_id(dir));
    return -1;
}

gboolean ucx_runs_alive(const char *dir)
{
    g_autofree char *path = g_build_filename(dir, UCX_RUN_LOCK, NULL);
    g_auto(UcxFd) fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0;
}
