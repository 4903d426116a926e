/* Asks git about the user's repository, changing nothing in it. Only git itself reads every kind of repository
 * rightly: libgit2 refuses some, and misreads sparse checkouts and filtered files without a word. These calls block. */
#pragma once
#include "base/child.h"

/* Whether a partial clone may fetch what it lacks. */
typedef enum { UCX_GIT_OFFLINE, UCX_GIT_FETCHING } UcxGitReach;

/* Runs git in `dir` as ucx_child_run does, for two minutes at most, with no hook and no monitor. */
gboolean ucx_git_run(const char *dir, char *const *args, const GString *input, UcxGitReach reach, UcxCapture *capture,
                     GError **error);

/* `environment`, which it takes, without the variables that point git at a repository. */
GStrv ucx_git_unpoint(GStrv environment);

/* Runs git in `dir` with the NULL-terminated arguments, on `input` (may be NULL), and returns what it printed. A
 * failure is UCX_EXIT_USAGE, in git's words. The caller frees the text. */
GString *ucx_git(const char *dir, const GString *input, GError **error, ...) G_GNUC_NULL_TERMINATED;

/* Splits what git printed under -z. The caller frees the list. */
GStrv ucx_git_names(const GString *output);

/* Takes what git printed, or NULL, and returns it without its last newline. The caller frees it. */
char *ucx_git_line(GString *output);
