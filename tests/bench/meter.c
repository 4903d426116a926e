/* meter IDLE REPEAT STDIN STDOUT COMMAND...: runs a command REPEAT times, and prints as JSON what one run costs with
 * all its descendants, orphans included. The sampler of memory sleeps IDLE times as long as it works. Linux only. */
#include "base/file.h"
#include "base/os.h"

#include <fcntl.h>
#include <linux/kcmp.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ORPHAN_GRACE_US = 3 * G_USEC_PER_SEC };

/* `own` is of the ucx- programs alone. Memory is in KiB. */
typedef struct {
    long pss, own_pss, own_fds;
} Load;

typedef struct {
    Load peak;
    long idle;
    int done;
} Sampler;

static long number_after(const char *dir, const char *name, const char *label)
{
    g_autofree char *text = ucx_file_get(dir, name, NULL);
    const char *found = text ? strstr(text, label) : NULL;
    return found ? strtol(found + strlen(label), NULL, 10) : 0;
}

static long count_entries(const char *dir, const char *name)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
    long count = 0;
    while (entries && g_dir_read_name(entries))
        count++;
    return count;
}

/* Between vfork and exec a child reports all its parent's memory as its own. */
static gboolean shares_memory(const char *pid, const char *parent)
{
    pid_t other = g_str_equal(parent, "self") ? getpid() : strtol(parent, NULL, 10);
    return syscall(SYS_kcmp, (pid_t)strtol(pid, NULL, 10), other, KCMP_VM, 0, 0) == 0;
}

static void add_descendants(Load *load, const char *parent)
{
    g_autofree char *tasks = g_strdup_printf("/proc/%s/task", parent);
    g_autoptr(GDir) threads = g_dir_open(tasks, 0, NULL);
    for (const char *thread; threads && (thread = g_dir_read_name(threads));) {
        g_autofree char *task = g_build_filename(tasks, thread, NULL), *children = ucx_file_get(task, "children", NULL);
        g_auto(GStrv) pids = g_strsplit(children ? children : "", " ", -1);
        for (GStrv pid = pids; *pid && **pid; pid++) {
            g_autofree char *dir = g_build_filename("/proc", *pid, NULL), *name = ucx_file_get(dir, "comm", NULL);
            long pss = shares_memory(*pid, parent) ? 0 : number_after(dir, "smaps_rollup", "\nPss:");
            load->pss += pss;
            if (name && g_str_has_prefix(name, "ucx-")) {
                load->own_pss += pss;
                load->own_fds += count_entries(dir, "fd");
            }
            add_descendants(load, *pid);
        }
    }
}

static double seconds_of(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

static gpointer sample(gpointer data)
{
    Sampler *sampler = data;
    while (!g_atomic_int_get(&sampler->done)) {
        double start = seconds_of(CLOCK_THREAD_CPUTIME_ID);
        Load now = {0}, *peak = &sampler->peak;
        add_descendants(&now, "self");
        *peak = (Load){MAX(peak->pss, now.pss), MAX(peak->own_pss, now.own_pss), MAX(peak->own_fds, now.own_fds)};
        g_usleep((seconds_of(CLOCK_THREAD_CPUTIME_ID) - start) * sampler->idle * G_USEC_PER_SEC);
    }
    return NULL;
}

/* Spawns without a copy of this process, whose cost would hide that of a small command. */
static int run(char **command, const char *in, const char *out)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, in, O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, out, O_WRONLY | O_CREAT | O_APPEND, 0600);
    pid_t pid;
    int status = W_EXITCODE(127, 0);
    if (posix_spawn(&pid, command[0], &files, NULL, command, environ) == 0)
        waitpid(pid, &status, 0);
    posix_spawn_file_actions_destroy(&files);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static void await_orphans(void)
{
    gint64 deadline = g_get_monotonic_time() + ORPHAN_GRACE_US;
    for (pid_t pid; (pid = waitpid(-1, NULL, WNOHANG)) >= 0 && g_get_monotonic_time() < deadline;)
        if (pid == 0)
            g_usleep(1000);
    ucx_os_kill_orphans();
}

int main(int argc, char **argv)
{
    g_autofree char *program = argc > 5 ? g_find_program_in_path(argv[5]) : NULL;
    if (!program || access("/proc/thread-self/children", R_OK) != 0) {
        fputs("meter: no such command, or this kernel does not list children in /proc\n", stderr);
        return 2;
    }
    argv[5] = program;
    long repeat = strtol(argv[2], NULL, 10);
    ucx_os_adopt_orphans();
    Sampler sampler = {.idle = strtol(argv[1], NULL, 10)};
    GThread *thread = g_thread_new("sampler", sample, &sampler);
    double start = seconds_of(CLOCK_MONOTONIC);
    int code = 0;
    for (long i = 0; i < repeat && code == 0; i++)
        code = run(argv + 5, argv[3], argv[4]);
    double wall = seconds_of(CLOCK_MONOTONIC) - start;
    await_orphans();
    g_atomic_int_set(&sampler.done, TRUE);
    g_thread_join(thread);
    struct rusage used;
    getrusage(RUSAGE_CHILDREN, &used);
    double cpu = used.ru_utime.tv_sec + used.ru_stime.tv_sec + (used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6;
    printf("{\"wall\":%f,\"cpu\":%f,\"pss\":%f,\"ownPss\":%f,\"ownFds\":%ld}\n", wall / repeat, cpu / repeat,
           sampler.peak.pss / 1024.0, sampler.peak.own_pss / 1024.0, sampler.peak.own_fds);
    return code;
}
