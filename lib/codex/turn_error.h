/* What a failed turn means for its unit and its run. */
#pragma once
#include "protocol/result.h"

/* `g_auto(UcxFault) fault = {0}` frees it. */
typedef struct {
    UcxReason reason; /* quota, auth, rate_limit, model or codex */
    char *message;
    gboolean passing;      /* the same request could well succeed */
    gboolean beyond_model; /* its context is full, or the account may not use it: another could well succeed */
    gint64 resets_at;      /* of a quota, in seconds since the epoch; 0 if the message does not say */
} UcxFault;
void ucx_fault_clear(UcxFault *fault);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxFault, ucx_fault_clear)

/* Fills a zeroed fault from a turn's `error`. `now` is local time. */
void ucx_turn_error_read(UcxFault *fault, const cJSON *error, GDateTime *now);
