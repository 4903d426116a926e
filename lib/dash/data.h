/* What the dashboard is told, live or in an export. Nothing here writes to the state. The caller frees each result. */
#pragma once
#include "report/report.h"

/* The most of one unit's file that is shown. */
#define UCX_DASH_MAX_FILE_BYTES (1 << 20)

/* {"runs": the tallies of the `limit` most recently active runs, each with its first unit's "label", "total": how
 * many there are} */
cJSON *ucx_dash_runs(guint limit);

/* {"tally", "events": those from the journal's byte `*offset` on, "offset", "more": whether to ask again at once}, as
 * text. It moves `*offset` past the events. */
char *ucx_dash_run(const char *dir, gint64 *offset, gboolean *more, GError **error);

/* {"prompt", "answer", "patch", "verify"}: for each file that there is, {"text", "size", "cut"}. */
cJSON *ucx_dash_unit(const char *dir, gint64 n);

/* As ucx-report --json prints it, with the user's prices. */
cJSON *ucx_dash_report(const char *run, gint64 since, GError **error);
