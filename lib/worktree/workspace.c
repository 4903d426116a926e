#include "worktree/workspace.h"

#include "base/error.h"
#include "base/file.h"
#include "base/guarded.h"
#include "base/paths.h"
#include "base/text.h"
#include "protocol/result.h"
#include "tree/land.h"
#include "tree/patch_write.h"
#include "worktree/base_tree.h"
#include "worktree/ignored.h"
#include "worktree/leftovers.h"
#include "worktree/manifests.h"
#include "worktree/site.h"
#include "worktree/veils.h"

#include <string.h>

#define SETUP_BUILT "setup.built"

struct UcxWorkspace {
    UcxTree *tree;
    const UcxLimits *limits;
    UcxSite *site; /* NULL in place */
    char *dir, *cwd, *setup;
    char *folder; /* the unit's cwd from the root, with its slash; "" for the root */
    GStrv named;
    UcxLayout layout;
    UcxStart start;
    UcxListing *veils;    /* if isolated */
    UcxListing *veiled;   /* the files that it starts with, under those */
    UcxMask mask;         /* what `setup` wrote if isolated; what checks wrote in place */
    UcxListing *laid;     /* the files that the worker found */
    UcxListing *seen;     /* those at the latest capture, or at the start */
    UcxListing *captured; /* the same without the mask */
    UcxListing *fresh;    /* the ignored ones that land too; may be NULL */
    UcxListing *aside;    /* those that do not, for a repair; may be NULL */
    gboolean direct, warms, checking, needs_setup, manifest_changed;
    gint64 started;
};

static UcxScan scan_of(const UcxWorkspace *workspace, const UcxListing *known)
{
    return (UcxScan){.objects = workspace->tree->objects,
                     .repos = workspace->layout.repos,
                     .known = known,
                     .named_in = workspace->folder,
                     .named = workspace->named};
}

static void replace(UcxListing **listing, UcxListing *with)
{
    g_ptr_array_ref(with);
    ucx_listing_clear(listing);
    *listing = with;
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

/* The files on disk now. Those that the unit started with count even if they have since been ignored. */
static UcxListing *list_in_place(UcxWorkspace *workspace, GError **error)
{
    g_autoptr(UcxListing) known = ucx_listing_overlay(workspace->start.files, workspace->mask.after);
    UcxScan scan = scan_of(workspace, known);
    g_autoptr(UcxListing) listing = ucx_tree_list(workspace->tree, &scan, error);
    return listing ? without_uncovered(workspace, workspace->tree->root, listing) : NULL;
}

/* The same for a site. A file that changed has no stamp, so that it is new wherever it is laid; any other is as it was
 * laid, whatever the worker did to its time. */
static UcxListing *list_site(UcxWorkspace *workspace, UcxLeftovers *leftovers, GError **error)
{
    g_autoptr(GPtrArray) ignored = g_ptr_array_new_with_free_func(g_free);
    UcxScan scan = scan_of(workspace, workspace->laid);
    scan.ignored = ignored;
    workspace->site->kind->aim(workspace->site, &scan);
    g_autoptr(UcxListing) all = ucx_scan(&scan, error);
    if (!all || !ucx_leftovers_find(leftovers, workspace->tree, &scan, workspace->direct, error))
        return NULL;
    g_autoptr(UcxListing) found = without_uncovered(workspace, scan.root, all), changes = ucx_listing_new();
    for (UcxPair pair = UCX_PAIR(workspace->laid, found); ucx_pair_next_change(&pair);)
        g_ptr_array_add(changes,
                        pair.after ? ucx_file_entry_stamped(pair.after, NULL) : ucx_file_entry_new(pair.path, 0, NULL));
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

/* Writes DIR/change and DIR/patch for a unit that left `files`. */
static gboolean keep(const UcxWorkspace *workspace, const UcxListing *files, UcxChangedFiles *changes, GError **error)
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

gboolean ucx_workspace_rewind(UcxWorkspace *workspace, GError **error)
{
    UcxSite *site = workspace->site;
    if (!site)
        return TRUE;
    if (!site->set_up)
        ucx_mask_clear(&workspace->mask);
    gboolean was_set_up = site->set_up;
    g_autoptr(UcxListing) files = ucx_listing_overlay(workspace->veiled, workspace->mask.after);
    if (!site->kind->lay(site, files, UCX_SITE_WORK, error))
        return FALSE;
    if (was_set_up && !site->set_up)
        return ucx_workspace_rewind(workspace, error);
    replace(&workspace->laid, files);
    replace(&workspace->seen, files);
    replace(&workspace->captured, workspace->start.files);
    ucx_listing_clear(&workspace->fresh);
    workspace->needs_setup = workspace->setup && !site->set_up;
    workspace->checking = workspace->manifest_changed = FALSE;
    workspace->started = g_get_real_time();
    return TRUE;
}

/* What marks this run, and what marks the unit's sources. */
static char *sources_mark(const UcxWorkspace *workspace)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint i = 0; i < workspace->veiled->len; i++)
        g_checksum_update(sum, ((UcxFileEntry *)workspace->veiled->pdata[i])->id.id, GIT_OID_RAWSZ);
    return g_strconcat(workspace->site->pool->id, " ", g_checksum_get_string(sum), NULL);
}

