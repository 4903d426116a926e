/* The one way from a script to the run. Every unit passes it, a graph's and a vote's too, and is held to the run's
 * rights, its limit on units and the script's budget. A unit that is refused is answered as `invalid` or `budget`. */
#pragma once
#include "launch/batch_client.h"
#include "launch/dispatch.h"

typedef struct UcxCaps UcxCaps;

/* `budget` is in output tokens; with 0, the run's `budget_tokens` is the script's too. `run` must outlive the gate. */
UcxCaps *ucx_caps_new(UcxBatchClient *front, const UcxSettings *run, gint64 budget);
void ucx_caps_free(UcxCaps *gate);

/* What units are sent through. It belongs to the gate. */
UcxDispatch *ucx_caps_dispatch(const UcxCaps *gate);

/* Gives `fields` an id, or fails if the one that they have is taken or could clash with a graph's. */
gboolean ucx_caps_name(UcxCaps *gate, cJSON *fields, GError **error);

/* What the front reports. */
void ucx_caps_result(UcxCaps *gate, const UcxResult *result);
void ucx_caps_event(UcxCaps *gate, const UcxEvent *event);

/* Lets nothing more through, in either direction. */
void ucx_caps_close(UcxCaps *gate);

/* Answers the refused units now, not from the main loop. Returns whether any unit was ever let through. */
gboolean ucx_caps_settle(UcxCaps *gate);

/* The budget (0 is none) and the tokens counted against it. A reused result counts as it did the first time, so that
 * a script which looks at its budget takes the same path when it is replayed. */
gint64 ucx_caps_budget(const UcxCaps *gate);
gint64 ucx_caps_spent(const UcxCaps *gate);
