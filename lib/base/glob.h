/* File globs, read as .gitignore reads them, with {a,b} added: `*` stays within a name and `**` spans folders; a
 * glob with no slash matches at any depth; a glob that matches a folder matches all in it. A path also matches
 * itself letter for letter, so that app/[id]/page.tsx needs no escapes. */
#pragma once
#include <glib.h>

/* `path` is relative, with no "./" in front. */
gboolean ucx_glob_match(const char *glob, const char *path);

/* Whether any of `globs`, which may be NULL, matches. */
gboolean ucx_glob_any(char *const *globs, const char *path);

/* The parts of that, for git's own rules: a glob and a path that are split at their slashes, and one name. */
typedef enum {
    UCX_GLOB_WHOLE,   /* all of the path must match, and a ** at the end needs a name */
    UCX_GLOB_LEADING, /* as for ucx_glob_match: a folder above it will do, and a name matches itself */
} UcxGlobExtent;
gboolean ucx_glob_parts(char *const *parts, char *const *names, UcxGlobExtent extent);
gboolean ucx_glob_name(const char *part, const char *name);
