#include "review/output.h"

#include "base/text.h"
#include "review/finding.h"
#include "review/sarif.h"

#include <stdio.h>

enum { NOTES_SHOWN = 5, DROPPED_SHOWN = 10 };

char *ucx_review_dropped(const UcxEvidence *evidence)
{
    const GPtrArray *dropped = evidence->dropped;
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < MIN(dropped->len, DROPPED_SHOWN); i++) {
        const UcxFileDiff *change = dropped->pdata[i];
        g_string_append_printf(text, "%s%s (%s)", i ? ", " : "", change->path, change->rule);
    }
    if (dropped->len > DROPPED_SHOWN)
        g_string_append_printf(text, " and %u more", dropped->len - DROPPED_SHOWN);
    return ucx_text_line(text->str, G_MAXINT);
}

static void print_changes(const GPtrArray *changes)
{
    for (guint i = 0; i < changes->len; i++) {
        const UcxFileDiff *change = changes->pdata[i];
        g_autofree char *path = ucx_text_line(change->path, G_MAXINT);
        if (change->rule)
            printf("dropped %s (%s)\n", path, change->rule);
        else
            printf("%s %s +%" G_GINT64_FORMAT " -%" G_GINT64_FORMAT "\n", change->status, path, change->added,
                   change->removed);
    }
}

void ucx_review_print_evidence(const UcxReviewSpec *spec, gboolean brief)
{
    if (brief) {
        print_changes(spec->evidence->files);
        print_changes(spec->evidence->dropped);
        return;
    }
    g_autoptr(cJSON) record = ucx_record_new("evidence"), report = ucx_evidence_report(spec->evidence);
    ucx_json_add_int(record, "parts", g_strv_length(spec->parts));
    UCX_EACH_JSON (member, report)
        cJSON_AddItemReferenceToObject(record, member->string, (cJSON *)member);
    ucx_json_print_line(record);
}

cJSON *ucx_review_new_value(const UcxReviewSpec *spec)
{
    cJSON *value = cJSON_CreateObject(), *report = ucx_evidence_report(spec->evidence);
    ucx_json_set(report, "files", cJSON_CreateNumber(spec->evidence->files->len));
    cJSON_AddItemToObject(value, "evidence", report);
    return value;
}

static const char *outcome_name(const UcxReviewOutcome *outcome)
{
    return outcome->error ? "inconclusive" : outcome->findings->len ? "findings" : "clean";
}

cJSON *ucx_review_value(const UcxReviewSpec *spec, const UcxReviewOutcome *outcome)
{
    cJSON *value = ucx_review_new_value(spec);
    ucx_json_add_string(value, "outcome", outcome_name(outcome));
    ucx_json_add_string(value, "summary", outcome->summary);
    cJSON *findings = cJSON_AddArrayToObject(value, "findings");
    for (guint i = 0; i < outcome->findings->len; i++)
        cJSON_AddItemToArray(findings,
                             ucx_record_write(ucx_finding_members, outcome->findings->pdata[i], cJSON_CreateObject()));
    if (*outcome->degraded)
        cJSON_AddItemToObject(value, "degraded", ucx_json_from_list(outcome->degraded));
    ucx_json_add_string(value, "level", spec->level);
    cJSON_AddItemToObject(value, "lenses", ucx_json_from_list(outcome->lenses));
    ucx_json_add_int(value, "candidates", outcome->candidates);
    ucx_json_add_int(value, "refuted", outcome->refuted);
    return value;
}

static char *brief_of(const UcxReviewOutcome *outcome, const char *unreviewed)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < outcome->findings->len; i++) {
        g_autofree char *line = ucx_finding_line(outcome->findings->pdata[i]);
        g_string_append_printf(text, "%s\n", line);
    }
    g_string_append_printf(text, "%s: %u reported, %" G_GINT64_FORMAT " refuted\n", outcome_name(outcome),
                           outcome->findings->len, outcome->refuted);
    guint notes = g_strv_length(outcome->degraded);
    for (guint i = 0; i < MIN(notes, NOTES_SHOWN); i++) {
        g_autofree char *note = ucx_text_line(outcome->degraded[i], 300);
        g_string_append_printf(text, "degraded: %s\n", note);
    }
    if (notes > NOTES_SHOWN)
        g_string_append_printf(text, "degraded: and %u more\n", notes - NOTES_SHOWN);
    if (unreviewed)
        g_string_append_printf(text, "%s\n", unreviewed);
    return g_string_free(text, FALSE);
}

static char *sarif_of(const UcxReviewOutcome *outcome, const char *unreviewed)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)outcome->degraded);
    g_strv_builder_add_many(builder, unreviewed, NULL);
    g_auto(GStrv) notes = g_strv_builder_end(builder);
    g_autoptr(cJSON) log = ucx_sarif_log(outcome->findings, outcome->error, notes);
    g_autofree char *line = ucx_json_print(log);
    return g_strconcat(line, "\n", NULL);
}

char *ucx_review_text(const UcxReviewSpec *spec, const UcxReviewOutcome *outcome, gboolean sarif)
{
    g_autofree char *dropped = ucx_review_dropped(spec->evidence);
    g_autofree char *unreviewed = *dropped ? g_strconcat("not reviewed: ", dropped, NULL) : NULL;
    return sarif ? sarif_of(outcome, unreviewed) : brief_of(outcome, unreviewed);
}
