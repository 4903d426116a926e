#include "protocol/result.h"

#include "base/text.h"

#include <string.h>

enum { MAX_ERROR = 400 };

const char *const ucx_status_names[] = {"", "ok", "failed", "skipped", "cancelled", "running", "paused", "lost", NULL};

const char *const ucx_reason_names[] = {
    "",         "verify",     "no_files", "protected",  "schema", "verdict", "blocked",
    "conflict", "timeout",    "quota",    "rate_limit", "auth",   "model",   "codex",
    "budget",   "dependency", "invalid",  "signal",     "tests",  "system",  NULL,
};

const char *const ucx_evidence_names[] = {"", "unbroken", "tested", "fixed", NULL};

const UcxMember ucx_usage_members[] = {
    UCX_MEMBER(UcxUsage, input, INT),
    UCX_MEMBER(UcxUsage, cached, INT),
    UCX_MEMBER(UcxUsage, output, INT),
    UCX_MEMBER(UcxUsage, written, INT),
    UCX_MEMBERS_END,
};

const UcxMember ucx_result_members[] = {
    UCX_MEMBER(UcxResult, run, TEXT),
    UCX_MEMBER(UcxResult, id, TEXT),
    UCX_MEMBER(UcxResult, label, TEXT),
    UCX_MEMBER(UcxResult, phase, TEXT),
    UCX_MEMBER(UcxResult, item, TEXT),
    UCX_MEMBER(UcxResult, stage, INT),
    UCX_MEMBER_OF(UcxResult, status, ENUM, ucx_status_names),
    UCX_MEMBER_OF(UcxResult, reason, ENUM, ucx_reason_names),
    UCX_MEMBER(UcxResult, error, TEXT),
    UCX_MEMBER(UcxResult, summary, TEXT),
    UCX_MEMBER(UcxResult, value, JSON),
    UCX_MEMBER(UcxResult, files, LIST),
    UCX_MEMBER(UcxResult, changed, INT),
    UCX_MEMBER(UcxResult, added, INT),
    UCX_MEMBER(UcxResult, removed, INT),
    UCX_MEMBER(UcxResult, left, LIST),
    UCX_MEMBER(UcxResult, withheld, LIST),
    UCX_MEMBER(UcxResult, install, TEXT),
    UCX_MEMBER(UcxResult, verify, TEXT),
    UCX_MEMBER_OF(UcxResult, evidence, ENUM, ucx_evidence_names),
    UCX_MEMBER(UcxResult, failing, LIST),
    UCX_MEMBER(UcxResult, held, LIST),
    UCX_MEMBER(UcxResult, flaky, BOOL),
    UCX_MEMBER(UcxResult, applied, BOOL),
    UCX_MEMBER(UcxResult, kept, BOOL),
    UCX_MEMBER(UcxResult, shared, BOOL),
    UCX_MEMBER(UcxResult, reused, BOOL),
    UCX_MEMBER(UcxResult, interim, BOOL),
    UCX_MEMBER(UcxResult, truncated, BOOL),
    UCX_MEMBER(UcxResult, model, TEXT),
    UCX_MEMBER(UcxResult, effort, TEXT),
    UCX_MEMBER(UcxResult, tier, TEXT),
    UCX_MEMBER(UcxResult, thread, TEXT),
    UCX_MEMBER(UcxResult, attempts, INT),
    UCX_MEMBER_OF(UcxResult, usage, STRUCT, ucx_usage_members),
    UCX_MEMBER(UcxResult, ms, INT),
    UCX_MEMBER(UcxResult, dir, TEXT),
    UCX_MEMBERS_END,
};

void ucx_usage_add(UcxUsage *sum, const UcxUsage *more)
{
    sum->input += more->input;
    sum->cached += more->cached;
    sum->output += more->output;
    sum->written += more->written;
}

void ucx_result_clear(UcxResult *result)
{
    ucx_record_clear(ucx_result_members, result);
}

gboolean ucx_result_read(UcxResult *result, const cJSON *json)
{
    ucx_record_read(ucx_result_members, result, json);
    return result->id && result->status;
}

void ucx_result_copy(UcxResult *to, const UcxResult *from)
{
    g_autoptr(cJSON) json = ucx_result_to_json(from);
    ucx_result_read(to, json);
}

cJSON *ucx_result_to_json(const UcxResult *result)
{
    return ucx_record_write(ucx_result_members, result, ucx_record_new("result"));
}

void ucx_result_fail(UcxResult *result, UcxStatus status, UcxReason reason, const char *message)
{
    char *line = ucx_text_line(message, MAX_ERROR);
    g_free(result->error);
    result->error = line;
    result->status = status;
    result->reason = reason;
}

void ucx_result_forgive(UcxResult *result)
{
    result->status = UCX_STATUS_OK;
    result->reason = UCX_REASON_NONE;
    g_clear_pointer(&result->error, g_free);
    g_clear_pointer(&result->held, g_strfreev);
}

static gssize excess(const UcxResult *result)
{
    g_autoptr(cJSON) json = ucx_result_to_json(result);
    g_autofree char *line = ucx_json_print(json);
    return (gssize)strlen(line) + 1 - UCX_MAX_RESULT_BYTES;
}

static void shorten(const UcxResult *result, char **text, gssize least)
{
    for (gssize over, size; *text && (size = strlen(*text)) > least && (over = excess(result)) > 0;) {
        /* Escapes make text longer in print than it is, so take off at most half at a time. */
        char *cut = ucx_text_cut(*text, MAX(MIN(MAX(size - over, size / 2), UCX_MAX_RESULT_BYTES), least));
        g_free(*text);
        *text = cut;
    }
}

static void drop(const UcxResult *result, GStrv list, guint least)
{
    for (guint count = list ? g_strv_length(list) : 0; count > least; count--) {
        if (count < UCX_MAX_RESULT_BYTES / 8 && excess(result) <= 0)
            return;
        g_clear_pointer(&list[count - 1], g_free);
    }
}

static void drop_files(UcxResult *result, guint least)
{
    drop(result, result->left, MIN(least, 3));
    drop(result, result->withheld, MIN(least, 3));
    drop(result, result->failing, MIN(least, 3));
    drop(result, result->files, least);
    drop(result, result->held, least > 1 ? 4 : least ? 2 : 1);
}

void ucx_result_fit(UcxResult *result)
{
    if (excess(result) <= 0)
        return;
    result->truncated = TRUE;
    /* A value cannot be cut, so it stays only if it can stand in for the summary. */
    if (result->value) {
        g_autofree char *summary = g_steal_pointer(&result->summary);
        if (excess(result) <= 0)
            return;
        g_clear_pointer(&result->value, cJSON_Delete);
        result->summary = g_steal_pointer(&summary);
    }
    drop_files(result, 8);
    shorten(result, &result->summary, 160);
    drop_files(result, 1);
    char **texts[] = {&result->summary, &result->label,  &result->phase,  &result->error,  &result->item,
                      &result->model,   &result->effort, &result->thread, &result->install};
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        shorten(result, texts[i], 60);
    drop_files(result, 0);
    if (result->held && result->held[0])
        shorten(result, &result->held[0], 60);
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        shorten(result, texts[i], 0);
}
