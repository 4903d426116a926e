/* A line sent down a --serve pipe, other than an event. A front end uses the members that docs/design.md lists;
 * ucx-batch adds the rest for its worker. */
#pragma once
#include "protocol/result.h"

/* The variable that tells our own programs that a worker has called them. */
#define UCX_DEPTH_VARIABLE "ULTRACODEX_WORKER"

typedef enum {
    UCX_ORDER_NONE,
    UCX_ORDER_UNIT,
    UCX_ORDER_CHECK,
    UCX_ORDER_LAND,
    UCX_ORDER_CANCEL,
    UCX_ORDER_END,
} UcxOrderKind;

/* One that was read owns its members, and `g_auto(UcxOrder) order = {0}` frees them. */
typedef struct {
    UcxOrderKind kind;
    char *id;

    /* unit and check: the settings. A unit order without them lets a unit that waits on a limit go on. */
    cJSON *fields;
    char *dir, *after_dir;
    char *earlier_dir; /* of a failed attempt whose edits are still in the user's tree */
    gboolean plan;     /* only say which model it would get */
    gboolean lone;     /* the run's only unit: a parent to fork from would cost more than it saves */
    gboolean again;    /* an earlier worker died over it */
    gboolean baseline; /* the check of the tree before any work */
    gint64 since;      /* the monotonic time at which it could first have begun */
    gboolean rebase;   /* it conflicted, so what it follows is to be put on today's tree */

    /* cancel: what the result is to say. With no id it is for every unit. end: how the front end's work came out. */
    UcxStatus status;
    UcxReason reason;
    char *error;
    gboolean gentle; /* stop spending tokens, but check and land a unit that has its answer */
    gint64 signal;

    /* end */
    cJSON *value;
    char *text;
    gboolean abandon;
} UcxOrder;

void ucx_order_clear(UcxOrder *order);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxOrder, ucx_order_clear)

/* Fills a zeroed order. FALSE if `json` is of another kind. */
gboolean ucx_order_read(UcxOrder *order, const cJSON *json);

/* The caller frees it. */
cJSON *ucx_order_to_json(const UcxOrder *order);

/* What the worker adds to a result, as "prospect", about giving the order again. */
typedef enum {
    UCX_PROSPECT_NONE,
    UCX_PROSPECT_RETRY, /* it met a passing fault */
    UCX_PROSPECT_BUSY,  /* others have the tree or the disk: it has not begun or, if it is kept, has not landed */
} UcxProspect;