/* What `setup` built, as against installed, serves a later run only on the same sources. */
static gboolean is_current(const UcxWorkspace *workspace, const char *dir)
{
    g_autofree char *built = ucx_file_get(dir, SETUP_BUILT, NULL), *now = built ? sources_mark(workspace) : NULL;
    return !built || g_str_has_prefix(built, workspace->site->pool->id) || g_str_has_suffix(built, strchr(now, ' '));
}

static gboolean note_built(const UcxWorkspace *workspace, UcxLeftovers *leftovers, GError **error)
{
    g_autofree char *dir = workspace->site->kind->find_setup(workspace->site), *mark = sources_mark(workspace);
    g_ptr_array_add(leftovers->folders, NULL);
    g_auto(GStrv) built = ucx_ignored_without_dependencies((GStrv)leftovers->folders->pdata);
    if (dir)
        ucx_change_file_remove(dir, SETUP_BUILT);
    return !dir || !(*built || leftovers->dropped->len || leftovers->fresh->len) ||
           ucx_file_put(dir, SETUP_BUILT, mark, -1, UCX_WRITE_ATOMIC, error);
}

/* What `setup` made serves while the command, the manifests and the files that it rewrote are the same. */
static void recall_setup(UcxWorkspace *workspace)
{
    UcxSite *site = workspace->site;
    site->setup = ucx_manifests_key(workspace->start.files, workspace->setup, workspace->folder);
    g_autofree char *dir = site->kind->find_setup(site);
    if (dir)
        ucx_mask_load(&workspace->mask, dir);
    site->set_up = dir && is_current(workspace, dir) &&
                   ucx_mask_fits(&workspace->mask, workspace->tree->objects, workspace->veiled);
}

static gboolean isolate(UcxWorkspace *workspace, UcxPool *pool, const UcxWorkspaceSpec *spec, GError **error)
{
    for (guint i = 0; i < workspace->layout.ignored->len; i++) {
        const char *ignored = workspace->layout.ignored->pdata[i];
        if (g_str_has_suffix(ignored, "/") && g_str_has_prefix(workspace->folder, ignored))
            return ucx_fail(error, UCX_EXIT_USAGE,
                            "%s is ignored, so no patch can hold it; use --shared to edit it in place", spec->cwd);
    }
    g_auto(GStrv) links = pool->spec.views ? NULL : ucx_guarded_links(pool->tree->root, workspace->folder);
    workspace->veils =
        ucx_veils_make(pool->spec.limits, pool->tree, workspace->start.files, &workspace->layout, links, error);
    if (!workspace->veils)
        return FALSE;
    workspace->veiled = ucx_listing_overlay(workspace->start.files, workspace->veils);
    const UcxSiteKind *kind = pool->spec.views ? &ucx_layers : &ucx_copy;
    g_autofree char *mark = pool->spec.views ? ucx_layers_mark() : g_strdup("copy");
    UcxSlot slot = {0};
    if (!ucx_slot_take(&slot, pool, mark, error)) {
        if (slot.dir)
            ucx_slot_return(&slot);
        return FALSE;
    }
    UcxSite *site = workspace->site = g_malloc0(kind->size);
    *site =
        (UcxSite){.kind = kind, .pool = pool, .slot = slot, .layout = &workspace->layout, .folder = workspace->folder};
    if (!kind->open(site, spec, workspace->start.files, error))
        return FALSE;
    g_free(workspace->cwd);
    workspace->cwd = g_canonicalize_filename(workspace->folder, site->root);
    if (workspace->setup)
        recall_setup(workspace);
    return ucx_workspace_rewind(workspace, error);
}

