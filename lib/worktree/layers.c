/* A view's tree, as the layers of an overlay. From the top:
 *
 *   now/work, now/check   what the worker, or a check, writes
 *   now/patch             for a check: the worker's change, and nothing else that it left
 *   now/pins              empty folders, and git's HEAD and index
 *   delta                 from the frozen files to those that the unit starts with; kept by difference
 *   frozen                one copy of the files that count, for all units
 *   warmth, setup         the ignored files that the baseline check and `setup` made
 *   now/shutter           see shutter.h
 *   the user's tree */
#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"
#include "tree/change_file.h"
#include "tree/repo_make.h"
#include "worktree/checkout.h"
#include "worktree/ignored.h"
#include "worktree/site.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum { SETUP_KEPT_SECONDS = 24 * 3600 };

typedef struct {
    UcxSite site;
    UcxShutter *shutter;
    GHashTable *outside; /* a repository's folder that is not in the tree -> its pins */
    UcxListing *above;   /* the files that the shutter leaves for the layers above it to cover */
    UcxListing *files;   /* as laid for the worker */
    char *setup;         /* the folder of what it left */
    int setup_lock;
    char *warm, *upper;
    GStrv lower;             /* the folders that hold its ignored files */
    gboolean checking, cold; /* the check does without `warm` */
} Layers;

static char *in_slot(const UcxSite *site, const char *name)
{
    return g_build_filename(site->slot.dir, name, NULL);
}

static gboolean discard(const UcxSite *site, const char *name, GError **error)
{
    g_autofree char *path = in_slot(site, name);
    return ucx_dir_remove(path, error);
}

char *ucx_layers_mark(void)
{
    g_autofree char *boot = ucx_file_get("/proc/sys/kernel/random", "boot_id", NULL);
    return g_strconcat("view ", boot, NULL);
}

/* Brings DIR/NAME to `want`, and returns what it holds. Its listing is away meanwhile, so a crash leaves none. */
static UcxListing *keep_in_step(UcxTree *tree, const char *dir, const char *name, const UcxListing *want,
                                GError **error)
{
    g_autofree char *files = g_build_filename(dir, name, NULL), *record = g_strconcat(name, ".listing", NULL);
    g_autoptr(UcxListing) have = ucx_listing_load(dir, record);
    gboolean same = have->len > 0;
    for (UcxPair pair = UCX_PAIR(have, want); same && ucx_pair_next(&pair);)
        same = pair.after && ucx_checkout_serves(pair.before, pair.after);
    if (same)
        return g_steal_pointer(&have);
    ucx_change_file_remove(dir, record);
    UcxListing *now = have->len || ucx_dir_remove(files, error)
                          ? ucx_checkout(&(UcxCheckout){.tree = tree, .dir = files}, have, want, error)
                          : NULL;
    if (now && now->len)
        ucx_listing_save(now, dir, record);
    return now;
}

static gboolean is_kept_open(const Layers *layers, const UcxListing *after, const char *folder)
{
    return ucx_listing_find(after, folder) || ucx_shutter_is_open(layers->shutter, folder) ||
           ucx_shutter_lets_through(layers->shutter, folder) || g_str_has_prefix(layers->site.folder, folder);
}

/* Hides a file that `after` lacks: by the topmost folder that goes with it, unless a file stands in that one's place.
 */
static void add_whiteout(const Layers *layers, UcxListing *layer, const UcxListing *after, const char *path)
{
    g_autofree char *way = g_strconcat(path, "/", NULL);
    for (const char *slash = way; (slash = strchr(slash, '/')); slash++) {
        g_autofree char *folder = g_strndup(way, slash + 1 - way), *name = g_strndup(way, slash - way);
        if (slash[1] ? is_kept_open(layers, after, folder) && !ucx_listing_find(after, name)
                     : !!ucx_listing_find(after, folder))
            continue;
        const UcxFileEntry *last = layer->len ? layer->pdata[layer->len - 1] : NULL;
        if (!ucx_listing_find(after, name) && !(last && g_str_equal(last->path, name)))
            g_ptr_array_add(layer, ucx_file_entry_new(name, UCX_MODE_GONE, NULL));
        return;
    }
}

