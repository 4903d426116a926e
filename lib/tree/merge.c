#include "tree/merge.h"

#include "tree/land_write.h"
#include "tree/merge_edit.h"

#include <string.h>

/* Whether the file `path` of `listing` is also a folder of another, or has another for a folder. */
static gboolean clashes(const UcxListing *listing, const char *path)
{
    g_autofree char *folder = g_strconcat(path, "/", NULL);
    if (ucx_listing_find(listing, folder))
        return TRUE;
    folder[strlen(path)] = '\0';
    for (char *slash; (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        if (ucx_listing_find(listing, folder))
            return TRUE;
    }
    return FALSE;
}

/* `files` under `changes`, without the new files that clash. Those are added to `conflicts`. */
static UcxListing *without_clashes(const UcxListing *files, const UcxListing *changes, GPtrArray *conflicts)
{
    g_autoptr(UcxListing) all = ucx_listing_overlay(files, changes), clashing = ucx_listing_new();
    for (guint i = 0; i < changes->len; i++) {
        UcxFileEntry *entry = changes->pdata[i];
        if (entry->mode && !ucx_listing_find(files, entry->path) && clashes(all, entry->path)) {
            g_ptr_array_add(conflicts, entry->path);
            g_ptr_array_add(clashing, ucx_file_entry_new(entry->path, 0, NULL));
        }
    }
    return clashing->len ? ucx_listing_overlay(all, clashing) : g_steal_pointer(&all);
}

UcxListing *ucx_merger_into(const UcxMerger *merger, const UcxListing *files, const UcxChange *change, GError **error)
{
    UcxObjects *objects = merger->tree->objects;
    g_autoptr(UcxListing) changes = ucx_listing_new();
    g_autoptr(GPtrArray) conflicts = g_ptr_array_new();
    for (guint i = 0; i < change->len; i++) {
        const UcxEdit *edit = change->pdata[i];
        g_auto(UcxVersion) present = {0}, merged = {0};
        if (!ucx_version_load(&present, objects, ucx_listing_find(files, edit->path), error))
            return NULL;
        if (!ucx_merger_merge(merger, edit, &present, &merged)) {
            g_ptr_array_add(conflicts, edit->path);
            continue;
        }
        UcxFileEntry *entry = ucx_version_store(&merged, objects, edit->path, error);
        if (!entry)
            return NULL;
        g_ptr_array_add(changes, entry);
    }
    g_autoptr(UcxListing) result = without_clashes(files, changes, conflicts);
    if (conflicts->len && !(merger->flags & (UCX_MERGE_LOOSE | UCX_MERGE_MARKED))) {
        ucx_fail_conflict(error, conflicts);
        return NULL;
    }
    return g_steal_pointer(&result);
}

UcxListing *ucx_merge_into(UcxTree *tree, const UcxListing *files, const UcxChange *change, UcxMergeFlags flags,
                           GError **error)
{
    return ucx_merger_into(&(UcxMerger){.tree = tree, .flags = flags}, files, change, error);
}
