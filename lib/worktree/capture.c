/* Reads a worker's change from its workspace, and keeps it in the unit's directory. */
#include "base/error.h"
#include "base/file.h"
#include "tree/patch_write.h"
#include "worktree/manifests.h"
#include "worktree/veils.h"
#include "worktree/workspace_state.h"

UcxScan ucx_capture_scan(const UcxWorkspace *workspace, const UcxListing *known)
{
    return (UcxScan){.objects = workspace->tree->objects,
                     .repos = workspace->layout.repos,
                     .known = known,
                     .named_in = workspace->folder,
                     .named = workspace->named};
}

/* A worker's edit of a .gitignore can uncover files in `root` that were there before it came. */
static UcxListing *without_uncovered(const UcxWorkspace *workspace, const char *root, UcxListing *listing)
{
    const UcxListing *start = workspace->site ? workspace->veiled : workspace->start.files;
    if (!ucx_scan_rules_differ(start, listing))
        return g_ptr_array_ref(listing);
    g_autoptr(UcxListing) uncovered = ucx_listing_new();
    for (UcxPair pair = UCX_PAIR(start, listing); ucx_pair_next_change(&pair);) {
        g_autofree char *path = g_build_filename(root, pair.path, NULL);
        struct stat info;
        if (!pair.before && lstat(path, &info) == 0 && ucx_stamp(&info).ctime / 1000 <= workspace->started &&
            ucx_scan_was_ignored(workspace->tree->objects, workspace->layout.repos, start, pair.path))
            g_ptr_array_add(uncovered, ucx_file_entry_new(pair.path, 0, NULL));
    }
    return ucx_listing_overlay(listing, uncovered);
}

UcxListing *ucx_capture_in_place(UcxWorkspace *workspace, GError **error)
{
    g_autoptr(UcxListing) known = ucx_listing_overlay(workspace->start.files, workspace->mask.after);
    UcxScan scan = ucx_capture_scan(workspace, known);
    g_autoptr(UcxListing) listing = ucx_tree_list(workspace->tree, &scan, error);
    return listing ? without_uncovered(workspace, workspace->tree->root, listing) : NULL;
}

UcxListing *ucx_capture_site(UcxWorkspace *workspace, UcxLeftovers *leftovers, GError **error)
{
    g_autoptr(GPtrArray) ignored = g_ptr_array_new_with_free_func(g_free);
    UcxScan scan = ucx_capture_scan(workspace, workspace->laid);
    scan.ignored = ignored;
    workspace->site->kind->aim(workspace->site, &scan);
    g_autoptr(UcxListing) all = ucx_scan(&scan, error);
    if (!all || !ucx_leftovers_find(leftovers, workspace->tree, &scan, workspace->direct, error))
        return NULL;
    g_autoptr(UcxListing) found = without_uncovered(workspace, scan.root, all), changes = ucx_listing_new();
    for (UcxPair pair = UCX_PAIR(workspace->laid, found); ucx_pair_next_change(&pair);)
        ucx_listing_add_change(changes, pair.path, pair.after);
    return ucx_listing_overlay(workspace->laid, changes);
}

static gboolean keep_ignored(const UcxWorkspace *workspace, GError **error)
{
    if (!workspace->fresh || !workspace->fresh->len) {
        ucx_change_file_remove(workspace->dir, UCX_FILE_IGNORED);
        return TRUE;
    }
    g_auto(UcxLanding) landing = {.dir = g_strdup(""),
                                  .done = ucx_change_between(workspace->tree->objects, NULL, workspace->fresh, error)};
    return landing.done && ucx_landing_save(&landing, workspace->dir, UCX_FILE_IGNORED, error);
}

gboolean ucx_capture_keep(const UcxWorkspace *workspace, const UcxListing *files, UcxChangedFiles *changes,
                          GError **error)
{
    const UcxStart *start = &workspace->start;
    UcxObjects *objects = workspace->tree->objects;
    g_auto(UcxChangeFile) kept = {.root = g_strdup(workspace->tree->root),
                                  .in_place = !workspace->site,
                                  .ancestors = g_strdupv(start->ancestors)};
    g_auto(UcxPatch) patch = {0};
    kept.whole = ucx_change_between(objects, start->base, files, error);
    g_autoptr(UcxChange) shown = kept.whole ? ucx_veils_draw(workspace->limits, kept.whole) : NULL;
    if (!shown || !ucx_patch_make(&patch, shown, workspace->tree->sha256, error))
        return FALSE;
    changes->added = patch.added;
    changes->removed = patch.removed;
    if (!workspace->dir)
        return TRUE;
    kept.own = start->base != start->files ? ucx_change_between(objects, start->files, files, error)
                                           : g_ptr_array_ref(kept.whole);
    gboolean changed = kept.whole->len > 0;
    if (kept.own)
        changes->edits = g_ptr_array_ref(start->continues || !workspace->site ? kept.whole : kept.own);
    if (kept.own && start->continues) { /* only the rest is to land, and all is to be taken for its own next time */
        UcxChange *rest = kept.own;
        kept.own = kept.whole;
        kept.whole = rest;
    }
    kept.base = kept.own ? ucx_objects_put_listing(objects, start->base, error) : NULL;
    if (kept.base)
        kept.left = !changed || !workspace->site ? g_strdup(kept.base) : ucx_objects_put_listing(objects, files, error);
    if (!kept.left || !ucx_dir_make(workspace->dir, error) || !keep_ignored(workspace, error) ||
        !ucx_change_file_save(&kept, workspace->dir, error))
        return FALSE;
    if (patch.text->len)
        return ucx_file_put(workspace->dir, UCX_FILE_PATCH, patch.text->str, patch.text->len, UCX_WRITE_DURABLE, error);
    ucx_change_file_remove(workspace->dir, UCX_FILE_PATCH);
    return TRUE;
}