/* The layer that makes `after` of `before`. Opaque files are left to the user's tree. */
static UcxListing *layer_between(const Layers *layers, const UcxListing *before, const UcxListing *after)
{
    UcxListing *layer = ucx_listing_new();
    for (UcxPair pair = UCX_PAIR(before, after); ucx_pair_next(&pair);) {
        if (!pair.after)
            add_whiteout(layers, layer, after, pair.path);
        else if (pair.after->mode != UCX_MODE_OPAQUE && pair.before != pair.after &&
                 !ucx_checkout_serves(pair.before, pair.after))
            ucx_listing_share(layer, pair.after);
    }
    ucx_listing_sort(layer);
    return layer;
}

/* Output that was built from `sources` must not pass for that of other files, so those that differ become new. */
static UcxListing *newer_than(const UcxListing *files, const UcxListing *sources)
{
    g_autoptr(UcxListing) renewed = ucx_listing_new();
    for (UcxPair pair = UCX_PAIR(sources, files); sources && ucx_pair_next_change(&pair);)
        if (pair.after)
            g_ptr_array_add(renewed, ucx_file_entry_stamped(pair.after, NULL));
    return ucx_listing_overlay(files, renewed);
}

/* The frozen files are brought up to date once for each run, if no other is using them. */
static gboolean freeze(UcxPool *pool, const UcxListing *files, GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);
    if (pool->frozen)
        return TRUE;
    g_autofree char *dir = g_build_filename(pool->tree->state, "frozen", NULL), *mark = ucx_layers_mark();
    g_autofree char *turn_path = g_build_filename(dir, "turn", NULL), *lock = g_build_filename(dir, "lock", NULL);
    if (!ucx_dir_make(dir, error))
        return FALSE;
    g_auto(UcxFd) turn = ucx_file_lock(turn_path, LOCK_EX), alone = ucx_file_lock(lock, LOCK_EX | LOCK_NB);
    if (turn < 0)
        return ucx_fail_errno(error, "cannot lock %s", turn_path);
    g_autofree char *left = ucx_file_get(dir, "mark", NULL);
    if (g_strcmp0(left, mark) != 0) {
        ucx_change_file_remove(dir, "files.listing");
        ucx_file_put(dir, "mark", mark, -1, UCX_WRITE_ATOMIC, NULL);
    }
    g_autoptr(UcxListing) readable = layer_between(NULL, NULL, files);
    pool->frozen =
        alone < 0 ? ucx_listing_load(dir, "files.listing") : keep_in_step(pool->tree, dir, "files", readable, error);
    flock(alone, LOCK_UN);
    if (pool->frozen)
        pool->frozen_lock = ucx_file_lock(lock, LOCK_SH);
    flock(turn, LOCK_UN);
    return pool->frozen != NULL;
}

static gboolean pin(Layers *layers, GError **error)
{
    const UcxSite *site = &layers->site;
    g_autofree char *pins = in_slot(site, "now/pins");
    mkdir(pins, 0777);
    GHashTableIter each;
    g_hash_table_iter_init(&each, site->layout->repos);
    for (gpointer value; g_hash_table_iter_next(&each, NULL, &value);) {
        const UcxRepo *repo = value;
        gboolean inside = ucx_path_below(repo->common, site->root) != NULL;
        if (!inside && !g_hash_table_contains(layers->outside, repo->common))
            g_hash_table_insert(layers->outside, g_strdup(repo->common),
                                g_strdup_printf("%s-%u", pins, g_hash_table_size(layers->outside)));
        const char *layer = inside ? pins : g_hash_table_lookup(layers->outside, repo->common);
        mkdir(layer, 0777);
        if (!ucx_repo_pin(repo, inside ? site->root : repo->common, layer, error))
            return FALSE;
    }
    return TRUE;
}

