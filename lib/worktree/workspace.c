#include "worktree/workspace.h"

#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"
#include "protocol/result.h"
#include "tree/patch_write.h"
#include "worktree/base_tree.h"
#include "worktree/deps.h"
#include "worktree/mask.h"
#include "worktree/mtimes.h"
#include "worktree/pool.h"

#include <fcntl.h>
#include <string.h>

struct UcxWorkspace {
    UcxTree *tree;
    UcxSlot *slot; /* NULL in place */
    char *dir, *cwd, *setup;
    char *folder; /* the unit's cwd from the root, with its slash; "" for the root */
    GStrv named;
    UcxLayout layout;
    UcxDeps *deps;
    UcxStart start;
    UcxMask mask;         /* what `setup` wrote in a worktree; what checks wrote in place */
    UcxListing *seen;     /* the files on disk at the latest capture, or at the start */
    UcxListing *captured; /* the same without the mask */
    gboolean read_only, needs_setup, set_up;
    gint64 started;
};

static UcxScan scan_of(const UcxWorkspace *workspace, const UcxListing *known)
{
    return (UcxScan){
        .repos = workspace->layout.repos, .known = known, .named_in = workspace->folder, .named = workspace->named};
}

static void replace(UcxListing **listing, UcxListing *with)
{
    g_ptr_array_ref(with);
    ucx_listing_clear(listing);
    *listing = with;
}

/* A worker's edit of a .gitignore can uncover files that were there before it came. */
static UcxListing *without_uncovered(const UcxWorkspace *workspace, UcxListing *listing)
{
    const UcxListing *start = workspace->start.files;
    if (!ucx_scan_rules_differ(start, listing))
        return g_ptr_array_ref(listing);
    g_autoptr(UcxListing) uncovered = ucx_listing_new();
    for (UcxPair pair = UCX_PAIR(start, listing); ucx_pair_next_change(&pair);) {
        g_autofree char *path = g_build_filename(ucx_workspace_root(workspace), pair.path, NULL);
        struct stat info;
        if (!pair.before && lstat(path, &info) == 0 && ucx_stamp(&info).ctime / 1000 <= workspace->started &&
            ucx_scan_was_ignored(workspace->tree->objects, workspace->layout.repos, start, pair.path))
            g_ptr_array_add(uncovered, ucx_file_entry_new(pair.path, 0, NULL));
    }
    return ucx_listing_overlay(listing, uncovered);
}

/* The files on disk now. Those that the unit started with count even if they have since been ignored. */
static UcxListing *list(UcxWorkspace *workspace, GError **error)
{
    g_autoptr(UcxListing) known = ucx_listing_overlay(workspace->start.files, workspace->mask.after);
    UcxScan scan = scan_of(workspace, known);
    g_autoptr(UcxListing) listing =
        workspace->slot ? ucx_pool_list(workspace->slot, &scan, error) : ucx_tree_list(workspace->tree, &scan, error);
    return listing ? without_uncovered(workspace, listing) : NULL;
}

/* Writes DIR/change and DIR/patch for a unit that left `files`. */
static gboolean keep(const UcxWorkspace *workspace, const UcxListing *files, UcxChangedFiles *changes, GError **error)
{
    const UcxStart *start = &workspace->start;
    UcxObjects *objects = workspace->tree->objects;
    g_auto(UcxChangeFile) kept = {.root = g_strdup(workspace->tree->root),
                                  .in_place = !workspace->slot,
                                  .ancestors = g_strdupv(start->ancestors)};
    g_auto(UcxPatch) patch = {0};
    kept.whole = ucx_change_between(objects, start->base, files, error);
    if (!kept.whole || !ucx_patch_make(&patch, kept.whole, workspace->tree->sha256, error))
        return FALSE;
    changes->added = patch.added;
    changes->removed = patch.removed;
    if (!workspace->dir)
        return TRUE;
    kept.own = start->ancestors ? ucx_change_between(objects, start->files, files, error) : g_ptr_array_ref(kept.whole);
    kept.base = kept.own ? ucx_objects_put_listing(objects, start->base, error) : NULL;
    if (kept.base)
        kept.left = files == start->base || !workspace->slot ? g_strdup(kept.base)
                                                             : ucx_objects_put_listing(objects, files, error);
    if (!kept.left || !ucx_dir_make(workspace->dir, error) || !ucx_change_file_save(&kept, workspace->dir, error))
        return FALSE;
    if (patch.text->len)
        return ucx_file_put(workspace->dir, UCX_FILE_PATCH, patch.text->str, patch.text->len, UCX_WRITE_DURABLE, error);
    ucx_change_file_remove(workspace->dir, UCX_FILE_PATCH);
    return TRUE;
}

