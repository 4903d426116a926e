#include "worktree/mask.h"

#include "tree/change.h"

void ucx_mask_clear(UcxMask *mask)
{
    ucx_listing_clear(&mask->before);
    ucx_listing_clear(&mask->after);
}

void ucx_mask_set(UcxMask *mask, const UcxListing *before, const UcxListing *after)
{
    ucx_mask_clear(mask);
    *mask = (UcxMask){ucx_listing_new(), ucx_listing_new()};
    for (UcxPair pair = UCX_PAIR(before, after); ucx_pair_next_change(&pair);) {
        ucx_listing_add_change(mask->before, pair.path, pair.before);
        ucx_listing_add_change(mask->after, pair.path, pair.after);
    }
}

void ucx_mask_save(const UcxMask *mask, const char *dir)
{
    ucx_listing_save(mask->before, dir, "setup.before");
    ucx_listing_save(mask->after, dir, "setup.after");
}

void ucx_mask_load(UcxMask *mask, const char *dir)
{
    *mask = (UcxMask){ucx_listing_load(dir, "setup.before"), ucx_listing_load(dir, "setup.after")};
}

static gboolean is_as(const UcxFileEntry *entry, const UcxFileEntry *side)
{
    return side && ucx_file_entry_same(entry, side->mode ? side : NULL);
}

gboolean ucx_mask_fits(const UcxMask *mask, UcxObjects *objects, const UcxListing *listing)
{
    for (UcxPair pair = UCX_PAIR(mask->before, mask->after); ucx_pair_next(&pair);)
        if (!pair.after || !is_as(ucx_listing_find(listing, pair.path), pair.before) ||
            (pair.after->mode && pair.after->mode != UCX_MODE_OPAQUE && !ucx_objects_has(objects, &pair.after->id)))
            return FALSE;
    return TRUE;
}

/* Adds to `changes` the file `present` with the command's edit taken back out, if that merges. */
static gboolean subtract(UcxObjects *objects, const UcxPair *written, const UcxFileEntry *present, UcxListing *changes,
                         GError **error)
{
    g_auto(UcxVersion) before = {0}, after = {0}, now = {0}, merged = {0};
    if (!ucx_version_load(&before, objects, written->before, error) ||
        !ucx_version_load(&after, objects, written->after, error) || !ucx_version_load(&now, objects, present, error))
        return FALSE;
    if (!now.bytes || !ucx_edit_merge(&(UcxEdit){NULL, after, before}, &now, &merged))
        return TRUE;
    UcxFileEntry *entry = ucx_version_store(&merged, objects, written->path, error);
    if (entry)
        g_ptr_array_add(changes, entry);
    return entry != NULL;
}

UcxListing *ucx_mask_hide(const UcxMask *mask, UcxObjects *objects, const UcxListing *listing, gboolean owns_new,
                          GError **error)
{
    g_autoptr(UcxListing) changes = ucx_listing_new();
    for (UcxPair pair = UCX_PAIR(mask->before, mask->after); ucx_pair_next(&pair);) {
        const UcxFileEntry *present = ucx_listing_find(listing, pair.path);
        if (is_as(present, pair.after) || (owns_new && !pair.before->mode))
            ucx_listing_share(changes, pair.before);
        else if (!subtract(objects, &pair, present, changes, error))
            return NULL;
    }
    return ucx_listing_overlay(listing, changes);
}