/* Unless an earlier unit of the chain has put a file there. */
static void add_folder(int pins, const UcxListing *files, const char *folder)
{
    for (const char *slash = folder; (slash = strchr(slash, '/')); slash++) {
        g_autofree char *name = g_strndup(folder, slash - folder);
        if (ucx_listing_find(files, name))
            return;
    }
    ucx_disk_make(pins, folder, UCX_PARENTS_MAKE);
}

static gboolean open_layers(UcxSite *site, const UcxWorkspaceSpec *spec G_GNUC_UNUSED, const UcxListing *files,
                            GError **error)
{
    Layers *layers = (Layers *)site;
    const UcxLayout *layout = site->layout;
    site->root = g_strdup(site->pool->tree->root);
    layers->setup_lock = -1;
    layers->outside = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    layers->upper = in_slot(site, "now/work/upper");
    g_autofree char *now = in_slot(site, "now"), *shutter = in_slot(site, "now/shutter"),
                    *pins = in_slot(site, "now/pins");
    g_autoptr(GPtrArray) shown = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < layout->ignored->len; i++)
        g_ptr_array_add(shown, g_strdup(layout->ignored->pdata[i]));
    g_autoptr(GList) repos = g_hash_table_get_keys(layout->repos);
    for (GList *folder = repos; folder; folder = folder->next)
        g_ptr_array_add(shown, g_strconcat(folder->data, ".git", NULL));
    for (guint i = 0; i < files->len; i++)
        if (((UcxFileEntry *)files->pdata[i])->mode == UCX_MODE_OPAQUE)
            g_ptr_array_add(shown, g_strdup(((UcxFileEntry *)files->pdata[i])->path));
    if (!ucx_dir_remove(now, error) || !ucx_dir_make(now, error) || !pin(layers, error) ||
        !(layers->shutter = ucx_shutter_new(site->pool->shutters, shutter, shown, files, error)))
        return FALSE;
    g_auto(UcxFd) dir = ucx_disk_folder(AT_FDCWD, pins);
    for (guint i = 0; i < layout->hollow->len; i++)
        add_folder(dir, files, layout->hollow->pdata[i]);
    add_folder(dir, files, site->folder);
    layers->above = ucx_listing_overlay(files, NULL);
    return freeze(site->pool, files, error);
}

static void close_layers(UcxSite *site)
{
    Layers *layers = (Layers *)site;
    g_clear_pointer(&layers->shutter, ucx_shutter_free);
    discard(site, "now", NULL);
    g_hash_table_unref(layers->outside);
    ucx_listing_clear(&layers->files);
    ucx_listing_clear(&layers->above);
    ucx_fd_clear(&layers->setup_lock);
    g_free(layers->setup);
    g_free(layers->warm);
    g_free(layers->upper);
    g_strfreev(layers->lower);
}

/* A frozen file that has since come to be ignored would cover the user's. */
static UcxListing *with_ignored(const Layers *layers, const UcxListing *files)
{
    g_autoptr(UcxListing) users = ucx_listing_new();
    for (UcxPair pair = UCX_PAIR(layers->site.pool->frozen, files); ucx_pair_next(&pair);) {
        g_autofree char *path = !pair.after && ucx_shutter_lets_through(layers->shutter, pair.path)
                                    ? g_build_filename(layers->site.root, pair.path, NULL)
                                    : NULL;
        struct stat info;
        if (path && lstat(path, &info) == 0 && !S_ISDIR(info.st_mode))
            g_ptr_array_add(users, ucx_ignored_entry(pair.path, &info, UCX_SOURCE_OUTPUT));
    }
    return ucx_listing_overlay(files, users);
}

