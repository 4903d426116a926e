#include "doctor/scores.h"

#include "base/child.h"
#include "base/embedded.h"
#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/signals.h"
#include "base/text.h"
#include "codex/catalog.h"
#include "codex/resolve.h"
#include "settings/parse.h"

#include <string.h>

#define TASKS "doctor/trial/"

enum { STOP_GRACE_MS = 3000 };

typedef struct {
    UcxScores scores;
    gboolean over;
    int code;
} Trial;

/* Each task's files go in a folder of its name. */
static gboolean plant(const char *scratch, const char *task, GError **error)
{
    g_autofree char *prefix = g_strconcat(TASKS, task, "/tree/", NULL), *dir = g_build_filename(scratch, task, NULL);
    if (!ucx_dir_make(dir, error))
        return FALSE;
    for (const UcxEmbeddedFile *file = ucx_embedded_files; file->name; file++)
        if (g_str_has_prefix(file->name, prefix) &&
            !ucx_file_put(dir, file->name + strlen(prefix), file->text, -1, UCX_WRITE_ATOMIC, error))
            return FALSE;
    return TRUE;
}

static GArray *make_rows(GKeyFile *table, gint64 tasks)
{
    g_auto(GStrv) lanes = ucx_catalog_lanes();
    g_auto(GStrv) choices = g_key_file_get_string_list(table, "trial", "instructions", NULL, NULL);
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(UcxScore));
    g_array_set_clear_func(rows, ucx_score_clear);
    UCX_EACH_STRING (lane, lanes) {
        UCX_EACH_STRING (choice, choices) {
            UcxScore row = {.lane = g_strdup(lane), .instructions = g_strdup(choice), .tasks = tasks};
            g_array_append_val(rows, row);
        }
    }
    return rows;
}

static char *unit_id(const char *task, const UcxScore *row)
{
    return g_strjoin("-", task, row->lane, row->instructions, NULL);
}

static UcxScore *row_of(const GArray *rows, const UcxResult *result)
{
    for (guint i = 0; result->item && i < rows->len; i++) {
        g_autofree char *id = unit_id(result->item, &g_array_index(rows, UcxScore, i));
        if (!g_strcmp0(id, result->id))
            return &g_array_index(rows, UcxScore, i);
    }
    return NULL;
}

static void send_unit(UcxChild *batch, const char *task, const UcxScore *row)
{
    g_autofree char *id = unit_id(task, row);
    g_autofree char *prompt = g_strconcat(TASKS, task, "/prompt.md", NULL);
    g_autofree char *check = g_strconcat(TASKS, task, "/check.sh", NULL);
    g_autoptr(cJSON) unit = cJSON_CreateObject();
    ucx_json_add_string(unit, "id", id);
    ucx_json_add_string(unit, "item", task);
    ucx_json_add_string(unit, "cwd", task);
    ucx_json_add_string(unit, "prompt", ucx_embedded_text(prompt));
    ucx_json_add_string(unit, "hidden_verify", ucx_embedded_text(check));
    ucx_json_add_string(unit, "model", row->lane);
    ucx_json_add_string(unit, "instructions", row->instructions);
    ucx_child_send(batch, unit);
}

static gboolean is_the_models(UcxReason reason)
{
    return reason == UCX_REASON_VERIFY || reason == UCX_REASON_NO_FILES || reason == UCX_REASON_PROTECTED ||
           reason == UCX_REASON_TESTS || reason == UCX_REASON_BLOCKED || reason == UCX_REASON_TIMEOUT;
}

static void add_failure(UcxScore *row, const UcxResult *result)
{
    guint count = row->failed ? g_strv_length(row->failed) : 0;
    row->failed = g_renew(char *, row->failed, count + 2);
    row->failed[count] = g_strdup_printf("%s (%s)", result->item, ucx_reason_names[result->reason]);
    row->failed[count + 1] = NULL;
}

