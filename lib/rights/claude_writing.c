#include "rights/claude_writing.h"

#include "base/error.h"
#include "rights/claude.h"
#include "rights/claude_session.h"

gboolean ucx_claude_bars_writing(const char **cause, GError **error)
{
    const UcxClaudeRules *rules = ucx_claude_rules_get(error);
    const char *rule = rules ? ucx_claude_rules_bar_editing(rules) : NULL;
    g_autofree char *by_rule = rule ? g_strdup_printf("Claude Code's rule \"%s\" bars editing", rule) : NULL;
    *cause = ucx_claude_is_planning() ? "Claude Code is in plan mode" : g_intern_string(by_rule);
    return rules != NULL;
}

gboolean ucx_claude_check_writing(const char *what, GError **error)
{
    const char *cause = NULL;
    return ucx_claude_bars_writing(&cause, error) &&
           (!cause || ucx_fail(error, UCX_EXIT_USAGE, "%s would write, and %s", what, cause));
}
