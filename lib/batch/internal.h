/* A run as ucx-batch holds it, shared by its parts and by no one else:
 *   batch.c        opens and closes it                  sources.c     reads its input
 *   admit.c        checks units and lets them in        outcome.c     turns outcomes into results
 *   queue.c        decides which runs when              run_checks.c  the checks before and after all units
 *   worker_pipe.c  speaks to the worker                 stop.c        ends it early
 *   landing.c      decides what lands when              budget.c      starts what the tokens will carry
 *   events.c       journals and shows what happens */
#pragma once
#include "base/child.h"
#include "batch/reuse.h"
#include "batch/throttle.h"
#include "print/progress.h"
#include "print/results.h"
#include "protocol/order.h"
#include "settings/unit.h"
#include "store/journal.h"

#define UCX_MAX_PHASE 80

typedef struct UcxRun UcxRun;

/* What the worker said of one combination of model, effort and profile. */
typedef struct {
    char *id, *fields; /* of the order that asks */
    char *where;       /* the first unit that needs it */
    gboolean known;
    UcxOrder answer;
} UcxForecast;

/* queue.c has the diagram. */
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
    UcxForecast *forecast;
    UcxResult *earlier; /* to reuse; or of its last attempt, should it not get another */
    gint64 edited;      /* the N of a failed execution whose edits are still in the tree */
    gint64 prior;       /* the N of an unfinished execution to go on from */
    gint64 forced;      /* the N of the execution that it replaces */

    /* For the run's own checks: takes the outcome in place of the journal. */
    void (*on_outcome)(UcxEntry *entry, const UcxResult *result);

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
} UcxStop;

typedef struct {
    GQueue passed;   /* of UcxEntry */
    GQueue standing; /* the checks of units that have landed */
    guint timer;
    gboolean due;
    gint64 began, ms; /* of the round under way; and the longest that a round or a check has taken */
} UcxLandingQueue;

typedef struct {
    gint64 spent;          /* tokens of this attempt */
    gint64 finished, cost; /* units of the run that came to an end of their own, and their tokens */
} UcxBudget;

struct UcxRun {
    UcxSettings *settings, *granted;
    gboolean in_place; /* called as ucx-worker */
    gboolean whole;    /* its input is a file, which is refused whole or not at all */
    char *dir;
    UcxReuse *reuse;
    UcxLandingQueue landing;
    UcxBudget budget;

    /* events.c */
    UcxJournal *journal;
    UcxRunStatus tally;
    UcxProgress *progress;
    UcxResults *output; /* for a user */
    UcxWriter *up;      /* for a front end */
    GHashTable *phases;
    guint save_timer;
    gint64 began;

    /* admit.c */
    GHashTable *entries; /* id -> UcxEntry */
    GHashTable *forecasts;
    gint64 last_n, arrived, admitted;
    gboolean input_ended;
    gboolean releases; /* edits_tests is for the units that were held */
    gboolean checked;  /* some unit has a check, or the run does */
    UcxOrder ending;   /* a front end's */

    /* queue.c */
    GQueue ready, parked, conflicted;
    guint counts[UCX_ENTRY_STATES];
    guint writers;       /* running or parked */
    UcxEntry *exclusive; /* no other writer may start beside it */
    UcxThrottle throttle;
    guint pump, hold, slot_timer;

    /* worker_pipe.c */
    UcxChild *worker;
    guint unknown; /* forecasts that the worker has yet to give */
    guint deaths;  /* of workers, since the last result */
    gboolean dismissed;

    /* run_checks.c */
    enum { UCX_CHECK_DUE, UCX_CHECK_RUNNING, UCX_CHECK_OVER } first_check, last_check;
    gint64 verified; /* units that take the run's --verify */
    guint landed;    /* passing units, of which a direct one counts half: alone, it was checked as the tree now is */
    gboolean edited, mended, check_failed;

    /* outcome.c and stop.c */
    gint64 failures; /* before the first pass, or -1 after it */
    gboolean any_started, over;
    UcxStop stop;
    guint grace;
};

/* events.c. Events get the time and the run's id, and a unit's its `n` and `running`. */
void ucx_run_record(UcxRun *run, UcxEvent event);
void ucx_run_record_unit(UcxEntry *entry, UcxEvent event);
void ucx_run_record_wait(UcxEntry *entry, const char *text); /* a literal; once, however often it is tried */
void ucx_run_record_result(UcxEntry *entry, const UcxResult *result);
void ucx_run_start_phase(UcxRun *run, const char *phase);
void ucx_run_count_in_phase(UcxRun *run, const char *phase, int change);
void ucx_run_end_phases(UcxRun *run);

