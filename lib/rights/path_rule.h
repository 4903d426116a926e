/* The pattern of a Read(...) or Edit(...) rule, tied to the folders that it starts from. */
#pragma once
#include <glib.h>

typedef struct UcxPathRule UcxPathRule;

/* `//path` starts at the top, `~/path` at home, `/path` at each of `bases`, and any other at each of `workdirs`, where
 * a single name matches at any depth. Case is ignored. */
UcxPathRule *ucx_path_rule_new(const char *pattern, char *const *bases, char *const *workdirs);
void ucx_path_rule_free(UcxPathRule *rule);

/* Whether it matches that absolute path, or a folder above it. The path's own links are not resolved. */
gboolean ucx_path_rule_matches(const UcxPathRule *rule, const char *path);

/* Adds the absolute globs that find its matches. */
void ucx_path_rule_add_globs(const UcxPathRule *rule, GStrvBuilder *globs);
