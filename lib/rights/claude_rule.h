/* The rules that deny or ask in Claude Code's settings, as they are written. */
#pragma once
#include "rights/claude_settings.h"

typedef struct {
    const UcxClaudeLayer *layer;
    const char *text;
    char *tool;
    char *pattern; /* NULL if it is about the whole tool */
    gboolean asks;
} UcxClaudeRule;

/* An array of UcxClaudeRule, in the order written, that borrows from `settings`. The caller unrefs it. */
GArray *ucx_claude_rule_list(const UcxClaudeSettings *settings);

/* Whether it bars all use of that tool. One that asks about all of Bash does not: our own command was approved. */
gboolean ucx_claude_rule_bars_tool(const UcxClaudeRule *rule, const char *tool);
