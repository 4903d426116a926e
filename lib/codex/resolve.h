/* Finds the best working Codex binary. */
#pragma once
#include "codex/installs.h"

/* `g_auto(UcxBinary) binary = {0}` frees it. */
typedef struct {
    char *path, *version, *source;
} UcxBinary;
void ucx_binary_clear(UcxBinary *binary);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxBinary, ucx_binary_clear)

/* Starts no process while the candidates are as they were. Fails with UCX_EXIT_UNAVAILABLE and the cure. */
gboolean ucx_resolve(UcxBinary *binary, GError **error);

/* Whether ucx_resolve would succeed. It looks no further than PATH if a Codex there works. */
gboolean ucx_resolve_any(void);

/* Every UcxInstall of `machine`, the best first; all others have a `problem`. `refresh` asks each for its version
 * again. If none works, `error` is set as by ucx_resolve and the array is still returned. The caller unrefs it. */
GPtrArray *ucx_resolve_all(const UcxMachine *machine, gboolean refresh, GError **error);
