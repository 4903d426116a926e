#include "view/kernel.h"

#include "base/file.h"
#include "base/os.h"

#include <errno.h>

#if defined(UCX_LINUX) && (defined(__x86_64__) || defined(__aarch64__))
#include <fcntl.h>
#include <glib-unix.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#ifdef __x86_64__
#define ARCHITECTURE AUDIT_ARCH_X86_64
#else
#define ARCHITECTURE AUDIT_ARCH_AARCH64
#define SYS_rename SYS_renameat2
#endif

/* Landlock's, which the headers of older systems lack. */
enum { CREATE_RULESET = 444, RESTRICT_SELF = 446, SCOPE_ABSTRACT_SOCKETS = 1 };

void ucx_kernel_shield(void)
{
    prctl(PR_SET_DUMPABLE, 0);
}

gboolean ucx_kernel_whiteout(int dir, const char *name)
{
    return mknodat(dir, name, S_IFCHR, 0) == 0;
}

gboolean ucx_kernel_is_opaque(int dir)
{
    char value;
    return fgetxattr(dir, "user.overlay.opaque", &value, 1) == 1 && value == 'y';
}

gboolean ucx_kernel_can_mark(int dir)
{
    return fsetxattr(dir, "user.ultracodex", "", 0, 0) == 0;
}

int ucx_kernel_watcher(void)
{
    return inotify_init1(IN_CLOEXEC);
}

int ucx_kernel_watch(int watcher, const char *dir)
{
    return inotify_add_watch(watcher, dir, IN_CREATE | IN_MOVED_TO | IN_ONLYDIR | IN_DONT_FOLLOW);
}

void ucx_kernel_arrivals(int watcher, void (*func)(int number, const char *name, gpointer data), gpointer data)
{
    _Alignas(struct inotify_event) char block[1 << 14];
    gssize length = read(watcher, block, sizeof block);
    for (const char *at = block; at < block + length;) {
        const struct inotify_event *event = (const struct inotify_event *)at;
        if (event->len)
            func(event->wd, event->name, data);
        at += sizeof *event + event->len;
    }
}

static gboolean raise_folder(const char *path);

/* Moves all that is in one folder to another, as far as it can. */
static gboolean move_contents(const char *from, const char *to)
{
    g_autoptr(GDir) dir = g_dir_open(from, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *old = g_build_filename(from, name, NULL), *moved = g_build_filename(to, name, NULL);
        if (rename(old, moved) != 0 && !(errno == EXDEV && raise_folder(old) && rename(old, moved) == 0))
            return FALSE;
    }
    return dir != NULL;
}

/* Replaces a folder by one of the upper layer alone that holds the same, or leaves it as it was. */
static gboolean raise_folder(const char *path)
{
    g_autofree char *above = g_path_get_dirname(path), *twin = g_build_filename(above, ".ucx-XXXXXX", NULL);
    struct stat info;
    if (lstat(path, &info) != 0 || !g_mkdtemp(twin))
        return FALSE;
    if (move_contents(path, twin) && rename(twin, path) == 0) {
        utimensat(AT_FDCWD, path, (struct timespec[]){info.st_atim, info.st_mtim}, 0);
        return chmod(path, info.st_mode & ALLPERMS) == 0;
    }
    move_contents(twin, path);
    rmdir(twin);
    return FALSE;
}

/* A path that another process gave the kernel, as we can open it; NULL if it cannot be read. */
static char *read_path(pid_t pid, int dir, guint64 address)
{
    char given[PATH_MAX + 1] = "";
    g_autofree char *name = g_strdup_printf("/proc/%d/mem", pid);
    g_auto(UcxFd) memory = open(name, O_RDONLY | O_CLOEXEC);
    if (memory < 0 || pread(memory, given, PATH_MAX, (off_t)address) <= 0)
        return NULL;
    for (gsize end = strlen(given); end > 1 && given[end - 1] == '/';)
        given[--end] = '\0';
    return *given == '/'     ? g_strdup_printf("/proc/%d/root%s", pid, given)
           : dir == AT_FDCWD ? g_strdup_printf("/proc/%d/cwd/%s", pid, given)
                             : g_strdup_printf("/proc/%d/fd/%d/%s", pid, dir, given);
}

