#include "dash/data.h"

#include "base/text.h"
#include "report/report.h"
#include "settings/defaults.h"
#include "store/journal.h"
#include "store/runs.h"
#include "store/status.h"

enum { EVENT_BYTES_AT_ONCE = 2 << 20, MAX_ARG = 120 };

static cJSON *tally_json(const char *dir, GError **error)
{
    g_auto(UcxRunStatus) tally = {0};
    return ucx_status_load(&tally, dir, error) ? ucx_record_write(ucx_status_members, &tally, cJSON_CreateObject())
                                               : NULL;
}

/* What a run can be named by. */
static gboolean add_opening(const UcxEvent *event, const char *line G_GNUC_UNUSED, gpointer run)
{
    if (event && event->event == UCX_EVENT_RUN_STARTED && !ucx_json_get(run, "args")) {
        cJSON *args = cJSON_AddArrayToObject(run, "args");
        UCX_EACH_STRING (arg, event->args) {
            g_autofree char *name = *arg == '/' ? g_path_get_basename(arg) : g_strdup(arg);
            g_autofree char *word = ucx_text_line(name, MAX_ARG);
            cJSON_AddItemToArray(args, cJSON_CreateString(word));
        }
    }
    if (!event || event->event != UCX_EVENT_UNIT_QUEUED)
        return TRUE;
    ucx_json_add_string(run, "label", event->label);
    return FALSE;
}

cJSON *ucx_dash_listed(const char *dir)
{
    cJSON *run = tally_json(dir, NULL);
    if (run)
        ucx_journal_read(dir, &(gint64){0}, add_opening, run, NULL);
    return run;
}

cJSON *ucx_dash_runs(guint limit)
{
    g_auto(GStrv) dirs = ucx_runs_list();
    cJSON *json = cJSON_CreateObject(), *runs = cJSON_AddArrayToObject(json, "runs");
    for (guint i = 0; dirs[i] && i < limit; i++)
        cJSON_AddItemToArray(runs, ucx_dash_listed(dirs[i]));
    cJSON_AddNumberToObject(json, "total", g_strv_length(dirs));
    return json;
}

static gboolean add_event(const UcxEvent *event, const char *line, gpointer data)
{
    GString *events = data;
    if (event)
        g_string_append(events->len ? g_string_append_c(events, ',') : events, line);
    return events->len < EVENT_BYTES_AT_ONCE;
}

char *ucx_dash_run(const char *dir, gint64 *offset, gboolean *more, GError **error)
{
    /* The tally is read first, so that a run said to be over comes with its last events. */
    g_autoptr(cJSON) tally = tally_json(dir, error);
    g_autoptr(GString) events = g_string_new(NULL);
    if (!tally || !ucx_journal_read(dir, offset, add_event, events, error))
        return NULL;
    g_autofree char *tally_text = ucx_json_print(tally);
    *more = events->len >= EVENT_BYTES_AT_ONCE;
    return g_strdup_printf("{\"tally\":%s,\"offset\":%" G_GINT64_FORMAT ",\"more\":%s,\"events\":[%s]}", tally_text,
                           *offset, *more ? "true" : "false", events->str);
}

cJSON *ucx_dash_report(const char *run, gint64 since, GError **error)
{
    g_autoptr(UcxSettings) settings = ucx_defaults_load(error);
    if (!settings)
        return NULL;
    UcxQuery query = {.run = run, .since = since, .prices = settings->prices, .mode = UCX_TOTALS_READ_ONLY};
    g_autoptr(UcxReport) report = ucx_report_new(&query, error);
    return report ? ucx_report_to_json(report) : NULL;
}
