/* Whether a worker's answer, files and check are good enough, and if not, what could help. */
#pragma once
#include "codex/command.h"
#include "judge/runners.h"
#include "protocol/result.h"
#include "schema/schema.h"
#include "worker/workdir.h"

typedef enum {
    UCX_CURE_NONE,     /* no model can help, or asking again would only press it to lie */
    UCX_CURE_ESCALATE, /* another model might */
    UCX_CURE_REPAIR,   /* the same one might, told what failed */
} UcxCure;

/* No failure has no reason. `g_auto(UcxFailure) failure = {0}` frees it. */
typedef struct {
    UcxReason reason;
    UcxCure cure;
    char *error;  /* one line */
    char *output; /* for the worker: the part of a check's output that shows why, or advice; may be NULL */
    char *told;   /* what the worker is told in place of `error`; may be NULL */
    int stuck;    /* a check came to no verdict: 126 or 127 if it could not start, -1 if it ran out of time */
} UcxFailure;
void ucx_failure_clear(UcxFailure *failure);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxFailure, ucx_failure_clear)

void ucx_failure_copy(UcxFailure *to, const UcxFailure *from);

/* What an error of ours, or of the tree's, is for a unit. */
UcxReason ucx_checks_reason(const GError *error);

/* What the commands of a thread's turns showed. */
typedef struct {
    guint started;
    char *stillborn;    /* what the first that could not start said */
    gboolean download;  /* one failed for want of the network */
    const char *barred; /* a rule of Claude Code's that one broke: Codex asks about none that its own rules allow */
    guint replies;
    gboolean tried; /* we have seen whether a command can start */
} UcxTurnSigns;

/* Notes one of Codex's items. */
void ucx_checks_note(UcxTurnSigns *signs, const UcxLimits *limits, const cJSON *item);

/* Each of these fills an empty `failure` and returns FALSE, or returns TRUE. */

/* With a `schema`, `*value` gets the answer's value if it has one, which the caller frees. */
gboolean ucx_checks_answer(const UcxUnit *unit, const UcxSchema *schema, const char *answer, cJSON **value,
                           UcxFailure *failure);

/* A turn completes even if none of its commands could start. */
gboolean ucx_checks_turn(const UcxTurnSigns *signs, UcxFailure *failure);

/* `files` are what the unit changed, from `root` in the user's tree. */
gboolean ucx_checks_files(const UcxUnit *unit, const UcxLimits *limits, char *const *files, UcxFailure *failure);

/* Whether any of them is one that it was not to change. */
gboolean ucx_checks_forbids(const UcxUnit *unit, const UcxLimits *limits, char *const *files);

/* No conflict markers may be left that `change`, which may be NULL, did not find. */
gboolean ucx_checks_markers(const UcxChange *change, UcxFailure *failure);

/* `what` is the setting that holds the command, and `report` is of its output. */
gboolean ucx_checks_command(const UcxWorkdir *workdir, const char *what, const UcxCommandEnd *end,
                            const UcxTestReport *report, gboolean passed_before, UcxFailure *failure);

/* Makes the failure of a check name the tests that did not fail `before`, if there are any. */
void ucx_checks_blame_new(const UcxTestReport *now, const UcxTestReport *before, UcxFailure *failure);

/* Keeps from the worker all about the failure of a hidden check but that there was one. */
void ucx_checks_conceal(UcxFailure *failure);

/* Clears what a result says of its checks; and has it name the first few of `tests`, which may be NULL, as failing. */
void ucx_checks_forget(UcxResult *result);
void ucx_checks_name_tests(UcxResult *result, char *const *tests);

/* Makes a failure final if the worker wanted a download that no model can make. */
void ucx_checks_blame_network(const UcxUnit *unit, const UcxTurnSigns *signs, UcxFailure *failure);

/* Tells a failure of a check which of the ignored files that the worker wrote it did not have. */
void ucx_checks_blame_ignored(const UcxChangedFiles *changes, UcxFailure *failure);
