#include "review/finding.h"

#include "base/text.h"

#include <string.h>

enum { SHORT_TEXT = 300 };

static const char *const severity_names[] = {"", "P0", "P1", "P2", "P3", NULL};
static const char *const verdict_names[] = {"", "CONFIRMED", "PLAUSIBLE", "UNVERIFIED", "REFUTED", NULL};

const UcxMember ucx_finding_members[] = {
    UCX_MEMBER_OF(UcxFinding, severity, ENUM, severity_names),
    UCX_MEMBER(UcxFinding, file, TEXT),
    UCX_MEMBER(UcxFinding, line, INT),
    UCX_MEMBER(UcxFinding, summary, TEXT),
    UCX_MEMBER(UcxFinding, failure_scenario, TEXT),
    UCX_MEMBER_OF(UcxFinding, verdict, ENUM, verdict_names),
    UCX_MEMBER(UcxFinding, evidence, TEXT),
    UCX_MEMBER(UcxFinding, lens, TEXT),
    UCX_MEMBER(UcxFinding, duplicates, JSON),
    UCX_MEMBERS_END,
};

void ucx_finding_free(UcxFinding *finding)
{
    ucx_record_clear(ucx_finding_members, finding);
    g_free(finding);
}

static int by_place(gconstpointer first, gconstpointer second)
{
    const UcxFinding *a = *(const UcxFinding *const *)first, *b = *(const UcxFinding *const *)second;
    int order = strcmp(a->file, b->file);
    if (!order)
        order = (a->line > b->line) - (a->line < b->line);
    if (!order)
        order = g_strcmp0(a->summary, b->summary);
    return order ? order : g_strcmp0(a->failure_scenario, b->failure_scenario);
}

static int by_rank(gconstpointer first, gconstpointer second)
{
    const UcxFinding *a = *(const UcxFinding *const *)first, *b = *(const UcxFinding *const *)second;
    return a->severity != b->severity ? (int)a->severity - (int)b->severity : (int)a->verdict - (int)b->verdict;
}

void ucx_findings_sort(GPtrArray *findings)
{
    g_ptr_array_sort(findings, by_place);
}

static char *one_line(const char *text)
{
    return ucx_text_line(text ? text : "", SHORT_TEXT);
}

char *ucx_findings_list(const GPtrArray *findings)
{
    GString *list = g_string_new(NULL);
    for (guint i = 0; i < findings->len; i++) {
        const UcxFinding *finding = findings->pdata[i];
        g_autofree char *summary = one_line(finding->summary), *scenario = one_line(finding->failure_scenario);
        g_string_append_printf(list, "%u. %s:%" G_GINT64_FORMAT ": %s | %s\n", i, finding->file, finding->line, summary,
                               scenario);
    }
    return g_string_free(list, FALSE);
}

/* The gravest and best proved of a group stands for it. */
static UcxFinding *merge_group(GPtrArray *group)
{
    g_ptr_array_sort(group, by_rank);
    UcxFinding *kept = group->pdata[0];
    if (group->len > 1)
        kept->duplicates = cJSON_CreateArray();
    for (guint i = 1; i < group->len; i++) {
        const UcxFinding *same = group->pdata[i];
        UcxFinding place = {.file = same->file, .line = same->line, .summary = same->summary};
        cJSON_AddItemToArray(kept->duplicates, ucx_record_write(ucx_finding_members, &place, cJSON_CreateObject()));
    }
    return kept;
}

GPtrArray *ucx_findings_merge(const GPtrArray *findings, const cJSON *groups)
{
    GPtrArray *merged = g_ptr_array_new();
    g_autofree gboolean *taken = g_new0(gboolean, findings->len + 1);
    UCX_EACH_JSON (indexes, groups) {
        g_autoptr(GPtrArray) group = g_ptr_array_new();
        UCX_EACH_JSON (index, indexes) {
            if (index->valueint >= 0 && (guint)index->valueint < findings->len && !taken[index->valueint]) {
                taken[index->valueint] = TRUE;
                g_ptr_array_add(group, findings->pdata[index->valueint]);
            }
        }
        if (group->len)
            g_ptr_array_add(merged, merge_group(group));
    }
    for (guint i = 0; i < findings->len; i++)
        if (!taken[i])
            g_ptr_array_add(merged, findings->pdata[i]);
    g_ptr_array_sort(merged, by_rank); /* which is stable */
    return merged;
}

char *ucx_finding_line(const UcxFinding *finding)
{
    g_autofree char *file = ucx_text_line(finding->file, G_MAXINT), *summary = one_line(finding->summary);
    const char *doubt = finding->verdict == UCX_VERDICT_PLAUSIBLE    ? " (plausible)"
                        : finding->verdict == UCX_VERDICT_UNVERIFIED ? " (unverified)"
                                                                     : "";
    return g_strdup_printf("%s:%" G_GINT64_FORMAT ": %s %s%s", file, finding->line, severity_names[finding->severity],
                           summary, doubt);
}
