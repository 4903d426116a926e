/* The one way from a script to the run. Every unit passes it, a graph's and a vote's too, and is held to the run's
 * rights, its limit on units and the script's budget. A unit that is refused is answered as `invalid` or `budget`. */
#pragma once
#include "launch/batch_client.h"
#include "launch/dispatch.h"

typedef struct UcxLimits UcxLimits;

/* `budget` is in output tokens; with 0, the run's `budget_tokens` is the script's too. `run` must outlive the gate. */
UcxLimits *ucx_limits_new(UcxBatchClient *front, const UcxSettings *run, gint64 budget);
void ucx_limits_free(UcxLimits *gate);

/* What units are sent through. It belongs to the gate. */
UcxDispatch *ucx_limits_dispatch(const UcxLimits *gate);

/* Gives `fields` an id, or fails if the one that they have is taken or could clash with a graph's. */
gboolean ucx_limits_name(UcxLimits *gate, cJSON *fields, GError **error);

/* What the front reports. */
void ucx_limits_result(UcxLimits *gate, const UcxResult *result);
void ucx_limits_event(UcxLimits *gate, const UcxEvent *event);

/* Lets nothing more through, in either direction. */
void ucx_limits_close(UcxLimits *gate);

/* Answers the refused units now, not from the main loop. Returns whether any unit was ever let through. */
gboolean ucx_limits_settle(UcxLimits *gate);

/* The budget (0 is none) and the tokens counted against it. A reused result counts as it did the first time, so that
 * a script which looks at its budget takes the same path when it is replayed. */
gint64 ucx_limits_budget(const UcxLimits *gate);
gint64 ucx_limits_spent(const UcxLimits *gate);