/* Output that was built from a file would stand in for it when it is gone. */
static gboolean has_all(const UcxListing *files, const UcxListing *sources)
{
    for (UcxPair pair = UCX_PAIR(sources, files); ucx_pair_next_change(&pair);)
        if (!pair.after)
            return FALSE;
    return TRUE;
}

static gboolean lay_work(Layers *layers, const UcxListing *files, GError **error)
{
    UcxSite *site = &layers->site;
    UcxPool *pool = site->pool;
    g_mutex_lock(&pool->lock);
    gboolean warm = pool->warmth.sources && g_strcmp0(pool->warmth.setup, site->setup) == 0 &&
                    !site->setup == !site->set_up && has_all(files, pool->warmth.sources);
    g_mutex_unlock(&pool->lock);
    g_free(layers->warm);
    layers->warm = warm ? g_strdup(pool->warmth.slot.dir) : NULL;
    for (UcxPair pair = UCX_PAIR(layers->above, files); ucx_pair_next(&pair);)
        if (!pair.after)
            ucx_shutters_expect(pool->shutters, pair.path);
    g_autoptr(UcxListing) built = site->set_up ? ucx_listing_load(layers->setup, "sources") : NULL;
    ucx_listing_clear(&layers->files);
    layers->files = newer_than(files, warm ? pool->warmth.sources : built);
    g_autoptr(UcxListing) shown = with_ignored(layers, layers->files),
                          want = layer_between(layers, pool->frozen, shown);
    g_autoptr(UcxListing) delta = keep_in_step(pool->tree, site->slot.dir, "delta", want, error);
    g_autofree char *work = in_slot(site, "now/work");
    return delta && ucx_dir_remove(work, error) && ucx_dir_make(work, error) &&
           (mkdir(layers->upper, 0777) == 0 || ucx_fail_errno(error, "cannot create %s", layers->upper));
}

/* The ignored files are live, and the user may have built them from later sources. */
static gboolean lay_check(Layers *layers, const UcxListing *files, GError **error)
{
    UcxSite *site = &layers->site;
    UcxTree *tree = site->pool->tree;
    layers->cold = layers->warm && !has_all(files, site->pool->warmth.sources);
    g_autoptr(UcxListing) today = site->layout->ignored->len ? ucx_tree_list(tree, &(UcxScan){0}, NULL) : NULL;
    g_autoptr(UcxListing) changed = ucx_listing_new(), wanted = newer_than(files, today);
    for (UcxPair pair = UCX_PAIR(layers->files, wanted); ucx_pair_next(&pair);)
        if (pair.after && pair.after->stamp.mtime && ucx_file_entry_same(pair.before, pair.after))
            ucx_listing_share(changed, pair.before);
        else
            ucx_listing_share(changed, pair.after);
    g_autoptr(UcxListing) patch = layer_between(layers, layers->files, changed);
    g_autofree char *dir = in_slot(site, "now/patch");
    if (!ucx_dir_remove(dir, error) || !discard(site, "now/check", error) || !discard(site, "now/home", error))
        return FALSE;
    g_autoptr(UcxListing) written = ucx_checkout(&(UcxCheckout){.tree = tree, .dir = dir}, NULL, patch, error);
    return written != NULL;
}

static gboolean lay(UcxSite *site, UcxListing *files, UcxSiteUse use, GError **error)
{
    Layers *layers = (Layers *)site;
    layers->checking = use == UCX_SITE_CHECK;
    return use == UCX_SITE_REPAIR || (use == UCX_SITE_WORK ? lay_work : lay_check)(layers, files, error);
}

