/* Claude Code's Bash sandbox, in which our programs can write neither their state nor Codex's. */
#pragma once
#include "rights/claude_settings.h"

#define UCX_CLAUDE_SANDBOX_CURE                                                                                        \
    "add \"ucx-*\" to sandbox.excludedCommands in Claude Code's settings.json, and call ucx- commands with no pipe"

/* Whether this process is in it. */
gboolean ucx_claude_sandbox_is_around(void);

/* If it is, and `error` is of a file that could not be written, adds the cause and the cure. */
void ucx_claude_sandbox_explain(GError *error);

/* The first of `programs` that the settings would have run in it, or NULL. `*file` is then the one that turns it on,
 * and belongs to `settings`. */
const char *ucx_claude_sandbox_holds(const UcxClaudeSettings *settings, const char *const *programs, const char **file);
