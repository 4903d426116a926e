/* What the dashboard is told of runs, live or in an export. Nothing here writes to the state. The caller frees each
 * result. */
#pragma once
#include "base/json.h"

/* A run's tally, with its "args" and its first unit's "label"; NULL if it cannot be read. */
cJSON *ucx_dash_listed(const char *dir);

/* {"runs": those of the `limit` most recently active runs, "total": how many there are} */
cJSON *ucx_dash_runs(guint limit);

/* {"tally", "events": those from the journal's byte `*offset` on, "offset", "more": whether to ask again at once}, as
 * text. It moves `*offset` past the events. */
char *ucx_dash_run(const char *dir, gint64 *offset, gboolean *more, GError **error);

/* As ucx-report --json prints it, with the user's prices. */
cJSON *ucx_dash_report(const char *run, gint64 since, GError **error);
