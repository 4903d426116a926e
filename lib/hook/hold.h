/* What keeps an agent on Claude that would otherwise go to Codex: a limit of the user's that a worker would get round,
 * or a need that it could not meet. */
#pragma once
#include "hook/call.h"
#include "hook/decision_log.h"
#include "settings/settings.h"

/* Why this call, which must have been studied, stays on Claude, or UCX_HOLD_NONE. Limits on editing do not hold one
 * that is `read_only`. `*why` gets the cause in words, which the caller frees. */
UcxHold ucx_hold_find(const UcxCall *call, const UcxSettings *settings, gboolean read_only, char **why);

/* The same for a custom agent of that type, from its file alone. `definition` has no path if there is none. */
UcxHold ucx_hold_in_file(const UcxCall *call, const UcxAgentFile *definition, char **why);

/* The same from the settings alone, which must include the plugins. `type` is an agent's or a saved workflow's.
 * `*file` is then where the cause is written, and belongs to `settings`. */
UcxHold ucx_hold_in_settings(const UcxClaudeSettings *settings, const char *type, gboolean read_only,
                             const char **file);

/* Whether the worker of an agent with that definition, which may be empty, gets web search: the agent lists a tool for
 * it or the user has allowed WebSearch, and no rule or hook limits either tool. */
gboolean ucx_hold_lets_search(const UcxClaudeSettings *settings, const UcxAgentFile *definition);
