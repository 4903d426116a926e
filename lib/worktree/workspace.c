#include "worktree/workspace.h"

#include "base/error.h"
#include "base/file.h"
#include "base/guarded.h"
#include "base/paths.h"
#include "tree/land.h"
#include "worktree/ignored.h"
#include "worktree/manifests.h"
#include "worktree/veils.h"
#include "worktree/workspace_state.h"

#include <string.h>

#define SETUP_BUILT "setup.built"

static gboolean lay_start(UcxWorkspace *workspace, GError **error)
{
    UcxSite *site = workspace->site;
    if (!site)
        return TRUE;
    if (!site->set_up)
        ucx_mask_clear(&workspace->mask);
    gboolean was_set_up = site->set_up;
    g_autoptr(UcxListing) ready = ucx_listing_overlay(workspace->veiled, workspace->mask.after);
    g_autoptr(UcxListing) files =
        ucx_listing_overlay(ready, workspace->setup && !was_set_up ? NULL : workspace->carried);
    if (!site->kind->lay(site, files, UCX_SITE_WORK, error))
        return FALSE;
    if (was_set_up && !site->set_up)
        return lay_start(workspace, error);
    ucx_listing_set(&workspace->laid, files);
    ucx_listing_set(&workspace->seen, files);
    ucx_listing_set(&workspace->captured, workspace->start.files);
    ucx_listing_clear(&workspace->fresh);
    workspace->needs_setup = workspace->setup && !site->set_up;
    workspace->checking = workspace->manifest_changed = FALSE;
    workspace->started = g_get_real_time();
    return TRUE;
}

gboolean ucx_workspace_rewind(UcxWorkspace *workspace, GError **error)
{
    ucx_listing_clear(&workspace->carried);
    return lay_start(workspace, error);
}

/* What makes `after` of `before`, to be laid over a site's files: no edit takes a stand-in away. */
static UcxListing *veiled_edits(const UcxWorkspace *workspace, const UcxListing *before, const UcxListing *after,
                                GError **error)
{
    g_autoptr(UcxListing) edits = ucx_listing_new(), veils = NULL;
    for (UcxPair pair = UCX_PAIR(before, after); ucx_pair_next_change(&pair);) {
        gboolean veiled = pair.after && ucx_listing_find(workspace->veils, pair.path);
        if (veiled && !veils &&
            !(veils = ucx_veils_make(workspace->limits, workspace->tree, after, &workspace->layout, NULL, error)))
            return NULL;
        const UcxFileEntry *veil = veiled ? ucx_listing_find(veils, pair.path) : NULL;
        ucx_listing_add_change(edits, pair.path, veil ? veil : pair.after);
    }
    return g_steal_pointer(&edits);
}

static gboolean carry(UcxWorkspace *workspace, const UcxWorkspaceSpec *spec, GError **error)
{
    const UcxListing *start = workspace->start.files;
    g_autoptr(UcxListing) files = ucx_merge_into(workspace->tree, start, spec->carry, spec->merging, &workspace->clash);
    if (!files)
        files = ucx_merge_into(workspace->tree, start, spec->carry, spec->merging | UCX_MERGE_MARKED, error);
    return files && (workspace->carried = veiled_edits(workspace, start, files, error));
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
    if (!workspace->veils || (spec->carry && !carry(workspace, spec, error)))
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
    return lay_start(workspace, error);
}