static void aim(UcxSite *site, UcxScan *scan)
{
    Layers *layers = (Layers *)site;
    g_autoptr(GStrvBuilder) lower = g_strv_builder_new();
    const char *sealed[] = {layers->warm, site->set_up ? layers->setup : NULL};
    for (gsize i = 0; i < G_N_ELEMENTS(sealed); i++) {
        g_autofree char *tree = sealed[i] ? g_build_filename(sealed[i], "tree", NULL) : NULL;
        g_strv_builder_add_many(lower, tree, NULL);
    }
    g_strv_builder_add(lower, site->root);
    g_strfreev(layers->lower);
    scan->kind = UCX_SCAN_LAYER;
    scan->root = layers->upper;
    scan->lower = layers->lower = g_strv_builder_end(lower);
}

static void add_sealed(GStrvBuilder *lowers, UcxMounts *mounts, const char *dir, gboolean needed)
{
    if (!dir)
        return;
    g_autofree char *tree = g_build_filename(dir, "tree", NULL), *home = g_build_filename(dir, "home", NULL);
    g_strv_builder_add(lowers, tree);
    ucx_mounts_add_home(mounts, home, needed);
}

void ucx_layers_mount(UcxSite *site, UcxMounts *mounts, gboolean keeps_home)
{
    Layers *layers = (Layers *)site;
    g_autofree char *patch = in_slot(site, "now/patch"), *pins = in_slot(site, "now/pins"),
                    *delta = in_slot(site, "delta");
    g_autofree char *frozen = g_build_filename(site->pool->tree->state, "frozen", "files", NULL);
    g_autofree char *shutter = in_slot(site, "now/shutter"), *home = in_slot(site, "now/home");
    g_autofree char *writes = in_slot(site, layers->checking ? "now/check" : "now/work");
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (layers->checking)
        g_strv_builder_add(builder, patch);
    g_strv_builder_add_many(builder, pins, delta, frozen, NULL);
    add_sealed(builder, mounts, layers->checking && layers->cold ? NULL : layers->warm, FALSE);
    add_sealed(builder, mounts, site->set_up ? layers->setup : NULL, TRUE);
    g_strv_builder_add_many(builder, shutter, site->root, NULL);
    g_auto(GStrv) lowers = g_strv_builder_end(builder);
    ucx_mounts_overlay(mounts, site->root, lowers, writes);
    if (keeps_home)
        ucx_mounts_keep_home(mounts, home);
    GHashTableIter each;
    g_hash_table_iter_init(&each, layers->outside);
    for (gpointer dir, layer; g_hash_table_iter_next(&each, &dir, &layer);)
        ucx_mounts_overlay(mounts, dir, (char *[]){layer, dir, NULL}, NULL);
}

static void strip(int dir, const char *folder, const UcxListing *files)
{
    g_auto(GStrv) names = ucx_disk_names(dir);
    UCX_EACH_STRING (name, names) {
        g_autofree char *path = g_strconcat(folder, name, NULL), *below = g_strconcat(path, "/", NULL);
        g_auto(UcxFd) inner = ucx_listing_find(files, below) ? ucx_disk_folder(dir, name) : -1;
        if (inner >= 0)
            strip(inner, below, files);
        else if (ucx_listing_find(files, path))
            ucx_dir_remove_at(dir, name);
    }
}

/* Moves what a command wrote to `dir`, less the `files` that count. */
static gboolean seal(const UcxSite *site, const char *upper, const UcxListing *files, const char *dir)
{
    g_auto(UcxFd) root = ucx_disk_folder(AT_FDCWD, upper);
    strip(root, "", files);
    g_autofree char *home = in_slot(site, "now/home");
    g_autofree char *tree_to = g_build_filename(dir, "tree", NULL), *home_to = g_build_filename(dir, "home", NULL);
    return rename(upper, tree_to) == 0 && (rename(home, home_to) == 0 || errno == ENOENT);
}

