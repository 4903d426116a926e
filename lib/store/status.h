/* Where a run stands: the sum of its journal, cached in status.json. */
#pragma once
#include "protocol/event.h"

/* It owns its members; `g_auto(UcxRunStatus) tally = {0}` frees them. Counts are of the latest start or resume; `usage`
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
    gint64 held;           /* failed units that pass by their own changes to tests */
    gboolean tree_changed; /* between the last attempt and this one */
    char *checked;         /* the command that passed outright on the whole tree, after the last landing */
    UcxUsage usage;
    gint64 quota_used;    /* in percent, as last reported */
    char *model, *source; /* of the first unit that started, and where that choice came from */
    cJSON *activity;      /* [{id, text, queued}]: what each unit that is under way is doing; NULL if none is */
    gint64 latest;        /* the time of the last event */
    gint64 attempt;       /* the journal's byte at which the latest start or resume begins */
    gint64 offset;        /* and the byte up to which this is the sum */
} UcxRunStatus;
extern const UcxMember ucx_status_members[];

void ucx_status_clear(UcxRunStatus *tally);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxRunStatus, ucx_status_clear)

/* Whether `event` changes what its unit is doing. If so `*text` borrows that, or is NULL if it now does nothing. */
gboolean ucx_status_activity(const UcxEvent *event, const char **text);

/* Whether such an event finds its unit in the landing queue, rather than at work. */
gboolean ucx_status_is_of_queue(const UcxEvent *event);

/* Adds the event that takes the journal from `tally->offset` to `offset`. */
void ucx_status_add(UcxRunStatus *tally, const UcxEvent *event, gint64 offset);

/* Fills a zeroed tally from the cache and what the journal has beyond it. A run that has not ended and whose lock is
 * free is lost. */
gboolean ucx_status_load(UcxRunStatus *tally, const char *dir, GError **error);

/* Replaces the cache. */
void ucx_status_save(const UcxRunStatus *tally, const char *dir);
