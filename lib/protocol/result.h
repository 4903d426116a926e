/* A unit's result, and the files in its directory. */
#pragma once
#include "base/record.h"

#define UCX_MAX_RESULT_BYTES 1024

#define UCX_FILE_PROMPT "prompt"
#define UCX_FILE_ANSWER "answer" /* the whole text; with a schema, the validated value as JSON */
#define UCX_FILE_PATCH "patch"   /* missing if nothing changed */
#define UCX_FILE_VERIFY "verify.log"
#define UCX_FILE_HIDDEN "hidden.log"
#define UCX_FILE_EVENTS "events.jsonl"
#define UCX_FILE_RESULT "result.json"    /* uncut, as the worker wrote it */
#define UCX_FILE_CHANGE "change"         /* see tree/change_file.h */
#define UCX_FILE_CHECKPOINT "checkpoint" /* see worker/checkpoint.h */
#define UCX_FILE_LANDED "landed"         /* exists while the unit's change is in the user's tree through a landing */
#define UCX_FILE_UNPROVED "unproved"     /* it failed, and lands only since it is direct: not by the user's choice */
#define UCX_FILE_REDO "redo.patch"       /* what an undo took out, until it lands again */

/* Words by which an error is known: the first follows the name of a check, and the second opens the error. */
#define UCX_ERROR_UNSTARTED " could not start"
#define UCX_ERROR_UNPROVED "nothing is proved: "

/* In the error of a unit that hidden_verify failed. */
#define UCX_HIDDEN_FAILED "hidden check: "

/* Of a unit or, with the last three, of a run. */
typedef enum {
    UCX_STATUS_NONE,
    UCX_STATUS_OK,
    UCX_STATUS_FAILED,
    UCX_STATUS_SKIPPED,
    UCX_STATUS_CANCELLED,
    UCX_STATUS_RUNNING,
    UCX_STATUS_PAUSED,
    UCX_STATUS_LOST,
} UcxStatus;
extern const char *const ucx_status_names[];

typedef enum {
    UCX_REASON_NONE,
    UCX_REASON_VERIFY,
    UCX_REASON_NO_FILES,
    UCX_REASON_PROTECTED,
    UCX_REASON_SCHEMA,
    UCX_REASON_VERDICT,
    UCX_REASON_BLOCKED,
    UCX_REASON_CONFLICT,
    UCX_REASON_TIMEOUT,
    UCX_REASON_QUOTA,
    UCX_REASON_RATE_LIMIT,
    UCX_REASON_AUTH,
    UCX_REASON_MODEL,
    UCX_REASON_CODEX,
    UCX_REASON_BUDGET,
    UCX_REASON_DEPENDENCY,
    UCX_REASON_INVALID,
    UCX_REASON_SIGNAL,
    UCX_REASON_TESTS,
    UCX_REASON_SYSTEM,
    UCX_REASON_COUNT
} UcxReason;
extern const char *const ucx_reason_names[];

/* What a unit's checks have shown, from the least to the most. */
typedef enum {
    UCX_EVIDENCE_NONE,
    UCX_EVIDENCE_UNBROKEN, /* they passed before and after */
    UCX_EVIDENCE_TESTED,   /* its new tests fail without the rest of the patch */
    UCX_EVIDENCE_FIXED,    /* one failed before, and passes now */
} UcxProof;
extern const char *const ucx_evidence_names[];

/* Tokens. `input` includes `cached`, which were read from the cache, and `written`, which were put in it. */
typedef struct {
    gint64 input, cached, output, written;
} UcxUsage;
extern const UcxMember ucx_usage_members[];
void ucx_usage_add(UcxUsage *sum, const UcxUsage *more);

/* It owns its members; `g_auto(UcxResult) result = {0}` frees them. */
typedef struct {
    char *run, *id, *label, *phase, *item;
    gint64 stage;
    UcxStatus status;
    UcxReason reason;
    char *error, *summary;
    cJSON *value;
    GStrv files;
    gint64 changed, added, removed;
    GStrv left;     /* ignored files that the worker wrote, and that do not land */
    GStrv withheld; /* variables and files that a check which failed or skipped tests did not have as they are */
    char *install;  /* what to run, since a manifest changed */
    char *verify;   /* "pass" or "fail" */
    UcxProof evidence;
    GStrv failing;  /* the first tests that its check failed by, or that were known to fail */
    GStrv held;     /* the first lines of tests that it changed, and passes only with */
    gboolean flaky; /* a check failed, and then passed twice */
    gboolean applied, shared, reused, interim, truncated;
    gboolean kept; /* its change waits in its patch, not in the user's tree */
    char *model, *effort, *tier, *thread;
    gint64 attempts;
    UcxUsage usage;
    gint64 ms;
    char *dir;
} UcxResult;
extern const UcxMember ucx_result_members[];

void ucx_result_clear(UcxResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxResult, ucx_result_clear)

/* Fills a zeroed result. FALSE if `json` is not one. */
gboolean ucx_result_read(UcxResult *result, const cJSON *json);
void ucx_result_copy(UcxResult *to, const UcxResult *from);

/* The whole record. The caller frees it. */
cJSON *ucx_result_to_json(const UcxResult *result);

/* Sets the status, the reason, and `message` as a one-line error. */
void ucx_result_fail(UcxResult *result, UcxStatus status, UcxReason reason, const char *message);

/* Makes a pass of a failure that the user has landed all the same. */
void ucx_result_forgive(UcxResult *result);

/* Cuts it until it prints within UCX_MAX_RESULT_BYTES, newline included. */
void ucx_result_fit(UcxResult *result);
