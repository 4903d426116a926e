#include "rights/images.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "rights/inputs.h"

#include <string.h>
#include <sys/stat.h>

enum { MAX_IMAGE_BYTES = 20 << 20 };

static gboolean has_at(const char *bytes, gsize length, gsize offset, const char *mark)
{
    return length >= offset + strlen(mark) && memcmp(bytes + offset, mark, strlen(mark)) == 0;
}

static gboolean is_image(const char *bytes, gsize length)
{
    return has_at(bytes, length, 0, "\x89PNG\r\n\x1a\n") || has_at(bytes, length, 0, "\xff\xd8\xff") ||
           has_at(bytes, length, 0, "GIF8") || (has_at(bytes, length, 0, "RIFF") && has_at(bytes, length, 8, "WEBP"));
}

/* A missing file is left for the reading to name. */
static gboolean check_size(const char *path, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return TRUE;
    if (!S_ISREG(status.st_mode))
        return ucx_fail(error, UCX_EXIT_USAGE, "%s is not a file", path);
    return status.st_size <= MAX_IMAGE_BYTES ||
           ucx_fail(error, UCX_EXIT_USAGE, "%s is larger than %d MiB; scale it down", path, MAX_IMAGE_BYTES >> 20);
}

GBytes *ucx_image_read(const char *path, char *const *readable, GError **error)
{
    gsize length = 0;
    g_autofree char *bytes = ucx_input_check_open(path, readable, error) && check_size(path, error)
                                 ? ucx_file_read_bytes(path, &length, error)
                                 : NULL;
    if (bytes && is_image(bytes, length))
        return g_bytes_new_take(g_steal_pointer(&bytes), length);
    if (bytes)
        ucx_fail(error, UCX_EXIT_USAGE, "%s is not a PNG, JPEG, GIF or WebP file", path);
    g_prefix_error(error, "image: ");
    return NULL;
}

gboolean ucx_images_check(char *const *paths, char *const *readable, GError **error)
{
    UCX_EACH_STRING (path, paths) {
        g_autoptr(GBytes) bytes = ucx_image_read(path, readable, error);
        if (!bytes)
            return FALSE;
    }
    return TRUE;
}
