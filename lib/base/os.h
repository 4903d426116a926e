/* What differs between systems. Each has one file: os_linux.c, os_macos.c, and os_posix.c for what is standard. */
#pragma once
#include <glib.h>
#include <sys/resource.h>
#include <sys/stat.h>

/* `make CPPFLAGS=-DUCX_PORTABLE` builds on Linux without the calls that only Linux has. */
#if defined(__linux__) && !defined(UCX_PORTABLE)
#define UCX_LINUX
#endif

/* How the tables in config/ name this system. */
const char *ucx_os_name(void);

/* The real path of the running program. The caller frees it. */
char *ucx_os_executable(void);

/* From now on, a descendant that loses its parent is still ours. It may start a thread. */
void ucx_os_adopt_orphans(void);

/* Kills and reaps every child that is left, adopted ones included, but for those in our own session: a shell may
 * have left us its process substitutions. */
void ucx_os_kill_orphans(void);

/* A descriptor that becomes readable when `path`, a file or a folder, changes; read it empty before waiting again.
 * -1 where there is no such thing: the caller then looks again every UCX_OS_POLL_MS. */
int ucx_os_watch(const char *path);
#define UCX_OS_POLL_MS 200

/* Makes `name` in the open folder `dir` a copy of the open file `from`. `*cloned` tells whether the two share their
 * blocks, so that it took no room. FALSE leaves the cause in errno. */
gboolean ucx_os_copy(int from, int dir, const char *name, gboolean *cloned);

/* When a file's contents last changed, and when anything about it did. */
struct timespec ucx_os_mtime(const struct stat *info);
struct timespec ucx_os_ctime(const struct stat *info);

/* The most memory that a process has had. */
gint64 ucx_os_peak_mib(const struct rusage *usage);

/* The usual folder for copies of trees, which may start with ~/. The caller frees it. */
char *ucx_os_copies_dir(void);
