/* A run and its entries, as the parts of lib/batch share them. Each part calls only those below it:
 *
 *   batch, front_end       take a user's input, or a front end's
 *   lifetime               opens the run, turns its loop, and closes it
 *   sources, control       act on units and on orders from outside; supervisor acts on what the worker says
 *   schedule               decides what starts when; landing decides what lands, and run_checks has the run's checks
 *   admit                  makes entries of units
 *   states                 moves an entry from one state to the next; nothing else does
 *   entry_result, orders   say what came of an entry, and what the worker is to do with one
 *   budget, stop           end the run early; the schedule then winds it up
 *   entry                  makes and describes one
 *
 * What this header includes knows nothing of a run, and reports to it by callbacks. */
#pragma once
#include "batch/events.h"
#include "batch/forecasts.h"
#include "batch/reuse.h"
#include "batch/standing.h"
#include "batch/throttle.h"
#include "batch/worker_pipe.h"
#include "print/results.h"

typedef struct UcxRun UcxRun;

/* states.c has the diagram. */
typedef enum {
    UCX_ENTRY_NEW,
    UCX_ENTRY_FOLLOWING, /* until the units that it is `after` end */
    UCX_ENTRY_READY,
    UCX_ENTRY_DELAYED,    /* until its retry is due */
    UCX_ENTRY_CONFLICTED, /* until all others have ended */
    UCX_ENTRY_RUNNING,
    UCX_ENTRY_PARKED, /* in the worker, until a limit lifts */
    UCX_ENTRY_PASSED, /* until the landing queue takes it */
    UCX_ENTRY_LANDING,
    UCX_ENTRY_DONE,
    UCX_ENTRY_STATES
} UcxEntryState;

typedef struct UcxEntry UcxEntry;
typedef void (*UcxEntryFunc)(UcxEntry *entry, const UcxResult *result, gpointer data);

/* A unit, a check or a landing. One that is done keeps little more than its id, so memory stays flat. */
struct UcxEntry {
    UcxRun *run;
    char *id;
    gint64 n;
    UcxOrderKind kind;
    UcxEntryState state;
    UcxStatus status;
    char *fields; /* its own, as JSON text */
    char *checks; /* as ucx_unit_checks gives them, interned; NULL if it has none */
    char *told;   /* by ucx-job steer, before it ran */
    char *label, *phase, *item, *hash;
    GStrv needs;
    gint64 stage;
    GSList *after, *followers; /* of UcxEntry */
    const UcxForecast *forecast;
    UcxResult *earlier; /* to reuse; or of its last attempt, should it not get another */
    gint64 edited;      /* the N of a failed execution whose edits are still in the tree */
    gint64 prior;       /* the N of an unfinished execution to go on from */
    gint64 forced;      /* the N of the execution that it replaces */

    /* For the run's own checks: takes the outcome in place of the journal. */
    UcxEntryFunc on_outcome;
    gpointer data;

    const char *waits; /* for what, as last journalled; NULL if the worker has spoken of it since */

    gint64 since; /* when it was last ready, on the monotonic clock */
    gboolean writes, isolated, direct, baseline, alone, interim, lands, inherits_verify, has_own_cwd, own;
    gboolean started, reused, again;
    gboolean spoke;  /* it has had a unit.activity */
    gboolean looks;  /* it had landed, and the worker is to see whether it is still there */
    gboolean rework; /* it had passed, but does not fit today's tree */
    gint64 retries, attempts, conflicts;
    gint64 repairs; /* that the landing queue may yet ask for */
    UcxUsage usage;
    int slot;
    guint timer;
};

/* Why no further unit may start. */
typedef struct {
    UcxReason reason; /* none while they may */
    char *message;
    UcxStatus status; /* of the run; none if it ends as its units did, and may still run its final check */
    int exit;
    gboolean gentle; /* units that have their answer are still checked and landed */
    gint64 resets_at;
    gboolean unheeded; /* the entries that wait have yet to be released */
    guint grace;       /* the timer for winding up */
} UcxStop;

/* Only states.c changes it, but for the new entries of entry.c. A queue may keep entries that have moved on. */
typedef struct {
    GHashTable *by_id;
    guint counts[UCX_ENTRY_STATES];
    GQueue ready, parked, passed, conflicted;
    GPtrArray *working;  /* those that are running or parked */
    guint writers;       /* of those */
    UcxEntry *exclusive; /* no other writer may start beside it */
} UcxEntries;

/* What has come in. */
typedef struct {
    gboolean whole; /* it is a file, which is refused whole or not at all */
    gboolean ended;
    gboolean checked; /* some unit has a check, or the run does */
    gint64 last_n, arrived, admitted;
    gint64 verified; /* units that take the run's --verify */
    UcxOrder ending; /* a front end's */
} UcxArrivals;

/* What has come of it. */
typedef struct {
    gint64 spent;          /* tokens of this attempt */
    gint64 finished, cost; /* units that came to an end of their own, and their tokens */
    gint64 failures;       /* before the first pass, or -1 after it */
    gint64 check_ms;       /* the longest that a check, or a round of landings, has taken */
    guint landed; /* passing units, of which a direct one counts half: alone, it was checked as the tree now is */
    gboolean any_started, edited;
} UcxWorkDone;

struct UcxRun {
    UcxSettings *settings, *granted;
    char *dir;
    gboolean in_place; /* called as ucx-worker */
    gboolean releases; /* edits_tests is for the units that were held */

    UcxReuse *reuse;
    UcxWorkerPipe *worker;
    UcxForecasts *forecasts;
    UcxStandingChecks *standing;
    UcxThrottle throttle;

    UcxEvents *events;   /* NULL until it begins */
    UcxRunStatus status; /* their sum */
    UcxResults *output;  /* for a user */
    UcxWriter *up;       /* for a front end */

    UcxArrivals input;
    UcxEntries entries;
    UcxWorkDone done;
    UcxStop stop;
    gboolean landing_due; /* those that have passed are not to wait for company */
    gboolean changed;     /* since the schedule last looked */
};
