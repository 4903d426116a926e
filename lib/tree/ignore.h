/* The rules of .gitignore files, as git reads them. libgit2's own need a repository that it can open, and look at the
 * disk again for each path. */
#pragma once
#include <glib.h>

/* One file's rules over those of the folders above. NULL is no rules. */
typedef struct UcxIgnore UcxIgnore;

/* The rules in `text`, which may be NULL, for the folder whose path with its slash is `depth` bytes long. `outer` must
 * outlive the result. */
UcxIgnore *ucx_ignore_new(const UcxIgnore *outer, gsize depth, GBytes *text);

/* The rules of an embedded table, for the root. */
UcxIgnore *ucx_ignore_table(const char *name);

void ucx_ignore_free(UcxIgnore *rules);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UcxIgnore, ucx_ignore_free)

/* Whether the rules ignore this very path, whatever they say of its folders. A folder's path ends in a slash. */
gboolean ucx_ignore_match(const UcxIgnore *rules, const char *path);

/* Whether one of `globs` spells out `name`, as dist/main.js and *.log do and as a lone * does not. */
gboolean ucx_ignore_named(char *const *globs, const char *name);
