/* Where this user's secret files are, by config/rights/secrets.ini. Any thread may ask. */
#pragma once
#include <glib.h>

/* The real paths of those that exist and are to be hidden, or to show as stand-ins. They are not to be freed. */
const GPtrArray *ucx_secrets_hidden(void);
const GPtrArray *ucx_secrets_veiled(void);

/* Whether a project's file of that name may hold secrets. */
gboolean ucx_secrets_name(const char *name);

/* The stand-in of a file, as by ucx_stand_in_make; NULL too if it cannot be read. */
char *ucx_secrets_stand_in(const char *path, GPtrArray *names);

/* Whether `path` lies in one of `paths`. */
gboolean ucx_paths_hold(const GPtrArray *paths, const char *path);
