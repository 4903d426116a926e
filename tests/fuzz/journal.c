/* A run's journal, through all that reads one. */
#include "base/file.h"
#include "base/paths.h"
#include "fuzz.h"
#include "hook/outcome.h"
#include "hook/session_runs.h"
#include "job/status.h"
#include "job/watch.h"
#include "print/results.h"
#include "store/runs.h"
#include "store/stats_cache.h"

void fuzz(char *text, gsize length)
{
    g_autofree char *dir = ucx_path_state("runs", "rfuzz", NULL);
    g_assert_true(ucx_dir_make(dir, NULL) && ucx_file_put(dir, UCX_RUN_JOURNAL, text, length, UCX_WRITE_ATOMIC, NULL));
    g_auto(UcxStatsCache) totals = {0};
    g_autoptr(UcxSettings) settings = ucx_settings_new();
    ucx_stats_cache_load(&totals, dir, UCX_TOTALS_READ_ONLY, NULL);
    for (gboolean brief = FALSE; brief <= TRUE; brief++) {
        ucx_job_status(dir, brief, NULL);
        ucx_job_list(0, brief);
        ucx_job_logs(dir, &(UcxLogs){.tail = 3, .brief = brief}, NULL);
        ucx_settings_set(settings, UCX_SET_BRIEF, brief ? "1" : "0", UCX_FROM_FLAG, NULL);
        ucx_results_replay(dir, settings, NULL);
    }
    const UcxCall call = {.run = "rfuzz", .session_id = "s", .news = TRUE};
    g_autoptr(cJSON) outcome = ucx_outcome_of_agent(&call, settings, NULL), runs = ucx_session_runs(&call);
    fuzz_assert_prints(outcome);
    fuzz_assert_prints(runs);
    ucx_settings_set(settings, UCX_SET_ANSWERS, "1", UCX_FROM_FLAG, NULL);
    ucx_results_replay(dir, settings, NULL);
}
