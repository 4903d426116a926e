#include "print/results.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "print/answers.h"
#include "print/brief.h"
#include "store/journal.h"
#include "store/runs.h"
#include "store/stats_cache.h"

#include <string.h>
#include <unistd.h>

/* A front end's value is printed up to this size, unless --full. */
enum { MAX_VALUE_BYTES = 4096, FLUSH_AFTER_SIGNAL_MS = 100 };

struct UcxResults {
    UcxWriter *out;
    UcxBrief *brief;
    UcxAnswers *answers;
    gboolean full, detached;
    gsize max_bytes;
};

gboolean ucx_results_is_brief(const UcxSettings *settings)
{
    gboolean chosen = settings->origin[UCX_SET_BRIEF] != UCX_FROM_BUILT_IN || settings->full;
    return !settings->answers && (chosen ? settings->brief : isatty(STDOUT_FILENO));
}

UcxResults *ucx_results_new(const UcxSettings *settings, UcxEndFunc on_broken, gpointer data)
{
    UcxResults *output = g_new(UcxResults, 1);
    *output = (UcxResults){
        .out = ucx_writer_new(STDOUT_FILENO, on_broken, data),
        .brief = ucx_results_is_brief(settings) ? ucx_brief_new() : NULL,
        .answers = settings->answers ? ucx_answers_new() : NULL,
        .full = settings->full,
        .detached = settings->detach,
        .max_bytes = settings->max_bytes,
    };
    return output;
}

/* Puts back what was cut, and adds the answer and the patch. */
static void make_whole(cJSON *json, const UcxResult *result)
{
    g_autoptr(cJSON) uncut = ucx_json_load(result->dir, UCX_FILE_RESULT);
    UCX_EACH_STRING (name, ((const char *[]){"summary", "value", "files", NULL}))
        if (ucx_json_get(uncut, name))
            ucx_json_set(json, name, cJSON_Duplicate(ucx_json_get(uncut, name), TRUE));
    ucx_json_set(json, "truncated", NULL);
    gsize length = 0;
    g_autofree char *answer = ucx_file_get(result->dir, UCX_FILE_ANSWER, NULL);
    g_autofree char *patch = ucx_file_get(result->dir, UCX_FILE_PATCH, &length);
    gboolean clean = !patch || g_utf8_validate_len(patch, length, NULL);
    g_autofree char *encoded = clean ? NULL : g_base64_encode((guchar *)patch, length);
    ucx_json_add_string(json, "answer", answer);
    ucx_json_add_string(json, clean ? "patch" : "patch_base64", clean ? patch : encoded);
}

void ucx_results_result(UcxResults *output, const UcxResult *result)
{
    if (result->interim && result->status == UCX_STATUS_OK)
        return;
    if (output->brief) {
        ucx_brief_add(output->brief, result);
    } else if (output->answers) {
        ucx_answers_add(output->answers, result);
    } else {
        g_autoptr(cJSON) json = ucx_result_to_json(result);
        if (output->full && result->dir)
            make_whole(json, result);
        ucx_writer_json(output->out, json);
    }
}

void ucx_results_plan(UcxResults *output, const cJSON *plan)
{
    if (!output->brief) {
        ucx_writer_json(output->out, plan);
        return;
    }
    g_autoptr(GString) words = g_string_new(NULL);
    g_auto(GStrv) after = ucx_json_to_list(ucx_json_get(plan, "after"));
    g_autofree char *earlier = after ? g_strjoinv(",", after) : NULL;
    UCX_EACH_JSON (member, plan)
        if (cJSON_IsString(member) && !g_str_equal(member->string, "kind"))
            g_string_append_printf(words,
                                   g_str_equal(member->string, "source")   ? "(%s) "
                                   : g_str_equal(member->string, "verify") ? "`%s` "
                                   : g_str_equal(member->string, "label")  ? "\"%s\" "
                                                                           : "%s ",
                                   member->valuestring);
    if (earlier)
        g_string_append_printf(words, "after %s", earlier);
    g_autofree char *line = ucx_text_line(words->str, UCX_MAX_RESULT_BYTES), *whole = g_strconcat(line, "\n", NULL);
    ucx_writer_text(output->out, whole);
}

