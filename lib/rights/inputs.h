/* Files that we read for a worker, which would otherwise be a way round what it may read itself. */
#pragma once
#include <glib.h>

/* Why the real path is hidden, as a secret or by Claude Code's rules, or NULL. `readable` is the setting, or NULL. The
 * caller frees it. */
char *ucx_input_bar(const char *real, char *const *readable);

/* As ucx_file_read_text, but a hidden file is an error and one with secret values gives its stand-in. */
char *ucx_input_read(const char *path, char *const *readable, GError **error);

/* For a file that is read in another way: both are errors. */
gboolean ucx_input_check(const char *path, GError **error);

/* The same, but what `readable` opens is let through. */
gboolean ucx_input_check_open(const char *path, char *const *readable, GError **error);
