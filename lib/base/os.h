/* The calls that only some systems have, each with a portable path beside it. */
#pragma once
#include <glib.h>

/* The real path of the running program. The caller frees it. */
char *ucx_os_executable(void);

/* Makes this process the parent of any descendant that loses its own. Elsewhere it does nothing. */
void ucx_os_adopt_orphans(void);

/* Kills and reaps every child that is left, adopted ones included, but for those in our own session: a shell may
 * have left us its process substitutions. Elsewhere it does nothing. */
void ucx_os_kill_orphans(void);

/* A descriptor that becomes readable when `path`, a file or a folder, changes; read it empty before waiting again.
 * -1 where there is no such thing: the caller then looks again every UCX_OS_POLL_MS. */
int ucx_os_watch(const char *path);
#define UCX_OS_POLL_MS 200

/* Makes `name` in the open folder `dir` a copy of the open file `from`. `*cloned` tells whether the two share their
 * blocks, so that it took no room. FALSE leaves the cause in errno. */
gboolean ucx_os_copy(int from, int dir, const char *name, gboolean *cloned);
