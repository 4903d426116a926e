#include "worktree/base_tree.h"

#include "tree/land.h"
#include "tree/merge_edit.h"
#include "tree/origin.h"
#include "tree/presence.h"

void ucx_start_clear(UcxStart *start)
{
    ucx_listing_clear(&start->base);
    ucx_listing_clear(&start->files);
    g_clear_pointer(&start->ancestors, g_strfreev);
}

static GStrv chain(const char *dir, GStrv ancestors)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, dir);
    g_strv_builder_addv(builder, (const char **)ancestors);
    return g_strv_builder_end(builder);
}

static gboolean follow(UcxStart *start, UcxTree *tree, const UcxChangeFile *earlier, const char *dir,
                       const UcxListing *today)
{
    start->base = ucx_objects_get_listing(tree->objects, earlier->base, today);
    start->files = ucx_objects_get_listing(tree->objects, earlier->left, today);
    start->ancestors = chain(dir, earlier->ancestors);
    if (!start->base || !start->files)
        ucx_start_clear(start);
    return start->files != NULL;
}

/* Today's tree without what is left in it of a unit's edits. */
static UcxListing *before_attempt(UcxTree *tree, const char *dir, const UcxListing *today)
{
    g_auto(UcxChangeFile) kept = {0};
    g_auto(UcxPresence) presence = {0};
    ucx_presence_read(&presence, tree, dir, NULL);
    g_autoptr(UcxChange) back =
        ucx_change_file_load(&kept, dir) && (kept.in_place || presence.in->len) ? ucx_change_reverse(kept.own) : NULL;
    UcxMerger merger = {.tree = tree, .flags = UCX_MERGE_LOOSE, .undo = TRUE};
    return back ? ucx_merger_into(&merger, today, back, NULL) : NULL;
}

gboolean ucx_base_tree_find(UcxStart *start, UcxTree *tree, const UcxWorkspaceSpec *spec, UcxListing *today,
                            GError **error)
{
    g_auto(UcxChangeFile) kept = {0};
    if (!spec->isolated && spec->again && spec->dir && ucx_change_file_load(&kept, spec->dir))
        start->base = ucx_objects_get_listing(tree->objects, kept.base, today);
    if (!start->base && spec->earlier_dir && !spec->after_dir)
        start->base = before_attempt(tree, spec->earlier_dir, today);
    if (spec->isolated && start->base) {
        start->continues = TRUE;
        start->files = g_ptr_array_ref(today);
        return TRUE;
    }
    gboolean follows = spec->isolated && spec->after_dir && ucx_change_file_load(&kept, spec->after_dir) &&
                       !kept.in_place && ucx_origin_is_of(tree, spec->after_dir, kept.root, TRUE);
    if (follows && !spec->rebase && follow(start, tree, &kept, spec->after_dir, today))
        return TRUE;
    if (!start->base)
        start->base = g_ptr_array_ref(today);
    if (!follows || ucx_land_is_in_tree(tree, spec->after_dir)) {
        start->files = g_ptr_array_ref(start->base);
        return TRUE;
    }
    g_auto(GStrv) carried = NULL;
    g_autoptr(UcxChange) pending = ucx_land_unlanded(tree, spec->after_dir, &carried, error);
    if (!pending)
        return FALSE;
    start->ancestors = chain(spec->after_dir, carried);
    start->files = ucx_merge_into(tree, today, pending, UCX_MERGE_PLAIN, error);
    return start->files != NULL;
}
