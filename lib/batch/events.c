/* Journals and shows what happens in a run. */
#include "base/error.h"
#include "base/file.h"
#include "batch/internal.h"
#include "store/runs.h"

/* status.json is only a cache, so a burst of events needs one write. */
enum { SAVE_DELAY_MS = 200 };

typedef struct {
    gint64 open; /* units without a result */
    gboolean started;
} Phase;

static gboolean save_tally(gpointer data)
{
    UcxRun *run = data;
    run->save_timer = 0;
    if (run->journal)
        ucx_status_save(&run->tally, run->dir);
    return G_SOURCE_REMOVE;
}

/* What the journal lacks from here on, the units' directories still hold for a resume. */
static void lose_journal(UcxRun *run, const GError *error)
{
    g_clear_pointer(&run->journal, ucx_journal_close);
    ucx_run_break(run, UCX_REASON_SYSTEM, error->message);
}

static char *line_of(const UcxEvent *event)
{
    g_autoptr(cJSON) json = ucx_event_to_json(event);
    return ucx_json_print(json);
}

void ucx_run_record(UcxRun *run, UcxEvent event)
{
    event.t = g_get_real_time() / G_TIME_SPAN_MILLISECOND;
    event.run = (char *)ucx_runs_id(run->dir);
    g_autofree char *line = line_of(&event);
    /* The dashboard's token is for the user's eyes, not for a file that gets archived. */
    g_autofree char *url = event.url ? g_strndup(event.url, strcspn(event.url, "?#")) : NULL;
    UcxEvent kept = event;
    kept.url = url;
    g_autofree char *kept_line = url ? line_of(&kept) : NULL;
    gboolean durable = event.event == UCX_EVENT_RUN_ENDED || (event.result.attempts && !event.result.reused);
    g_autoptr(GError) error = NULL;
    if (run->journal && ucx_journal_append(run->journal, url ? kept_line : line, &error) && durable)
        ucx_journal_sync(run->journal, &error);
    ucx_status_add(&run->tally, &event, run->journal ? ucx_journal_size(run->journal) : 0);
    if (!run->save_timer)
        run->save_timer = g_timeout_add(SAVE_DELAY_MS, save_tally, run);
    ucx_progress_event(run->progress, &event, line);
    if (run->up && event.event != UCX_EVENT_UNIT_ENDED) {
        g_autofree char *whole = g_strconcat(line, "\n", NULL);
        ucx_writer_text(run->up, whole);
    }
    if (error)
        lose_journal(run, error);
}

void ucx_run_record_unit(UcxEntry *entry, UcxEvent event)
{
    entry->waits = NULL;
    entry->spoke |= event.event == UCX_EVENT_UNIT_ACTIVITY;
    event.id = entry->id;
    event.n = event.n ? event.n : entry->n;
    event.running = entry->run->counts[UCX_ENTRY_RUNNING];
    ucx_run_record(entry->run, event);
}

void ucx_run_record_wait(UcxEntry *entry, const char *text)
{
    if (entry->waits != text)
        ucx_run_record_unit(entry, (UcxEvent){.event = UCX_EVENT_UNIT_ACTIVITY,
                                              .text = (char *)text,
                                              .source = entry->kind == UCX_ORDER_LAND ? "queue" : NULL});
    entry->waits = text;
}

static gint64 bytes_on_disk(const char *dir)
{
    return ucx_file_size(dir, UCX_FILE_ANSWER) + ucx_file_size(dir, UCX_FILE_PATCH) +
           ucx_file_size(dir, UCX_FILE_VERIFY) + ucx_file_size(dir, UCX_FILE_EVENTS);
}

void ucx_run_record_result(UcxEntry *entry, const UcxResult *result)
{
    UcxRun *run = entry->run;
    ucx_run_record_unit(entry, (UcxEvent){.event = UCX_EVENT_UNIT_ENDED,
                                          .result = *result,
                                          .bytes = result->dir ? bytes_on_disk(result->dir) : 0});
    if (run->up) {
        g_autoptr(cJSON) json = ucx_result_to_json(result);
        ucx_json_add_bool(json, "own", entry->own);
        ucx_writer_json(run->up, json);
    } else if (run->stop.exit != UCX_EXIT_USAGE) {
        ucx_progress_hide(run->progress);
        ucx_results_result(run->output, result);
    }
}

static Phase *phase_named(UcxRun *run, const char *name)
{
    if (!g_hash_table_contains(run->phases, name))
        g_hash_table_insert(run->phases, g_strdup(name), g_new0(Phase, 1));
    return g_hash_table_lookup(run->phases, name);
}

void ucx_run_start_phase(UcxRun *run, const char *phase)
{
    if (!phase || phase_named(run, phase)->started)
        return;
    phase_named(run, phase)->started = TRUE;
    ucx_run_record(run, (UcxEvent){.event = UCX_EVENT_PHASE_STARTED, .phase = (char *)phase});
}

static void end_phase(gpointer name, gpointer value, gpointer run)
{
    Phase *phase = value;
    if (phase->started)
        ucx_run_record(run, (UcxEvent){.event = UCX_EVENT_PHASE_ENDED, .phase = name});
    phase->started = FALSE;
}

void ucx_run_count_in_phase(UcxRun *run, const char *phase, int change)
{
    if (phase && (phase_named(run, phase)->open += change) == 0)
        end_phase((char *)phase, phase_named(run, phase), run);
}

void ucx_run_end_phases(UcxRun *run)
{
    g_hash_table_foreach(run->phases, end_phase, run);
}
