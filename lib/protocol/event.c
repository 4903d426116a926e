#include "protocol/event.h"

const char *const ucx_event_names[] = {
    "",
    "run.started",
    "run.planned",
    "run.stopping",
    "run.ended",
    "phase.planned",
    "phase.started",
    "phase.ended",
    "unit.queued",
    "unit.started",
    "unit.usage",
    "unit.repairing",
    "unit.escalated",
    "unit.retrying",
    "unit.forced",
    "unit.ended",
    "model.resolved",
    "rate_limit",
    "quota",
    "tree.changed",
    "check.passed",
    "log",
    "heartbeat",
    "ui.ready",
    "workspace.chosen",
    "unit.answered",
    "unit.passed",
    "unit.steered",
    "queue.started",
    "check.ran",
    "unit.activity",
    NULL,
};

static const UcxMember members[] = {
    UCX_MEMBER_OF(UcxEvent, event, ENUM, ucx_event_names),
    UCX_MEMBER(UcxEvent, t, INT),
    UCX_MEMBER(UcxEvent, run, TEXT),
    UCX_MEMBER(UcxEvent, id, TEXT),
    UCX_MEMBER(UcxEvent, n, INT),
    UCX_MEMBER(UcxEvent, label, TEXT),
    UCX_MEMBER(UcxEvent, phase, TEXT),
    UCX_MEMBER(UcxEvent, after, TEXT),
    UCX_MEMBER(UcxEvent, also_after, LIST),
    UCX_MEMBER(UcxEvent, needs, LIST),
    UCX_MEMBER(UcxEvent, hash, TEXT),
    UCX_MEMBER(UcxEvent, model, TEXT),
    UCX_MEMBER(UcxEvent, effort, TEXT),
    UCX_MEMBER(UcxEvent, source, TEXT),
    UCX_MEMBER_OF(UcxEvent, status, ENUM, ucx_status_names),
    UCX_MEMBER_OF(UcxEvent, reason, ENUM, ucx_reason_names),
    UCX_MEMBER(UcxEvent, text, TEXT),
    UCX_MEMBER(UcxEvent, url, TEXT),
    UCX_MEMBER_OF(UcxEvent, usage, STRUCT, ucx_usage_members),
    UCX_MEMBER_OF(UcxEvent, result, STRUCT, ucx_result_members),
    UCX_MEMBER(UcxEvent, program, TEXT),
    UCX_MEMBER(UcxEvent, args, LIST),
    UCX_MEMBER(UcxEvent, cwd, TEXT),
    UCX_MEMBER(UcxEvent, session, TEXT),
    UCX_MEMBER(UcxEvent, settings, JSON),
    UCX_MEMBER(UcxEvent, resumed, BOOL),
    UCX_MEMBER(UcxEvent, pid, INT),
    UCX_MEMBER(UcxEvent, exit, INT),
    UCX_MEMBER(UcxEvent, units, INT),
    UCX_MEMBER(UcxEvent, running, INT),
    UCX_MEMBER(UcxEvent, ok, INT),
    UCX_MEMBER(UcxEvent, failed, INT),
    UCX_MEMBER(UcxEvent, bytes, INT),
    UCX_MEMBER(UcxEvent, ms, INT),
    UCX_MEMBER(UcxEvent, resets_at, INT),
    UCX_MEMBER(UcxEvent, quota_used, INT),
    UCX_MEMBERS_END,
};

void ucx_event_clear(UcxEvent *event)
{
    ucx_record_clear(members, event);
}

gboolean ucx_event_read(UcxEvent *event, const cJSON *json)
{
    if (g_strcmp0(ucx_json_string(json, "kind"), "event") != 0)
        return FALSE;
    ucx_record_read(members, event, json);
    return TRUE;
}

cJSON *ucx_event_to_json(const UcxEvent *event)
{
    return ucx_record_write(members, event, ucx_record_new("event"));
}
