/* One check on one set of files. Its outcome is remembered for the run, so that it never runs twice on the same files
 * unless we doubt a failure. */
#pragma once
#include "worker/checks.h"

/* Counted, and used on the main loop only. */
typedef struct {
    gboolean passed;
    gboolean flaky;   /* it failed, and then came out well twice */
    gboolean doubted; /* it was run again, and failed again */
    UcxTestReport report;
    UcxFailure failure; /* also of one that passed although tests failed */
    GStrv flakes;       /* if flaky, the tests that failed at first */
    GStrv withheld;     /* as in a result */
    char *log;          /* a copy of its output that lasts the run; NULL if it is not remembered */
} UcxOutcome;
void ucx_outcome_unref(gpointer outcome);

/* Whether it passed, and no more of its tests say otherwise than did `before`; or, if `tolerant`, is no worse than
 * that. `before` may be NULL. */
gboolean ucx_outcome_is_good(const UcxOutcome *outcome, const UcxOutcome *before, gboolean tolerant);

/* How many of its tests are known to have failed. */
gint64 ucx_outcome_failures(const UcxOutcome *outcome);

/* Makes DIR/NAME its output. */
void ucx_outcome_show(const UcxOutcome *outcome, const char *path);

/* Gets a reference to the outcome; or an error, which it is to free; or, if it was stopped, neither. */
typedef void (*UcxTrialFunc)(UcxOutcome *outcome, GError *error, gpointer data);

/* What it points to must outlive the trial, but for `files` and `log`. */
typedef struct {
    UcxShared *shared;
    const UcxUnit *unit;
    const UcxCodexConfig *profile;
    UcxWorkdir *workdir;   /* NULL: it opens one if it has to run */
    UcxListing *files;     /* NULL: the user's tree itself, and nothing is remembered */
    gboolean hidden;       /* the command is hidden_verify, and not verify */
    const char *id, *tree; /* for the journal: whose it is, which may be NULL, and what the files are */
    const char *log;
    const UcxOutcome *before; /* of the files without the change; may be NULL */
    gboolean doubts;          /* run it again if it fails, unless it is no worse than `before` and that is allowed */
    gboolean anew;            /* run it even if its outcome is remembered */
    UcxTrialFunc on_end;
    gpointer data;
} UcxTrialSpec;

typedef struct UcxTrial UcxTrial;

/* It frees itself at its one call of `on_end`, which never comes before this returns. */
UcxTrial *ucx_trial_start(const UcxTrialSpec *spec);

/* `on_end` follows, maybe before this returns. */
void ucx_trial_stop(UcxTrial *trial);
