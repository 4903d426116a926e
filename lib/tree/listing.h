/* A listing: the files of a tree by path, each with its mode and the hash of its bytes. */
#pragma once
#include <git2/oid.h>
#include <glib.h>
#include <sys/stat.h>

/* Git's modes. An opaque file is one that we do not read, as it is too large or not ours to read: its hash is of its
 * size and time. */
enum { UCX_MODE_FILE = 0100644, UCX_MODE_PROGRAM = 0100755, UCX_MODE_LINK = 0120000, UCX_MODE_OPAQUE = 0160000 };
#define UCX_MAX_FILE_BYTES (100 << 20)

/* While a file keeps its stamp it keeps its bytes. One with no ctime matches no file. */
typedef struct {
    gint64 mtime, ctime, size, inode;
} UcxStamp;

UcxStamp ucx_stamp(const struct stat *info);
gboolean ucx_stamp_equal(const UcxStamp *a, const UcxStamp *b);

/* Whether any write after `now`, in microseconds since the epoch, is sure to change it: file clocks tick coarsely. */
gboolean ucx_stamp_settled(const UcxStamp *stamp, gint64 now);

/* Where a file's bytes are. The last three are for ignored files, which are only in the user's tree. */
typedef enum {
    UCX_SOURCE_STORE,
    UCX_SOURCE_REPOSITORY, /* we did not store them, because the user's repository has them */
    UCX_SOURCE_OUTPUT,     /* something that the project made */
    UCX_SOURCE_TOOL,       /* a dependency's file that may name the tree's path */
    UCX_SOURCE_PACKAGE,    /* one that does not */
} UcxSource;

/* Counted, shared between listings and threads, and not changed once it is shared. */
typedef struct {
    UcxStamp stamp;
    git_oid id;
    guint32 mode;
    guint16 permissions; /* 0 if unknown */
    guint16 source;      /* UcxSource */
    char path[];
} UcxFileEntry;

/* A copy with another stamp, or with none if that is NULL. */
UcxFileEntry *ucx_file_entry_stamped(const UcxFileEntry *entry, const UcxStamp *stamp);

UcxFileEntry *ucx_file_entry_new(const char *path, guint32 mode, const git_oid *id);

/* Whether they have the same mode, bytes and known permissions. NULL is no file. */
gboolean ucx_file_entry_same(const UcxFileEntry *a, const UcxFileEntry *b);

/* Entries in the byte order of their paths. */
typedef GPtrArray UcxListing;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UcxListing, g_ptr_array_unref)

UcxListing *ucx_listing_new(void);
void ucx_listing_clear(UcxListing **listing);

/* Makes `*listing` a further reference to `with`. */
void ucx_listing_set(UcxListing **listing, UcxListing *with);

/* Appends a further reference to `entry`, unless it is NULL. */
void ucx_listing_share(UcxListing *listing, const UcxFileEntry *entry);

/* Appends a copy of `entry` with no stamp or, if it is NULL, an entry that takes `path` out. */
void ucx_listing_add_change(UcxListing *listing, const char *path, const UcxFileEntry *entry);

/* Puts in order one that was not built so. */
void ucx_listing_sort(UcxListing *listing);

/* The index of the first entry that does not come before `path`. */
guint ucx_listing_place(const UcxListing *listing, const char *path);

/* NULL if there is no such path. For a path that ends in a slash, the first entry below it. */
const UcxFileEntry *ucx_listing_find(const UcxListing *listing, const char *path);

/* A cache on disk. One that is missing or damaged loads as empty, and failure to save one is no error. */
UcxListing *ucx_listing_load(const char *dir, const char *name);
void ucx_listing_save(const UcxListing *listing, const char *dir, const char *name);

/* Looks up rising paths in a listing, which may be NULL, in one pass over it. */
typedef struct {
    const UcxListing *listing;
    guint at;
} UcxCursor;

/* The entry of that path; for a path that ends in a slash, the first entry below it. NULL if there is none. */
const UcxFileEntry *ucx_cursor_seek(UcxCursor *cursor, const char *path);

/* Steps through two listings together. Start it as `UCX_PAIR(one, other)`. */
typedef struct {
    UcxCursor a, b;
    const char *path;
    const UcxFileEntry *before, *after; /* of `a` and of `b`; one may be NULL */
} UcxPair;

/* clang-format off */
#define UCX_PAIR(one, other) {.a = {one, 0}, .b = {other, 0}}
/* clang-format on */

/* Moves to the next path of either, or to the next at which they differ. FALSE at the end. */
gboolean ucx_pair_next(UcxPair *pair);
gboolean ucx_pair_next_change(UcxPair *pair);

/* A new listing: `listing` with each entry of `changes` in place of its own. A mode of 0 takes the path out. */
UcxListing *ucx_listing_overlay(const UcxListing *listing, const UcxListing *changes);
