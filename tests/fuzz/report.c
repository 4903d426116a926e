/* Lines that ucx-report reads: as Claude Code's transcript, as the hook's decisions, and as results. */
#include "report/report.h"
#include "base/file.h"
#include "base/paths.h"
#include "fuzz.h"

static void show(const UcxQuery *query)
{
    g_autoptr(UcxReport) report = ucx_report_new(query, NULL);
    if (!report)
        return;
    g_autoptr(cJSON) json = ucx_report_to_json(report);
    g_autofree char *text = ucx_report_to_text(report, FALSE);
    fuzz_assert_prints(json);
    g_assert_true(g_utf8_validate(text, -1, NULL));
}

void fuzz(char *text, gsize length)
{
    static char *const prices[] = {"claude=3/0.3/15", "gpt-6-sol=1/0.1/8", NULL};
    g_autofree char *home = ucx_path_claude_home(), *project = g_build_filename(home, "projects", "p", NULL);
    g_autofree char *state = ucx_path_state(NULL), *lines = g_build_filename(project, "fuzz.jsonl", NULL);
    g_assert_true(ucx_dir_make(project, NULL) && ucx_dir_make(state, NULL) &&
                  ucx_file_put(project, "fuzz.jsonl", text, length, UCX_WRITE_ATOMIC, NULL) &&
                  ucx_file_put(state, "decisions.jsonl", text, length, UCX_WRITE_ATOMIC, NULL));
    show(&(UcxQuery){.since = 1000, .session = "fuzz", .prices = prices, .mode = UCX_TOTALS_READ_ONLY});
    show(&(UcxQuery){.results = lines, .prices = prices, .mode = UCX_TOTALS_READ_ONLY});
}
