/* Turns a journal into totals, in memory that grows only with the units that run at once. */
#pragma once
#include "store/stats_cache.h"

/* Fills zeroed totals from the journal in `dir`. It fails as ucx_journal_read does. */
gboolean ucx_stats_read_run(UcxStatsCache *totals, const char *dir, GError **error);
