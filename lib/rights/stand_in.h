/* What looks secret, in variables and in files of settings, and what stands in for it there. */
#pragma once
#include <glib.h>

/* As long as the keys that programs insist on. */
#define UCX_STAND_IN "withheld-by-ultracodex-000000000"

/* The names in `environment` that look secret. The caller frees them. */
GStrv ucx_secret_variables(char *const *environment);

/* `bytes` with each secret value replaced, or NULL if they have none. What is not text is all taken for secret. The
 * names of the values are added to `names`, which frees them and may be NULL. The caller frees the text. */
char *ucx_stand_in_make(const char *bytes, gsize length, GPtrArray *names);

/* The stand-in of `original`, as it was since `edited`, with each secret back under its name. NULL if
 * one would be lost, or a stand-in value remain. The caller frees it. */
char *ucx_stand_in_undo(const char *edited, const char *original);
