#include "tree/land.h"

#include "base/error.h"
#include "base/file.h"
#include "base/guarded.h"
#include "base/text.h"
#include "protocol/result.h"
#include "tree/land_write.h"
#include "tree/origin.h"
#include "tree/patch_import.h"
#include "tree/presence.h"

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
    return lock >= 0 && ucx_write_recover(tree, NULL);
}

gboolean ucx_land_prepare(UcxTree *tree, const char *dir, GError **error)
{
    ucx_land_recover(tree);
    if (!dir || (ucx_file_size(dir, UCX_FILE_PATCH) && ucx_file_size(dir, UCX_FILE_ORIGIN)))
        return TRUE;
    return ucx_dir_make(dir, error) && ucx_origin_record(tree, dir, error);
}

void ucx_lander_clear(UcxLander *lander)
{
    g_clear_pointer(&lander->gone, g_hash_table_unref);
    g_clear_pointer(&lander->pretended_dirs, g_hash_table_unref);
    g_clear_pointer(&lander->files, g_strfreev);
    g_clear_pointer(&lander->pretended, g_ptr_array_unref);
}

/* Starts a step, and returns the lock. Unless it only `looks`, any landing that was cut short is settled first. */
static int begin(UcxLander *lander, UcxTree *tree, const char *dir, gboolean looks, GError **error)
{
    g_clear_pointer(&lander->files, g_strfreev);
    if (!lander->pretended) {
        lander->pretended = ucx_change_new();
        lander->gone = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
        lander->pretended_dirs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    }
    int lock = ucx_tree_hold(tree, looks ? LOCK_SH : LOCK_EX, error);
    if (lock < 0 || looks || lander->dry_run)
        return lock;
    if (!ucx_write_recover(tree, error) || (dir && !ucx_write_recover_moved(tree, dir, error)))
        ucx_fd_clear(&lock);
    return lock;
}

static void read_presence(UcxPresence *presence, const UcxLander *lander, const UcxTree *tree, const char *dir)
{
    ucx_presence_read(presence, tree, dir, g_hash_table_lookup(lander->gone, dir));
    presence->whole |= g_hash_table_contains(lander->pretended_dirs, dir);
}

static void note_step(UcxLander *lander, const char *dir)
{
    g_hash_table_remove(lander->gone, dir);
    if (lander->dry_run)
        g_hash_table_add(lander->pretended_dirs, g_strdup(dir));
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
    }
    note_step(lander, landing->dir);
    UCX_EACH_STRING (dir, landing->carried)
        note_step(lander, dir);
    lander->files = landing->done->len ? g_new0(char *, landing->done->len + 1) : NULL;
    for (guint i = 0; i < landing->done->len; i++)
        lander->files[i] = g_strdup(((UcxEdit *)landing->done->pdata[i])->path);
    return TRUE;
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
            ucx_change_keep(fitting, edit);
    }
    return fitting;
}

/* Ancestors that worked side by side may have edited one file, and only the whole has it with the edits of both. */
static UcxChange *ending_as(const UcxChange *change, const UcxChange *whole)
{
    UcxChange *ended = ucx_change_new();
    for (guint i = 0; i < change->len; i++) {
        const UcxEdit *edit = change->pdata[i], *last = ucx_change_find(whole, edit->path);
        ucx_change_add(ended, edit->path, &edit->before, last ? &last->after : &edit->after);
    }
    return ended;
}

/* The unit's change from its nearest ancestor that is in the tree, without the edits in `in` and those that are left
 * of the ancestors in between. `carried` gets those ancestors. */
