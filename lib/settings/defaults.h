/* What the user has set outside any one call: saved defaults and variables. These alone grant rights. */
#pragma once
#include "settings/settings.h"

/* The file of saved defaults. The caller frees the path. */
char *ucx_defaults_path(void);

/* Reads one line of that file: KEY=VALUE, with an optional `export`, quotes and # comment. `*id` is -1 for a line
 * that sets nothing; otherwise the caller frees `*value`. Nothing in it is ever run or expanded. */
gboolean ucx_defaults_parse_line(const char *line, int *id, char **value, GError **error);

/* The setting that a key names, as ULTRACODEX_EXPECT_FILES, expect_files or expect-files; -1 with an error. */
int ucx_defaults_find(const char *key, GError **error);

/* Sets what a file's text says. Errors give `name` and the line. */
gboolean ucx_defaults_apply(UcxSettings *settings, const char *text, const char *name, GError **error);

/* The built-in values, under the saved defaults, under the environment. */
UcxSettings *ucx_defaults_load(GError **error);

/* Fails, saying how to grant it, if `asked` has a right that `granted` has not. */
gboolean ucx_defaults_check_rights(const UcxSettings *asked, const UcxSettings *granted, GError **error);