static gboolean prepare(UcxWorkspace *workspace, UcxPool *pool, const UcxWorkspaceSpec *spec, GError **error)
{
    const char *below = ucx_path_below(workspace->cwd, workspace->tree->root);
    if (!below)
        return ucx_fail(error, UCX_EXIT_USAGE, "%s is outside %s", workspace->cwd, workspace->tree->root);
    workspace->folder = g_strconcat(below, *below ? "/" : "", NULL);
    if (!spec->read_only && !ucx_land_prepare(workspace->tree, workspace->dir, error))
        return FALSE;
    UcxScan scan = ucx_capture_scan(workspace, NULL);
    scan.layout = &workspace->layout;
    scan.since = spec->isolated ? spec->since : 0;
    g_autoptr(UcxListing) today = ucx_tree_list(workspace->tree, &scan, error);
    if (!today ||
        !ucx_base_tree_find(&workspace->start, workspace->tree, spec, spec->files ? spec->files : today, error))
        return FALSE;
    ucx_listing_set(&workspace->seen, workspace->start.files);
    ucx_listing_set(&workspace->captured, workspace->start.files);
    workspace->started = g_get_real_time();
    if (spec->isolated)
        return isolate(workspace, pool, spec, error);
    /* The record is there from the start, for a rerun after a crash. */
    g_auto(UcxChangedFiles) none = {0};
    return !workspace->dir || workspace->start.base != today || ucx_capture_keep(workspace, today, &none, error);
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
        UcxScan scan = ucx_capture_scan(workspace, workspace->laid);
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
    g_clear_error(&workspace->clash);
    g_strfreev(workspace->named);
    ucx_layout_clear(&workspace->layout);
    ucx_start_clear(&workspace->start);
    ucx_mask_clear(&workspace->mask);
    UcxListing **listings[] = {&workspace->laid,  &workspace->seen,  &workspace->captured, &workspace->fresh,
                               &workspace->aside, &workspace->veils, &workspace->veiled,   &workspace->carried};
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

const char *ucx_workspace_clash(const UcxWorkspace *workspace)
{
    return workspace->clash ? workspace->clash->message : NULL;
}

UcxListing *ucx_workspace_before(const UcxWorkspace *workspace)
{
    const UcxStart *start = &workspace->start;
    return workspace->site ? g_ptr_array_ref(start->continues ? start->base : start->files) : NULL;
}

UcxListing *ucx_workspace_after(const UcxWorkspace *workspace)
{
    return workspace->site ? ucx_listing_overlay(workspace->fresh, workspace->captured) : NULL;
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
    g_autoptr(UcxListing) files = ucx_capture_site(workspace, &leftovers, error);
    if (!files)
        return FALSE;
    ucx_mask_set(&workspace->mask, workspace->veiled, files);
    site->set_up = site->kind->keep_setup(site, files, &workspace->mask, error);
    if (!site->set_up || !note_built(workspace, &leftovers, error) || !lay_start(workspace, error))
        return FALSE;
    return !workspace->needs_setup ||
           ucx_fail(error, UCX_EXIT_USAGE, "setup left something running that goes on writing");
}

/* `edits` may be NULL. */
static gboolean lay_captured(UcxWorkspace *workspace, UcxSiteUse use, const UcxListing *edits, GError **error)
{
    g_autoptr(UcxListing) ignored =
        ucx_listing_overlay(use == UCX_SITE_REPAIR ? workspace->aside : NULL, workspace->fresh);
    g_autoptr(UcxListing) left = ucx_listing_overlay(ignored, workspace->seen),
                          files = ucx_listing_overlay(left, edits);
    workspace->checking = use == UCX_SITE_CHECK;
    return workspace->site->kind->lay(workspace->site, files, use, error);
}

gboolean ucx_workspace_ready_check(UcxWorkspace *workspace, const UcxListing *files, GError **error)
{
    if (!workspace->site)
        return TRUE;
    g_autoptr(UcxListing) after = ucx_workspace_after(workspace);
    files = files ? files : after;
    g_autoptr(UcxListing) edits = veiled_edits(workspace, after, files, error);
    g_autofree char *advice =
        workspace->setup ? ucx_manifests_advice(workspace->start.files, files, workspace->setup) : NULL;
    gboolean laid = edits && lay_captured(workspace, UCX_SITE_CHECK, edits, error);
    workspace->manifest_changed = advice != NULL;
    workspace->needs_setup = workspace->setup && (advice || !workspace->site->set_up);
    return laid;
}

gboolean ucx_workspace_forget(UcxWorkspace *workspace, GError **error)
{
    workspace->needs_setup = FALSE;
    if (workspace->site)
        return !workspace->checking || lay_captured(workspace, UCX_SITE_REPAIR, NULL, error);
    g_autoptr(UcxListing) files = ucx_capture_in_place(workspace, error);
    if (files)
        ucx_mask_set(&workspace->mask, workspace->captured, files);
    return files != NULL;
}
