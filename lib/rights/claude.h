/* What the user has denied to Claude Code, for a run that was started from it. A rule that asks counts as one that
 * denies, since no one is there to answer. */
#pragma once
#include <glib.h>

typedef struct UcxClaudeRules UcxClaudeRules;

/* Those of the Claude Code that this process was started from; none if it was not. Settings that cannot be read are
 * UCX_EXIT_USAGE, and so is a rule against all reading or all commands. Once loaded, any thread may use them. */
UcxClaudeRules *ucx_claude_rules_load(GError **error);
void ucx_claude_rules_free(UcxClaudeRules *rules);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UcxClaudeRules, ucx_claude_rules_free)

/* The same, loaded once for the whole process and not to be freed. */
const UcxClaudeRules *ucx_claude_rules_get(GError **error);

/* Adds to `paths`, which frees them, the real paths of the topmost files and folders that exist and may not be read. */
void ucx_claude_rules_hidden(const UcxClaudeRules *rules, GPtrArray *paths);

/* That searches the project in full, and the rest of the disk only near the top. This searches the folder `dir` in
 * full, for a unit that runs outside the project. */
void ucx_claude_rules_hidden_in(const UcxClaudeRules *rules, const char *dir, GPtrArray *paths);

/* The same for those at or below the folder `dir` that may not be edited. What is denied to Read is among them. */
void ucx_claude_rules_protected(const UcxClaudeRules *rules, const char *dir, GPtrArray *paths);

/* The rule, as the user wrote it, that bars reading or editing an absolute path, which need not exist; or NULL. */
const char *ucx_claude_rules_bar_read(const UcxClaudeRules *rules, const char *path);
const char *ucx_claude_rules_bar_edit(const UcxClaudeRules *rules, const char *path);

/* The rule that bars a shell command or any part of it, or NULL; and whether there is any such rule. */
const char *ucx_claude_rules_bar_command(const UcxClaudeRules *rules, const char *command);
gboolean ucx_claude_rules_have_commands(const UcxClaudeRules *rules);

/* The rule that bars all editing, such as a bare `Edit`, or NULL. */
const char *ucx_claude_rules_bar_editing(const UcxClaudeRules *rules);
