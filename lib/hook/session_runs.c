#include "hook/session_runs.h"

#include "base/text.h"
#include "hook/outcome.h"
#include "store/journal.h"
#include "store/runs.h"

#include <sys/stat.h>

enum { MOST_SHOWN = 3, MAX_LABEL_BYTES = 24, MAX_ACTIVITY_BYTES = 32 };

typedef struct {
    GString *doings;
    gint64 runs, units, done, failed, busy, shown;
    gint64 quota_used, quota_at;
} Line;

typedef struct {
    const char *id;
    char *label;
} Naming;

static gboolean until_queued(const UcxEvent *event, const char *line G_GNUC_UNUSED, gpointer data)
{
    Naming *naming = data;
    if (event && event->event == UCX_EVENT_UNIT_QUEUED && !g_strcmp0(event->id, naming->id))
        naming->label = g_strdup(event->label ? event->label : event->id);
    return !naming->label;
}

/* An id that the caller chose says more than a label does; one of ours, such as u3, says nothing. */
static char *name_of(const char *dir, const UcxRunStatus *tally, const char *id)
{
    Naming naming = {id, NULL};
    gint64 offset = tally->attempt;
    if (*id == 'u' && g_ascii_isdigit(id[1]))
        ucx_journal_read(dir, &offset, until_queued, &naming, NULL);
    g_autofree char *label = naming.label;
    return ucx_text_line(label ? label : id, MAX_LABEL_BYTES);
}

static void add_run(Line *line, const char *dir, const UcxRunStatus *tally)
{
    line->runs++;
    line->units += tally->units;
    line->done += tally->ok;
    line->failed += tally->failed;
    line->busy += tally->running;
    UCX_EACH_JSON (row, tally->activity) {
        const char *id = ucx_json_string(row, "id"), *text = ucx_json_string(row, "text");
        if (!id || !text || line->shown++ >= MOST_SHOWN)
            continue;
        g_autofree char *name = name_of(dir, tally, id), *doing = ucx_text_line(text, MAX_ACTIVITY_BYTES);
        g_string_append_printf(line->doings, " · %s: %s", name, doing);
    }
}

/* The counts come first, since a narrow terminal cuts the end. */
static char *word_line(const Line *line)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%d running", (int)line->busy);
    if (line->units > line->runs)
        g_string_append_printf(text, ", %d of %d done", (int)line->done, (int)line->units);
    if (line->failed)
        g_string_append_printf(text, ", %d failed", (int)line->failed);
    if (line->quota_used)
        g_string_append_printf(text, ", %d%% of quota left", (int)CLAMP(100 - line->quota_used, 0, 100));
    g_string_append(text, line->doings->str);
    if (line->shown > MOST_SHOWN)
        g_string_append_printf(text, " · %d more", (int)line->shown - MOST_SHOWN);
    return g_string_free(text, FALSE);
}

/* To the second, and with one to spare for a file system's coarse clock. */
static gboolean active_since(const char *dir, gint64 ms)
{
    g_autofree char *journal = g_build_filename(dir, UCX_RUN_JOURNAL, NULL);
    struct stat info;
    return stat(journal, &info) == 0 && info.st_mtime + 1 >= ms / 1000;
}

static int by_id(gconstpointer a, gconstpointer b)
{
    return g_strcmp0(*(char *const *)a, *(char *const *)b);
}

cJSON *ucx_session_runs(const UcxCall *call)
{
    cJSON *answer = cJSON_CreateObject(), *runs = cJSON_AddArrayToObject(answer, "runs");
    g_autoptr(GString) doings = g_string_new(NULL);
    Line line = {.doings = doings};
    g_auto(GStrv) all = ucx_runs_list();
    g_autoptr(GPtrArray) dirs = g_ptr_array_new();
    for (GStrv dir = all; *dir && active_since(*dir, call->since); dir++)
        g_ptr_array_add(dirs, *dir);
    g_ptr_array_sort(dirs, by_id); /* so that the line keeps its order */
    for (guint i = 0; i < dirs->len; i++) {
        const char *dir = dirs->pdata[i];
        g_auto(UcxRunStatus) tally = {0};
        if (!ucx_status_load(&tally, dir, NULL) || !tally.session || g_strcmp0(tally.session, call->session_id) != 0)
            continue;
        gboolean live = tally.status == UCX_STATUS_RUNNING;
        gboolean stopped = tally.status == UCX_STATUS_CANCELLED || tally.status == UCX_STATUS_LOST;
        g_autofree char *news = call->news && (live || stopped) ? ucx_outcome_news(dir, &tally) : NULL;
        cJSON *run = cJSON_CreateObject();
        ucx_json_add_string(run, "run", tally.run);
        ucx_json_add_bool(run, "live", live);
        ucx_json_add_string(run, "news", news);
        cJSON_AddItemToArray(runs, run);
        if (live)
            add_run(&line, dir, &tally);
        if (tally.quota_used && tally.latest > line.quota_at) {
            line.quota_used = tally.quota_used;
            line.quota_at = tally.latest;
        }
    }
    g_autofree char *text = line.runs ? word_line(&line) : NULL;
    ucx_json_add_string(answer, "line", text);
    return answer;
}
