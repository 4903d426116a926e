/* A line of a --serve pipe, other than an event or a result. A front end uses the kinds and members that
 * docs/design.md lists for it; the rest are between ucx-batch and its worker. */
#pragma once
#include "protocol/result.h"

/* The variable that tells our own programs that a worker has called them. */
#define UCX_DEPTH_VARIABLE "ULTRACODEX_WORKER"

/* Beside each kind, the members that it uses. */
typedef enum {
    UCX_ORDER_NONE,
    UCX_ORDER_UNIT,     /* id, fields, text (what it was told while it waited), and those marked below */
    UCX_ORDER_CHECK,    /* id, fields, dir, baseline, anew, since */
    UCX_ORDER_LAND,     /* id, fields (its checks, if any), dir, look, upheld, value (the checks that it may break) */
    UCX_ORDER_CANCEL,   /* status, reason, error, gentle, signal; with no id it is for every unit */
    UCX_ORDER_END,      /* status, error, value, text, abandon: how the front end's work came out */
    UCX_ORDER_STEER,    /* id, text */
    UCX_ORDER_FLUSH,    /* lands those. value: further checks that they are not to break; fields: the run's --check */
    UCX_ORDER_CONTINUE, /* id: the limit that it waits on has lifted */
    UCX_ORDER_PIN,      /* id (a lane), model */
    UCX_ORDER_PLAN,     /* id, fields: which model would that get? */
    UCX_ORDER_PLANNED,  /* upwards: id, and model, effort and text (what chose them), or error */
    UCX_ORDER_FATAL,    /* upwards: reason, error; the worker is of no use, and exits */
} UcxOrderKind;

/* One that was read owns its members, and `g_auto(UcxOrder) order = {0}` frees them. */
typedef struct {
    UcxOrderKind kind;
    char *id;
    cJSON *fields, *value;
    char *text, *error, *model, *effort;
    UcxStatus status;
    UcxReason reason;

    /* unit */
    char *dir, *after_dir;
    GStrv joined_dirs; /* in place of `after_dir`, for a unit that follows several */
    char *earlier_dir; /* of a failed attempt whose edits are still in the user's tree */
    char *prior_dir;   /* of the attempt to go on from, which may be its own */
    gboolean lone;     /* the run's only unit: a parent to fork from would cost more than it saves */
    gboolean again;    /* an earlier worker died over it */
    gboolean rework;   /* it had passed, but does not fit today's tree */
    gboolean queued;   /* if it passes, it lands by a further order */
    gint64 since;      /* the monotonic time at which it could first have begun */

    gboolean baseline; /* the check of the tree before any work */
    gboolean anew;     /* to be run even if its outcome on that tree is known */
    gboolean look;     /* it had landed: only say whether it is still there */
    gboolean upheld;   /* once it has landed, others are not to break its checks */
    gboolean gentle;   /* stop spending tokens, but check and land a unit that has its answer */
    gboolean abandon;
    gint64 signal;
} UcxOrder;

void ucx_order_clear(UcxOrder *order);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxOrder, ucx_order_clear)

/* Fills a zeroed order. FALSE if `json` is of another kind. */
gboolean ucx_order_read(UcxOrder *order, const cJSON *json);

/* The caller frees it. */
cJSON *ucx_order_to_json(const UcxOrder *order);

/* What the worker adds to a result, as "prospect", about what could follow. */
typedef enum {
    UCX_PROSPECT_NONE,
    UCX_PROSPECT_RETRY,  /* it met a passing fault */
    UCX_PROSPECT_BUSY,   /* others have the tree or the disk: it has not begun or, if it is kept, has not landed */
    UCX_PROSPECT_LAND,   /* it has passed, and waits for a landing order */
    UCX_PROSPECT_REWORK, /* it had passed, and a turn on today's tree might make it fit */
} UcxProspect;
