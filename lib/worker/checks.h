/* Whether a worker's answer, files and check are good enough, and if not, what could help. */
#pragma once
#include "codex/command.h"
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
    char *output; /* the end of a check's output; may be NULL */
} UcxFailure;
void ucx_failure_clear(UcxFailure *failure);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxFailure, ucx_failure_clear)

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

/* `what` is the setting that holds the command: verify or setup. */
gboolean ucx_checks_command(const UcxWorkdir *workdir, const char *what, const UcxCommandEnd *end, UcxFailure *failure);

/* Makes a failure final if the worker wanted a download that no model can make. */
void ucx_checks_blame_network(const UcxUnit *unit, const UcxTurnSigns *signs, UcxFailure *failure);

/* Tells a failure of a check which of the ignored files that the worker wrote it did not have. */
void ucx_checks_blame_ignored(const UcxChangedFiles *changes, UcxFailure *failure);
