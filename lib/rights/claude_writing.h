/* Whether the Claude Code that this process was started from lets anything be written just now. */
#pragma once
#include <glib.h>

/* Sets `*cause` to why it does not, in plan mode or under a rule on all editing, or else to NULL. The text is not to
 * be freed. It fails as ucx_claude_rules_get does. */
gboolean ucx_claude_bars_writing(const char **cause, GError **error);

/* The same as a check: the cause is then a UCX_EXIT_USAGE error, which says that `what` is refused. */
gboolean ucx_claude_check_writing(const char *what, GError **error);
