/* Finding orphans without the kernel's help: on made-up tables of processes, and with this system's own calls. */
#include "base/family.h"
#include "base/os.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* Above any real pid. */
enum { WORKER = 10000001, CODEX, COMMAND, DAEMON, STRANGER };

static const UcxProcess *table;

static void list(GArray *processes)
{
    for (const UcxProcess *row = table; row->pid; row++)
        g_array_append_vals(processes, row, 1);
}

/* The family in `rows`, as a bit for each process. */
static guint look(UcxFamily *family, const UcxProcess *rows)
{
    table = rows;
    g_autoptr(GArray) pids = ucx_family_look(family);
    guint found = 0;
    for (guint i = 0; i < pids->len; i++)
        found |= 1U << (g_array_index(pids, pid_t, i) - WORKER);
    return found;
}

#define LOOK(...) look(family, (UcxProcess[]){__VA_ARGS__, {0}})
#define BIT(pid) (1U << ((pid)-WORKER))

static void test_orphans(void)
{
    g_autoptr(UcxFamily) family = ucx_family_new(getpid(), list);
    guint found = LOOK({WORKER, getpid(), WORKER, 1}, {CODEX, WORKER, CODEX, 2}, {COMMAND, CODEX, COMMAND, 3},
                       {STRANGER, 1, STRANGER, 1});
    g_assert_cmpuint(found, ==, BIT(WORKER) | BIT(CODEX) | BIT(COMMAND));
    found = LOOK({CODEX, 1, CODEX, 2}, {DAEMON, 1, COMMAND, 4}, {STRANGER, 1, STRANGER, 1});
    g_assert_cmpuint(found, ==, BIT(CODEX) | BIT(DAEMON));
}

static void test_strangers(void)
{
    g_autoptr(UcxFamily) family = ucx_family_new(getpid(), list);
    guint found = LOOK({WORKER, getpid(), WORKER, 1}, {STRANGER, getpid(), getsid(0), 1});
    g_assert_cmpuint(found, ==, BIT(WORKER));
    found = LOOK({WORKER, 1, WORKER, 9}, {DAEMON, WORKER, WORKER, 10});
    g_assert_cmpuint(found, ==, 0);
}

/* The grandchild holds a pipe open for as long as it lives. */
static void test_system(void)
{
    int ends[2];
    char ready;
    g_assert_cmpint(pipe(ends), ==, 0);
    ucx_os_adopt_orphans();
    pid_t child = fork();
    if (child == 0) {
        setsid();
        if (fork() == 0 && (setsid() < 0 || write(ends[1], "", 1) != 1))
            _exit(1);
        alarm(60);
        pause();
        _exit(1);
    }
    close(ends[1]);
    g_assert_cmpint(read(ends[0], &ready, 1), ==, 1);
    ucx_os_kill_orphans();
    g_assert_cmpint(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 30000), ==, 1);
    g_assert_cmpint(read(ends[0], &ready, 1), ==, 0);
    g_assert_cmpint(waitpid(child, NULL, WNOHANG), ==, -1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/family/orphans-stay-in-it", test_orphans);
    g_test_add_func("/family/our-session-and-reused-numbers-stay-out", test_strangers);
    g_test_add_func("/family/this-system-kills-them", test_system);
    return g_test_run();
}
