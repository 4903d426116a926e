#include "dash/data.h"

#include "base/file.h"
#include "settings/defaults.h"
#include "store/journal.h"
#include "store/runs.h"
#include "store/status.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { EVENT_BYTES_AT_ONCE = 2 << 20 };

static cJSON *tally_json(const char *dir, GError **error)
{
    g_auto(UcxRunStatus) tally = {0};
    return ucx_status_load(&tally, dir, error) ? ucx_record_write(ucx_status_members, &tally, cJSON_CreateObject())
                                               : NULL;
}

static gboolean add_first_label(const UcxEvent *event, const char *line G_GNUC_UNUSED, gpointer run)
{
    if (!event || event->event != UCX_EVENT_UNIT_QUEUED)
        return TRUE;
    ucx_json_add_string(run, "label", event->label);
    return FALSE;
}

cJSON *ucx_dash_runs(guint limit)
{
    g_auto(GStrv) dirs = ucx_runs_list();
    cJSON *json = cJSON_CreateObject(), *runs = cJSON_AddArrayToObject(json, "runs");
    for (guint i = 0; dirs[i] && i < limit; i++) {
        cJSON *run = tally_json(dirs[i], NULL);
        if (cJSON_AddItemToArray(runs, run))
            ucx_journal_read(dirs[i], &(gint64){0}, add_first_label, run, NULL);
    }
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

/* A check says how it went at the end of its log, so `tail` takes the last bytes rather than the first. */
static void add_file(cJSON *json, const char *member, const char *dir, const char *name, gboolean tail)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    g_auto(UcxFd) fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct stat info;
    if (fd < 0 || fstat(fd, &info) != 0 || !S_ISREG(info.st_mode))
        return;
    gssize wanted = MIN(info.st_size, UCX_DASH_MAX_FILE_BYTES);
    g_autofree char *bytes = g_malloc(wanted + 1);
    gssize got = pread(fd, bytes, wanted, tail ? info.st_size - wanted : 0);
    g_autofree char *text = g_utf8_make_valid(bytes, MAX(got, 0));
    cJSON *file = cJSON_AddObjectToObject(json, member);
    cJSON_AddStringToObject(file, "text", text);
    ucx_json_add_int(file, "size", info.st_size);
    ucx_json_add_bool(file, "cut", got < info.st_size);
}

cJSON *ucx_dash_unit(const char *dir, gint64 n)
{
    g_autofree char *unit = ucx_runs_unit_dir(dir, n);
    cJSON *json = cJSON_CreateObject();
    add_file(json, "prompt", unit, UCX_FILE_PROMPT, FALSE);
    add_file(json, "answer", unit, UCX_FILE_ANSWER, FALSE);
    add_file(json, "patch", unit, UCX_FILE_PATCH, FALSE);
    add_file(json, "verify", unit, UCX_FILE_VERIFY, TRUE);
    return json;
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
