#include "tree/merge.h"

#include "tree/land_write.h"

/* Adds to `conflicts` each file of `listing` that is also a folder of another. */
static void find_clashes(const UcxListing *listing, GPtrArray *conflicts)
{
    for (guint i = 0; i < listing->len; i++) {
        UcxFileEntry *entry = listing->pdata[i];
        g_autofree char *folder = g_strconcat(entry->path, "/", NULL);
        if (ucx_cursor_seek(&(UcxCursor){listing, i}, folder))
            g_ptr_array_add(conflicts, entry->path);
    }
}

UcxListing *ucx_merge_into(UcxTree *tree, const UcxListing *files, const UcxChange *change, UcxMergeFlags flags,
                           GError **error)
{
    g_autoptr(UcxListing) changes = ucx_listing_new();
    g_autoptr(GPtrArray) conflicts = g_ptr_array_new();
    for (guint i = 0; i < change->len; i++) {
        const UcxEdit *edit = change->pdata[i];
        g_auto(UcxVersion) present = {0}, merged = {0};
        if (!ucx_version_load(&present, tree->objects, ucx_listing_find(files, edit->path), error))
            return NULL;
        if (!ucx_edit_merge(edit, &present, &merged)) {
            if (!(flags & (UCX_MERGE_LOOSE | UCX_MERGE_MARKED)))
                g_ptr_array_add(conflicts, edit->path);
            continue;
        }
        UcxFileEntry *entry = ucx_version_store(&merged, tree->objects, edit->path, error);
        if (!entry)
            return NULL;
        g_ptr_array_add(changes, entry);
    }
    g_autoptr(UcxListing) result = ucx_listing_overlay(files, changes);
    find_clashes(result, conflicts);
    return !conflicts->len || ucx_fail_conflict(error, conflicts) ? g_steal_pointer(&result) : NULL;
}
