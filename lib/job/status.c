#include "job/status.h"

#include "base/error.h"
#include "base/text.h"
#include "store/runs.h"
#include "store/status.h"

#include <stdio.h>
#include <string.h>

#define LIST_ROW "%-8s  %-9s  %9s  %7s  %7s  %-21s  %-8s  %s\n"

enum { MAX_ACTIVITY = 80, MOST_LINES = 8 };

static gboolean load(UcxRunStatus *tally, const char *dir, GError **error)
{
    if (!ucx_status_load(tally, dir, error))
        return FALSE;
    if (tally->status == UCX_STATUS_RUNNING && tally->latest)
        tally->ms += MAX(g_get_real_time() / 1000 - tally->latest, 0);
    return TRUE;
}

static cJSON *longest_string(cJSON *object)
{
    cJSON *longest = NULL;
    for (cJSON *member = object->child; member; member = member->next)
        if (cJSON_IsString(member) && (!longest || strlen(member->valuestring) > strlen(longest->valuestring)))
            longest = member;
    return longest;
}

/* Makes `activity` shorter, by a text or else by its last unit. FALSE if there is none. */
static gboolean shorten(cJSON *activity)
{
    if (!cJSON_GetArraySize(activity))
        return FALSE;
    for (cJSON *row = activity->child; row; row = row->next) {
        const char *text = ucx_json_string(row, "text");
        if (text && strlen(text) > MAX_ACTIVITY) {
            g_autofree char *cut = ucx_text_cut(text, MAX_ACTIVITY);
            ucx_json_set(row, "text", cJSON_CreateString(cut));
            return TRUE;
        }
    }
    cJSON_DeleteItemFromArray(activity, cJSON_GetArraySize(activity) - 1);
    return TRUE;
}

static void print_json(UcxRunStatus *tally, const char *dir)
{
    tally->latest = tally->attempt = tally->offset = 0; /* of use to the cache alone */
    g_autoptr(cJSON) json = ucx_record_write(ucx_status_members, tally, ucx_record_new("status"));
    ucx_json_add_string(json, "dir", dir);
    for (;;) {
        g_autofree char *line = ucx_json_print(json);
        if (strlen(line) + 1 < UCX_MAX_STATUS_BYTES) {
            puts(line);
            return;
        }
        ucx_json_set(json, "truncated", cJSON_CreateTrue());
        if (shorten(cJSON_GetObjectItem(json, "activity")))
            continue;
        cJSON *longest = longest_string(json);
        g_autofree char *cut = ucx_text_cut(longest->valuestring, strlen(longest->valuestring) * 3 / 4);
        cJSON_SetValuestring(longest, cut);
    }
}

static void add_count(GString *out, gint64 count, const char *what)
{
    if (count > 0)
        g_string_append_printf(out, ", %" G_GINT64_FORMAT " %s", count, what);
}

static void add_detail(GString *out, const char *name, const char *text, gsize max_bytes)
{
    g_autofree char *line = text ? ucx_text_line(text, max_bytes) : NULL;
    if (line)
        g_string_append_printf(out, "%s: %s\n", name, line);
}

static void add_activity(GString *out, const cJSON *activity)
{
    int count = cJSON_GetArraySize(activity);
    for (int i = 0; i < MIN(count, MOST_LINES); i++) {
        const cJSON *row = cJSON_GetArrayItem(activity, i);
        g_autofree char *whole = g_strjoin(": ", ucx_json_string(row, "id"), ucx_json_string(row, "text"), NULL);
        g_autofree char *line = ucx_text_line(whole, MAX_ACTIVITY);
        g_string_append_printf(out, "  %s\n", line);
    }
    /* Not all of a long landing queue is listed. */
    gboolean queued = ucx_json_bool(cJSON_GetArrayItem(activity, count - 1), "queued");
    if (count > MOST_LINES)
        g_string_append_printf(out, "  and %s%d more\n", queued ? "at least " : "", count - MOST_LINES);
}

static const char *next_step(const UcxRunStatus *tally)
{
    if (tally->status == UCX_STATUS_RUNNING)
        return "wait --result";
    return tally->status == UCX_STATUS_OK || tally->status == UCX_STATUS_FAILED ? "result" : "resume";
}

static void print_text(const UcxRunStatus *tally)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_autofree char *tokens = ucx_text_count(tally->usage.input + tally->usage.output);
    g_autofree char *time = ucx_text_duration(tally->ms);
    g_autofree char *reset = tally->resets_at ? ucx_text_time(tally->resets_at) : NULL;
    g_string_printf(out, "%s %s: %" G_GINT64_FORMAT " of %" G_GINT64_FORMAT " ok", tally->run,
                    ucx_status_names[tally->status], tally->ok, tally->units);
    add_count(out, tally->failed, "failed");
    add_count(out, tally->skipped, "skipped");
    add_count(out, tally->cancelled, "cancelled");
    add_count(out, tally->running, "running");
    g_string_append_printf(out, "; %s tokens, %s\n", tokens, time);
    add_activity(out, tally->activity);
    add_detail(out, "in", tally->cwd, 300);
    add_detail(out, "phase", tally->phase, 100);
    add_detail(out, "why", tally->error, 300);
    add_detail(out, "quota resets", reset, 40);
    printf("%snext: ucx-job %s %s\n", out->str, next_step(tally), tally->run);
}

int ucx_job_status(const char *dir, gboolean brief, GError **error)
{
    g_auto(UcxRunStatus) tally = {0};
    if (!load(&tally, dir, error))
        return UCX_EXIT_FAILED;
    if (brief)
        print_text(&tally);
    else
        print_json(&tally, dir);
    return tally.status == UCX_STATUS_RUNNING ? UCX_EXIT_TIMEOUT : (int)tally.exit;
}

static void print_row(const UcxRunStatus *tally)
{
    g_autofree char *units = g_strdup_printf("%" G_GINT64_FORMAT "/%" G_GINT64_FORMAT, tally->ok, tally->units);
    g_autofree char *tokens = ucx_text_count(tally->usage.input + tally->usage.output);
    g_autofree char *time = ucx_text_duration(tally->ms), *started = ucx_text_time(tally->started / 1000);
    g_autofree char *cwd = ucx_text_line(tally->cwd ? tally->cwd : "", 300);
    const char *program = tally->program ? strchr(tally->program, '-') : NULL;
    printf(LIST_ROW, tally->run, ucx_status_names[tally->status], units, tokens, time, started,
           program ? program + 1 : "", cwd);
}

void ucx_job_list(guint limit, gboolean brief)
{
    g_auto(GStrv) dirs = ucx_runs_list();
    guint count = g_strv_length(dirs), shown = limit ? MIN(limit, count) : count;
    if (brief && count)
        printf(LIST_ROW, "RUN", "STATUS", "OK/UNITS", "TOKENS", "TIME", "STARTED", "PROGRAM", "DIRECTORY");
    else if (brief)
        puts("no runs yet");
    for (guint i = 0; i < shown; i++) {
        g_auto(UcxRunStatus) tally = {0};
        g_autoptr(GError) error = NULL;
        if (!load(&tally, dirs[i], &error))
            ucx_warn("%s", error->message);
        else if (brief)
            print_row(&tally);
        else
            print_json(&tally, dirs[i]);
    }
    if (brief && shown < count)
        printf("and %u more: ucx-job list --limit 0\n", count - shown);
}