static gboolean prepare(UcxWorkspace *workspace, UcxPool *pool, const UcxWorkspaceSpec *spec, GError **error)
{
    const char *below = ucx_path_below(workspace->cwd, workspace->tree->root);
    if (!below)
        return ucx_fail(error, UCX_EXIT_USAGE, "%s is outside %s", workspace->cwd, workspace->tree->root);
    workspace->folder = g_strconcat(below, *below ? "/" : "", NULL);
    if (!spec->read_only && !ucx_land_prepare(workspace->tree, workspace->dir, error))
        return FALSE;
    UcxScan scan = scan_of(workspace, NULL);
    scan.layout = &workspace->layout;
    scan.since = spec->isolated ? spec->since : 0;
    g_autoptr(UcxListing) today = ucx_tree_list(workspace->tree, &scan, error);
    if (!today || !ucx_base_tree_find(&workspace->start, workspace->tree, spec, today, error))
        return FALSE;
    replace(&workspace->seen, workspace->start.files);
    replace(&workspace->captured, workspace->start.files);
    workspace->started = g_get_real_time();
    if (spec->isolated)
        return isolate(workspace, pool, spec, error);
    /* The record is there from the start, for a rerun after a crash. */
    return !workspace->dir || workspace->start.base != today || keep(workspace, today, &(UcxChangedFiles){0}, error);
}

static UcxWorkspace *try_open(UcxPool *pool, const UcxWorkspaceSpec *spec, GError **error)
{
    UcxWorkspace *workspace = g_new0(UcxWorkspace, 1);
    workspace->tree = pool->tree;
    workspace->limits = pool->spec.limits;
    workspace->dir = g_strdup(spec->dir);
    workspace->cwd = ucx_path_real(spec->cwd, NULL);
    workspace->setup = g_strdup(spec->isolated ? spec->setup : NULL);
    workspace->direct = spec->direct;
    workspace->warms = spec->warms && pool->spec.views;
    workspace->named = spec->isolated ? ucx_ignored_without_dependencies(spec->named) : g_strdupv(spec->named);
    if (workspace->named && !workspace->named[0])
        g_clear_pointer(&workspace->named, g_strfreev);
    if (!prepare(workspace, pool, spec, error))
        g_clear_pointer(&workspace, ucx_workspace_free);
    return workspace;
}

UcxWorkspace *ucx_workspace_open(UcxPool *pool, const UcxWorkspaceSpec *spec, GError **error)
{
    g_autoptr(GError) cause = NULL;
    UcxWorkspace *workspace = try_open(pool, spec, &cause);
    if (!workspace && ucx_tree_mend(pool->tree))
        return try_open(pool, spec, error);
    if (!workspace)
        g_propagate_error(error, g_steal_pointer(&cause));
    return workspace;
}

void ucx_workspace_free(UcxWorkspace *workspace)
{
    g_autofree UcxSite *site = workspace->site;
    if (site && workspace->warms && workspace->checking) {
        UcxScan scan = scan_of(workspace, workspace->laid);
        ucx_layers_keep_warm(site, &scan);
    }
    if (site) {
        site->kind->close(site);
        ucx_slot_return(&site->slot);
        g_free(site->root);
        g_free(site->setup);
    }
    g_free(workspace->dir);
    g_free(workspace->cwd);
    g_free(workspace->setup);
    g_free(workspace->folder);
    g_strfreev(workspace->named);
    ucx_layout_clear(&workspace->layout);
    ucx_start_clear(&workspace->start);
    ucx_mask_clear(&workspace->mask);
    UcxListing **listings[] = {&workspace->laid,  &workspace->seen,  &workspace->captured, &workspace->fresh,
                               &workspace->aside, &workspace->veils, &workspace->veiled};
    for (gsize i = 0; i < G_N_ELEMENTS(listings); i++)
        ucx_listing_clear(listings[i]);
    g_free(workspace);
}

const char *ucx_workspace_root(const UcxWorkspace *workspace)
{
    return workspace->site ? workspace->site->root : workspace->tree->root;
}

const char *ucx_workspace_cwd(const UcxWorkspace *workspace)
{
    return workspace->cwd;
}

gboolean ucx_workspace_veils(const UcxWorkspace *workspace, const char *path)
{
    const char *below = ucx_path_below(path, workspace->tree->root);
    return below && ucx_listing_find(workspace->veils, below);
}

