/* Finds the best working Codex binary. */
#pragma once
#include <glib.h>

/* `g_auto(UcxBinary) binary = {0}` frees it. */
typedef struct {
    char *path, *version, *source;
} UcxBinary;
void ucx_binary_clear(UcxBinary *binary);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxBinary, ucx_binary_clear)

/* Starts no process while the candidates are as they were. Fails with UCX_EXIT_UNAVAILABLE and the cure. */
gboolean ucx_resolve(UcxBinary *binary, GError **error);
