#include "tree/land.h"

#include "base/error.h"
#include "base/file.h"
#include "base/guarded.h"
#include "base/text.h"
#include "protocol/result.h"
#include "tree/land_write.h"
#include "tree/patch_import.h"

#include <fcntl.h>
#include <sys/file.h>

G_DEFINE_QUARK(ucx_tree_error, ucx_tree_error)

gboolean ucx_land_forbids(const char *path)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    return !*path || ucx_guarded_part(path) || ucx_list_has(parts, "..") || ucx_list_has(parts, ".") ||
           ucx_list_has(parts, "");
}

gboolean ucx_land_recover(UcxTree *tree)
{
    g_auto(UcxFd) lock = ucx_file_size(tree->state, UCX_TREE_INTENT) ? ucx_tree_hold(tree, LOCK_EX, NULL) : -1;
    return lock >= 0;
}

void ucx_lander_clear(UcxLander *lander)
{
    g_clear_pointer(&lander->pretended_dirs, g_hash_table_unref);
    g_clear_pointer(&lander->files, g_strfreev);
    g_clear_pointer(&lander->pretended, g_ptr_array_unref);
}

/* Starts a step, and returns the lock. */
static int begin(UcxLander *lander, UcxTree *tree, GError **error)
{
    g_clear_pointer(&lander->files, g_strfreev);
    if (!lander->pretended) {
        lander->pretended = ucx_change_new();
        lander->pretended_dirs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    }
    return ucx_tree_hold(tree, LOCK_EX, error);
}

static gboolean step(UcxLander *lander, UcxMerger merger, const UcxChange *change, UcxLanding *landing, GError **error)
{
    landing->time = g_get_real_time();
    if (!ucx_write_plan(&merger, change, lander->pretended, landing, error) ||
        (!lander->dry_run && !ucx_write_carry_out(merger.tree, landing, error)))
        return FALSE;
    if (lander->dry_run) {
        g_autoptr(UcxChange) earlier = lander->pretended;
        lander->pretended = ucx_change_compose(earlier, landing->done);
        g_hash_table_add(lander->pretended_dirs, g_strdup(landing->dir));
        UCX_EACH_STRING (dir, landing->carried)
            g_hash_table_add(lander->pretended_dirs, g_strdup(dir));
    }
    lander->files = landing->done->len ? g_new0(char *, landing->done->len + 1) : NULL;
    for (guint i = 0; i < landing->done->len; i++)
        lander->files[i] = g_strdup(((UcxEdit *)landing->done->pdata[i])->path);
    return TRUE;
}

