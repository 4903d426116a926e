/* What the user has set up in Claude Code that a worker would get round, so that an agent must stay there. */
#pragma once
#include "hook/call.h"
#include "hook/decision_log.h"
#include "rights/claude_settings.h"

/* Why this call stays on Claude, or UCX_HOLD_NONE. Limits on editing do not hold one that is `read_only`. */
UcxHold ucx_hold_find(const UcxCall *call, gboolean read_only);

/* The same from the settings alone, which must include the plugins. `*file` is then where the cause is written, and
 * belongs to `settings`. */
UcxHold ucx_hold_in_settings(const UcxClaudeSettings *settings, const char *type, gboolean read_only,
                             const char **file);
