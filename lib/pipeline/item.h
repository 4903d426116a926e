/* Puts a pipeline's item into text: {item} is the item, {stem} its file name without the extension, and {dir} its
 * folder. Inserted text is not looked at again. Returned strings belong to the caller. */
#pragma once
#include <glib.h>

/* Whether `text`, which may be NULL, has any of the three. */
gboolean ucx_item_is_named(const char *text);

/* Also fills {prev} and {prev_answer}, unless `prev` is NULL. */
char *ucx_item_fill(const char *pattern, const char *item, const char *prev, const char *prev_answer);

/* For a glob of a unit that works in `cwd`. One that starts with {item} or {dir} is a path from there, even if the item
 * has no slash or is absolute. */
char *ucx_item_fill_glob(const char *glob, const char *item, const char *cwd);

/* For a shell command: each stays text, within one word, whether or not the command has quotes round it. */
char *ucx_item_fill_command(const char *command, const char *item);

/* The items in `path` ("-" is stdin), a line each or with `nul` ended by NULs, without blank ones. Errors, of which
 * having none is one, are UCX_EXIT_USAGE. */
GStrv ucx_item_read_all(const char *path, gboolean nul, GError **error);
