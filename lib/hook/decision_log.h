/* The log of the hook's decisions: STATE/decisions.jsonl, one short line each, oldest first. */
#pragma once
#include <glib.h>

/* Past this size the older half is folded into totals, which keep only their time, outcome and count. */
#define UCX_MAX_DECISION_BYTES (1 << 20)

typedef enum {
    UCX_ROUTE_NONE,
    UCX_ROUTE_KEPT,     /* it ran on Claude */
    UCX_ROUTE_REROUTED, /* the module served it with a worker */
    UCX_ROUTE_DENIED,   /* Claude was given the command that runs it on Codex */
    UCX_ROUTE_ASKED,    /* Codex was down, so the user chose */
    UCX_ROUTE_COUNT
} UcxRoute;
extern const char *const ucx_route_names[];

/* Why an agent that would have gone to Codex was kept. */
typedef enum {
    UCX_HOLD_NONE,
    UCX_HOLD_HOOK,     /* a hook guards a tool that the worker would stand in for */
    UCX_HOLD_RULE,     /* a rule bars the whole of such a tool, or the agent */
    UCX_HOLD_AGENT,    /* its own file has such a hook or rule */
    UCX_HOLD_SETTINGS, /* a settings file cannot be read */
    UCX_HOLD_NEEDS,    /* it needs what no worker has */
    UCX_HOLD_COUNT
} UcxHold;
extern const char *const ucx_hold_names[];

typedef struct {
    gint64 t;                     /* milliseconds since the epoch */
    char *session, *tool, *agent; /* NULL in a total */
    UcxRoute route;
    UcxHold held;
    char *why;
    gint64 count; /* how many decisions it stands for; a reader always gets 1 or more */
} UcxDecision;

/* Appends a decision, which borrows its members. Several processes may do so at once. */
gboolean ucx_decision_log(const UcxDecision *decision, GError **error);

/* `decision` is NULL for a damaged line, and lives until the callback returns. */
typedef void (*UcxDecisionFunc)(const UcxDecision *decision, gpointer data);

/* Calls `func` for each line. With no log there are none. */
void ucx_decision_log_read(UcxDecisionFunc func, gpointer data);
