/* Images that we show a worker. Codex would turn a bad one into a note, and take the turn without it. */
#pragma once
#include <glib.h>

/* The bytes of a PNG, JPEG, GIF or WebP file that workers may read; `readable` is the setting. Errors are
 * UCX_EXIT_USAGE and start with the field's name. The caller unrefs them. */
GBytes *ucx_image_read(const char *path, char *const *readable, GError **error);

/* Whether all of `paths`, which may be NULL, can be read so. */
gboolean ucx_images_check(char *const *paths, char *const *readable, GError **error);
