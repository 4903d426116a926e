#include "launch/detach.h"

#include "base/error.h"
#include "base/file.h"
#include "base/record.h"
#include "store/runs.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <sys/wait.h>

static void redirect(int fd, const char *path, int flags)
{
    g_auto(UcxFd) opened = open(path, flags | O_CLOEXEC, 0600);
    dup2(opened, fd);
}

static G_NORETURN void wait_for_release(int fd, pid_t child)
{
    char byte;
    gssize got;
    while ((got = read(fd, &byte, 1)) < 0 && errno == EINTR)
        continue;
    int status = 0;
    if (got != 1)
        waitpid(child, &status, 0);
    _exit(WIFSIGNALED(status) ? UCX_EXIT_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status));
}

int ucx_detach(GError **error)
{
    int ends[2];
    if (!g_unix_open_pipe(ends, FD_CLOEXEC, error))
        return -1;
    pid_t child = fork();
    if (child > 0) {
        close(ends[1]);
        wait_for_release(ends[0], child);
    }
    if (child < 0) {
        ucx_fail_errno(error, "cannot detach");
        ucx_fd_clear(&ends[1]);
    } else {
        setsid();
        redirect(STDIN_FILENO, "/dev/null", O_RDONLY);
    }
    close(ends[0]);
    return ends[1];
}

void ucx_detach_stderr(const char *dir)
{
    g_autofree char *path = g_build_filename(dir, UCX_RUN_STDERR, NULL);
    redirect(STDERR_FILENO, path, O_WRONLY | O_CREAT | O_APPEND);
}

void ucx_detach_release(int fd, const char *dir)
{
    g_autoptr(cJSON) launch = ucx_record_new("launch");
    g_autofree char *journal = g_build_filename(dir, UCX_RUN_JOURNAL, NULL);
    g_autofree char *next = g_strconcat("ucx-job wait ", ucx_runs_id(dir), " --result --brief", NULL);
    ucx_json_add_string(launch, "run", ucx_runs_id(dir));
    ucx_json_add_int(launch, "pid", getpid());
    ucx_json_add_string(launch, "dir", dir);
    ucx_json_add_string(launch, "journal", journal);
    ucx_json_add_string(launch, "next", next);
    ucx_json_print_line(launch);
    redirect(STDOUT_FILENO, "/dev/null", O_WRONLY);
    ucx_detach_stderr(dir);
    ucx_file_write_all(fd, "", 1);
    close(fd);
}
