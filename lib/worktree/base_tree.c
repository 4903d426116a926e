#include "worktree/base_tree.h"

#include "base/error.h"
#include "base/text.h"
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
    UCX_EACH_STRING (ancestor, ancestors)
        g_strv_builder_add(builder, ancestor);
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

static gboolean can_follow(UcxTree *tree, const char *dir, UcxChangeFile *kept)
{
    return ucx_change_file_load(kept, dir) && !kept->in_place && ucx_origin_is_of(tree, dir, kept->root, TRUE);
}

/* Merges each unit of a chain by its own edits, the earliest first, so that one which two chains share goes in once. */
static gboolean join_chain(UcxStart *start, UcxTree *tree, GStrv dirs, GError **error)
{
    for (guint i = g_strv_length(dirs); i--;) {
        g_auto(UcxChangeFile) kept = {0};
        g_auto(UcxPresence) presence = {0};
        if (ucx_list_has(start->ancestors, dirs[i]))
            continue;
        if (!ucx_change_file_load(&kept, dirs[i]))
            return ucx_fail(error, UCX_EXIT_FAILED, "%s/%s is missing or damaged", dirs[i], UCX_FILE_CHANGE);
        ucx_presence_read(&presence, tree, dirs[i], NULL);
        g_autoptr(UcxChange) rest = ucx_change_without(kept.own, presence.in);
        g_autoptr(UcxListing) merged = ucx_merge_into(tree, start->files, rest, UCX_MERGE_PLAIN, error);
        if (!merged) {
            g_prefix_error(error, "the units that it follows do not merge: ");
            return FALSE;
        }
        ucx_listing_set(&start->files, merged);
        g_auto(GStrv) earlier = start->ancestors;
        start->ancestors = chain(dirs[i], earlier);
    }
    return TRUE;
}

static gboolean join(UcxStart *start, UcxTree *tree, GStrv dirs, UcxListing *today, GError **error)
{
    start->base = g_ptr_array_ref(today);
    start->files = g_ptr_array_ref(today);
    UCX_EACH_STRING (dir, dirs) {
        g_auto(UcxChangeFile) kept = {0};
        if (!can_follow(tree, dir, &kept) || ucx_land_is_in_tree(tree, dir))
            continue;
        g_auto(GStrv) carried = NULL;
        g_autoptr(UcxChange) pending = ucx_land_unlanded(tree, dir, &carried, error);
        g_auto(GStrv) unlanded = chain(dir, carried);
        if (!pending || !join_chain(start, tree, unlanded, error))
            return FALSE;
    }
    return TRUE;
}

gboolean ucx_base_tree_find(UcxStart *start, UcxTree *tree, const UcxWorkspaceSpec *spec, UcxListing *today,
                            GError **error)
{
    if (spec->isolated && spec->joined_dirs)
        return join(start, tree, spec->joined_dirs, today, error);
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
    gboolean follows = spec->isolated && spec->after_dir && can_follow(tree, spec->after_dir, &kept);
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
