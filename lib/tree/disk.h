/* Files below a root, reached without following any link. Paths are from the root. */
#pragma once
#include "tree/listing.h"

/* A file at one time. A mode of 0 is no file. `g_auto(UcxVersion) version = {0}` frees it. */
typedef struct {
    guint32 mode;
    guint32 permissions; /* as they were on disk; 0 if unknown */
    GBytes *bytes;       /* a link's are its target; NULL if there is no file, or an opaque one */
} UcxVersion;

void ucx_version_clear(UcxVersion *version);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxVersion, ucx_version_clear)
UcxVersion ucx_version_copy(const UcxVersion *version);

/* Whether they have the same mode and bytes. */
gboolean ucx_version_same(const UcxVersion *a, const UcxVersion *b);

/* And the same permissions, where both are known. */
gboolean ucx_version_identical(const UcxVersion *a, const UcxVersion *b);

/* Its bytes, never NULL, which belong to it. `length` may be NULL. */
const char *ucx_version_data(const UcxVersion *version, gsize *length);

/* The same as a string, which the caller frees. */
char *ucx_version_text(const UcxVersion *version);

/* Whether it holds a NUL. */
gboolean ucx_version_binary(const UcxVersion *version);

/* The name that git gives to its bytes. The caller frees it. */
char *ucx_version_blob(const UcxVersion *version, gboolean sha256);

/* Whether its bytes hold `text`. */
gboolean ucx_version_mentions(const UcxVersion *version, const char *text);

/* Replaces its bytes by `text`, which it takes. */
void ucx_version_set_text(UcxVersion *version, char *text);

/* Moves the mentions of the folder `from`, in a link or a text file, to `to`. */
void ucx_version_relocate(UcxVersion *version, const char *from, const char *to);

/* A link to DIR/PATH. */
UcxVersion ucx_version_link(const char *dir, const char *path);

/* Reads `name` in the open folder `dir`. A folder, a FIFO and the like are opaque. */
UcxVersion ucx_disk_read_at(int dir, const char *name);

/* The same by path. Beyond a link or a file there is no file. */
UcxVersion ucx_disk_read(int root, const char *path);

/* Whether there is nothing at `path`, and nothing but folders above it. */
gboolean ucx_disk_is_free(int root, const char *path);

/* Creates `name`, which must not exist. FALSE leaves the cause in errno. */
gboolean ucx_disk_create_at(int dir, const char *name, const UcxVersion *version, gboolean durable);

typedef enum {
    UCX_PARENTS_FIND,
    UCX_PARENTS_MAKE,  /* create the missing folders */
    UCX_PARENTS_FORCE, /* and remove whatever stands where one must be: only for a worktree */
} UcxMakeFolders;

/* Opens the folder that holds `path`, and points `name` at the rest. -1 leaves the cause in errno. */
int ucx_disk_parent(int root, const char *path, UcxMakeFolders parents, const char **name);

/* The same for the folder `path` itself, which may end in a slash; and that, closed again. */
int ucx_disk_enter(int root, const char *path, UcxMakeFolders parents);
gboolean ucx_disk_make(int root, const char *path, UcxMakeFolders parents);

/* Opens the folder `name`, never a link to one. -1 leaves the cause in errno. */
int ucx_disk_folder(int dir, const char *name);

/* The names in an open folder, in no order. The caller frees them. */
GStrv ucx_disk_names(int dir);

/* Removes the empty folders above `path`, but for those in `spared`, which may be NULL, and the one that we run in.
 * With `spare_private`, one that others may not read stays too: it would not come back so. */
void ucx_disk_prune(int root, const char *path, GStrv spared, gboolean spare_private);

/* Makes a worktree's `path` be `version`, whatever stands in the way. A file that is right already is not touched. */
gboolean ucx_disk_force(int root, const char *path, const UcxVersion *version, GError **error);
