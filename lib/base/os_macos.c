#include "base/os.h"

#ifdef __APPLE__
#include "base/family.h"
#include "base/file.h"

#include <fcntl.h>
#include <libproc.h>
#include <stdlib.h>
#include <sys/clonefile.h>
#include <unistd.h>

const char *ucx_os_name(void)
{
    return "macos";
}

struct timespec ucx_os_mtime(const struct stat *info)
{
    return info->st_mtimespec;
}

struct timespec ucx_os_ctime(const struct stat *info)
{
    return info->st_ctimespec;
}

gint64 ucx_os_peak_mib(const struct rusage *usage)
{
    return usage->ru_maxrss >> 20;
}

char *ucx_os_copies_dir(void)
{
    return g_strdup("~/Library/Caches/ultracodex");
}

char *ucx_os_executable(void)
{
    char path[PROC_PIDPATHINFO_MAXSIZE];
    return g_strdup(proc_pidpath(getpid(), path, sizeof path) > 0 ? path : g_get_application_name());
}

/* The user's own, which alone we may kill. A zombie has no record. */
static void list_processes(GArray *processes)
{
    int bytes = 2 * proc_listpids(PROC_UID_ONLY, getuid(), NULL, 0);
    g_autofree pid_t *pids = g_malloc(MAX(bytes, 0));
    bytes = pids ? proc_listpids(PROC_UID_ONLY, getuid(), pids, bytes) : 0;
    for (int i = 0; i < bytes / (int)sizeof *pids; i++) {
        struct proc_bsdinfo info;
        if (proc_pidinfo(pids[i], PROC_PIDTBSDINFO, 0, &info, sizeof info) != sizeof info)
            continue;
        UcxProcess process = {pids[i], (pid_t)info.pbi_ppid, getsid(pids[i]),
                              (gint64)(info.pbi_start_tvsec * G_USEC_PER_SEC + info.pbi_start_tvusec)};
        if (process.session > 0)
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
    if ((*cloned = fclonefileat(from, dir, name, 0) == 0))
        return TRUE;
    g_auto(UcxFd) to = openat(dir, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return to >= 0 && ucx_file_pour(from, to);
}

#endif