static UcxChange *rest_of_chain(const UcxLander *lander, const UcxTree *tree, const UcxChangeFile *kept,
                                const UcxChange *in, GStrv *carried)
{
    g_autoptr(GStrvBuilder) between = g_strv_builder_new();
    g_autoptr(UcxChange) rest = ucx_change_without(kept->own, in);
    gboolean partly_in = FALSE, readable = TRUE;
    g_autoptr(GHashTable) behind = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    UCX_EACH_STRING (dir, kept->ancestors) {
        if (g_hash_table_contains(behind, dir))
            continue;
        g_auto(UcxPresence) presence = {0};
        g_auto(UcxChangeFile) earlier = {0};
        read_presence(&presence, lander, tree, dir);
        partly_in |= presence.whole || presence.in->len;
        if (presence.whole && !ucx_change_file_load(&earlier, dir))
            break;
        UCX_EACH_STRING (older, earlier.ancestors)
            g_hash_table_add(behind, g_strdup(older));
        if (presence.whole)
            continue;
        g_strv_builder_add(between, dir);
        readable = readable && ucx_change_file_load(&earlier, dir);
        if (readable) {
            g_autoptr(UcxChange) own = ucx_change_without(earlier.own, presence.in), later = g_steal_pointer(&rest);
            rest = ucx_change_compose(own, later);
        }
    }
    *carried = g_strv_builder_end(between);
    return partly_in && readable ? ending_as(rest, kept->whole) : ucx_change_without(kept->whole, in);
}

/* Sets `*change` to what landing the unit would merge, or leaves it NULL if there is nothing to do. */
static gboolean find_pending(const UcxLander *lander, UcxTree *tree, const char *dir, UcxChange **change,
                             GStrv *carried, GError **error)
{
    g_auto(UcxPresence) presence = {0};
    read_presence(&presence, lander, tree, dir);
    if (presence.whole)
        return TRUE;
    g_auto(UcxChangeFile) kept = {0};
    if (!ucx_change_file_load(&kept, dir))
        return !ucx_file_size(dir, UCX_FILE_PATCH) ||
               ucx_fail(error, UCX_EXIT_FAILED, "%s/%s is missing or damaged; try git apply on the patch beside it",
                        dir, UCX_FILE_CHANGE);
    g_autoptr(UcxChange) own = kept.in_place ? ucx_presence_landable(kept.own) : NULL;
    g_autoptr(UcxChange) rest =
        own ? ucx_change_without(own, presence.in) : rest_of_chain(lander, tree, &kept, presence.in, carried);
    g_autoptr(UcxChange) ignored = ignored_files(tree, dir);
    *change = ucx_change_compose(ignored, rest);
    if (lander->anywhere || !(*change)->len)
        return TRUE;
    UCX_EACH_STRING (ancestor, *carried)
        if (!ucx_origin_check(tree, ancestor, error))
            return FALSE;
    return ucx_origin_check(tree, dir, error);
}

static gboolean land(UcxLander *lander, UcxTree *tree, const char *dir, UcxMergeFlags flags, GError **error)
{
    g_auto(UcxFd) lock = begin(lander, tree, dir, FALSE, error);
    g_auto(UcxLanding) landing = {.dir = g_strdup(dir)};
    g_autoptr(UcxChange) change = NULL;
    return lock >= 0 && find_pending(lander, tree, dir, &change, &landing.carried, error) &&
           (!change || step(lander, (UcxMerger){.tree = tree, .flags = flags}, change, &landing, error));
}

gboolean ucx_lander_land(UcxLander *lander, UcxTree *tree, const char *dir, GError **error)
{
    return land(lander, tree, dir, UCX_MERGE_PLAIN, error);
}

UcxChange *ucx_land_unlanded(UcxTree *tree, const char *dir, GStrv *carried, GError **error)
{
    g_auto(UcxLander) lander = {.anywhere = TRUE};
    g_auto(UcxFd) lock = begin(&lander, tree, dir, TRUE, error);
    g_autoptr(UcxChange) change = NULL;
    if (lock < 0 || !find_pending(&lander, tree, dir, &change, carried, error))
        return NULL;
    return change ? g_steal_pointer(&change) : ucx_change_new();
}

