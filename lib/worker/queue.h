/* The landing queue: units that have passed are checked together on today's tree, and land only if that passes. If it
 * does not, they are halved until the one at fault stands alone. */
#pragma once
#include "protocol/order.h"
#include "worker/shared.h"

typedef struct {
    UcxShared *shared;
    /* Makes a unit of an order's fields, and readies Codex for its checks. NULL sets `error`. */
    UcxUnit *(*read)(const cJSON *fields, const UcxCodexConfig **profile, gpointer data, GError **error);
    /* Gets the one result of each landing order, uncut. */
    void (*on_result)(const UcxResult *result, UcxProspect prospect, gpointer data);
    gpointer data;
} UcxQueueSpec;

typedef struct UcxQueue UcxQueue;

UcxQueue *ucx_queue_new(const UcxQueueSpec *spec);
void ucx_queue_free(UcxQueue *queue);

/* Takes what a landing order owns. */
void ucx_queue_add(UcxQueue *queue, UcxOrder *order);

/* Starts on those that were added. No more may be until each has its result. */
void ucx_queue_flush(UcxQueue *queue, const UcxOrder *flush);

/* Lands no more of them: they stay as passes whose patch is kept. */
void ucx_queue_cancel(UcxQueue *queue);

gboolean ucx_queue_is_idle(const UcxQueue *queue);