void ucx_changed_files_clear(UcxChangedFiles *changes)
{
    GStrv lists[] = {changes->files, changes->own, changes->ignored, changes->dropped, changes->folders};
    for (gsize i = 0; i < G_N_ELEMENTS(lists); i++)
        g_strfreev(lists[i]);
    g_free(changes->install);
    g_clear_pointer(&changes->edits, g_ptr_array_unref);
    *changes = (UcxChangedFiles){0};
}

static GStrv changed_paths(const UcxListing *before, const UcxListing *after)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (UcxPair pair = UCX_PAIR(before, after); ucx_pair_next_change(&pair);)
        g_strv_builder_add(builder, pair.path);
    g_auto(GStrv) paths = g_strv_builder_end(builder);
    return paths[0] ? g_steal_pointer(&paths) : NULL;
}

static GStrv take_paths(GPtrArray **paths)
{
    if (!*paths || !(*paths)->len)
        return NULL;
    g_ptr_array_add(*paths, NULL);
    return (GStrv)g_ptr_array_free(g_steal_pointer(paths), FALSE);
}

static gboolean can_land(const UcxListing *before, const UcxListing *after, GError **error)
{
    for (UcxPair pair = UCX_PAIR(before, after); ucx_pair_next_change(&pair);)
        if ((pair.before && pair.before->mode == UCX_MODE_OPAQUE) ||
            (pair.after && pair.after->mode == UCX_MODE_OPAQUE))
            return ucx_fail(error, UCX_EXIT_USAGE,
                            "%s changed, but is unreadable or over %d MiB, so no patch can hold it; ignore it, or use "
                            "--shared",
                            pair.path, UCX_MAX_FILE_BYTES >> 20);
    return TRUE;
}

/* Takes the stand-ins out of `*files`. Where an edit of one, or of a file that `setup` made, does not land, the check
 * must not find it in `*seen`. */
static gboolean unveil(const UcxWorkspace *workspace, UcxListing **files, UcxListing **seen, GPtrArray *dropped,
                       GError **error)
{
    guint first = dropped->len;
    g_autoptr(UcxListing) veiled = *files, edited = *seen, restored = ucx_listing_new();
    *files = ucx_veils_lift(
        &(UcxUnveiling){workspace->veils, workspace->start.files, workspace->tree->objects, dropped}, veiled, error);
    for (UcxPair pair = UCX_PAIR(workspace->mask.before, workspace->mask.after); ucx_pair_next(&pair);)
        if (!pair.before->mode && !ucx_file_entry_same(ucx_listing_find(edited, pair.path), pair.after))
            g_ptr_array_add(dropped, g_strdup(pair.path));
    for (guint i = first; i < dropped->len; i++)
        ucx_listing_add_change(restored, dropped->pdata[i], ucx_listing_find(workspace->laid, dropped->pdata[i]));
    ucx_listing_sort(restored);
    *seen = ucx_listing_overlay(edited, restored);
    return *files != NULL;
}

gboolean ucx_workspace_capture(UcxWorkspace *workspace, UcxChangedFiles *changes, GError **error)
{
    const UcxStart *start = &workspace->start;
    ucx_changed_files_clear(changes);
    g_auto(UcxLeftovers) leftovers = {0};
    g_autoptr(UcxListing) seen =
        workspace->site ? ucx_capture_site(workspace, &leftovers, error) : ucx_capture_in_place(workspace, error);
    g_autoptr(UcxListing) files =
        seen ? ucx_mask_hide(&workspace->mask, workspace->tree->objects, seen, workspace->site != NULL, error) : NULL;
    if (!files || (workspace->site && !unveil(workspace, &files, &seen, leftovers.dropped, error)))
        return FALSE;
    ucx_listing_set(&workspace->seen, seen);
    ucx_listing_set(&workspace->captured, files);
    ucx_listing_clear(&workspace->fresh);
    workspace->fresh = g_steal_pointer(&leftovers.fresh);
    ucx_listing_clear(&workspace->aside);
    workspace->aside = g_steal_pointer(&leftovers.aside);
    changes->files = changed_paths(start->base, files);
    changes->own = changed_paths(start->continues ? start->base : start->files, files);
    changes->ignored = changed_paths(NULL, workspace->fresh);
    changes->dropped = take_paths(&leftovers.dropped);
    changes->folders = take_paths(&leftovers.folders);
    changes->install = workspace->site ? ucx_manifests_advice(start->base, files, workspace->setup) : NULL;
    return ucx_capture_keep(workspace, files, changes, error) &&
           (!workspace->site || can_land(start->files, files, error));
}

void ucx_workspace_keep_in(UcxWorkspace *workspace, const char *dir)
{
    g_free(workspace->dir);
    workspace->dir = g_strdup(dir);
}