void ucx_workspace_mount(UcxWorkspace *workspace, UcxMounts *mounts)
{
    gboolean set_up_anew = workspace->checking && workspace->setup && workspace->manifest_changed;
    ucx_layers_mount(workspace->site, mounts, workspace->needs_setup || set_up_anew || workspace->warms);
}

static gboolean is_copy(const UcxWorkspace *workspace)
{
    return workspace->site && workspace->site->kind == &ucx_copy;
}

GStrv ucx_workspace_environment(const UcxWorkspace *workspace, GStrv environment)
{
    return is_copy(workspace) ? ucx_copy_environment(workspace->site, environment) : environment;
}

const GPtrArray *ucx_workspace_missing(const UcxWorkspace *workspace)
{
    return is_copy(workspace) ? ucx_copy_missing(workspace->site) : NULL;
}

gboolean ucx_workspace_needs_setup(const UcxWorkspace *workspace)
{
    return workspace->needs_setup;
}

gboolean ucx_workspace_did_setup(UcxWorkspace *workspace, GError **error)
{
    UcxSite *site = workspace->site;
    workspace->needs_setup = FALSE;
    if (workspace->checking) /* what it wrote goes with what the check writes */
        return TRUE;
    g_auto(UcxLeftovers) leftovers = {0};
    g_autoptr(UcxListing) files = list_site(workspace, &leftovers, error);
    if (!files)
        return FALSE;
    ucx_mask_set(&workspace->mask, workspace->veiled, files);
    site->set_up = site->kind->keep_setup(site, files, &workspace->mask, error);
    if (!site->set_up || !note_built(workspace, &leftovers, error) || !ucx_workspace_rewind(workspace, error))
        return FALSE;
    return !workspace->needs_setup ||
           ucx_fail(error, UCX_EXIT_USAGE, "setup left something running that goes on writing");
}

void ucx_changed_files_clear(UcxChangedFiles *changes)
{
    GStrv lists[] = {changes->files, changes->own, changes->ignored, changes->dropped, changes->folders};
    for (gsize i = 0; i < G_N_ELEMENTS(lists); i++)
        g_strfreev(lists[i]);
    g_free(changes->install);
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
    for (guint i = first; i < dropped->len; i++) {
        const UcxFileEntry *laid = ucx_listing_find(workspace->laid, dropped->pdata[i]);
        g_ptr_array_add(restored,
                        laid ? ucx_file_entry_stamped(laid, NULL) : ucx_file_entry_new(dropped->pdata[i], 0, NULL));
    }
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
        workspace->site ? list_site(workspace, &leftovers, error) : list_in_place(workspace, error);
    g_autoptr(UcxListing) files =
        seen ? ucx_mask_hide(&workspace->mask, workspace->tree->objects, seen, workspace->site != NULL, error) : NULL;
    if (!files || (workspace->site && !unveil(workspace, &files, &seen, leftovers.dropped, error)))
        return FALSE;
    replace(&workspace->seen, seen);
    replace(&workspace->captured, files);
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
    workspace->manifest_changed = changes->install != NULL;
    return keep(workspace, files, changes, error) && (!workspace->site || can_land(start->files, files, error));
}

static gboolean lay_captured(UcxWorkspace *workspace, UcxSiteUse use, GError **error)
{
    g_autoptr(UcxListing) ignored =
        ucx_listing_overlay(use == UCX_SITE_REPAIR ? workspace->aside : NULL, workspace->fresh);
    g_autoptr(UcxListing) files = ucx_listing_overlay(ignored, workspace->seen);
    workspace->checking = use == UCX_SITE_CHECK;
    return workspace->site->kind->lay(workspace->site, files, use, error);
}

gboolean ucx_workspace_ready_check(UcxWorkspace *workspace, GError **error)
{
    if (!workspace->site)
        return TRUE;
    gboolean laid = lay_captured(workspace, UCX_SITE_CHECK, error);
    workspace->needs_setup = workspace->setup && (workspace->manifest_changed || !workspace->site->set_up);
    return laid;
}

gboolean ucx_workspace_forget(UcxWorkspace *workspace, GError **error)
{
    workspace->needs_setup = FALSE;
    if (workspace->site)
        return !workspace->checking || lay_captured(workspace, UCX_SITE_REPAIR, error);
    g_autoptr(UcxListing) files = list_in_place(workspace, error);
    if (files)
        ucx_mask_set(&workspace->mask, workspace->captured, files);
    return files != NULL;
}
