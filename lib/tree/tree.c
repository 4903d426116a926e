#include "tree/internal.h"

#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"
#include "tree/change_file.h"

#include <errno.h>
#include <string.h>
#include <sys/file.h>

enum { RECENT_MS = 300, HASH_DIGITS = 16, SWEEP_EVERY_SECONDS = 3600, KEEP_OBJECTS_SECONDS = 24 * 3600 };

/* Whether `dir` has nothing to do with the repository at `top`: it ignores all of it, or it holds the dotfiles of the
 * home folder and tracks nothing there. */
static gboolean is_left_out(const UcxRepo *repo, const char *top, const char *dir)
{
    const char *below = ucx_path_below(dir, top);
    if (!*below)
        return FALSE;
    g_autofree char *path = g_strconcat("./", below, NULL), *home = ucx_path_real("~", NULL);
    const char *const ignored[] = {"check-ignore", "-q", path, NULL};
    const char *const tracked[] = {"--literal-pathspecs", "ls-files", path, NULL};
    gboolean dotfiles = ucx_path_below(home, top) != NULL;
    g_auto(UcxCapture) git = {0};
    return ucx_repo_git(repo->gitdir, top, dotfiles ? tracked : ignored, NULL, &git, NULL) && git.code == 0 &&
           !git.out->len;
}

/* Sets the root, and returns its repository if it has one. */
static UcxRepo *find_root(UcxTree *tree, const char *dir)
{
    tree->root = ucx_path_real(dir, NULL);
    g_autofree char *top = g_strdup(tree->root);
    g_autoptr(UcxRepo) repo = ucx_repo_open(top);
    while (!repo && !g_str_equal(top, "/")) {
        g_autofree char *below = top;
        top = g_path_get_dirname(below);
        repo = ucx_repo_open(top);
    }
    if (!repo || is_left_out(repo, top, tree->root))
        return NULL;
    g_free(tree->root);
    tree->root = g_steal_pointer(&top);
    return g_steal_pointer(&repo);
}

char *ucx_tree_state_of(const char *root)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, root, -1);
    hash[HASH_DIGITS] = '\0';
    return ucx_path_state("trees", hash, NULL);
}

/* Pruning may remove the folder while we wait for its lock. */
static gboolean take_state(UcxTree *tree, GError **error)
{
    tree->state = ucx_tree_state_of(tree->root);
    g_autofree char *lock = g_build_filename(tree->state, "lock", NULL);
    g_autofree char *cache = g_build_filename(tree->state, "cache", NULL);
    for (struct stat info = {0}; !info.st_nlink;) {
        ucx_fd_clear(&tree->lock);
        if (!ucx_dir_make(tree->state, error))
            return FALSE;
        tree->lock = ucx_file_lock(lock, LOCK_SH);
        if (tree->lock < 0 ? errno != ENOENT : fstat(tree->lock, &info) != 0)
            return ucx_fail_errno(error, "cannot lock %s", lock);
    }
    futimens(tree->lock, NULL);
    return ucx_dir_make(cache, error);
}

UcxTree *ucx_tree_find(const char *dir, GError **error)
{
    g_autoptr(UcxTree) tree = g_new0(UcxTree, 1);
    tree->lock = -1;
    tree->repos = ucx_scan_repos_new();
    g_mutex_init(&tree->scanning);
    UcxRepo *repo = find_root(tree, dir);
    if (repo)
        g_hash_table_insert(tree->repos, g_strdup(""), g_atomic_rc_box_acquire(repo));
    tree->repo = repo;
    tree->sha256 = repo && repo->sha256;
    if (!g_file_test(tree->root, G_FILE_TEST_IS_DIR)) {
        ucx_fail(error, UCX_EXIT_USAGE, "%s is not a directory", tree->root);
        return NULL;
    }
    return take_state(tree, error) ? g_steal_pointer(&tree) : NULL;
}

gboolean ucx_tree_load(UcxTree *tree, GError **error)
{
    const UcxRepo *repo = tree->repo;
    g_autofree char *own = g_build_filename(tree->state, "objects", NULL);
    g_autofree char *users = repo && !repo->sha256 ? g_build_filename(repo->common, "objects", NULL) : NULL;
    return (tree->objects = ucx_objects_open(own, users, error)) != NULL;
}

UcxTree *ucx_tree_open(const char *dir, GError **error)
{
    g_autoptr(UcxTree) tree = ucx_tree_find(dir, error);
    return tree && ucx_tree_load(tree, error) ? g_steal_pointer(&tree) : NULL;
}

