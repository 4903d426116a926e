/* An event: a line of the journal, of --progress jsonl, and of the pipes between our programs. */
#pragma once
#include "protocol/result.h"

/* Beside each type, the members that it uses. Every unit event has `id`, `n`, and `running` (the units now running). */
typedef enum {
    UCX_EVENT_UNKNOWN,          /* from a later format: skip it */
    UCX_EVENT_RUN_STARTED,      /* program, args, cwd, settings, pid, session, resumed; again at each resume */
    UCX_EVENT_RUN_PLANNED,      /* units, text */
    UCX_EVENT_RUN_STOPPING,     /* status, reason, text: no further unit will start */
    UCX_EVENT_RUN_ENDED,        /* status, exit, text (why, unless ok), resets_at, usage, ms */
    UCX_EVENT_PHASE_PLANNED,    /* phase, text, units */
    UCX_EVENT_PHASE_STARTED,    /* phase */
    UCX_EVENT_PHASE_ENDED,      /* phase */
    UCX_EVENT_UNIT_QUEUED,      /* label, phase, after, also_after, needs, hash */
    UCX_EVENT_UNIT_STARTED,     /* model, effort, source; again after each retrying */
    UCX_EVENT_UNIT_USAGE,       /* model, effort, usage: the tokens of one reply; these alone add up to the total */
    UCX_EVENT_UNIT_REPAIRING,   /* reason, text */
    UCX_EVENT_UNIT_ESCALATED,   /* reason, text, model, effort */
    UCX_EVENT_UNIT_RETRYING,    /* reason, text: it is back in the queue */
    UCX_EVENT_UNIT_FORCED,      /* its earlier result is not to be reused */
    UCX_EVENT_UNIT_ENDED,       /* result, bytes (of its answer, patch and logs on disk) */
    UCX_EVENT_MODEL_RESOLVED,   /* text (the lane, or "default"), model, source */
    UCX_EVENT_RATE_LIMIT,       /* text, units (the new concurrency), ms (the wait) */
    UCX_EVENT_QUOTA,            /* reason (quota or auth), text, resets_at */
    UCX_EVENT_TREE_CHANGED,     /* text: the tree is not as the resumed run left it */
    UCX_EVENT_CHECK_PASSED,     /* text (the command), ms; reason, if only by excusing some failures */
    UCX_EVENT_LOG,              /* text */
    UCX_EVENT_HEARTBEAT,        /* ms, phase, units, running, ok, failed, usage */
    UCX_EVENT_UI_READY,         /* url */
    UCX_EVENT_WORKSPACE_CHOSEN, /* text (view or copy), source (why) */
    UCX_EVENT_UNIT_ANSWERED,    /* its answer and its patch are on disk: a resume goes on from here */
    UCX_EVENT_UNIT_PASSED,      /* it waits in the landing queue */
    UCX_EVENT_UNIT_STEERED,     /* text, status (failed if it came too late) */
    UCX_EVENT_QUEUE_STARTED,    /* units: so many are checked together on today's tree */
    UCX_EVENT_CHECK_RAN,     /* status, text (the command), source (on which tree), ms; id unless it was the queue's */
    UCX_EVENT_UNIT_ACTIVITY, /* text: what it is doing, until its next such event or its end; source (queue) */
} UcxEventType;
extern const char *const ucx_event_names[];

/* A step is no unit.activity until it has lasted so long. The texts are those that other events imply. */
#define UCX_ACTIVITY_SETTLE_MS 250
#define UCX_ACTIVITY_MODEL "waiting for the model"
#define UCX_ACTIVITY_QUEUE "waiting for the landing queue"

/* One that was read owns its members, and `g_auto(UcxEvent) event = {0}` frees them. One to be written is usually a
 * literal that borrows them. */
typedef struct {
    UcxEventType event;
    gint64 t; /* milliseconds since the epoch */
    char *run, *id;
    gint64 n; /* the unit's directory is units/N; a reused unit has the N of its first execution */
    char *label, *phase, *after, *hash;
    GStrv also_after; /* `after` is the first unit that it follows, and these are the rest */
    GStrv needs;
    char *model, *effort, *source;
    UcxStatus status;
    UcxReason reason;
    char *text, *url;
    UcxUsage usage;
    UcxResult result;
    char *program, *cwd, *session;
    GStrv args;
    cJSON *settings;
    gboolean resumed;
    gint64 pid, exit, units, running, ok, failed, bytes, ms;
    gint64 resets_at;  /* seconds since the epoch */
    gint64 quota_used; /* with unit.usage and unit.activity: the percent spent, where Codex reports it */
} UcxEvent;

void ucx_event_clear(UcxEvent *event);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxEvent, ucx_event_clear)

/* Fills a zeroed event. FALSE if `json` is not of kind "event". */
gboolean ucx_event_read(UcxEvent *event, const cJSON *json);

/* The caller frees it. */
cJSON *ucx_event_to_json(const UcxEvent *event);
