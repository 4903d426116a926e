/* A review's findings as SARIF 2.1.0. */
#pragma once
#include "base/json.h"

/* `findings` holds UcxFinding. `error`, which may be NULL, makes the log's run unsuccessful; `notes`, which may be
 * NULL, become warnings. The caller frees it. */
cJSON *ucx_sarif_log(const GPtrArray *findings, const char *error, GStrv notes);
