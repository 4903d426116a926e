/* A run's totals: summed from its journal, cached beside it, and kept in STATE/totals once the run is pruned. */
#pragma once
#include "store/stats.h"

/* It owns its members; `g_auto(UcxStatsCache) totals = {0}` frees them. */
typedef struct {
    char *run, *session;
    gint64 started, latest; /* the times of its first and last events, in ms since the epoch */
    gint64 offset;          /* the journal's byte up to which this is the sum */
    UcxStats sums;
} UcxStatsCache;

void ucx_stats_cache_clear(UcxStatsCache *totals);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxStatsCache, ucx_stats_cache_clear)

typedef enum {
    UCX_TOTALS_READ_ONLY,
    UCX_TOTALS_CACHE, /* write the cache of a run that is not alive, if it is stale */
} UcxTotalsMode;

/* Fills zeroed totals. It fails as ucx_journal_read does. */
gboolean ucx_stats_cache_load(UcxStatsCache *totals, const char *dir, UcxTotalsMode mode, GError **error);

/* For the run's ucx-batch, after its last event: writes the cache, so that no report has to read the journal. */
void ucx_stats_cache_update(const char *dir);

/* Counts bytes of the run's results, answers or patches that were printed to a caller. It fails silently. */
void ucx_stats_cache_add_returned(const char *dir, gsize bytes);

/* Keeps the totals of a run that is about to be removed; do not remove it if this fails. Calling it again replaces
 * what was kept, and nothing kept counts for as long as the run's journal is there. */
gboolean ucx_stats_cache_keep(const char *dir, GError **error);

/* `totals` lives until the callback returns. Its `run` is NULL if all it tells of is damage. */
typedef void (*UcxTotalsFunc)(const UcxStatsCache *totals, gpointer data);

/* Calls `func` once for each run, present or pruned, whose id starts with `prefix`. */
void ucx_stats_cache_each(const char *prefix, UcxTotalsMode mode, UcxTotalsFunc func, gpointer data);
