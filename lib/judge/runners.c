#include "judge/runners.h"

#include "base/text.h"

void ucx_test_report_clear(UcxTestReport *report)
{
    g_strfreev(report->failing);
    g_free(report->cause);
    g_free(report->excerpt);
    *report = (UcxTestReport){0};
}

void ucx_runners_read(UcxTestReport *report, const char *output, gboolean failed)
{
    if (!failed || !*output)
        return;
    report->cause = ucx_text_line(output, 240);
    report->excerpt = ucx_text_tail(output, 4000);
}

gboolean ucx_runners_no_worse(const UcxTestReport *now, const UcxTestReport *before)
{
    UCX_EACH_STRING (name, now->failing)
        if (!ucx_list_has(before->failing, name))
            return FALSE;
    return now->all_named && before->all_named && now->passed + now->failed >= before->passed + before->failed;
}