/* admit.c. A new entry is registered under its id, and does nothing until it is let in. `where` names its line. */
UcxEntry *ucx_entry_new(UcxRun *run, UcxOrderKind kind, const char *id);
UcxEntry *ucx_entry_from(UcxRun *run, UcxOrderKind kind, const cJSON *fields, const char *where, GError **error);
UcxUnit *ucx_entry_unit(const UcxEntry *entry, GError **error);
gboolean ucx_entry_is_called(const UcxEntry *entry, const char *name); /* by its id, label or item */
gboolean ucx_entry_stands_apart(const UcxEntry *entry);                /* a follower finds its change in its patch */
gboolean ucx_entry_must_wait(const UcxEntry *entry);                   /* for one that it follows */
void ucx_entry_let_in(UcxEntry *entry);
void ucx_entry_announce(UcxEntry *entry);
void ucx_entry_shrink(UcxEntry *entry);
void ucx_entry_free(UcxEntry *entry);
void ucx_forecast_free(UcxForecast *forecast);
char *ucx_run_free_id(const UcxRun *run, const char *wanted);

/* The entry for a line of a stream, yet to be let in; or NULL, having answered the line as invalid. */
UcxEntry *ucx_run_take(UcxRun *run, UcxOrderKind kind, const cJSON *fields, const char *problem, const char *where);

/* queue.c. Pumping starts whatever can start, from the main loop. */
void ucx_entry_move(UcxEntry *entry, UcxEntryState state);
void ucx_entry_delay(UcxEntry *entry, gint64 ms);
void ucx_run_pump(UcxRun *run);
void ucx_run_hold(UcxRun *run, gint64 ms); /* no turn starts for so long */
void ucx_run_yield(UcxRun *run);           /* nothing starts for a moment: another run has what we need */
guint ucx_run_in_worker(const UcxRun *run);
UcxEntry *ucx_entry_first(GQueue *queue, UcxEntryState state); /* that is still in that state */

/* landing.c */
void ucx_landing_queue_add(UcxEntry *entry);
void ucx_landing_queue_pump(UcxRun *run);
void ucx_landing_queue_uphold(UcxEntry *entry);         /* it has landed */
cJSON *ucx_landing_queue_exempt(const UcxEntry *entry); /* the checks of those that it follows; the caller frees them */
void ucx_landing_queue_clear(UcxLandingQueue *queue);

/* budget.c. Each may stop the run. */
void ucx_budget_spend(UcxRun *run, const UcxUsage *usage);
void ucx_budget_learn(UcxRun *run, const UcxUsage *usage); /* what a finished unit cost */
gboolean ucx_budget_allows(UcxRun *run, const UcxEntry *entry);

/* outcome.c. An outcome may lead to a retry; settling is final. Both may change `result`. */
void ucx_entry_outcome(UcxEntry *entry, UcxResult *result, UcxProspect prospect);
void ucx_entry_settle(UcxEntry *entry, UcxResult *result);
void ucx_entry_give_up(UcxEntry *entry, UcxStatus status, UcxReason reason, const char *message);

/* worker_pipe.c */
void ucx_worker_pipe_start(UcxRun *run);
void ucx_worker_pipe_send(UcxRun *run, const UcxOrder *order);
void ucx_worker_pipe_ask(UcxRun *run, const UcxForecast *forecast);
void ucx_worker_pipe_give(UcxEntry *entry);
void ucx_worker_pipe_steer(UcxRun *run, const UcxOrder *order);
void ucx_worker_pipe_drop(UcxRun *run);

/* run_checks.c. Each starts its check if that is due, and says whether it is over. */
gboolean ucx_run_check_first(UcxRun *run, const UcxEntry *first);
gboolean ucx_run_check_last(UcxRun *run);
gboolean ucx_run_isolates_checks(const UcxRun *run); /* those of the whole tree */

/* stop.c. The first stop counts, unless a later one is harder. `message` is copied. */
void ucx_run_stop(UcxRun *run, UcxStop stop);
void ucx_run_refuse(UcxRun *run, const char *message);                  /* as bad input: exit 2 */
void ucx_run_break(UcxRun *run, UcxReason reason, const char *message); /* as a failure: exit 1 */
void ucx_entry_release(UcxEntry *entry); /* from a wait that the stop has made pointless */
void ucx_run_cancel(UcxRun *run, const UcxOrder *order);
void ucx_run_abandon(UcxRun *run, UcxReason reason, const char *message);
