/* What the last run learnt about Codex being logged out or out of quota, for the hook to read without asking Codex. */
#pragma once
#include "protocol/result.h"

/* `reason` is UCX_REASON_AUTH or UCX_REASON_QUOTA; `resets_at` is in seconds since the epoch, or 0 if unknown. */
void ucx_outage_note(UcxReason reason, gint64 resets_at);

/* Codex has answered, so there is none. */
void ucx_outage_forget(void);

/* UCX_REASON_NONE unless one is known and may still hold: the quota has not reset, the login has not changed. */
UcxReason ucx_outage_known(gint64 *resets_at);