/* Brings the worktree to `files`, with the unit's cwd and the user's empty folders. */
static gboolean reset(UcxWorkspace *workspace, UcxListing *files, GError **error)
{
    UcxScan scan = scan_of(workspace, files);
    if (!ucx_pool_reset(workspace->slot, &scan, error))
        return FALSE;
    replace(&workspace->seen, files);
    g_auto(UcxFd) root = ucx_disk_folder(AT_FDCWD, workspace->slot->root);
    for (guint i = 0; i < workspace->layout.hollow->len; i++)
        ucx_disk_make(root, workspace->layout.hollow->pdata[i], UCX_PARENTS_MAKE);
    return ucx_disk_make(root, workspace->folder, UCX_PARENTS_MAKE) ||
           ucx_fail_errno(error, "cannot create %s", workspace->cwd);
}

gboolean ucx_workspace_rewind(UcxWorkspace *workspace, GError **error)
{
    if (!workspace->slot)
        return TRUE;
    g_autoptr(UcxListing) files = ucx_listing_overlay(workspace->start.files, workspace->mask.after);

    if (!reset(workspace, files, error) || !ucx_deps_deliver(workspace->deps, files, workspace->set_up, error))
        return FALSE;
    replace(&workspace->captured, workspace->start.files);
    workspace->started = g_get_real_time();
    return TRUE;
}

/* A worktree stays set up while the command, and the files that it rewrote, are the same. */
static void recall_setup(UcxWorkspace *workspace)
{
    const char *dir = workspace->slot->dir;
    g_autofree char *done = ucx_file_get(dir, "setup", NULL);
    ucx_mask_clear(&workspace->mask);
    workspace->mask = (UcxMask){ucx_listing_load(dir, "setup.before"), ucx_listing_load(dir, "setup.after")};
    workspace->set_up = done && (workspace->read_only || g_strcmp0(done, workspace->setup) == 0) &&
                        ucx_mask_fits(&workspace->mask, workspace->tree->objects, workspace->start.files);
    workspace->needs_setup = workspace->setup && !workspace->set_up;
    if (workspace->set_up)
        return;
    ucx_change_file_remove(dir, "setup");
    ucx_mask_clear(&workspace->mask);
}

static gboolean furnish(UcxWorkspace *workspace, GError **error)
{
    recall_setup(workspace);
    return ucx_pool_mirror(workspace->slot, workspace->layout.repos, error) && ucx_workspace_rewind(workspace, error);
}

static gboolean isolate(UcxWorkspace *workspace, const UcxWorkspaceSpec *spec, GError **error)
{
    for (guint i = 0; i < workspace->layout.ignored->len; i++) {
        const char *ignored = workspace->layout.ignored->pdata[i];
        if (g_str_has_suffix(ignored, "/") && g_str_has_prefix(workspace->folder, ignored))
            return ucx_fail(error, UCX_EXIT_USAGE,
                            "%s is ignored, so a worktree does not have it; use --shared to edit it in place",
                            spec->cwd);
    }
    workspace->slot = ucx_pool_take(workspace->tree, error);
    if (!workspace->slot)
        return FALSE;
    g_free(workspace->cwd);
    workspace->cwd = g_canonicalize_filename(workspace->folder, workspace->slot->root);
    workspace->deps = ucx_deps_new(workspace->slot, &workspace->layout, spec, workspace->setup, error);
    /* Whatever an earlier worker left that a reset cannot mend, starting afresh does. */
    return workspace->deps &&
           (furnish(workspace, NULL) || (ucx_pool_wipe(workspace->slot, error) && furnish(workspace, error)));
}

static gboolean prepare(UcxWorkspace *workspace, const UcxWorkspaceSpec *spec, GError **error)
{
    const char *below = ucx_path_below(workspace->cwd, workspace->tree->root);
    if (!below)
        return ucx_fail(error, UCX_EXIT_USAGE, "%s is outside %s", workspace->cwd, workspace->tree->root);
    workspace->folder = g_strconcat(below, *below ? "/" : "", NULL);
    UcxScan scan = scan_of(workspace, NULL);
    scan.layout = &workspace->layout;
    g_autoptr(UcxListing) today = ucx_tree_list(workspace->tree, &scan, error);
    if (!today || !ucx_base_tree_find(&workspace->start, workspace->tree, spec, today, error))
        return FALSE;
    replace(&workspace->seen, workspace->start.files);
    replace(&workspace->captured, workspace->start.files);
    workspace->started = g_get_real_time();
    if (spec->isolated && !isolate(workspace, spec, error))
        return FALSE;
    /* The record is there from the start, for a rerun after a crash and for a unit that follows a read-only one. */
    gboolean recorded = spec->isolated ? spec->rebase : workspace->start.base != today;
    return !workspace->dir || recorded || keep(workspace, workspace->start.files, &(UcxChangedFiles){0}, error);
}

