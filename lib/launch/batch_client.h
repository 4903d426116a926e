/* A front end's side of one `ucx-batch --serve`. It gives the front end --detach, --resume, --progress, --ui,
 * --dry-run, signals and output, so that the front end only turns its input into units. All on the default main
 * context. */
#pragma once
#include "launch/launch.h"
#include "protocol/event.h"

typedef struct {
    /* Kept with the run for ucx_launch_saved_input: all that is needed to send the same units again. */
    const cJSON *input;

    /* TRUE: stdout gets each result that is not a passing interim one. FALSE: it gets one run record at the end. */
    gboolean prints_results;

    /* The ending's `text` is a document in some other format: stdout gets it whole, in place of the run record. */
    gboolean prints_text;

    /* Under --dry-run its units come from the main loop, and it calls ucx_batch_client_end itself after the last. */
    gboolean ends_dry_run;

    /* Exactly one for each unit sent, a reused or an invalid one too, never from within a call below. It is cut
     * to size: the whole answer is UCX_FILE_ANSWER in its `dir`. */
    void (*on_result)(const UcxResult *result, gpointer data);

    /* Every other event of the run; may be NULL. After UCX_EVENT_RUN_STOPPING (a signal, a spent quota, the
     * deadline), units are answered as skipped, and the run ends within two seconds with or without
     * ucx_batch_client_end. */
    void (*on_event)(const UcxEvent *event, gpointer data);

    gpointer data;
} UcxFrontSpec;

typedef struct UcxBatchClient UcxBatchClient;

/* Starts the run. Check the input first: with --detach, the user's shell returns once it runs. It forks then, so
 * call it before starting any thread. Those of `settings` that came from UCX_FROM_FLAG are passed on, so the front
 * end can change the run's with ucx_settings_set. `settings` must outlive the front. */
UcxBatchClient *ucx_batch_client_start(const UcxCli *cli, const UcxSettings *settings, const UcxFrontSpec *spec,
                                       GError **error);

/* Sends a unit; give it an `id`. Under --dry-run, units are shown and no result comes. */
void ucx_batch_client_unit(UcxBatchClient *front, const cJSON *fields);

/* Journals a log, run.planned, phase.planned or phase.started event. The run itself starts a phase with its first
 * unit and ends it with its last. */
void ucx_batch_client_event(UcxBatchClient *front, const UcxEvent *event);

void ucx_batch_client_cancel(UcxBatchClient *front, const char *id);

/* How a front end's work came out. */
typedef struct {
    UcxStatus status;   /* ok or failed; UCX_STATUS_NONE leaves it to the units: ok if they all are */
    const char *error;  /* why it failed */
    const cJSON *value; /* may be NULL */
    const char *text;   /* what --brief prints in place of the value; may be NULL */
    gboolean abandon;   /* cancel the units that have no result yet, rather than wait for them */
} UcxEnding;

/* No more units will come. Only the first call counts. */
void ucx_batch_client_end(UcxBatchClient *front, const UcxEnding *ending);

/* Runs the main loop until the run is over, prints its output, frees `front`, and returns the exit code. */
int ucx_batch_client_wait(UcxBatchClient *front, GError **error);
