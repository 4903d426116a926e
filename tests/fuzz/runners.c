/* The output of a check, as if it had passed and as if it had failed. */
#include "judge/runners.h"

#include "fuzz.h"

#include <string.h>

void fuzz(char *text, gsize length G_GNUC_UNUSED)
{
    g_autofree char *output = g_utf8_make_valid(text, -1);
    g_auto(UcxTestReport) report = {0}, passing = {0};
    ucx_runners_read(&passing, output, FALSE);
    g_assert_true(!passing.cause && !passing.excerpt);
    ucx_runners_read(&report, output, TRUE);
    g_assert_true(report.passed >= 0 && report.failed >= 0 && report.skipped >= 0);
    g_assert_true(ucx_runners_no_worse(&report, &report) == report.all_named);
    if (!*output)
        return;
    g_assert_true(g_utf8_validate(report.cause, -1, NULL) && !strchr(report.cause, '\n'));
    g_assert_true(g_utf8_validate(report.excerpt, -1, NULL) && strlen(report.excerpt) <= 4000);
}
