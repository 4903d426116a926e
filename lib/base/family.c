#include "base/family.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LOOK_EVERY_MS = 200, MOST_ROUNDS = 100 };

struct UcxFamily {
    GMutex mutex;
    pid_t root;
    UcxListFunc list;
    GArray *members; /* as last seen */
};

UcxFamily *ucx_family_new(pid_t root, UcxListFunc list)
{
    UcxFamily *family = g_new(UcxFamily, 1);
    *family = (UcxFamily){.root = root, .list = list, .members = g_array_new(FALSE, FALSE, sizeof(UcxProcess))};
    g_mutex_init(&family->mutex);
    return family;
}

void ucx_family_free(UcxFamily *family)
{
    g_mutex_clear(&family->mutex);
    g_array_unref(family->members);
    g_free(family);
}

/* A session's number is not given out again while it has a member, but may have been since the last look. */
static gboolean has_new_leader(const GArray *all, const UcxProcess *member)
{
    for (guint i = 0; i < all->len; i++)
        if (g_array_index(all, UcxProcess, i).pid == member->session)
            return g_array_index(all, UcxProcess, i).born > member->born;
    return FALSE;
}

static gboolean was_seen(const UcxFamily *family, const GArray *all, const UcxProcess *process)
{
    for (guint i = 0; i < family->members->len; i++) {
        const UcxProcess *member = &g_array_index(family->members, UcxProcess, i);
        if ((member->pid == process->pid && member->born == process->born) ||
            (member->session == process->session && !has_new_leader(all, member)))
            return TRUE;
    }
    return FALSE;
}

static gboolean is_kin(const GArray *members, const UcxProcess *process)
{
    for (guint i = 0; i < members->len; i++) {
        const UcxProcess *member = &g_array_index(members, UcxProcess, i);
        if (member->pid == process->parent || member->session == process->session)
            return TRUE;
    }
    return FALSE;
}

GArray *ucx_family_look(UcxFamily *family)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&family->mutex);
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(UcxProcess));
    family->list(all);
    g_autoptr(GArray) rest = g_array_copy(all);
    GArray *members = g_array_new(FALSE, FALSE, sizeof(UcxProcess)), *pids = g_array_new(FALSE, FALSE, sizeof(pid_t));
    pid_t own = getsid(family->root);
    for (guint before = G_MAXUINT; before != members->len;) {
        before = members->len;
        for (guint i = rest->len; i-- > 0;) {
            UcxProcess process = g_array_index(rest, UcxProcess, i);
            if (process.session == own ||
                !(process.parent == family->root || was_seen(family, all, &process) || is_kin(members, &process)))
                continue;
            g_array_append_val(members, process);
            g_array_append_val(pids, process.pid);
            g_array_remove_index_fast(rest, i);
        }
    }
    g_array_unref(family->members);
    family->members = members;
    return pids;
}

static gpointer keep_looking(gpointer family)
{
    for (;; g_usleep(LOOK_EVERY_MS * G_TIME_SPAN_MILLISECOND))
        g_array_unref(ucx_family_look(family));
    return NULL;
}

UcxFamily *ucx_family_follow(UcxListFunc list)
{
    static UcxFamily *ours;
    if (g_once_init_enter(&ours)) {
        UcxFamily *family = ucx_family_new(getpid(), list);
        g_thread_unref(g_thread_new("family", keep_looking, family));
        g_once_init_leave(&ours, family);
    }
    return ours;
}

void ucx_family_kill(UcxFamily *family)
{
    /* One may have forked since the look, so go round until there is none. */
    for (guint round = 0, killed = 1; killed && round < MOST_ROUNDS; round++) {
        g_autoptr(GArray) pids = ucx_family_look(family);
        killed = 0;
        for (guint i = 0; i < pids->len; i++) {
            pid_t pid = g_array_index(pids, pid_t, i);
            if (kill(pid, SIGKILL) != 0)
                continue;
            killed++;
            waitpid(pid, NULL, 0);
        }
    }
}
