#include "job/gc.h"

#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"
#include "protocol/result.h"
#include "store/copies.h"
#include "store/runs.h"
#include "store/stats_cache.h"
#include "tree/internal.h"

#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOCK "lock" /* of a run and of a tree alike */

/* What was used as lately as this is not removed to make room: its results may not have been read yet. */
enum { RECENT_MS = 3600 * 1000, BLOCK_BYTES = 512 };

/* In the order of removal: what can be made again goes first. */
typedef enum { KIND_FILE, KIND_TREE, KIND_RUN } Kind;

typedef struct {
    Kind kind;
    char *path;
    gint64 used, bytes;
} Item;

typedef struct {
    const UcxSettings *settings;
    UcxPruned *pruned;
    GError *error; /* the first */
} Pruning;

static GStrv entries_of(const char *dir)
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    g_autoptr(GDir) entries = g_dir_open(dir, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(dir, name, NULL);
        g_strv_builder_add(paths, path);
    }
    return g_strv_builder_end(paths);
}

gint64 ucx_gc_bytes(const char *path)
{
    struct stat info;
    if (lstat(path, &info) != 0)
        return 0;
    gint64 bytes = (gint64)info.st_blocks * BLOCK_BYTES / (S_ISDIR(info.st_mode) ? 1 : MAX(info.st_nlink, 1));
    g_auto(GStrv) entries = S_ISDIR(info.st_mode) ? entries_of(path) : NULL;
    UCX_EACH_STRING (entry, entries)
        bytes += ucx_gc_bytes(entry);
    return bytes;
}

/* When DIR/NAME was last written, in ms; 0 if there is none. */
static gint64 written(const char *dir, const char *name)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    struct stat info;
    return lstat(path, &info) == 0 ? MAX((gint64)info.st_mtime * 1000, 1) : 0;
}

/* When a run or a tree was last used; 0 if it never was. */
static gint64 marked_use(Kind kind, const char *path)
{
    return written(path, kind == KIND_RUN ? UCX_RUN_JOURNAL : LOCK);
}

/* Asks the units' own files, since a crash can keep a result from the journal. */
static gboolean holds_patch(const char *run)
{
    g_autofree char *units = g_build_filename(run, "units", NULL);
    g_auto(GStrv) dirs = entries_of(units);
    UCX_EACH_STRING (dir, dirs) {
        if (!written(dir, UCX_FILE_PATCH) || written(dir, UCX_FILE_LANDED))
            continue;
        g_autoptr(cJSON) json = ucx_json_load(dir, UCX_FILE_RESULT);
        g_auto(UcxResult) result = {0};
        ucx_result_read(&result, json);
        if (result.reason == UCX_REASON_CONFLICT || result.held ||
            (result.status == UCX_STATUS_OK && result.kept && !result.interim))
            return TRUE;
    }
    return FALSE;
}

/* Takes `path` out of its place in one step, so that nothing is ever seen half removed. */
static gboolean discard(const char *path, GError **error)
{
    g_autofree char *trash = ucx_path_state("trash", NULL), *name = g_uuid_string_random();
    g_autofree char *target = g_build_filename(trash, name, NULL);
    /* The folder may be on another disk, or the disk full. */
    return (ucx_dir_make(trash, NULL) && rename(path, target) == 0) || ucx_dir_remove(path, error);
}

static gboolean empty_trash(GError **error)
{
    g_autofree char *trash = ucx_path_state("trash", NULL);
    return ucx_dir_remove(trash, error);
}

/* The lock goes last, and for good: whoever is waiting for it then sees that it is gone, and starts anew. */
static gboolean discard_tree(const char *dir, GError **error)
{
    g_auto(GStrv) entries = entries_of(dir);
    UCX_EACH_STRING (entry, entries)
        if (!g_str_has_suffix(entry, "/" LOCK) && !discard(entry, error))
            return FALSE;
    g_autofree char *lock = g_build_filename(dir, LOCK, NULL);
    unlink(lock);
    rmdir(dir);
    return TRUE;
}

/* For the holder of its lock. */
static gboolean remove_item(const Item *item, const UcxSettings *settings, UcxPruned *pruned, GError **error)
{
    if (!settings->dry_run && item->kind == KIND_RUN && !ucx_stats_cache_keep(item->path, error))
        return FALSE;
    if (!settings->dry_run && !(item->kind == KIND_TREE ? discard_tree : discard)(item->path, error))
        return FALSE;
    ++*(item->kind == KIND_RUN ? &pruned->runs : item->kind == KIND_TREE ? &pruned->trees : &pruned->files);
    pruned->bytes += item->bytes;
    return TRUE;
}

/* Removes it unless it was taken into use since it was listed. */
static void try_remove(Pruning *pruning, const Item *item)
{
    g_autofree char *lock_path = g_build_filename(item->path, LOCK, NULL);
    g_auto(UcxFd) lock = item->kind == KIND_FILE ? -1 : ucx_file_lock(lock_path, LOCK_EX | LOCK_NB);
    if (item->kind == KIND_FILE ||
        (lock >= 0 && marked_use(item->kind, item->path) <= item->used && !written(item->path, UCX_TREE_INTENT)))
        remove_item(item, pruning->settings, pruning->pruned, pruning->error ? NULL : &pruning->error);
}

static gboolean is_old(const UcxSettings *settings, gint64 used)
{
    return settings->keep_age && g_get_real_time() / 1000 - used > settings->keep_age;
}

static gboolean is_recent(gint64 used)
{
    return g_get_real_time() / 1000 - used < RECENT_MS;
}