/* The last to leave clears out what the tree no longer holds and no recent unit stored. */
static void sweep(UcxTree *tree)
{
    g_autofree char *mark = g_build_filename(tree->state, "swept", NULL);
    gint64 now = g_get_real_time() / G_USEC_PER_SEC;
    struct stat info;
    gboolean marked = stat(mark, &info) == 0;
    if (marked && (info.st_mtime > now - SWEEP_EVERY_SECONDS || flock(tree->lock, LOCK_EX | LOCK_NB) != 0))
        return;
    if (marked) {
        ucx_listing_save(tree->cache, tree->state, "listing"); /* another's may name what is about to go */
        ucx_objects_sweep(tree->objects, tree->cache, now - KEEP_OBJECTS_SECONDS);
    }
    ucx_file_put(tree->state, "swept", "", 0, UCX_WRITE_ATOMIC, NULL);
}

gboolean ucx_tree_mend(UcxTree *tree)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tree->scanning);
    if (ucx_objects_mend(tree->objects)) {
        ucx_change_file_remove(tree->state, "listing");
        ucx_listing_clear(&tree->cache);
        tree->cache_changed = FALSE;
        tree->plain_since = 0;
        tree->mended = TRUE;
    }
    return tree->mended;
}

void ucx_tree_free(UcxTree *tree)
{
    if (tree->objects)
        ucx_tree_mend(tree);
    if (tree->cache_changed)
        ucx_listing_save(tree->cache, tree->state, "listing");
    if (tree->cache)
        sweep(tree);
    ucx_listing_clear(&tree->cache);
    ucx_layout_clear(&tree->layout);
    g_hash_table_unref(tree->repos);
    g_clear_pointer(&tree->repo, ucx_repo_unref);
    g_clear_pointer(&tree->objects, ucx_objects_free);
    g_mutex_clear(&tree->scanning);
    ucx_fd_clear(&tree->lock);
    g_free(tree->root);
    g_free(tree->state);
    g_free(tree);
}

const char *ucx_tree_root(const UcxTree *tree)
{
    return tree->root;
}

const char *ucx_tree_state(const UcxTree *tree)
{
    return tree->state;
}

int ucx_tree_hold(UcxTree *tree, int operation, GError **error)
{
    g_autofree char *path = g_build_filename(tree->state, "landing", NULL);
    int fd = ucx_file_lock(path, operation);
    if (fd < 0)
        ucx_fail_errno(error, "cannot lock %s", path);
    return fd;
}

static gboolean walk(UcxTree *tree, const UcxScan *wanted, GError **error)
{
    g_auto(UcxFd) landing = ucx_tree_hold(tree, LOCK_SH, error);
    if (landing < 0)
        return FALSE;
    if (!tree->cache)
        tree->cache = ucx_listing_load(tree->state, "listing");
    ucx_layout_clear(&tree->layout);
    tree->plain_since = 0;
    g_atomic_int_set(&tree->landed, FALSE);
    gint64 started = g_get_monotonic_time();
    UcxScan scan = *wanted;
    scan.kind = UCX_SCAN_USER;
    scan.root = tree->root;
    scan.objects = tree->objects;
    scan.repos = tree->repos;
    scan.layout = &tree->layout;
    scan.cache = tree->cache;
    UcxListing *listing = ucx_scan(&scan, error);
    if (!listing)
        return FALSE;
    tree->cache_changed |=
        listing->len != tree->cache->len ||
        (listing->len && memcmp(listing->pdata, tree->cache->pdata, listing->len * sizeof(gpointer)) != 0);
    ucx_listing_clear(&tree->cache);
    tree->cache = listing;
    tree->walked = g_get_monotonic_time();
    tree->plain_since = scan.known || scan.named ? 0 : started;
    return TRUE;
}

UcxListing *ucx_tree_list(UcxTree *tree, const UcxScan *wanted, GError **error)
{
    gint64 asked = g_get_monotonic_time();
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tree->scanning);
    /* Units that start together share a walk: one that began after they asked, or a moment before will do. */
    gboolean recent = wanted->since && tree->plain_since > wanted->since &&
                      tree->walked + RECENT_MS * G_TIME_SPAN_MILLISECOND > asked && !g_atomic_int_get(&tree->landed);
    gboolean fresh = (tree->plain_since > asked || recent) && !wanted->known && !wanted->named;
    if (!fresh && !walk(tree, wanted, error))
        return NULL;
    if (wanted->layout)
        *wanted->layout = ucx_layout_share(&tree->layout);
    return g_ptr_array_ref(tree->cache);
}

char *ucx_tree_snapshot(UcxTree *tree, GError **error)
{
    g_autoptr(UcxListing) listing = ucx_tree_list(tree, &(UcxScan){0}, error);
    return listing ? ucx_objects_put_listing(tree->objects, listing, error) : NULL;
}

gboolean ucx_tree_ignores(UcxTree *tree, const char *path)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tree->scanning);
    return !tree->cache || ucx_scan_was_ignored(tree->objects, tree->repos, tree->cache, path);
}
