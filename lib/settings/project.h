/* A project's own settings: a committed file that says how its work is checked. It may be a stranger's, so it grants
 * nothing. It lies in a folder with a guarded name, so no worker changes it. */
#pragma once
#include "settings/settings.h"

#define UCX_PROJECT_FILE ".agents/ultracodex.env"

/* The nearest such file from the real path `dir` up to its repository's root. If there is none it is NULL, or with
 * `to_be` the place for one. The caller frees it. */
char *ucx_project_path(const char *dir, gboolean to_be);

/* Fails unless a project may give the setting that value. */
gboolean ucx_project_allows(UcxSettingId id, const char *value, GError **error);

/* Fails unless `path` is where no worker writes, and is a plain file if it is there. */
gboolean ucx_project_check_place(const char *path, GError **error);

/* Puts the settings of the project that `dir` is in over the saved defaults, as they read from `dir`. Where `granted`
 * has no sandbox, its commands are left out with a warning. */
gboolean ucx_project_apply(UcxSettings *settings, const UcxSettings *granted, const char *dir, GError **error);

/* Makes the commands and globs that came from the project mean the same from the folder `below`, a relative path. */
void ucx_project_descend(UcxSettings *settings, const char *below);

/* Takes the project's checks, which are for edits, from a unit that makes none. */
void ucx_project_spare_reader(UcxSettings *settings);

/* The saved defaults and variables, with the settings of the current directory's project. The caller frees them. */
UcxSettings *ucx_project_defaults(GError **error);
