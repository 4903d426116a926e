#include "store/stats_read.h"

#include "base/file.h"
#include "store/journal.h"
#include "store/runs.h"
#include "store/status.h"

/* A unit that has started and has no result yet. */
typedef struct {
    gint64 n;
    UcxLaneSums *lane;
    UcxUsage usage; /* on that lane */
    gint64 since;   /* 0 while it is not running */
    gboolean repaired, escalated;
} Flight;

typedef struct {
    UcxStats *sums;
    UcxRunStatus tally;
    GHashTable *flights; /* n -> Flight */
    const char *path;
    gint64 line;
} Summing;

static Flight *flight_of(Summing *summing, const UcxEvent *event)
{
    Flight *flight = g_hash_table_lookup(summing->flights, &event->n);
    if (!flight) {
        flight = g_new(Flight, 1);
        *flight = (Flight){.n = event->n};
        g_hash_table_insert(summing->flights, &flight->n, flight);
    }
    return flight;
}

static void stop_clock(Flight *flight, gint64 now)
{
    if (flight->lane && flight->since && now > flight->since)
        flight->lane->ms += now - flight->since;
    flight->since = 0;
}

static void take_lane(Summing *summing, Flight *flight, const UcxEvent *event)
{
    stop_clock(flight, event->t);
    flight->lane = ucx_stats_lane(summing->sums, event->model, event->effort);
    flight->usage = (UcxUsage){0};
    flight->since = event->t;
}

static void add_usage(Summing *summing, const UcxEvent *event)
{
    Flight *flight = g_hash_table_lookup(summing->flights, &event->n);
    gboolean unnamed = !event->model && flight && flight->lane;
    UcxLaneSums *lane = unnamed ? flight->lane : ucx_stats_lane(summing->sums, event->model, event->effort);
    ucx_usage_add(&lane->usage, &event->usage);
    if (flight)
        ucx_usage_add(&flight->usage, &event->usage);
}

static void escalate(Summing *summing, const UcxEvent *event)
{
    Flight *flight = flight_of(summing, event);
    if (flight->lane)
        flight->lane->tried++;
    flight->escalated = TRUE;
    ucx_stats_count_claim(summing->sums, event->reason, event->text);
    take_lane(summing, flight, event);
}

/* With no lane yet, a resume has checked an earlier answer again, which is no new claim. */
static void repair(Summing *summing, const UcxEvent *event)
{
    Flight *flight = flight_of(summing, event);
    flight->repaired = TRUE;
    if (flight->lane)
        ucx_stats_count_claim(summing->sums, event->reason, event->text);
}

/* A patch that passed alone and is sent back from the landing queue needs a repair, but its claim was true. */
static void retry(Summing *summing, const UcxEvent *event)
{
    Flight *flight = flight_of(summing, event);
    flight->repaired |= event->reason == UCX_REASON_VERIFY || event->reason == UCX_REASON_CONFLICT;
    stop_clock(flight, event->t);
}

static void end_unit(Summing *summing, const UcxEvent *event)
{
    UcxStats *sums = summing->sums;
    const UcxResult *result = &event->result;
    gboolean ok = result->status == UCX_STATUS_OK;
    /* A reused result is news only if the run was killed between the unit's end and the journal's record of it. */
    if (result->reused && !g_hash_table_contains(summing->flights, &event->n)) {
        sums->reused++;
        return;
    }
    Flight *flight = flight_of(summing, event);
    stop_clock(flight, event->t);
    ucx_stats_count(sums, flight->lane, result, !flight->repaired && !flight->escalated);
    sums->escalated += ok && flight->escalated;
    if (ok)
        ucx_usage_add(&sums->useful, &flight->usage);
    sums->stayed += event->bytes;
    g_hash_table_remove(summing->flights, &event->n);
}

static void start_run(Summing *summing)
{
    GHashTableIter flights;
    g_hash_table_iter_init(&flights, summing->flights);
    for (gpointer flight; g_hash_table_iter_next(&flights, NULL, &flight);)
        stop_clock(flight, summing->tally.latest);
    summing->sums->skipped = 0; /* they get their turn now */
}

static gboolean add_line(const UcxEvent *event, const char *line G_GNUC_UNUSED, gpointer data)
{
    Summing *summing = data;
    summing->line++;
    if (!event) {
        ucx_stats_damage(summing->sums, summing->path, summing->line);
        return TRUE;
    }
    switch (event->event) {
    case UCX_EVENT_RUN_STARTED:
        start_run(summing);
        break;
    case UCX_EVENT_UNIT_STARTED:
        take_lane(summing, flight_of(summing, event), event);
        break;
    case UCX_EVENT_UNIT_USAGE:
        add_usage(summing, event);
        break;
    case UCX_EVENT_UNIT_REPAIRING:
        repair(summing, event);
        break;
    case UCX_EVENT_UNIT_ESCALATED:
        escalate(summing, event);
        break;
    case UCX_EVENT_UNIT_RETRYING:
        retry(summing, event);
        break;
    case UCX_EVENT_UNIT_ENDED:
        end_unit(summing, event);
        break;
    default:
        break;
    }
    ucx_status_add(&summing->tally, event, 0);
    return TRUE;
}

gboolean ucx_stats_read_run(UcxStatsCache *totals, const char *dir, GError **error)
{
    g_autofree char *path = g_build_filename(dir, UCX_RUN_JOURNAL, NULL);
    g_autoptr(GHashTable) flights = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    Summing summing = {.sums = &totals->sums, .flights = flights, .path = path};
    gboolean read = ucx_journal_read(dir, &totals->offset, add_line, &summing, error);
    g_auto(UcxRunStatus) tally = summing.tally;
    totals->run = g_strdup(ucx_runs_id(dir));
    totals->session = g_steal_pointer(&tally.session);
    totals->started = tally.started;
    totals->latest = tally.latest;
    totals->sums.runs = 1;
    totals->sums.ms = tally.ms;
    totals->sums.usage = tally.usage;
    gint64 front_input = ucx_file_size(dir, UCX_RUN_INPUT);
    totals->sums.sent = front_input ? front_input : ucx_file_size(dir, UCX_RUN_UNITS);
    return read;
}
