#include "tree/listing.h"

#include "base/file.h"
#include "base/os.h"

#include <string.h>

#define NS_PER_SECOND G_GINT64_CONSTANT(1000000000)
#define ENTRY_HEAD offsetof(UcxFileEntry, path)
#define MAGIC "ucx listing 2\n"

UcxStamp ucx_stamp(const struct stat *info)
{
    struct timespec mtime = ucx_os_mtime(info), ctime = ucx_os_ctime(info);
    return (UcxStamp){.mtime = (gint64)((guint64)mtime.tv_sec * NS_PER_SECOND + mtime.tv_nsec),
                      .ctime = ctime.tv_sec * NS_PER_SECOND + ctime.tv_nsec,
                      .size = info->st_size,
                      .inode = (gint64)info->st_ino};
}

gboolean ucx_stamp_equal(const UcxStamp *a, const UcxStamp *b)
{
    return a->ctime == b->ctime && a->mtime == b->mtime && a->size == b->size && a->inode == b->inode;
}

gboolean ucx_stamp_settled(const UcxStamp *stamp, gint64 now)
{
    gboolean whole_seconds = stamp->ctime % NS_PER_SECOND == 0;
    return stamp->ctime / 1000 + (whole_seconds ? 2100 : 25) * G_TIME_SPAN_MILLISECOND < now;
}

UcxFileEntry *ucx_file_entry_new(const char *path, guint32 mode, const git_oid *id)
{
    gsize size = strlen(path) + 1;
    UcxFileEntry *entry = g_atomic_rc_box_alloc0(sizeof *entry + size);
    entry->mode = mode;
    if (id)
        entry->id = *id;
    memcpy(entry->path, path, size);
    return entry;
}

gboolean ucx_file_entry_same(const UcxFileEntry *a, const UcxFileEntry *b)
{
    return a == b || (a && b && a->mode == b->mode && git_oid_equal(&a->id, &b->id) &&
                      (a->permissions == b->permissions || !a->permissions || !b->permissions));
}

UcxFileEntry *ucx_file_entry_stamped(const UcxFileEntry *entry, const UcxStamp *stamp)
{
    UcxFileEntry *copy = g_atomic_rc_box_dup(sizeof *entry + strlen(entry->path) + 1, (UcxFileEntry *)entry);
    copy->stamp = stamp ? *stamp : (UcxStamp){0};
    return copy;
}

UcxListing *ucx_listing_new(void)
{
    return g_ptr_array_new_with_free_func(g_atomic_rc_box_release);
}

void ucx_listing_clear(UcxListing **listing)
{
    g_clear_pointer(listing, g_ptr_array_unref);
}

void ucx_listing_set(UcxListing **listing, UcxListing *with)
{
    g_ptr_array_ref(with);
    ucx_listing_clear(listing);
    *listing = with;
}

void ucx_listing_share(UcxListing *listing, const UcxFileEntry *entry)
{
    if (entry)
        g_ptr_array_add(listing, g_atomic_rc_box_acquire((UcxFileEntry *)entry));
}

void ucx_listing_add_change(UcxListing *listing, const char *path, const UcxFileEntry *entry)
{
    g_ptr_array_add(listing, entry ? ucx_file_entry_stamped(entry, NULL) : ucx_file_entry_new(path, 0, NULL));
}

static int compare_path(const void *path, const void *slot)
{
    return strcmp(path, (*(const UcxFileEntry *const *)slot)->path);
}

static int compare_entries(gconstpointer a, gconstpointer b)
{
    return compare_path((*(const UcxFileEntry *const *)a)->path, b);
}

void ucx_listing_sort(UcxListing *listing)
{
    g_ptr_array_sort(listing, compare_entries);
}

guint ucx_listing_place(const UcxListing *listing, const char *path)
{
    guint low = 0;
    for (guint high = listing->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (compare_path(path, &listing->pdata[middle]) > 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const UcxFileEntry *ucx_listing_find(const UcxListing *listing, const char *path)
{
    return ucx_cursor_seek(&(UcxCursor){listing, ucx_listing_place(listing, path)}, path);
}

UcxListing *ucx_listing_load(const char *dir, const char *name)
{
    UcxListing *listing = ucx_listing_new();
    gsize length = 0;
    g_autofree char *bytes = ucx_file_get(dir, name, &length);
    if (!bytes || !g_str_has_prefix(bytes, MAGIC))
        return listing;
    const char *previous = "";
    for (gsize at = strlen(MAGIC); at < length;) {
        const char *path = at + ENTRY_HEAD < length ? bytes + at + ENTRY_HEAD : "";
        if (strcmp(previous, path) >= 0) {
            g_ptr_array_set_size(listing, 0);
            break;
        }
        UcxFileEntry *entry = ucx_file_entry_new(path, 0, NULL);
        memcpy(entry, bytes + at, ENTRY_HEAD);
        g_ptr_array_add(listing, entry);
        at += ENTRY_HEAD + strlen(path) + 1;
        previous = path;
    }
    return listing;
}

void ucx_listing_save(const UcxListing *listing, const char *dir, const char *name)
{
    g_autoptr(GString) bytes = g_string_new(MAGIC);
    for (guint i = 0; i < listing->len; i++) {
        const UcxFileEntry *entry = listing->pdata[i];
        g_string_append_len(bytes, (const char *)entry, ENTRY_HEAD + strlen(entry->path) + 1);
    }
    ucx_file_put(dir, name, bytes->str, bytes->len, UCX_WRITE_ATOMIC, NULL);
}

static const UcxFileEntry *current(const UcxCursor *cursor)
{
    return cursor->listing && cursor->at < cursor->listing->len ? cursor->listing->pdata[cursor->at] : NULL;
}

const UcxFileEntry *ucx_cursor_seek(UcxCursor *cursor, const char *path)
{
    for (const UcxFileEntry *entry; (entry = current(cursor)); cursor->at++) {
        int order = strcmp(entry->path, path);
        if (order >= 0)
            return order == 0 || (g_str_has_suffix(path, "/") && g_str_has_prefix(entry->path, path)) ? entry : NULL;
    }
    return NULL;
}

gboolean ucx_pair_next(UcxPair *pair)
{
    const UcxFileEntry *a = current(&pair->a), *b = current(&pair->b);
    if (!a && !b)
        return FALSE;
    int order = !a ? 1 : !b ? -1 : a == b ? 0 : strcmp(a->path, b->path);
    pair->before = order <= 0 ? a : NULL;
    pair->after = order >= 0 ? b : NULL;
    pair->path = order <= 0 ? a->path : b->path;
    pair->a.at += order <= 0;
    pair->b.at += order >= 0;
    return TRUE;
}

gboolean ucx_pair_next_change(UcxPair *pair)
{
    while (ucx_pair_next(pair))
        if (!ucx_file_entry_same(pair->before, pair->after))
            return TRUE;
    return FALSE;
}

UcxListing *ucx_listing_overlay(const UcxListing *listing, const UcxListing *changes)
{
    UcxListing *result = ucx_listing_new();
    for (UcxPair pair = UCX_PAIR(listing, changes); ucx_pair_next(&pair);)
        if (!pair.after || pair.after->mode)
            ucx_listing_share(result, pair.after ? pair.after : pair.before);
    return result;
}
