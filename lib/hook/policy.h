/* Which of Claude Code's agents run on Codex, and how. It reads files but changes none. */
#pragma once
#include "hook/call.h"
#include "hook/decision_log.h"
#include "protocol/result.h"
#include "settings/settings.h"

/* It owns `why`; `g_auto(UcxRouting) verdict = ...` frees that. */
typedef struct {
    UcxRoute route;
    UcxHold held; /* if kept against the usual choice */
    char *why;
    UcxReason outage; /* if asked: UCX_REASON_AUTH or UCX_REASON_QUOTA */
    gint64 resets_at;
} UcxRouting;
void ucx_routing_clear(UcxRouting *verdict);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxRouting, ucx_routing_clear)

/* It studies the call, unless that is kept at first sight. */
UcxRouting ucx_policy_decide(UcxCall *call, const UcxSettings *settings);

/* Whether the module is there to see this call's agents start. */
gboolean ucx_policy_has_module(const UcxCall *call);

/* Whether the type is one of Claude Code's own, which need no file. */
gboolean ucx_policy_is_built_in(const char *type);

/* Whether the worker for this agent must not write. Its definition counts once the call is studied. */
gboolean ucx_policy_read_only(const UcxCall *call);

/* The lane for a Claude model (opus, opus[1m], claude-opus-5-6); NULL for anything else. The caller frees it. */
char *ucx_policy_lane(const char *model);

/* The file that lifts the routing for the call's session. The caller frees the path. */
char *ucx_policy_way_out(const UcxCall *call);