gboolean ucx_results_finish(UcxResults *output, const char *dir, const UcxRunStatus *tally)
{
    const UcxRunStatus none = {.run = ""};
    g_autofree char *held = output->brief     ? ucx_brief_finish(output->brief, tally ? tally : &none)
                            : output->answers ? ucx_answers_finish(output->answers, output->max_bytes)
                                              : NULL;
    if (held && tally)
        ucx_writer_text(output->out, held);
    gboolean written =
        ucx_writer_flush(output->out, tally && tally->exit > UCX_EXIT_SIGNAL ? FLUSH_AFTER_SIGNAL_MS : -1);
    if (dir && !output->detached)
        ucx_stats_cache_add_returned(dir, ucx_writer_total(output->out));
    ucx_writer_free(output->out);
    g_free(output);
    return written;
}

static void print_record(UcxWriter *out, const char *dir, const UcxRunStatus *tally, gboolean full)
{
    g_autoptr(cJSON) record = ucx_record_new("run");
    gboolean fits = full || ucx_file_size(dir, UCX_RUN_VALUE) <= MAX_VALUE_BYTES;
    g_autoptr(cJSON) status = ucx_record_write(ucx_status_members, tally, cJSON_CreateObject());
    UCX_EACH_STRING (name, ((const char *[]){"run", "status", "error", "resets_at", "units", "ok", "failed", "skipped",
                                             "cancelled", "reused", "usage", "ms", NULL}))
        ucx_json_set(record, name, cJSON_DetachItemFromObjectCaseSensitive(status, name));
    ucx_json_set(record, "value", fits ? ucx_json_load(dir, UCX_RUN_VALUE) : NULL);
    ucx_json_add_bool(record, "truncated", !fits);
    ucx_json_add_string(record, "dir", dir);
    ucx_writer_json(out, record);
}

static void print_record_as_text(UcxWriter *out, const char *dir, const UcxRunStatus *tally)
{
    g_autofree char *text = ucx_file_get(dir, UCX_RUN_TEXT, NULL);
    g_autoptr(cJSON) value = text ? NULL : ucx_json_load(dir, UCX_RUN_VALUE);
    if (value && !cJSON_IsNull(value))
        text = cJSON_IsString(value) ? g_strdup(value->valuestring) : ucx_json_print(value);
    g_autofree char *cause = tally->error ? g_strconcat("error: ", tally->error, "\n", NULL) : g_strdup("");
    g_autofree char *safe_cause = ucx_text_printable(cause), *totals = ucx_brief_totals(tally);
    g_autofree char *more = g_strdup_printf("\n[cut; all of it: ucx-job result %s --full]", tally->run);
    gsize room = UCX_MAX_BRIEF_BYTES - MIN(strlen(safe_cause) + strlen(totals) + strlen(more) + 1, UCX_MAX_BRIEF_BYTES);
    g_autofree char *whole = g_strchomp(ucx_text_printable(text ? text : "")), *shown = ucx_text_cut(whole, room);
    g_autofree char *all =
        g_strconcat(shown, strlen(whole) > room ? more : "", *whole ? "\n" : "", safe_cause, totals, NULL);
    ucx_writer_text(out, all);
}

static gboolean print_result(const UcxEvent *event, const char *line G_GNUC_UNUSED, gpointer data)
{
    UcxResults *output = data;
    if (event && event->event == UCX_EVENT_UNIT_ENDED)
        ucx_results_result(output, &event->result);
    return ucx_writer_flush(output->out, -1);
}

int ucx_results_replay(const char *dir, const UcxSettings *settings, GError **error)
{
    g_auto(UcxRunStatus) tally = {0};
    if (!ucx_status_load(&tally, dir, error))
        return UCX_EXIT_FAILED;
    g_autoptr(cJSON) front = ucx_json_load(dir, UCX_RUN_INPUT);
    gboolean has_value = front && !ucx_json_bool(front, "prints_results") && !settings->answers;
    g_autofree char *document =
        ucx_json_bool(front, "prints_text") && !settings->full ? ucx_file_get(dir, UCX_RUN_TEXT, NULL) : NULL;
    UcxResults *output = ucx_results_new(settings, NULL, NULL);
    if (!has_value)
        ucx_journal_read(dir, &(gint64){tally.attempt}, print_result, output, error);
    else if (document)
        ucx_writer_text(output->out, document);
    else if (output->brief)
        print_record_as_text(output->out, dir, &tally);
    else
        print_record(output->out, dir, &tally, settings->full);
    gboolean written = ucx_results_finish(output, dir, has_value ? NULL : &tally);
    return tally.exit || written ? (int)tally.exit : UCX_EXIT_FAILED;
}
