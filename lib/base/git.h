/* Asks git about the user's repository, changing nothing in it. Only git itself reads every kind of repository
 * rightly: libgit2 refuses some, and misreads sparse checkouts and filtered files without a word. These calls block. */
#pragma once
#include <glib.h>

/* Runs git in `dir` with the NULL-terminated arguments, on `input` (may be NULL), and returns what it printed. A
 * failure is UCX_EXIT_USAGE, in git's words. The caller frees the text. */
GString *ucx_git(const char *dir, const GString *input, GError **error, ...) G_GNUC_NULL_TERMINATED;

/* Splits what git printed under -z. The caller frees the list. */
GStrv ucx_git_names(const GString *output);

/* Takes what git printed, or NULL, and returns it without its last newline. The caller frees it. */
char *ucx_git_line(GString *output);
