#include "base/os.h"

#ifdef UCX_LINUX
#include "base/file.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

char *ucx_os_executable(void)
{
    return g_file_read_link("/proc/self/exe", NULL);
}

void ucx_os_adopt_orphans(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

static gboolean is_our_child(const char *pid)
{
    /* Waiting succeeds for our own children alone, and WNOWAIT leaves them as they are. */
    siginfo_t info;
    return g_ascii_isdigit(*pid) && waitid(P_PID, strtol(pid, NULL, 10), &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

void ucx_os_kill_orphans(void)
{
    /* Each death can hand us more children, so go round until there is none. */
    for (siginfo_t info; waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;) {
        g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
        guint killed = 0;
        for (const char *name; processes && (name = g_dir_read_name(processes));) {
            pid_t pid = strtol(name, NULL, 10);
            if (is_our_child(name) && getsid(pid) != getsid(0) && kill(pid, SIGKILL) == 0)
                killed += waitpid(pid, NULL, 0) == pid;
        }
        if (!killed)
            return;
    }
}

int ucx_os_watch(const char *path)
{
    int fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    if (fd < 0 || inotify_add_watch(fd, path, IN_MODIFY | IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVED_TO) >= 0)
        return fd;
    close(fd);
    return -1;
}

gboolean ucx_os_copy(int from, int dir, const char *name, gboolean *cloned)
{
    g_auto(UcxFd) to = openat(dir, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    *cloned = to >= 0 && ioctl(to, FICLONE, from) == 0;
    return *cloned || (to >= 0 && ucx_file_pour(from, to));
}

#endif
