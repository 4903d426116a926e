#include "hook/outcome.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "hook/hand_back.h"
#include "print/brief.h"
#include "store/journal.h"
#include "store/runs.h"

#include <string.h>

#define FAILED "ultracodex-failed: " /* bridge.js turns such an answer into null */

enum { MOST_FILES = 30, MAX_NAME_BYTES = 200 };

static char *sentence(const char *key)
{
    g_autoptr(GKeyFile) table = ucx_embedded_table("hook/task.ini");
    return g_key_file_get_string(table, "result", key, NULL);
}

/* What the results of a run's latest start come to. */
typedef struct {
    UcxResult last;
    GPtrArray *files; /* the first that landed */
    gint64 more;
} Results;

static void results_clear(Results *results)
{
    ucx_result_clear(&results->last);
    g_ptr_array_unref(results->files);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Results, results_clear)

static gboolean add_result(const UcxEvent *event, const char *line G_GNUC_UNUSED, gpointer data)
{
    Results *results = data;
    if (!event || event->event != UCX_EVENT_UNIT_ENDED)
        return TRUE;
    ucx_result_clear(&results->last);
    ucx_result_copy(&results->last, &event->result);
    if (event->result.kept || event->result.interim)
        return TRUE;
    results->more += event->result.changed;
    UCX_EACH_STRING (file, event->result.files) {
        gboolean known = g_ptr_array_find_with_equal_func(results->files, file, g_str_equal, NULL);
        results->more -= known || results->files->len < MOST_FILES;
        if (!known && results->files->len < MOST_FILES)
            g_ptr_array_add(results->files, ucx_text_line(file, MAX_NAME_BYTES));
    }
    return TRUE;
}

static Results read_results(const char *dir, const UcxRunStatus *tally)
{
    Results results = {.files = g_ptr_array_new_with_free_func(g_free)};
    gint64 offset = tally->attempt;
    ucx_journal_read(dir, &offset, add_result, &results, NULL);
    return results;
}

static char *say_landed(const Results *results, const UcxRunStatus *tally)
{
    g_autoptr(GString) files = g_string_new(NULL);
    for (guint i = 0; i < results->files->len; i++)
        g_string_append_printf(files, "%s%s", i ? ", " : "", (char *)results->files->pdata[i]);
    if (results->more > 0)
        g_string_append_printf(files, " and %d more", (int)results->more);
    g_autofree char *pattern = sentence(files->len ? "landed" : "none_landed");
    g_autofree char *known = ucx_text_fill(pattern, "files", files->str, NULL);
    g_autofree char *doubt = tally->status == UCX_STATUS_LOST ? sentence("lost") : NULL;
    return g_strjoin(" ", known, doubt, NULL);
}

char *ucx_outcome_news(const char *dir, const UcxRunStatus *tally)
{
    g_auto(Results) results = read_results(dir, tally);
    g_autofree char *pattern = sentence(tally->status == UCX_STATUS_RUNNING ? "running" : "stopped");
    g_autofree char *done = ucx_text_count(tally->ok), *units = ucx_text_count(tally->units);
    g_autofree char *landed = say_landed(&results, tally);
    return ucx_text_fill(pattern, "run", tally->run, "done", done, "units", units, "landed", landed, NULL);
}

static void add_paragraph(GString *text, const char *paragraph)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(paragraph ? paragraph : ""));
    g_string_append_printf(text, "%s%s", text->len && *trimmed ? "\n\n" : "", trimmed);
}

/* As --brief prints it. Of a pass, the answer is left out, and so are totals that call for no further step. */
static char *brief_of(UcxResult *result, const UcxRunStatus *tally)
{
    if (result->status == UCX_STATUS_OK) {
        g_free(result->summary);
        result->summary = g_strconcat("run ", tally->run, NULL);
    }
    UcxBrief *brief = ucx_brief_new();
    if (result->id)
        ucx_brief_add(brief, result);
    char *lines = ucx_brief_finish(brief, tally);
    if (tally->status == UCX_STATUS_OK && !tally->kept)
        lines[strcspn(lines, "\n")] = '\0';
    return lines;
}

/* The answer, and then what the disk and the checks say. */
static char *report(Results *results, const UcxRunStatus *tally, const char *answer, gsize max_bytes)
{
    GString *text = g_string_new(NULL);
    g_autofree char *printable = ucx_text_printable(answer), *shown = ucx_text_cut(printable, max_bytes);
    add_paragraph(text, shown);
    if (strlen(printable) > max_bytes)
        g_string_append_printf(text, "\n[cut; all of it: ucx-job show %s %s answer]", tally->run, results->last.id);
    gboolean passed = tally->status == UCX_STATUS_OK;
    g_autofree char *facts = passed && !results->last.changed ? sentence("unchanged") : brief_of(&results->last, tally);
    g_autofree char *landed = passed ? NULL : say_landed(results, tally);
    add_paragraph(text, facts);
    add_paragraph(text, passed || results->last.error ? NULL : tally->error);
    add_paragraph(text, landed);
    return g_string_free(text, FALSE);
}

cJSON *ucx_outcome_of_agent(const UcxCall *call, const UcxSettings *settings, GError **error)
{
    g_autofree char *dir = ucx_runs_find(call->run ? call->run : "", error);
    g_auto(UcxRunStatus) tally = {0};
    if (!dir || !ucx_status_load(&tally, dir, error))
        return NULL;
    g_auto(Results) results = read_results(dir, &tally);
    g_autofree char *raw = results.last.dir ? ucx_file_get(results.last.dir, UCX_FILE_ANSWER, NULL) : NULL;
    g_autofree char *answer = g_utf8_make_valid(raw ? raw : "", -1);
    g_autofree char *widened = call->schema ? ucx_hand_back_schema(call->schema) : NULL;
    g_autoptr(cJSON) value = call->schema ? ucx_json_parse(answer, -1, NULL) : NULL;
    g_autofree char *needs = !value    ? ucx_hand_back_from_text(answer)
                             : widened ? ucx_hand_back_from_value(value)
                                       : NULL;
    g_autofree char *whole = report(&results, &tally, answer, settings->max_bytes ? settings->max_bytes : G_MAXSSIZE);
    cJSON *outcome = cJSON_CreateObject();
    if (needs && tally.status != UCX_STATUS_CANCELLED) {
        g_autofree char *pattern = sentence("hand_back"), *left = ucx_text_printable(needs);
        g_autofree char *note = ucx_text_fill(pattern, "report", whole, "needs", left, NULL);
        ucx_json_add_string(outcome, "hand_back", note);
    } else if (tally.status != UCX_STATUS_OK) {
        g_autofree char *failure = g_strconcat(FAILED, whole, NULL);
        ucx_json_add_string(outcome, "text", failure);
    } else {
        ucx_json_add_string(outcome, "text", call->tool_name == UCX_TOOL_WORKFLOW ? answer : whole);
        ucx_json_set(outcome, "value", g_steal_pointer(&value));
    }
    return outcome;
}
