/* The dashboard's one page, put together from lib/dash/web. Its policy lets no script or style run but its own. */
#pragma once
#include <glib.h>

/* The page that asks the server for its data. The caller frees it. */
char *ucx_dash_page(void);

/* Writes the page with all the data of the run in `dir` to `path` ("-" is stdout), private to the user. It holds one
 * unit's files in memory at a time. */
gboolean ucx_dash_export(const char *dir, const char *path, GError **error);
