/* Which of Claude Code's agents run on Codex, and how. It reads files but changes none. */
#pragma once
#include "hook/call.h"
#include "hook/decision_log.h"
#include "protocol/result.h"
#include "settings/settings.h"

typedef struct {
    UcxRoute route;
    UcxHold held;     /* if kept against the usual choice */
    UcxReason outage; /* if asked: UCX_REASON_AUTH or UCX_REASON_QUOTA */
    gint64 resets_at;
} UcxRouting;

UcxRouting ucx_policy_decide(const UcxCall *call, const UcxSettings *settings);

/* Whether the worker for this agent must not write, whatever its definition says. */
gboolean ucx_policy_read_only(const UcxCall *call);

/* The lane for a Claude model (opus, opus[1m], claude-opus-5-6); NULL for anything else. The caller frees it. */
char *ucx_policy_lane(const char *model);

/* The file that lifts the routing for the call's session. The caller frees the path. */
char *ucx_policy_way_out(const UcxCall *call);
