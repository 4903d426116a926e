/* Where a run stands: the sum of its journal, cached in status.json. */
#pragma once
#include "base/event.h"

/* It owns its members; `g_auto(UcxTally) tally = {0}` frees them. Counts are of the latest start or resume; `usage`
 * is of all. */
typedef struct {
    char *run, *program, *cwd, *session, *phase;
    UcxStatus status; /* running, ok, failed, cancelled, paused or lost */
    char *error;      /* why it did not end well */
    gint64 exit, resets_at, pid;
    gint64 started, ms; /* when it first started, in ms since the epoch; how long it has run in all */
    gint64 units, running, ok, failed, skipped, cancelled, reused;
    gint64 interim;        /* passing units that were only steps towards another */
    gint64 kept;           /* passing units whose change was not landed */
    gboolean tree_changed; /* between the last attempt and this one */
    UcxUsage usage;
    char *model, *source; /* of the first unit that started, and where that choice came from */
    gint64 latest;        /* the time of the last event */
    gint64 attempt;       /* the journal's byte at which the latest start or resume begins */
    gint64 offset;        /* and the byte up to which this is the sum */
} UcxTally;
extern const UcxMember ucx_tally_members[];

void ucx_tally_clear(UcxTally *tally);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxTally, ucx_tally_clear)

/* Adds the event that takes the journal from `tally->offset` to `offset`. */
void ucx_tally_add(UcxTally *tally, const UcxEvent *event, gint64 offset);

/* Fills a zeroed tally from the cache and what the journal has beyond it. A run that has not ended and whose lock is
 * free is lost. */
gboolean ucx_tally_load(UcxTally *tally, const char *dir, GError **error);

/* Replaces the cache. */
void ucx_tally_save(const UcxTally *tally, const char *dir);