static gboolean may_go(Pruning *pruning, Kind kind, const char *path, gint64 used)
{
    if (kind == KIND_FILE)
        return is_old(pruning->settings, used);
    if (kind == KIND_TREE)
        return written(path, LOCK) && !written(path, UCX_TREE_INTENT);
    /* Without a journal it may be only just starting. */
    if (ucx_runs_alive(path) || (!written(path, UCX_RUN_JOURNAL) && is_recent(used)))
        return FALSE;
    gboolean held = holds_patch(path);
    pruning->pruned->held += held && is_old(pruning->settings, used);
    return !held;
}

static gint64 bytes_of_copies(const char *tree)
{
    g_autofree char *all = g_build_filename(tree, "slots", NULL);
    g_auto(GStrv) slots = entries_of(all);
    gint64 bytes = 0;
    UCX_EACH_STRING (slot, slots) {
        g_autofree char *copy = ucx_copies_of(slot);
        bytes += copy ? ucx_gc_bytes(copy) : 0;
    }
    return bytes;
}

static void add_items(Pruning *pruning, GArray *items, const char *folder, Kind kind)
{
    g_autofree char *dir = ucx_path_state(folder, NULL);
    g_auto(GStrv) paths = entries_of(dir);
    UCX_EACH_STRING (path, paths) {
        gint64 used = marked_use(kind, path) ? marked_use(kind, path) : written(path, NULL);
        if (may_go(pruning, kind, path, used))
            g_array_append_vals(items, &(Item){kind, g_strdup(path), used, ucx_gc_bytes(path) + bytes_of_copies(path)},
                                1);
    }
}

static void clear_item(gpointer item)
{
    g_free(((Item *)item)->path);
}

static int in_order_of_removal(gconstpointer left, gconstpointer right)
{
    const Item *a = left, *b = right;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : (a->used > b->used) - (a->used < b->used);
}

static void prune_items(Pruning *pruning, GArray *items)
{
    const UcxSettings *settings = pruning->settings;
    gint64 total = 0;
    for (guint i = 0; i < items->len; i++) {
        const Item *item = &g_array_index(items, Item, i);
        if (is_old(settings, item->used))
            try_remove(pruning, item);
        else if (!is_recent(item->used))
            total += item->bytes;
    }
    for (guint i = 0; settings->keep_bytes && total > settings->keep_bytes && i < items->len; i++) {
        const Item *item = &g_array_index(items, Item, i);
        if (!is_old(settings, item->used) && !is_recent(item->used)) {
            try_remove(pruning, item);
            total -= item->bytes;
        }
    }
}

/* One pruning at a time. */
static int take_turn(GError **error)
{
    g_autofree char *state = ucx_path_state(NULL), *stamp = g_build_filename(state, UCX_PRUNE_STAMP, NULL);
    if (!ucx_dir_make(state, error))
        return -1;
    int fd = ucx_file_lock(stamp, LOCK_EX);
    if (fd < 0)
        ucx_fail_errno(error, "cannot lock %s", stamp);
    return fd;
}

gboolean ucx_gc(const UcxSettings *settings, UcxPruned *pruned, GError **error)
{
    g_auto(UcxFd) stamp = take_turn(error);
    if (stamp < 0)
        return FALSE;
    if (!settings->dry_run)
        futimens(stamp, NULL);
    Pruning pruning = {settings, pruned, NULL};
    g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(Item));
    g_array_set_clear_func(items, clear_item);
    add_items(&pruning, items, "prompts", KIND_FILE);
    add_items(&pruning, items, "planning", KIND_FILE);
    add_items(&pruning, items, "profiles", KIND_FILE);
    add_items(&pruning, items, "trees", KIND_TREE);
    add_items(&pruning, items, "runs", KIND_RUN);
    g_array_sort(items, in_order_of_removal);
    prune_items(&pruning, items);
    if (!settings->dry_run)
        ucx_copies_sweep(settings->copies);
    empty_trash(pruning.error ? NULL : &pruning.error);
    if (pruning.error)
        g_propagate_error(error, pruning.error);
    return !pruning.error;
}

gboolean ucx_gc_run(const char *dir, const UcxSettings *settings, gboolean force, UcxPruned *pruned, GError **error)
{
    g_auto(UcxFd) stamp = take_turn(error);
    g_auto(UcxFd) lock = stamp < 0 ? -1 : ucx_runs_claim(dir, error);
    if (lock < 0)
        return FALSE;
    if (!force && holds_patch(dir))
        return ucx_fail(error, UCX_EXIT_USAGE,
                        "run %s has a patch that was not landed; land it with ucx-apply, or add --force",
                        ucx_runs_id(dir));
    return remove_item(&(Item){KIND_RUN, (char *)dir, 0, ucx_gc_bytes(dir)}, settings, pruned, error) &&
           empty_trash(error);
}

void ucx_pruned_print(const UcxPruned *pruned, gboolean dry_run, gboolean brief)
{
    static const UcxMember members[] = {
        UCX_MEMBER(UcxPruned, runs, INT),  UCX_MEMBER(UcxPruned, trees, INT), UCX_MEMBER(UcxPruned, files, INT),
        UCX_MEMBER(UcxPruned, bytes, INT), UCX_MEMBER(UcxPruned, held, INT),  UCX_MEMBERS_END,
    };
    if (!brief) {
        g_autoptr(cJSON) record = ucx_record_write(members, pruned, ucx_record_new("gc"));
        ucx_json_add_bool(record, "dry_run", dry_run);
        ucx_json_print_line(record);
        return;
    }
    g_autofree char *size = ucx_text_count(pruned->bytes);
    printf("%s %s bytes (runs: %d, worktree pools with their caches: %d, other files: %d)\n",
           dry_run ? "would free" : "freed", size, (int)pruned->runs, (int)pruned->trees, (int)pruned->files);
    if (pruned->held)
        printf("old runs kept for a patch that was not landed: %d\n", (int)pruned->held);
}