void ucx_layers_keep_warm(UcxSite *site, const UcxScan *wanted)
{
    UcxPool *pool = site->pool;
    g_autofree char *upper = in_slot(site, "now/check/upper");
    UcxScan scan = *wanted;
    aim(site, &scan);
    scan.root = upper;
    g_autoptr(UcxListing) after = ucx_scan(&scan, NULL);
    /* Its output may say that a file which it regenerated, and which no unit will find so, is up to date. */
    UcxPair pair = UCX_PAIR(scan.known, after);
    if (!after || ucx_pair_next_change(&pair))
        return;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);
    UcxWarmth *warmth = &pool->warmth;
    if (!warmth->slot.dir && ucx_slot_take(&warmth->slot, pool, "warmth", NULL) && ucx_slot_wipe(&warmth->slot, NULL) &&
        seal(site, upper, after, warmth->slot.dir)) {
        warmth->sources = g_steal_pointer(&after);
        warmth->setup = g_strdup(site->setup);
    }
}

/* ---- What `setup` left: setups/KEY is a link to the latest folder that was made under that key ---- */

static char *hold_setup(Layers *layers, const char *dir)
{
    g_autofree char *lock = g_build_filename(dir, "lock", NULL);
    ucx_fd_clear(&layers->setup_lock);
    g_clear_pointer(&layers->setup, g_free);
    layers->setup_lock = ucx_file_lock(lock, LOCK_SH);
    futimens(layers->setup_lock, NULL);
    g_autofree char *left = ucx_file_get(dir, "mark", NULL), *mark = ucx_layers_mark();
    layers->setup = g_strcmp0(left, mark) == 0 ? g_strdup(dir) : NULL;
    return layers->setup;
}

static char *find_setup(UcxSite *site)
{
    g_autofree char *link = g_build_filename(site->pool->tree->state, "setups", site->setup, NULL);
    g_autofree char *dir = ucx_path_real(link, NULL);
    return g_strdup(hold_setup((Layers *)site, dir));
}

static void sweep_setups(const char *all)
{
    g_autoptr(GDir) dir = g_dir_open(all, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *path = g_build_filename(all, name, NULL), *lock = g_build_filename(path, "lock", NULL);
        g_autofree char *key = ucx_file_get(path, "key", NULL), *link = g_build_filename(all, key, NULL);
        g_autofree char *latest = g_file_read_link(link, NULL);
        struct stat info;
        gboolean old = stat(lock, &info) != 0 ? g_file_test(path, G_FILE_TEST_IS_SYMLINK)
                                              : info.st_mtime < time(NULL) - SETUP_KEPT_SECONDS;
        gboolean outdone = key && !g_str_equal(key, name) && g_strcmp0(latest, name) != 0;
        g_auto(UcxFd) held = old || outdone ? ucx_file_lock(lock, LOCK_EX | LOCK_NB) : -1;
        if (held >= 0 || (old && errno == ENOENT))
            ucx_dir_remove(path, NULL);
    }
}

static gboolean keep_setup(UcxSite *site, const UcxListing *files, const UcxMask *mask, GError **error)
{
    Layers *layers = (Layers *)site;
    g_autofree char *all = g_build_filename(site->pool->tree->state, "setups", NULL), *name = g_uuid_string_random();
    g_autofree char *dir = g_build_filename(all, name, NULL), *link = g_build_filename(all, site->setup, NULL);
    g_autofree char *mark = ucx_layers_mark();
    if (!ucx_dir_make(dir, error) || !ucx_file_put(dir, "mark", mark, -1, UCX_WRITE_ATOMIC, error))
        return FALSE;
    if (!hold_setup(layers, dir) || !seal(site, layers->upper, files, dir))
        return ucx_fail_errno(error, "cannot keep what setup made in %s", dir);
    ucx_listing_save(files, dir, "sources");
    ucx_mask_save(mask, dir);
    unlink(link);
    if (symlink(name, link) == 0 || errno == EEXIST)
        ucx_file_put(dir, "key", site->setup, -1, UCX_WRITE_ATOMIC, NULL);
    sweep_setups(all);
    return TRUE;
}

const UcxSiteKind ucx_layers = {open_layers, close_layers, lay, aim, find_setup, keep_setup, sizeof(Layers)};