static UcxWorkspace *try_open(UcxTree *tree, const UcxWorkspaceSpec *spec, const char *setup, GError **error)
{
    UcxWorkspace *workspace = g_new0(UcxWorkspace, 1);
    workspace->tree = tree;
    workspace->dir = g_strdup(spec->dir);
    workspace->cwd = ucx_path_real(spec->cwd, NULL);
    workspace->setup = g_strdup(setup);
    workspace->read_only = spec->read_only;
    workspace->named = spec->isolated ? ucx_deps_leave_out(spec->named) : g_strdupv(spec->named);
    if (workspace->named && !workspace->named[0])
        g_clear_pointer(&workspace->named, g_strfreev);
    if (!prepare(workspace, spec, error))
        g_clear_pointer(&workspace, ucx_workspace_free);
    return workspace;
}

UcxWorkspace *ucx_workspace_open(UcxTree *tree, const UcxWorkspaceSpec *spec, const char *setup, GError **error)
{
    g_autoptr(GError) cause = NULL;
    UcxWorkspace *workspace = try_open(tree, spec, setup, &cause);
    if (!workspace && ucx_tree_mend(tree))
        return try_open(tree, spec, setup, error);
    if (!workspace)
        g_propagate_error(error, g_steal_pointer(&cause));
    return workspace;
}

void ucx_workspace_free(UcxWorkspace *workspace)
{
    g_clear_pointer(&workspace->deps, ucx_deps_free);
    g_clear_pointer(&workspace->slot, ucx_pool_return);
    g_free(workspace->dir);
    g_free(workspace->cwd);
    g_free(workspace->setup);
    g_free(workspace->folder);
    g_strfreev(workspace->named);
    ucx_layout_clear(&workspace->layout);
    ucx_start_clear(&workspace->start);
    ucx_mask_clear(&workspace->mask);
    ucx_listing_clear(&workspace->seen);
    ucx_listing_clear(&workspace->captured);
    g_free(workspace);
}

const char *ucx_workspace_root(const UcxWorkspace *workspace)
{
    return workspace->slot ? workspace->slot->root : workspace->tree->root;
}

const char *ucx_workspace_cwd(const UcxWorkspace *workspace)
{
    return workspace->cwd;
}

GStrv ucx_workspace_environment(const UcxWorkspace *workspace, GStrv environment)
{
    return workspace->slot ? ucx_deps_environment(workspace->deps, environment) : environment;
}

gboolean ucx_workspace_needs_setup(const UcxWorkspace *workspace)
{
    return workspace->needs_setup;
}

gboolean ucx_workspace_did_setup(UcxWorkspace *workspace, GError **error)
{
    if (!workspace->needs_setup)
        return TRUE;
    g_autoptr(UcxListing) files = list(workspace, error);
    if (!files)
        return FALSE;
    const char *dir = workspace->slot->dir;
    ucx_mask_set(&workspace->mask, workspace->start.files, files);
    ucx_listing_save(workspace->mask.before, dir, "setup.before");
    ucx_listing_save(workspace->mask.after, dir, "setup.after");
    replace(&workspace->seen, files);
    workspace->needs_setup = FALSE;
    workspace->set_up = TRUE;
    workspace->started = g_get_real_time();
    return ucx_file_put(dir, "setup", workspace->setup, -1, UCX_WRITE_ATOMIC, error);
}

void ucx_changed_files_clear(UcxChangedFiles *changes)
{
    g_strfreev(changes->files);
    g_strfreev(changes->own);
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

gboolean ucx_workspace_capture(UcxWorkspace *workspace, UcxChangedFiles *changes, GError **error)
{
    ucx_changed_files_clear(changes);
    g_autoptr(UcxListing) earlier = workspace->slot ? g_ptr_array_ref(workspace->slot->cache) : NULL;
    g_autoptr(UcxListing) seen = list(workspace, error);
    if (earlier && seen) {
        g_auto(UcxFd) root = ucx_disk_folder(AT_FDCWD, workspace->slot->root);
        ucx_mtimes_after_work(root, earlier, seen, workspace->started);
    }
    g_autoptr(UcxListing) files =
        seen ? ucx_mask_hide(&workspace->mask, workspace->tree->objects, seen, workspace->slot != NULL, error) : NULL;
    if (!files)
        return FALSE;
    replace(&workspace->seen, seen);
    replace(&workspace->captured, files);
    changes->files = changed_paths(workspace->start.base, files);
    changes->own = changed_paths(workspace->start.files, files);
    return keep(workspace, files, changes, error) &&
           (!workspace->slot || can_land(workspace->start.files, files, error));
}

gboolean ucx_workspace_forget(UcxWorkspace *workspace, GError **error)
{
    if (workspace->slot)
        return reset(workspace, workspace->seen, error);
    g_autoptr(UcxListing) files = list(workspace, error);
    if (files)
        ucx_mask_set(&workspace->mask, workspace->captured, files);
    return files != NULL;
}
