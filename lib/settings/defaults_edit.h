/* Changes the file of saved defaults: atomically, one process at a time, and keeping its comments and other lines. */
#pragma once
#include <glib.h>

/* Checks `value` and saves it under `key`, which is as for ucx_defaults_find. Paths are saved absolute. `project` is
 * the path of a project's file to change instead, or NULL. */
gboolean ucx_saving_set(const char *project, const char *key, const char *value, GError **error);

/* Removes the lines of `key`, also when it names no setting and so keeps the file from being read. */
gboolean ucx_saving_unset(const char *project, const char *key, GError **error);

/* Saves what another such file sets, unless it is saved already. It warns of each line that it cannot take. */
gboolean ucx_saving_import(const char *path, GError **error);
