/* Claude Code's Bash(...) patterns, and the forms of a command that they are held against. */
#pragma once
#include <glib.h>

/* Each script and simple command in `command`: as written, without quotes, without its program's folder, and from
 * behind each assignment, wrapper and shell of config/rights/commands.ini. An `sh -c` around the whole is Codex's own,
 * and is no form. NULL if it is too involved to tell. The caller frees the list. */
GStrv ucx_command_forms(const char *command);

/* A pattern is exact but for `*`, which is any text. "rm:*" and "rm *" match "rm" too, and not "rmdir". */
gboolean ucx_command_matches(const char *pattern, const char *form);
