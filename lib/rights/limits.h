/* What the workers of one run may not read, write or run, from every source: our table of secrets, the guarded names,
 * Claude Code's rules and Codex's. Paths are real ones. Once it is complete, any thread may read it. */
#pragma once
#include "rights/claude.h"

/* A file that shows with its secret values replaced. */
typedef struct {
    char *path; /* as it was found, which may be a link */
    char *real;
    char *text;
    GPtrArray *names; /* of the values */
} UcxVeil;

/* To be read, not changed, outside limits.c. */
typedef struct {
    char *root;
    const UcxClaudeRules *claude;
    GPtrArray *hidden;     /* the topmost paths that exist and may not be read */
    GPtrArray *secret;     /* those of them that the setting `readable` could open */
    GPtrArray *veils;      /* of UcxVeil */
    GPtrArray *fixed;      /* the topmost that exist and may not be written, where a worker otherwise could */
    GPtrArray *unwritable; /* globs from the root: Codex's, for files that do not exist yet */
    GPtrArray *excepted;   /* the paths within those that it lets be written */
} UcxLimits;

/* For the tree at `root`. `readable` and `writable` are the grants. Errors are UCX_EXIT_USAGE. */
UcxLimits *ucx_limits_new(const char *root, char *const *readable, char *const *writable, GError **error);
void ucx_limits_free(UcxLimits *limits);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UcxLimits, ucx_limits_free)

/* Hides, or protects, what an absolute glob matches, but for the `openings` in it. To hide, those may be NULL. */
void ucx_limits_hide(UcxLimits *limits, const char *glob, const GPtrArray *openings);
void ucx_limits_protect(UcxLimits *limits, const char *glob, const GPtrArray *openings);

gboolean ucx_limits_may_read(const UcxLimits *limits, const char *path);
gboolean ucx_limits_may_edit(const UcxLimits *limits, const char *path);

/* The veil of the file with that real path, or NULL. */
const UcxVeil *ucx_limits_veil(const UcxLimits *limits, const char *real);