/* Returns whether it has done the rename itself, which is the only way to learn that it needs no help. */
static gboolean help_rename(const struct seccomp_notif *call)
{
    const __u64 *args = call->data.args;
    gboolean at = call->data.nr == SYS_renameat || call->data.nr == SYS_renameat2;
    g_autofree char *from = read_path((pid_t)call->pid, at ? (int)args[0] : AT_FDCWD, args[at]);
    struct stat folder, target;
    if (!from || lstat(from, &folder) != 0 || !S_ISDIR(folder.st_mode))
        return FALSE;
    g_autofree char *to = read_path((pid_t)call->pid, at ? (int)args[2] : AT_FDCWD, args[at ? 3 : 1]);
    g_autofree char *into = to ? g_path_get_dirname(to) : NULL;
    if (!to || stat(into, &target) != 0 || target.st_dev != folder.st_dev)
        return FALSE;
    if (syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, call->data.nr == SYS_renameat2 ? args[4] : 0) == 0)
        return TRUE;
    if (errno == EXDEV)
        raise_folder(from);
    return FALSE;
}

static gboolean on_rename(int listener, GIOCondition condition, gpointer data G_GNUC_UNUSED)
{
    struct seccomp_notif call = {0};
    if (!(condition & G_IO_IN))
        return G_SOURCE_REMOVE;
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) == 0) {
        struct seccomp_notif_resp answer = {.id = call.id};
        answer.flags = help_rename(&call) ? 0 : SECCOMP_USER_NOTIF_FLAG_CONTINUE;
        ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
    }
    return G_SOURCE_CONTINUE;
}

static void watch_renames(void)
{
    enum { WAIT_KILLABLE = 1 << 5 }; /* since Linux 5.19: no signal has a rename that we made start again */
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ARCHITECTURE, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rename, 3, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_renameat, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_renameat2, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
    };
    struct sock_fprog filter = {G_N_ELEMENTS(rules), rules};
    unsigned long flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    int listener = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags | WAIT_KILLABLE, &filter);
    if (listener < 0)
        listener = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter);
    if (listener >= 0)
        g_unix_fd_add(listener, G_IO_IN | G_IO_HUP, on_rename, NULL);
}

void ucx_kernel_confine(void)
{
    const guint64 ruleset[] = {0, 0, SCOPE_ABSTRACT_SOCKETS};
    g_auto(UcxFd) rules = (int)syscall(CREATE_RULESET, ruleset, sizeof ruleset, 0);
    if (rules >= 0)
        syscall(RESTRICT_SELF, rules, 0);
    watch_renames();
}

#else

void ucx_kernel_shield(void)
{
}

void ucx_kernel_confine(void)
{
}

gboolean ucx_kernel_whiteout(int dir G_GNUC_UNUSED, const char *name G_GNUC_UNUSED)
{
    errno = ENOTSUP;
    return FALSE;
}

gboolean ucx_kernel_is_opaque(int dir G_GNUC_UNUSED)
{
    return FALSE;
}

gboolean ucx_kernel_can_mark(int dir G_GNUC_UNUSED)
{
    errno = ENOTSUP;
    return FALSE;
}

int ucx_kernel_watcher(void)
{
    return -1;
}

int ucx_kernel_watch(int watcher G_GNUC_UNUSED, const char *dir G_GNUC_UNUSED)
{
    return -1;
}

void ucx_kernel_arrivals(int watcher G_GNUC_UNUSED, G_GNUC_UNUSED void (*func)(int, const char *, gpointer),
                         gpointer data G_GNUC_UNUSED)
{
}

#endif
