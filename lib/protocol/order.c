#include "protocol/order.h"

static const char *const kinds[] = {"",      "unit",     "check", "land", "cancel",  "end",   "steer",
                                    "flush", "continue", "pin",   "plan", "planned", "fatal", NULL};

static const UcxMember members[] = {
    UCX_MEMBER_OF(UcxOrder, kind, ENUM, kinds),
    UCX_MEMBER(UcxOrder, id, TEXT),
    UCX_MEMBER(UcxOrder, fields, JSON),
    UCX_MEMBER(UcxOrder, dir, TEXT),
    UCX_MEMBER(UcxOrder, after_dir, TEXT),
    UCX_MEMBER(UcxOrder, joined_dirs, LIST),
    UCX_MEMBER(UcxOrder, earlier_dir, TEXT),
    UCX_MEMBER(UcxOrder, prior_dir, TEXT),
    UCX_MEMBER(UcxOrder, model, TEXT),
    UCX_MEMBER(UcxOrder, effort, TEXT),
    UCX_MEMBER(UcxOrder, lone, BOOL),
    UCX_MEMBER(UcxOrder, again, BOOL),
    UCX_MEMBER(UcxOrder, baseline, BOOL),
    UCX_MEMBER(UcxOrder, since, INT),
    UCX_MEMBER(UcxOrder, rework, BOOL),
    UCX_MEMBER(UcxOrder, queued, BOOL),
    UCX_MEMBER(UcxOrder, anew, BOOL),
    UCX_MEMBER(UcxOrder, look, BOOL),
    UCX_MEMBER(UcxOrder, upheld, BOOL),
    UCX_MEMBER_OF(UcxOrder, status, ENUM, ucx_status_names),
    UCX_MEMBER_OF(UcxOrder, reason, ENUM, ucx_reason_names),
    UCX_MEMBER(UcxOrder, error, TEXT),
    UCX_MEMBER(UcxOrder, gentle, BOOL),
    UCX_MEMBER(UcxOrder, signal, INT),
    UCX_MEMBER(UcxOrder, value, JSON),
    UCX_MEMBER(UcxOrder, text, TEXT),
    UCX_MEMBER(UcxOrder, abandon, BOOL),
    UCX_MEMBERS_END,
};

void ucx_order_clear(UcxOrder *order)
{
    ucx_record_clear(members, order);
}

gboolean ucx_order_read(UcxOrder *order, const cJSON *json)
{
    ucx_record_read(members, order, json);
    return order->kind != UCX_ORDER_NONE;
}

cJSON *ucx_order_to_json(const UcxOrder *order)
{
    return ucx_record_write(members, order, cJSON_CreateObject());
}