static void on_result(const cJSON *message, gpointer data)
{
    Trial *trial = data;
    g_auto(UcxResult) result = {0};
    UcxScore *row = ucx_result_read(&result, message) ? row_of(trial->scores.rows, &result) : NULL;
    if (!row)
        return;
    if (!trial->scores.run)
        trial->scores.run = g_steal_pointer(&result.run);
    if (!row->model && result.model) {
        row->model = g_steal_pointer(&result.model);
        row->effort = g_steal_pointer(&result.effort);
    }
    ucx_usage_add(&row->usage, &result.usage);
    row->ms += result.ms;
    if (result.status == UCX_STATUS_OK) {
        row->passed++;
    } else if (result.status == UCX_STATUS_FAILED && is_the_models(result.reason)) {
        add_failure(row, &result);
    } else if (!trial->scores.cut_by && result.error) {
        ucx_warn("%s was not judged: %s", result.id,
                 result.reason == UCX_REASON_BUDGET ? "the budget ran out; raise --budget-tokens" : result.error);
        trial->scores.cut_by = ucx_reason_names[result.reason];
    }
}

static void on_exit_code(int code, gpointer data)
{
    Trial *trial = data;
    trial->code = code;
    trial->over = TRUE;
}

static void on_signal(int number, gpointer data)
{
    on_exit_code(UCX_EXIT_SIGNAL + number, data);
}

/* The rows take each task in turn, so that a budget that runs out cuts them all alike. */
static gboolean run_batch(Trial *trial, GKeyFile *table, char **tasks, const char *scratch, GError **error)
{
    UCX_EACH_STRING (task, tasks)
        if (!plant(scratch, task, error))
            return FALSE;
    g_autofree char *program = ucx_path_sibling("ucx-batch");
    g_autofree char *budget = g_strdup_printf("--budget-tokens=%" G_GINT64_FORMAT, trial->scores.budget);
    g_auto(GStrv) flags = g_key_file_get_string_list(table, "trial", "flags", NULL, NULL);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, program, "-", budget, NULL);
    g_strv_builder_addv(words, (const char **)flags);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    UcxSpawn spawn = {.argv = (const char *const *)argv, .cwd = scratch};
    UcxChild *batch = ucx_child_start(&spawn, on_result, on_exit_code, trial, error);
    if (!batch)
        return FALSE;
    UcxSignals *signals = ucx_signals_watch(on_signal, trial);
    UCX_EACH_STRING (task, tasks)
        for (guint i = 0; i < trial->scores.rows->len; i++)
            send_unit(batch, task, &g_array_index(trial->scores.rows, UcxScore, i));
    ucx_child_close_input(batch);
    while (!trial->over)
        g_main_context_iteration(NULL, TRUE);
    ucx_child_stop(batch, STOP_GRACE_MS);
    ucx_signals_free(signals);
    return TRUE;
}

int ucx_scores_measure(const char *budget, gboolean brief, GError **error)
{
    g_autoptr(GKeyFile) table = ucx_embedded_table("doctor/trial.ini");
    g_autofree char *usual = g_key_file_get_string(table, "trial", "budget_tokens", NULL);
    g_auto(GStrv) tasks = g_key_file_get_string_list(table, "trial", "tasks", NULL, NULL);
    g_autoptr(GArray) rows = make_rows(table, g_strv_length(tasks));
    Trial trial = {.scores.rows = rows};
    if (!ucx_value_count(budget ? budget : usual, &trial.scores.budget, error))
        return UCX_EXIT_USAGE;
    if (!trial.scores.budget)
        return ucx_fail(error, UCX_EXIT_USAGE, "a trial needs a budget above 0");
    g_auto(UcxBinary) codex = {0};
    g_autofree char *scratch = ucx_resolve(&codex, error) ? g_dir_make_tmp("ucx-trial-XXXXXX", error) : NULL;
    if (!scratch)
        return UCX_EXIT_FAILED;
    trial.scores.codex = codex.version;
    g_autofree char *most = ucx_text_count(trial.scores.budget);
    ucx_warn("running %u units on your Codex login, within a budget of %s tokens", rows->len * g_strv_length(tasks),
             most);
    gboolean ran = run_batch(&trial, table, tasks, scratch, error);
    ucx_dir_remove(scratch, NULL);
    if (trial.scores.run)
        ucx_scores_print(&trial.scores, brief);
    g_free(trial.scores.run);
    return ran ? trial.code : UCX_EXIT_FAILED;
}
