#include "store/copies.h"

#include "base/error.h"
#include "base/file.h"
#include "base/os.h"
#include "base/paths.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define TO_COPY "copy"
#define TO_SLOT ".slot"

static char *all_copies(const char *chosen)
{
    g_autofree char *usual = ucx_os_copies_dir();
    return ucx_path_real(chosen ? chosen : usual, NULL);
}

static gboolean point(const char *dir, const char *name, const char *target)
{
    g_autofree char *link = g_build_filename(dir, name, NULL), *now = g_file_read_link(link, NULL);
    return g_strcmp0(now, target) == 0 || ((unlink(link) == 0 || errno == ENOENT) && symlink(target, link) == 0);
}

/* Anyone may make a folder in /var/tmp, or a link. */
static gboolean is_ours(const char *all, const char *chosen)
{
    struct stat info;
    return lstat(all, &info) == 0 && info.st_uid == getuid() && (chosen || !(info.st_mode & (S_IRWXG | S_IRWXO)));
}

char *ucx_copies_place(const char *chosen, const char *dir, GError **error)
{
    g_autofree char *all = all_copies(chosen), *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, dir, -1);
    g_autofree char *place = g_strdup_printf("%s/%.12s", all, hash);
    if (!ucx_dir_make(all, error))
        return NULL;
    if (!is_ours(all, chosen))
        ucx_fail(error, UCX_EXIT_USAGE, "%s is not yours alone; name another folder with: ucx-config set copies DIR",
                 all);
    else if (!point(dir, TO_COPY, place) || (mkdir(place, 0700) != 0 && errno != EEXIST) || !point(place, TO_SLOT, dir))
        ucx_fail_errno(error, "cannot create %s", place);
    else
        return g_steal_pointer(&place);
    return NULL;
}

char *ucx_copies_of(const char *dir)
{
    g_autofree char *link = g_build_filename(dir, TO_COPY, NULL);
    return g_file_read_link(link, NULL);
}

void ucx_copies_sweep(const char *chosen)
{
    g_autofree char *all = all_copies(chosen);
    g_autoptr(GDir) dir = is_ours(all, chosen) ? g_dir_open(all, 0, NULL) : NULL;
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *place = g_build_filename(all, name, NULL), *link = g_build_filename(place, TO_SLOT, NULL);
        g_autofree char *slot = g_file_read_link(link, NULL), *its = slot ? ucx_copies_of(slot) : NULL;
        if (slot && g_strcmp0(its, place) != 0)
            ucx_dir_remove(place, NULL);
    }
}
