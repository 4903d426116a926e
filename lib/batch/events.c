#include "batch/events.h"

#include "print/progress.h"
#include "store/journal.h"
#include "store/runs.h"
#include "store/stats_cache.h"

/* status.json is only a cache, so a burst of events needs one write. */
enum { SAVE_DELAY_MS = 200 };

typedef struct {
    gint64 open; /* units without a result */
    gboolean started;
} Phase;

struct UcxEvents {
    UcxEventsSpec spec;
    UcxJournal *journal;
    UcxProgress *progress;
    GHashTable *phases; /* name -> Phase */
    guint save_timer;
};

UcxEvents *ucx_events_open(const UcxEventsSpec *spec, GError **error)
{
    UcxJournal *journal = NULL;
    if (spec->journals && !(journal = ucx_journal_open(spec->dir, error)))
        return NULL;
    UcxEvents *events = g_new(UcxEvents, 1);
    *events = (UcxEvents){.spec = *spec,
                          .journal = journal,
                          .progress = ucx_progress_new(spec->progress, spec->status),
                          .phases = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return events;
}

void ucx_events_free(UcxEvents *events)
{
    g_clear_handle_id(&events->save_timer, g_source_remove);
    g_clear_pointer(&events->progress, ucx_progress_free);
    g_clear_pointer(&events->journal, ucx_journal_close);
    g_hash_table_unref(events->phases);
    g_free(events);
}

static gboolean save_status(gpointer data)
{
    UcxEvents *events = data;
    events->save_timer = 0;
    if (events->journal)
        ucx_status_save(events->spec.status, events->spec.dir);
    return G_SOURCE_REMOVE;
}

/* What the journal lacks from here on, the units' directories still hold for a resume. */
static void lose_journal(UcxEvents *events, const GError *error)
{
    g_clear_pointer(&events->journal, ucx_journal_close);
    events->spec.on_lost(error, events->spec.data);
}

static char *line_of(const UcxEvent *event)
{
    g_autoptr(cJSON) json = ucx_event_to_json(event);
    return ucx_json_print(json);
}

void ucx_events_record(UcxEvents *events, UcxEvent event)
{
    event.t = g_get_real_time() / G_TIME_SPAN_MILLISECOND;
    event.run = (char *)ucx_runs_id(events->spec.dir);
    g_autofree char *line = line_of(&event);
    /* The dashboard's token is for the user's eyes, not for a file that gets archived. */
    g_autofree char *url = event.url ? g_strndup(event.url, strcspn(event.url, "?#")) : NULL;
    UcxEvent kept = event;
    kept.url = url;
    g_autofree char *kept_line = url ? line_of(&kept) : NULL;
    gboolean durable = event.event == UCX_EVENT_RUN_ENDED || (event.result.attempts && !event.result.reused);
    g_autoptr(GError) error = NULL;
    if (events->journal && ucx_journal_append(events->journal, url ? kept_line : line, &error) && durable)
        ucx_journal_sync(events->journal, &error);
    ucx_status_add(events->spec.status, &event, events->journal ? ucx_journal_size(events->journal) : 0);
    if (!events->save_timer)
        events->save_timer = g_timeout_add(SAVE_DELAY_MS, save_status, events);
    if (events->progress)
        ucx_progress_event(events->progress, &event, line);
    if (events->spec.up && event.event != UCX_EVENT_UNIT_ENDED) {
        g_autofree char *whole = g_strconcat(line, "\n", NULL);
        ucx_writer_text(events->spec.up, whole);
    }
    if (error)
        lose_journal(events, error);
}

static Phase *phase_named(UcxEvents *events, const char *name)
{
    if (!g_hash_table_contains(events->phases, name))
        g_hash_table_insert(events->phases, g_strdup(name), g_new0(Phase, 1));
    return g_hash_table_lookup(events->phases, name);
}

void ucx_events_start_phase(UcxEvents *events, const char *phase)
{
    if (!phase || phase_named(events, phase)->started)
        return;
    phase_named(events, phase)->started = TRUE;
    ucx_events_record(events, (UcxEvent){.event = UCX_EVENT_PHASE_STARTED, .phase = (char *)phase});
}

static void end_phase(gpointer name, gpointer value, gpointer events)
{
    Phase *phase = value;
    if (phase->started)
        ucx_events_record(events, (UcxEvent){.event = UCX_EVENT_PHASE_ENDED, .phase = name});
    phase->started = FALSE;
}

void ucx_events_count_in_phase(UcxEvents *events, const char *phase, int change)
{
    if (phase && (phase_named(events, phase)->open += change) == 0)
        end_phase((char *)phase, phase_named(events, phase), events);
}

void ucx_events_end_phases(UcxEvents *events)
{
    g_hash_table_foreach(events->phases, end_phase, events);
}

void ucx_events_hide(UcxEvents *events)
{
    ucx_progress_hide(events->progress);
}

void ucx_events_finish(UcxEvents *events)
{
    if (events->journal) {
        ucx_status_save(events->spec.status, events->spec.dir);
        ucx_stats_cache_update(events->spec.dir);
    }
    g_clear_pointer(&events->progress, ucx_progress_free);
}
