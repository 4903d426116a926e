/* Saved workflows: those of the project around `cwd`, then the user's, then the built-in ones. Errors are
 * UCX_EXIT_USAGE, and the caller frees what is returned. */
#pragma once
#include "workflow/script.h"

/* All of them in the order of precedence, inspected: an array of UcxScript. */
GPtrArray *ucx_library_list(const char *cwd);

/* The first whose file or `meta` has that name. It may have a fault. */
UcxScript *ucx_library_find(const char *cwd, const char *name, GError **error);

/* The script at `path` from `cwd`, for another script: it must be inside `cwd` or a folder of saved workflows. */
UcxScript *ucx_library_open(const char *cwd, const char *path, GError **error);

/* Saves `script` under `name` for the project or the user, approved, and returns the path. */
char *ucx_library_save(const char *cwd, const UcxScript *script, const char *name, UcxScope scope, gboolean replace,
                       GError **error);

/* Deletes the one that `name` finds, and returns its path. */
char *ucx_library_delete(const char *cwd, const char *name, GError **error);

/* Whether `script` may run. One that came with the project needs approval once for each content: `permission` "allow"
 * gives it, "deny" refuses even an approved one, and "ask" or NULL asks if `may_ask` and there is a terminal. */
gboolean ucx_library_permit(const UcxScript *script, const char *permission, gboolean may_ask, GError **error);
