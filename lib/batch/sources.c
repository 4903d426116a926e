#include "batch/sources.h"

#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"
#include "batch/admit.h"
#include "batch/entry.h"
#include "batch/states.h"
#include "batch/stop.h"
#include "input/task_list.h"
#include "store/runs.h"

#include <fcntl.h>
#include <unistd.h>

/* In the run's directory while its saved units are not all of its input. */
#define PARTIAL "units.partial"

struct UcxSources {
    UcxRun *run;
    const char *name;
    UcxReader *reader;
    UcxTaskList *input;
    int fd;             /* the saved units */
    GPtrArray *entries; /* of a whole file */
    GError *error;      /* its first fault */
    gboolean lacking;   /* a line of the stream was not saved */
    gboolean refused;   /* the stream is a plan */
};

static void check_unit(const cJSON *fields, const char *problem, guint line, gpointer data)
{
    UcxSources *feed = data;
    UcxRun *run = feed->run;
    gint64 most = run->settings->max_units;
    if (feed->error)
        return;
    g_autofree char *where = feed->name ? g_strdup_printf("%s:%u", feed->name, line) : NULL;
    UcxEntry *entry = NULL;
    if (++run->input.arrived > most && most)
        ucx_fail(&feed->error, UCX_EXIT_USAGE, "more than %d units; raise --max-units", (int)most);
    else if (!fields)
        ucx_fail(&feed->error, UCX_EXIT_USAGE, "%s", problem);
    else if ((entry = ucx_admit(run, UCX_ORDER_UNIT, fields, where, &feed->error)))
        g_ptr_array_add(feed->entries, entry);
    if (!entry && where)
        g_prefix_error(&feed->error, "%s: ", where);
}

static gboolean check_forced(const UcxRun *run, GPtrArray *entries, GError **error)
{
    UCX_EACH_STRING (name, run->settings->force) {
        gboolean found = FALSE;
        for (guint i = 0; i < entries->len && !found; i++)
            found = ucx_entry_is_called(entries->pdata[i], name);
        if (!found)
            return ucx_fail(error, UCX_EXIT_USAGE, "--force: no unit is called \"%s\"", name);
    }
    return TRUE;
}

/* The saved units that have passed, by id; NULL unless the run is resumed. */
static cJSON *passed_units(const UcxRun *run)
{
    g_autofree char *dir = run->settings->resume ? ucx_path_state("runs", run->settings->resume, NULL) : NULL;
    g_autofree char *text = dir ? ucx_file_get(dir, UCX_RUN_UNITS, NULL) : NULL;
    if (!text)
        return NULL;
    g_autoptr(GHashTable) ids = ucx_reuse_passed_ids(run->reuse);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    cJSON *passed = cJSON_CreateObject();
    UCX_EACH_STRING (line, lines) {
        g_autoptr(cJSON) unit = ucx_json_parse(line, -1, NULL);
        const char *id = ucx_json_string(unit, "id");
        if (id && g_hash_table_contains(ids, id))
            cJSON_AddItemToObject(passed, id, g_steal_pointer(&unit));
    }
    return passed;
}

GPtrArray *ucx_sources_whole(UcxRun *run, const UcxWholeInput *input, GError **error)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    UcxSources feed = {.run = run, .name = input->name, .entries = entries};
    if (input->piped && !ucx_plan_check_piped(input->bytes, input->length, error))
        return NULL;
    g_autoptr(cJSON) passed = input->may_be_plan ? passed_units(run) : NULL;
    if (!input->may_be_plan ||
        !ucx_plan_read(input->bytes, input->length, input->name, input->order, passed, check_unit, &feed)) {
        UcxTaskList *list = ucx_task_list_new(run->settings->cwd, check_unit, &feed);
        ucx_task_list_text(list, input->bytes, input->length);
        ucx_task_list_end(list);
    }
    if (!feed.error && !entries->len)
        ucx_fail(&feed.error, UCX_EXIT_USAGE, "%s has no task in it", input->name);
    if (!feed.error && check_forced(run, entries, &feed.error))
        return g_steal_pointer(&entries);
    g_propagate_error(error, feed.error);
    return NULL;
}

gboolean ucx_sources_save(UcxRun *run, GPtrArray *entries, GError **error)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    for (guint i = 0; i < entries->len; i++)
        g_string_append_printf(lines, "%s\n", ((UcxEntry *)entries->pdata[i])->fields);
    return ucx_file_put(run->dir, UCX_RUN_UNITS, lines->str, lines->len, UCX_WRITE_DURABLE, error);
}

