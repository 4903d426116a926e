#include "base/os.h"

#ifndef __APPLE__
#include "base/family.h"
#include "base/file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *ucx_os_name(void)
{
    return "linux";
}

struct timespec ucx_os_mtime(const struct stat *info)
{
    return info->st_mtim;
}

struct timespec ucx_os_ctime(const struct stat *info)
{
    return info->st_ctim;
}

gint64 ucx_os_peak_mib(const struct rusage *usage)
{
    return usage->ru_maxrss >> 10;
}

char *ucx_os_copies_dir(void)
{
    return g_strdup_printf("/var/tmp/ultracodex-%u", (guint)getuid());
}

#ifndef UCX_LINUX

char *ucx_os_executable(void)
{
    /* ucx_main keeps argv[0] as the application's name. */
    g_autofree char *found = g_find_program_in_path(g_get_application_name());
    char *real = found ? realpath(found, NULL) : NULL;
    return real ? real : g_strdup(g_get_application_name());
}

/* It lists none on a system with no /proc of this form. */
static void list_processes(GArray *processes)
{
    enum { PARENT = 1, SESSION = 3, BORN = 19 }; /* the words of `stat` after the name */
    g_autoptr(GDir) dir = g_dir_open("/proc", 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *file = g_strconcat(name, "/stat", NULL);
        g_autofree char *text = g_ascii_isdigit(*name) ? ucx_file_get("/proc", file, NULL) : NULL;
        const char *rest = text ? g_strrstr(text, ") ") : NULL;
        g_auto(GStrv) words = g_strsplit(rest ? rest + 2 : "", " ", -1);
        if (g_strv_length(words) <= BORN || *words[0] == 'Z')
            continue;
        UcxProcess process = {strtol(name, NULL, 10), strtol(words[PARENT], NULL, 10), strtol(words[SESSION], NULL, 10),
                              strtoll(words[BORN], NULL, 10)};
        g_array_append_val(processes, process);
    }
}

void ucx_os_adopt_orphans(void)
{
    ucx_family_follow(list_processes);
}

void ucx_os_kill_orphans(void)
{
    ucx_family_kill(ucx_family_follow(list_processes));
}

int ucx_os_watch(const char *path G_GNUC_UNUSED)
{
    return -1;
}

gboolean ucx_os_copy(int from, int dir, const char *name, gboolean *cloned)
{
    g_auto(UcxFd) to = openat(dir, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    *cloned = FALSE;
    return to >= 0 && ucx_file_pour(from, to);
}

#endif
#endif