UcxChange *ucx_land_pending(UcxTree *tree, const char *dir, GError **error)
{
    g_auto(UcxLander) lander = {0};
    g_auto(UcxFd) lock = begin(&lander, tree, dir, TRUE, error);
    g_auto(GStrv) carried = NULL;
    g_autoptr(UcxChange) change = NULL;
    if (lock < 0 || !find_pending(&lander, tree, dir, &change, &carried, error) ||
        (change && !ucx_write_allowed(tree, change, error)))
        return NULL;
    return change ? g_steal_pointer(&change) : ucx_change_new();
}

gboolean ucx_land_is_in_tree(UcxTree *tree, const char *dir)
{
    G_GNUC_UNUSED g_auto(UcxFd) lock = ucx_tree_hold(tree, LOCK_SH, NULL);
    g_auto(UcxPresence) presence = {0};
    ucx_presence_read(&presence, tree, dir, NULL);
    return presence.whole;
}

gboolean ucx_land(UcxTree *tree, const char *dir, UcxMergeFlags flags, GError **error)
{
    g_auto(UcxLander) lander = {0};
    return land(&lander, tree, dir, flags, error);
}

gboolean ucx_lander_undo(UcxLander *lander, UcxTree *tree, const char *dir, GError **error)
{
    g_auto(UcxFd) lock = begin(lander, tree, dir, FALSE, error);
    if (lock < 0)
        return FALSE;
    g_auto(UcxPresence) presence = {0};
    read_presence(&presence, lander, tree, dir);
    UcxLanding *landing = &presence.landing;
    if (g_strcmp0(landing->dir, dir) != 0 || (landing->done->len && !presence.in->len))
        return TRUE;
    g_auto(UcxChangeFile) kept = {0};
    ucx_change_file_load(&kept, dir);
    g_autoptr(UcxChange) back = ucx_change_reverse(presence.in);
    g_clear_pointer(&landing->done, g_ptr_array_unref);
    landing->undo = TRUE;
    return step(lander, (UcxMerger){.tree = tree, .undo = TRUE, .own = kept.whole}, back, landing, error);
}

gboolean ucx_lander_patch(UcxLander *lander, UcxTree *tree, const GString *patch, gboolean undo, GError **error)
{
    g_auto(UcxFd) lock = begin(lander, tree, NULL, FALSE, error);
    g_autoptr(UcxChange) change = lock < 0 ? NULL : ucx_import(tree, patch, undo, lander->pretended, error);
    g_auto(UcxLanding) landing = {.dir = g_strdup("")};
    return change && step(lander, (UcxMerger){.tree = tree, .undo = undo}, change, &landing, error);
}

void ucx_standing_load(UcxStanding *standing, const char *dir)
{
    g_auto(UcxChangeFile) kept = {0};
    if (!ucx_change_file_load(&kept, dir) ||
        !(kept.whole->len || kept.own->len || ucx_file_size(dir, UCX_FILE_IGNORED)))
        return;
    standing->root = g_steal_pointer(&kept.root);
    standing->in_place = kept.in_place;
}

void ucx_lander_look(UcxLander *lander, UcxTree *tree, const char *dir, UcxStanding *standing)
{
    G_GNUC_UNUSED g_auto(UcxFd) lock = begin(lander, tree, dir, FALSE, NULL);
    g_auto(UcxPresence) presence = {0};
    ucx_presence_read(&presence, tree, dir, NULL);
    UcxLanding *landing = &presence.landing;
    if (landing->done && landing->done->len > presence.in->len)
        g_hash_table_insert(lander->gone, g_strdup(dir), ucx_change_without(landing->done, presence.in));
    if (!presence.whole && !presence.in->len)
        return;
    standing->landed = landing->time;
    if (!g_str_equal(landing->dir, dir) && ucx_file_size(landing->dir, UCX_FILE_LANDED))
        standing->carrier = g_steal_pointer(&landing->dir);
}

void ucx_standing_clear(UcxStanding *standing)
{
    g_free(standing->root);
    g_free(standing->carrier);
    *standing = (UcxStanding){0};
}
