#include "tree/land_write.h"

#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"
#include "protocol/result.h"
#include "rights/claude.h"
#include "tree/land.h"
#include "tree/origin.h"
#include "tree/patch_write.h"
#include "tree/presence.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A file is written under this name beside its place, then renamed. The litter table lists it. */
#define DRAFT ".ucx-landing"

enum { CONFLICTS_NAMED = 5, TRIES = 3 };

gboolean ucx_fail_conflict(GError **error, const GPtrArray *paths)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < MIN(paths->len, CONFLICTS_NAMED); i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", (const char *)paths->pdata[i]);
    if (paths->len > CONFLICTS_NAMED)
        g_string_append_printf(names, " and %u more", paths->len - CONFLICTS_NAMED);
    g_set_error(error, UCX_TREE_ERROR, UCX_TREE_CONFLICT, "conflicts with other edits to %s", names->str);
    return FALSE;
}

static gboolean is_folder(int dir, const char *name)
{
    struct stat info;
    return fstatat(dir, name, &info, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(info.st_mode);
}

static gboolean deletes(const UcxChange *change, const char *path)
{
    const UcxEdit *edit = change ? ucx_change_find(change, path) : NULL;
    return edit && !edit->after.mode;
}

typedef struct {
    int root;
    const UcxChange *change, *pretend;
    UcxTwins *twins;
    GStrvBuilder *empty;
} Plan;

/* Whether no file will be left in the folder `path`, which is `name` in `dir`. */
static gboolean is_emptied(const Plan *plan, int dir, const char *name, const char *path)
{
    g_auto(UcxFd) folder = ucx_disk_folder(dir, name);
    g_auto(GStrv) names = ucx_disk_names(folder);
    UCX_EACH_STRING (child, names) {
        g_autofree char *below = g_strconcat(path, "/", child, NULL);
        if (is_folder(folder, child) ? !is_emptied(plan, folder, child, below)
                                     : !deletes(plan->change, below) && !deletes(plan->pretend, below))
            return FALSE;
    }
    if (folder >= 0 && !names[0])
        g_strv_builder_add(plan->empty, path);
    return folder >= 0;
}

/* Whether each folder above a new file is one, or is free to become one. Notes the last, if it is empty. */
static gboolean has_room(const Plan *plan, const char *path)
{
    g_auto(UcxFd) dir = ucx_disk_folder(plan->root, ".");
    g_autofree char *reached = NULL;
    for (const char *at = path, *slash; (slash = strchr(at, '/')); at = slash + 1) {
        g_autofree char *above = g_strndup(path, slash - path);
        int inner = ucx_disk_folder(dir, above + (at - path));
        if (inner < 0 && errno != ENOENT)
            return deletes(plan->change, above) || deletes(plan->pretend, above) ||
                   ucx_twins_misspelt(plan->twins, plan->root, path);
        if (inner < 0)
            break;
        ucx_fd_close(dir);
        dir = inner;
        g_free(reached);
        reached = g_steal_pointer(&above);
    }
    g_auto(GStrv) names = reached ? ucx_disk_names(dir) : NULL;
    if (names && !names[0])
        g_strv_builder_add(plan->empty, reached);
    return TRUE;
}

/* The user's file at the edit's path. A folder that is not in the way is no file. */
static UcxVersion read_present(const Plan *plan, const UcxEdit *edit)
{
    const UcxEdit *pretended = plan->pretend ? ucx_change_find(plan->pretend, edit->path) : NULL;
    if (pretended)
        return ucx_version_copy(&pretended->after);
    if (ucx_twins_misspelt(plan->twins, plan->root, edit->path))
        return (UcxVersion){0};
    UcxVersion present = ucx_disk_read(plan->root, edit->path);
    if (present.mode != UCX_MODE_OPAQUE)
        return present;
    const char *name;
    g_auto(UcxFd) dir = ucx_disk_parent(plan->root, edit->path, UCX_PARENTS_FIND, &name);
    if (is_folder(dir, name) && (!edit->after.mode || is_emptied(plan, dir, name, edit->path)))
        present.mode = 0;
    return present;
}

gboolean ucx_write_allowed(const UcxTree *tree, const UcxChange *change, GError **error)
{
    g_autofree char *state = ucx_path_state(NULL), *config = ucx_path_config(), *codex = ucx_path_codex_home();
    const char *const ours[] = {state, config, codex, NULL};
    const UcxClaudeRules *rules = ucx_claude_rules_get(error);
    if (!rules)
        return FALSE;
    for (guint i = 0; i < change->len; i++) {
        const UcxEdit *edit = change->pdata[i];
        g_autofree char *whole = g_build_filename(tree->root, edit->path, NULL);
        gboolean forbidden = ucx_land_forbids(edit->path);
        UCX_EACH_STRING (dir, ours)
            forbidden |= ucx_path_below(whole, dir) && !ucx_path_below(tree->root, dir);
        const char *rule = ucx_claude_rules_bar_edit(rules, whole);
        if (forbidden || rule) {
            g_set_error(error, UCX_TREE_ERROR, UCX_TREE_PROTECTED, "changes %s, which %s%s", edit->path,
                        forbidden ? "is never landed" : "Claude Code protects by the rule ", forbidden ? "" : rule);
            return FALSE;
        }
    }
    return TRUE;
}

static int open_root(const UcxTree *tree, GError **error)
{
    int root = ucx_disk_folder(AT_FDCWD, tree->root);
    if (root < 0)
        ucx_fail_errno(error, "cannot open %s", tree->root);
    return root;
}

/* Sets `landing->done` to the edits that merge, and adds the paths of the others to `refused`. */
static void plan_edits(const UcxMerger *merger, Plan plan, UcxLanding *landing, GPtrArray *refused)
{
    g_autoptr(GStrvBuilder) empty = g_strv_builder_new();
    g_autoptr(UcxTwins) twins = ucx_twins_find(plan.change);
    plan.empty = empty;
    plan.twins = twins;
    landing->done = ucx_change_new();
    for (guint i = 0; i < plan.change->len; i++) {
        const UcxEdit *edit = plan.change->pdata[i];
        g_auto(UcxVersion) present = read_present(&plan, edit), merged = {0};
        if (!ucx_merger_merge(merger, edit, &present, &merged) ||
            (merged.mode && !present.mode && !has_room(&plan, edit->path)))
            g_ptr_array_add(refused, edit->path);
        else
            ucx_change_add(landing->done, edit->path, &present, &merged);
    }
    if (!landing->undo) {
        g_strfreev(landing->empty);
        landing->empty = g_strv_builder_end(empty);
    }
}

gboolean ucx_write_plan(const UcxMerger *merger, const UcxChange *change, const UcxChange *pretend, UcxLanding *landing,
                        GError **error)
{
    g_auto(UcxFd) root = ucx_write_allowed(merger->tree, change, error) ? open_root(merger->tree, error) : -1;
    if (root < 0)
        return FALSE;
    g_autoptr(GPtrArray) refused = g_ptr_array_new();
    plan_edits(merger, (Plan){.root = root, .change = change, .pretend = pretend}, landing, refused);
    return !refused->len || ucx_fail_conflict(error, refused);
}

/* Removes the folder `name` if there is nothing but folders in it. */
static void remove_hollow(int dir, const char *name)
{
    g_auto(UcxFd) folder = ucx_disk_folder(dir, name);
    g_auto(GStrv) names = ucx_disk_names(folder);
    UCX_EACH_STRING (child, names)
        remove_hollow(folder, child);
    unlinkat(dir, name, AT_REMOVEDIR);
}

/* Gives the draft the owner of the file that it replaces, if there is one and we may. */
static gboolean keep_owner(int dir, const char *name)
{
    struct stat info;
    return fstatat(dir, name, &info, AT_SYMLINK_NOFOLLOW) == 0 &&
           fchownat(dir, DRAFT, info.st_uid, info.st_gid, AT_SYMLINK_NOFOLLOW) == 0;
}

typedef enum { WRITTEN, OVERTAKEN, CONFLICTING, BROKEN } Outcome;

/* Merges once more, as the user may have saved the file since the plan, and looks again just before replacing it. */
static Outcome write_once(int dir, const char *name, const UcxEdit *edit)
{
    unlinkat(dir, DRAFT, 0);
    if (is_folder(dir, name) && !edit->after.mode)
        return WRITTEN;
    if (is_folder(dir, name))
        remove_hollow(dir, name);
    g_auto(UcxVersion) present = ucx_disk_read_at(dir, name), merged = {0};
    if (!ucx_edit_merge(edit, &present, &merged))
        return CONFLICTING;
    if (ucx_version_identical(&present, &merged))
        return WRITTEN;
    if (merged.mode && !ucx_disk_create_at(dir, DRAFT, &merged, present.mode != 0))
        return BROKEN;
    if (merged.mode)
        keep_owner(dir, name);
    g_auto(UcxVersion) latest = ucx_disk_read_at(dir, name);
    if (!ucx_version_same(&latest, &present))
        return OVERTAKEN;
    return (merged.mode ? renameat(dir, DRAFT, dir, name) : unlinkat(dir, name, 0)) == 0 ? WRITTEN : BROKEN;
}

static gboolean write_edit(int root, const UcxEdit *edit, GStrv spared, GError **error)
{
    const char *name;
    g_auto(UcxFd) dir =
        ucx_disk_parent(root, edit->path, edit->before.mode ? UCX_PARENTS_FIND : UCX_PARENTS_MAKE, &name);
    Outcome outcome = OVERTAKEN;
    if (dir < 0 && errno != ENOENT && errno != ENOTDIR && errno != ELOOP)
        outcome = BROKEN;
    else if (dir < 0)
        outcome = edit->after.mode ? CONFLICTING : WRITTEN;
    for (int i = 0; i < TRIES && outcome == OVERTAKEN; i++)
        outcome = write_once(dir, name, edit);
    if (outcome == BROKEN) {
        ucx_fail_errno(error, "cannot write %s", edit->path);
    } else if (outcome != WRITTEN) {
        g_autoptr(GPtrArray) paths = g_ptr_array_new();
        g_ptr_array_add(paths, edit->path);
        ucx_fail_conflict(error, paths);
    }
    if (outcome != WRITTEN)
        unlinkat(dir, DRAFT, 0);
    else if (!edit->after.mode)
        ucx_disk_prune(root, edit->path, spared, TRUE);
    return outcome == WRITTEN;
}

/* Deletions go first, to make room. The folders in `spared` are there afterwards. The edits in `written`, which may be
 * NULL, are there already. With no `error` it does what it can. */
static gboolean write_change(int root, const UcxChange *change, const UcxChange *written, GStrv spared, GError **error)
{
    g_autoptr(UcxTwins) twins = ucx_twins_find(change);
    for (int deleting = TRUE; deleting >= FALSE; deleting--)
        for (guint i = 0; i < change->len; i++) {
            const UcxEdit *edit = change->pdata[i];
            if ((edit->after.mode == 0) != deleting || (written && ucx_change_find(written, edit->path)) ||
                (deleting && ucx_twins_misspelt(twins, root, edit->path)))
                continue;
            if (!write_edit(root, edit, spared, error) && error)
                return FALSE;
            if (!deleting)
                ucx_twins_respell(twins, root, edit->path);
        }
    UCX_EACH_STRING (folder, spared)
        ucx_disk_make(root, folder, UCX_PARENTS_MAKE);
    return TRUE;
}

/* The record stays while any of it was not there to be undone: a stash may bring that back. */
static gboolean mark_undone(const UcxTree *tree, const UcxLanding *landing, GError **error)
{
    g_auto(UcxLanding) record = {0};
    g_autoptr(UcxChange) missed =
        ucx_presence_record(&record, landing->dir) ? ucx_change_without(record.done, landing->done) : ucx_change_new();
    g_autoptr(UcxChange) redo = ucx_change_reverse(landing->done);
    g_auto(UcxPatch) patch = {0};
    if ((missed->len && !ucx_landing_save(&record, landing->dir, UCX_FILE_LANDED, error)) ||
        !ucx_patch_make(&patch, redo, tree->sha256, error) ||
        !ucx_file_put(landing->dir, UCX_FILE_REDO, patch.text->str, patch.text->len, UCX_WRITE_DURABLE, error))
        return FALSE;
    if (missed->len)
        return TRUE;
    UCX_EACH_STRING (dir, landing->carried)
        ucx_change_file_remove(dir, UCX_FILE_LANDED);
    ucx_change_file_remove(landing->dir, UCX_FILE_LANDED);
    return TRUE;
}

/* Puts what the unit of `dir` landed earlier before `*change`. */
static void prepend_record(UcxChange **change, const char *dir)
{
    g_auto(UcxLanding) earlier = {0};
    if (ucx_presence_record(&earlier, dir)) {
        g_autoptr(UcxChange) later = *change;
        *change = ucx_change_compose(earlier.done, later);
    }
}

/* A change that lands again may have left files in the tree, and the record covers those too. */
static gboolean mark_landed(const UcxLanding *landing, GError **error)
{
    g_autoptr(UcxChange) earlier = ucx_change_new(), none = ucx_change_new();
    prepend_record(&earlier, landing->dir);
    UCX_EACH_STRING (dir, landing->carried)
        prepend_record(&earlier, dir);
    g_autoptr(UcxChange) left = ucx_change_without(earlier, landing->done),
                         all = ucx_change_compose(left, landing->done);
    UcxLanding record = *landing, carried = {.dir = landing->dir, .time = landing->time, .done = none};
    record.done = all;
    if (!ucx_landing_save(&record, landing->dir, UCX_FILE_LANDED, error))
        return FALSE;
    UCX_EACH_STRING (dir, landing->carried)
        if (g_file_test(dir, G_FILE_TEST_IS_DIR) && !ucx_landing_save(&carried, dir, UCX_FILE_LANDED, error))
            return FALSE;
    ucx_change_file_remove(landing->dir, UCX_FILE_REDO);
    return TRUE;
}

/* Doing this twice is the same as doing it once. */
static gboolean finish(UcxTree *tree, int root, const UcxLanding *landing, const UcxChange *written, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_atomic_int_set(&tree->landed, TRUE);
    gboolean done = write_change(root, landing->done, written, landing->undo ? landing->empty : NULL, &cause);
    if (done && g_file_test(landing->dir, G_FILE_TEST_IS_DIR))
        done = landing->undo ? mark_undone(tree, landing, &cause) : mark_landed(landing, &cause);
    if (!done) {
        g_autoptr(UcxChange) back = ucx_change_reverse(landing->done);
        write_change(root, back, NULL, landing->empty, NULL);
        g_propagate_error(error, g_steal_pointer(&cause));
    }
    return done;
}

static void drop_intent(const char *state)
{
    ucx_change_file_remove(state, UCX_TREE_INTENT);
    ucx_change_file_remove(state, UCX_FILE_ORIGIN);
}

gboolean ucx_write_carry_out(UcxTree *tree, const UcxLanding *landing, GError **error)
{
    g_auto(UcxFd) root = open_root(tree, error);
    gboolean done = root >= 0 && ucx_origin_record(tree, tree->state, error) &&
                    ucx_landing_save(landing, tree->state, UCX_TREE_INTENT, error) &&
                    finish(tree, root, landing, NULL, error);
    drop_intent(tree->state);
    return done;
}

/* Removes the draft beside the file, and returns when that was last changed, in microseconds since the epoch. */
static gint64 tidy(int root, const char *path)
{
    const char *name;
    g_auto(UcxFd) dir = ucx_disk_parent(root, path, UCX_PARENTS_FIND, &name);
    struct stat info;
    unlinkat(dir, DRAFT, 0);
    return fstatat(dir, name, &info, AT_SYMLINK_NOFOLLOW) == 0 ? ucx_stamp(&info).ctime / 1000 : 0;
}

/* Adds the edits that a cut landing has made to `written`. Returns whether the files are as a kill leaves them: written
 * up to some point, with none that has been put back. */
static gboolean survey(int root, const UcxLanding *landing, UcxChange *written)
{
    g_autoptr(UcxTwins) twins = ucx_twins_find(landing->done);
    guint last_in = 0, first_out = G_MAXUINT;
    gboolean put_back = FALSE;
    for (guint i = 0; i < landing->done->len; i++) {
        const UcxEdit *edit = landing->done->pdata[i];
        guint turn = edit->after.mode ? landing->done->len + i : i;
        gint64 changed = tidy(root, edit->path);
        g_auto(UcxVersion) present = ucx_presence_file(root, twins, edit->path);
        if (ucx_version_same(&edit->before, &edit->after)) /* only its permissions change */
            continue;
        if (ucx_presence_trace(edit, &present) == UCX_TRACE_IN) {
            ucx_change_keep(written, edit);
            last_in = MAX(last_in, turn);
        } else if (ucx_version_same(&present, &edit->before)) {
            first_out = MIN(first_out, turn);
            put_back |= present.mode && changed > landing->time;
        }
    }
    return !put_back && last_in <= first_out && (written->len || first_out == G_MAXUINT);
}

/* What is left of a landing that is dropped is recorded, so that ucx-apply can complete it or take it out. */
static gboolean recover(UcxTree *tree, const char *state, const UcxLanding *landing, GError **error)
{
    g_auto(UcxFd) root = open_root(tree, error);
    if (root < 0)
        return FALSE;
    g_autoptr(UcxChange) written = ucx_change_new();
    if (survey(root, landing, written) && !ucx_origin_is_upset(tree, state))
        finish(tree, root, landing, written, NULL);
    else if (written->len && !landing->undo && g_file_test(landing->dir, G_FILE_TEST_IS_DIR))
        mark_landed(landing, NULL);
    drop_intent(state);
    return TRUE;
}

gboolean ucx_write_recover(UcxTree *tree, GError **error)
{
    g_auto(UcxLanding) landing = {0};
    return !ucx_landing_load(&landing, tree->state, UCX_TREE_INTENT) || recover(tree, tree->state, &landing, error);
}

gboolean ucx_write_recover_moved(UcxTree *tree, const char *dir, GError **error)
{
    g_auto(UcxChangeFile) kept = {0};
    g_auto(UcxLanding) landing = {0};
    if (!ucx_change_file_load(&kept, dir) || g_str_equal(kept.root, tree->root))
        return TRUE;
    g_autofree char *state = ucx_tree_state_of(kept.root);
    return !ucx_landing_load(&landing, state, UCX_TREE_INTENT) || !g_str_equal(landing.dir, dir) ||
           !ucx_origin_is_of(tree, dir, kept.root, TRUE) || recover(tree, state, &landing, error);
}
