/* Reads what test runners and compilers print, by config/judge/runners.ini. Any thread may call these. */
#pragma once
#include <glib.h>

/* What one run of a check showed. `g_auto(UcxTestReport) report = {0}` frees it. */
typedef struct {
    gboolean counted;               /* a runner said how many tests there were; else the counts are 0 */
    gint64 passed, failed, skipped; /* over all the runners and packages of the command */
    GStrv failing;                  /* sorted names that stay the same from run to run; NULL if there are none */
    gboolean all_named;             /* tests failed, `failing` has each of them, and nothing else is seen to be wrong */
    char *cause;                    /* one line: the first failing test and its message, or the first error */
    char *excerpt;                  /* at most 4,000 bytes of the output, those that hold the failures first */
} UcxTestReport;

void ucx_test_report_clear(UcxTestReport *report);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxTestReport, ucx_test_report_clear)

/* Fills a zeroed report from a command's whole output: valid UTF-8, colours and all. Only if it `failed` are `cause`
 * and `excerpt` set, and then whenever there is any output. */
void ucx_runners_read(UcxTestReport *report, const char *output, gboolean failed);

/* Whether `now`, which failed, is no worse than `before`: both name all their failures, none is new, and no test has
 * gone or come to be skipped. */
gboolean ucx_runners_no_worse(const UcxTestReport *now, const UcxTestReport *before);
