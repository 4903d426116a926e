/* Which checks a unit needs, on which files, and what their outcomes come to. It runs none itself. */
#pragma once
#include "judge/guard.h"
#include "worker/trial.h"

typedef enum {
    UCX_ON_BASE,
    UCX_ON_PATCH,
    UCX_ON_ORIGINALS,   /* the patch, with the tests and their runner as they were */
    UCX_ON_TESTS_ALONE, /* the patch's new tests, and no more of it */
    UCX_ON_COUNT
} UcxTrialTree;

/* The names of those, for the journal. */
extern const char *const ucx_trial_tree_names[];

/* Zero it, and set `unit`. */
typedef struct {
    const UcxUnit *unit;
    UcxGuard guard;
    UcxListing *files[UCX_ON_COUNT];       /* NULL: there are none such, or the unit is in place */
    UcxOutcome *outcomes[2][UCX_ON_COUNT]; /* of verify, and of hidden_verify */
} UcxCase;

/* Forgets all about `from` and the trees after it. */
void ucx_case_forget(UcxCase *proof, UcxTrialTree from);

/* Reads what the captured change does to the tests, and makes the trees to try. `first` is as in UcxGuardSpec. It
 * blocks. FALSE fills `failure`, or sets `error`. */
gboolean ucx_case_open(UcxCase *proof, const UcxWorkdir *workdir, const UcxChange *change, char *const *first,
                       UcxFailure *failure, GError **error);

/* Whether `change` shows by itself that it weakens the unit's checks. It blocks. */
gboolean ucx_case_weakens(const UcxUnit *unit, const UcxTree *tree, const UcxChange *change);

/* Guards the check `gate`, which is another's, from what `change` does to files that are not `settled`. It blocks.
 * FALSE fills `failure`. */
gboolean ucx_case_guard_rework(const UcxUnit *unit, const UcxTree *tree, const UcxChange *change, char *const *settled,
                               char *gate, UcxResult *result, UcxFailure *failure);

typedef struct {
    gboolean hidden;
    UcxTrialTree tree;
} UcxCaseStep;

/* Whether a check is yet to be tried on the base; if so `step` says which. */
gboolean ucx_case_needs_base(const UcxCase *proof, UcxCaseStep *step);

/* The same for a change. Otherwise it is decided: this sets what `result` says of the checks, and fills an empty
 * `failure` unless it passed. */
gboolean ucx_case_needs_more(const UcxCase *proof, UcxCaseStep *step, UcxResult *result, UcxFailure *failure);
