/* File globs, read as .gitignore reads them, with {a,b} added: `*` stays within a name and `**` spans folders; a
 * glob with no slash matches at any depth; a glob that matches a folder matches all in it. A path also matches
 * itself letter for letter, so that app/[id]/page.tsx needs no escapes. */
#pragma once
#include <glib.h>

/* `path` is relative, with no "./" in front. */
gboolean ucx_glob_match(const char *glob, const char *path);

/* Whether any of `globs`, which may be NULL, matches. */
gboolean ucx_glob_any(char *const *globs, const char *path);