static void mark_partial(const UcxRun *run, gboolean partial)
{
    g_autofree char *path = g_build_filename(run->dir, PARTIAL, NULL);
    if (partial)
        ucx_file_put(run->dir, PARTIAL, "\n", -1, UCX_WRITE_ATOMIC, NULL);
    else
        unlink(path);
}

static void plan_phases(UcxRun *run, GPtrArray *entries)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) phases = g_ptr_array_new();
    for (guint i = 0; i < entries->len; i++) {
        char *phase = ((UcxEntry *)entries->pdata[i])->phase;
        if (phase && g_hash_table_insert(counts, phase,
                                         GINT_TO_POINTER(GPOINTER_TO_INT(g_hash_table_lookup(counts, phase)) + 1)))
            g_ptr_array_add(phases, phase);
    }
    for (guint i = 0; i < phases->len; i++)
        ucx_events_record(run->events,
                          (UcxEvent){.event = UCX_EVENT_PHASE_PLANNED,
                                     .phase = phases->pdata[i],
                                     .units = GPOINTER_TO_INT(g_hash_table_lookup(counts, phases->pdata[i]))});
}

void ucx_sources_let_in(UcxRun *run, GPtrArray *entries, gboolean saved)
{
    ucx_events_record(run->events, (UcxEvent){.event = UCX_EVENT_RUN_PLANNED, .units = entries->len});
    plan_phases(run, entries);
    for (guint i = 0; i < entries->len; i++)
        ucx_states_let_in(entries->pdata[i]);
    g_autofree char *message =
        g_strdup_printf("the run's input was cut short, or had bad lines; pipe all of it to: %s --resume %s -",
                        g_get_prgname(), ucx_runs_id(run->dir));
    if (saved && ucx_file_size(run->dir, PARTIAL))
        ucx_admit_line(run, UCX_ORDER_UNIT, NULL, message, NULL);
    else
        mark_partial(run, FALSE);
    run->input.ended = TRUE;
}

static void take_unit(const cJSON *fields, const char *problem, guint line, gpointer data)
{
    UcxSources *feed = data;
    g_autofree char *where = g_strdup_printf("%s:%u", feed->name, line);
    UcxEntry *entry = feed->run->input.ended ? NULL : ucx_admit_line(feed->run, UCX_ORDER_UNIT, fields, problem, where);
    feed->lacking |= !entry;
    if (!entry)
        return;
    /* What a resumed run had saved stays until there is something to replace it. */
    if (feed->fd < 0) {
        g_autofree char *path = g_build_filename(feed->run->dir, UCX_RUN_UNITS, NULL);
        mark_partial(feed->run, TRUE);
        feed->fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    }
    g_autofree char *saved = g_strconcat(entry->fields, "\n", NULL);
    g_autoptr(GError) error = NULL;
    if (!ucx_file_write_all(feed->fd, saved, strlen(saved)) && !ucx_fail_errno(&error, "cannot save the run's input"))
        ucx_stop_broken(feed->run, UCX_REASON_SYSTEM, error->message);
    ucx_states_let_in(entry);
}

static void on_stream_line(const char *line, gsize length, gpointer data)
{
    UcxSources *feed = data;
    g_autoptr(GError) error = NULL;
    if (!feed->refused && (feed->refused = !ucx_plan_check_piped(line, length, &error)))
        ucx_stop_refused(feed->run, error->message);
    feed->lacking |= feed->refused;
    if (!feed->refused)
        ucx_task_list_line(feed->input, line, length);
}

static void on_stream_end(const GError *error, gpointer data)
{
    UcxSources *feed = data;
    UcxRun *run = feed->run;
    g_clear_pointer(&feed->input, ucx_task_list_end);
    if (error)
        take_unit(NULL, error->message, run->input.arrived + 1, feed);
    if (feed->fd >= 0 && !feed->lacking)
        mark_partial(run, FALSE);
    g_autofree char *empty = g_strdup_printf("%s has no task in it", feed->name);
    if (!run->input.arrived && !run->stop.reason)
        ucx_stop_refused(run, empty);
    run->input.ended = TRUE;
}

UcxSources *ucx_sources_stream(UcxRun *run, int fd, const char *name)
{
    UcxSources *feed = g_new(UcxSources, 1);
    *feed = (UcxSources){.run = run,
                         .name = name,
                         .reader = ucx_reader_new(fd, on_stream_line, on_stream_end, feed),
                         .input = ucx_task_list_new(run->settings->cwd, take_unit, feed),
                         .fd = -1};
    return feed;
}

void ucx_sources_free(UcxSources *feed)
{
    g_clear_pointer(&feed->reader, ucx_reader_free);
    g_clear_pointer(&feed->input, ucx_task_list_end);
    ucx_fd_clear(&feed->fd);
    g_free(feed);
}