static gboolean was_undone(const char *dir)
{
    g_autofree char *path = g_build_filename(dir, UCX_FILE_REDO, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

/* An in-place change may hold what Claude Code wrote to its own settings meanwhile. */
static UcxChange *without_forbidden(const UcxChange *change)
{
    UcxChange *allowed = ucx_change_new();
    for (guint i = 0; i < change->len; i++) {
        const UcxEdit *edit = change->pdata[i];
        if (!ucx_land_forbids(edit->path))
            ucx_change_add(allowed, edit->path, &edit->before, &edit->after);
    }
    return allowed;
}

/* They never replace a file, nor stop a landing. */
static UcxChange *ignored_files(const UcxTree *tree, const char *dir)
{
    UcxChange *fitting = ucx_change_new();
    g_auto(UcxLanding) kept = {0};
    g_auto(UcxFd) root = ucx_landing_load(&kept, dir, UCX_FILE_IGNORED) ? ucx_disk_folder(AT_FDCWD, tree->root) : -1;
    for (guint i = 0; root >= 0 && i < kept.done->len; i++) {
        const UcxEdit *edit = kept.done->pdata[i];
        if (ucx_disk_is_free(root, edit->path) && !ucx_land_forbids(edit->path))
            ucx_change_add(fitting, edit->path, &edit->before, &edit->after);
    }
    return fitting;
}

gboolean ucx_lander_land(UcxLander *lander, UcxTree *tree, const char *dir, GError **error)
{
    g_auto(UcxFd) lock = begin(lander, tree, error);
    if (lock < 0 || ucx_file_size(dir, UCX_FILE_LANDED))
        return lock >= 0;
    g_auto(UcxChangeFile) kept = {0};
    if (!ucx_change_file_load(&kept, dir))
        return !ucx_file_size(dir, UCX_FILE_PATCH) ||
               ucx_fail(error, UCX_EXIT_FAILED, "%s/%s is missing or damaged; try git apply on the patch beside it",
                        dir, UCX_FILE_CHANGE);
    if (kept.in_place && !was_undone(dir))
        return TRUE;
    g_auto(UcxLanding) landing = {.dir = g_strdup(dir)};
    g_autoptr(UcxChange) change = kept.in_place
                                      ? without_forbidden(kept.own)
                                      : ucx_change_file_pending(&kept, lander->pretended_dirs, &landing.carried);
    g_autoptr(UcxChange) ignored = ignored_files(tree, dir), all = ucx_change_compose(ignored, change);
    return step(lander, (UcxMerger){.tree = tree, .flags = lander->flags}, all, &landing, error);
}

UcxChange *ucx_land_pending(UcxTree *tree, const char *dir, GError **error G_GNUC_UNUSED)
{
    g_auto(UcxChangeFile) kept = {0};
    if (ucx_file_size(dir, UCX_FILE_LANDED) || !ucx_change_file_load(&kept, dir))
        return ucx_change_new();
    g_auto(GStrv) carried = NULL;
    g_autoptr(UcxChange) change = ucx_change_file_pending(&kept, NULL, &carried), ignored = ignored_files(tree, dir);
    return ucx_change_compose(ignored, change);
}

gboolean ucx_land_is_in_tree(UcxTree *tree G_GNUC_UNUSED, const char *dir)
{
    return ucx_file_size(dir, UCX_FILE_LANDED) > 0;
}

gboolean ucx_land(UcxTree *tree, const char *dir, UcxMergeFlags flags, GError **error)
{
    g_auto(UcxLander) lander = {.flags = flags};
    return ucx_lander_land(&lander, tree, dir, error);
}

gboolean ucx_lander_undo(UcxLander *lander, UcxTree *tree, const char *dir, GError **error)
{
    g_auto(UcxFd) lock = begin(lander, tree, error);
    if (lock < 0)
        return FALSE;
    g_auto(UcxLanding) landing = {0};
    g_auto(UcxChangeFile) kept = {0};
    ucx_change_file_load(&kept, dir);
    if (!ucx_landing_load(&landing, dir, UCX_FILE_LANDED)) {
        if (!kept.in_place || was_undone(dir))
            return TRUE;
        landing.done = without_forbidden(kept.own);
    }
    g_autoptr(UcxChange) done = g_steal_pointer(&landing.done), back = ucx_change_reverse(done);
    g_free(landing.dir);
    landing.dir = g_strdup(dir);
    landing.undo = TRUE;
    return step(lander, (UcxMerger){.tree = tree, .undo = TRUE, .own = kept.whole}, back, &landing, error);
}

gboolean ucx_lander_patch(UcxLander *lander, UcxTree *tree, const GString *patch, gboolean undo, GError **error)
{
    g_auto(UcxFd) lock = begin(lander, tree, error);
    g_autoptr(UcxChange) change = lock < 0 ? NULL : ucx_import(tree, patch, undo, lander->pretended, error);
    g_auto(UcxLanding) landing = {.dir = g_strdup("")};
    return change &&
           step(lander, (UcxMerger){.tree = tree, .flags = lander->flags, .undo = undo}, change, &landing, error);
}

void ucx_standing_load(UcxStanding *standing, const char *dir)
{
    g_auto(UcxChangeFile) kept = {0};
    g_auto(UcxLanding) landing = {0};
    if (!ucx_change_file_load(&kept, dir) ||
        !(kept.whole->len || kept.own->len || ucx_file_size(dir, UCX_FILE_IGNORED)))
        return;
    standing->root = g_steal_pointer(&kept.root);
    standing->in_place = kept.in_place;
    g_autofree char *path = g_build_filename(dir, UCX_FILE_CHANGE, NULL);
    struct stat info;
    if (ucx_landing_load(&landing, dir, UCX_FILE_LANDED)) {
        standing->landed = landing.time;
        if (!g_str_equal(landing.dir, dir) && ucx_file_size(landing.dir, UCX_FILE_LANDED))
            standing->carrier = g_steal_pointer(&landing.dir);
    } else if (kept.in_place && !was_undone(dir) && stat(path, &info) == 0) {
        standing->landed = ucx_stamp(&info).mtime / 1000;
    }
}

void ucx_standing_clear(UcxStanding *standing)
{
    g_free(standing->root);
    g_free(standing->carrier);
    *standing = (UcxStanding){0};
}
