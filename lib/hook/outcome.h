/* What Claude is told of a run. What is returned belongs to the caller. */
#pragma once
#include "hook/call.h"
#include "settings/settings.h"
#include "store/status.h"

/* For the module, once the call's `run` is over: the agent's `text` and any `value`, or else the `hand_back` note with
 * which it goes on as Claude. */
cJSON *ucx_outcome_of_agent(const UcxCall *call, const UcxSettings *settings, GError **error);

/* For a run whose results did not reach Claude, since it was stopped or is still going: its id, and what landed. */
char *ucx_outcome_news(const char *dir, const UcxRunStatus *tally);
