#include "tree/presence.h"

#include "base/file.h"
#include "protocol/result.h"
#include "tree/internal.h"
#include "tree/land.h"
#include "tree/origin.h"

#include <fcntl.h>
#include <string.h>

enum { PATHS_NAMED = 100 };

void ucx_presence_clear(UcxPresence *presence)
{
    ucx_landing_clear(&presence->landing);
    g_clear_pointer(&presence->in, g_ptr_array_unref);
}

UcxChange *ucx_presence_landable(const UcxChange *change)
{
    UcxChange *allowed = ucx_change_new();
    for (guint i = 0; i < change->len; i++)
        if (!ucx_land_forbids(((UcxEdit *)change->pdata[i])->path))
            ucx_change_keep(allowed, change->pdata[i]);
    return allowed;
}

/* In microseconds since the epoch; 0 if there is no such file. */
static gint64 written(const char *dir, const char *name)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    struct stat info;
    return stat(path, &info) == 0 ? ucx_stamp(&info).mtime / 1000 : 0;
}

gboolean ucx_presence_record(UcxLanding *landing, const char *dir)
{
    if (ucx_landing_load(landing, dir, UCX_FILE_LANDED))
        return TRUE;
    g_auto(UcxChangeFile) kept = {0};
    if (written(dir, UCX_FILE_REDO) || !ucx_change_file_load(&kept, dir) || !kept.in_place)
        return FALSE;
    *landing = (UcxLanding){
        .dir = g_strdup(dir), .time = written(dir, UCX_FILE_CHANGE), .done = ucx_presence_landable(kept.own)};
    return TRUE;
}

UcxVersion ucx_presence_file(int root, UcxTwins *twins, const char *path)
{
    if (ucx_twins_misspelt(twins, root, path))
        return (UcxVersion){0};
    UcxVersion present = ucx_disk_read(root, path);
    g_auto(UcxFd) folder = present.mode == UCX_MODE_OPAQUE ? ucx_disk_enter(root, path, UCX_PARENTS_FIND) : -1;
    return folder >= 0 ? (UcxVersion){0} : present;
}

static gboolean is_text(const UcxVersion *version)
{
    return S_ISREG(version->mode) && !ucx_version_binary(version);
}

UcxTrace ucx_presence_trace(const UcxEdit *edit, const UcxVersion *present)
{
    const UcxVersion *before = &edit->before, *after = &edit->after;
    if (ucx_version_same(present, after))
        return UCX_TRACE_IN;
    if (ucx_version_same(present, before))
        return UCX_TRACE_OUT;
    g_auto(UcxVersion) merged = {0};
    if (ucx_edit_merge(edit, present, &merged) && ucx_version_same(&merged, present))
        return UCX_TRACE_IN;
    if (!is_text(present) || !is_text(after) || (before->mode && !is_text(before)))
        return UCX_TRACE_UNCLEAR;
    return ucx_lines_trace(before, after, present);
}

typedef enum {
    IN,
    SUPERSEDED, /* a later unit of the run took it out */
    UNCLEAR,
    OUT,
} State;

/* An edit, and what became of it. */
typedef struct {
    const UcxEdit *edit;
    UcxVersion present;
    State state;
} Fate;

static void clear_fate(gpointer fate)
{
    ucx_version_clear(&((Fate *)fate)->present);
}

/* The array ends in one with no edit. */
static Fate *first_of(const GArray *fates)
{
    return (Fate *)fates->data;
}

static gboolean has_state(const GArray *fates, State state)
{
    for (Fate *fate = first_of(fates); fate->edit; fate++)
        if (fate->state == state)
            return TRUE;
    return FALSE;
}

static void ask_later_units(GArray *fates, const UcxLanding *landing)
{
    g_autofree char *units = g_path_get_dirname(landing->dir);
    g_autoptr(GDir) names = g_dir_open(units, 0, NULL);
    gint64 since = written(landing->dir, UCX_FILE_LANDED);
    for (const char *name; names && (name = g_dir_read_name(names));) {
        g_autofree char *dir = g_build_filename(units, name, NULL);
        g_auto(UcxLanding) later = {0};
        gint64 landed = written(dir, UCX_FILE_LANDED);
        if ((landed && landed < since) || !ucx_presence_record(&later, dir) || later.time <= landing->time)
            continue;
        for (Fate *fate = first_of(fates); fate->edit; fate++) {
            const UcxEdit *edit = fate->state == OUT ? ucx_change_find(later.done, fate->edit->path) : NULL;
            if (edit && ucx_version_same(&edit->after, &fate->present) &&
                ucx_presence_trace(fate->edit, &edit->before) == UCX_TRACE_IN)
                fate->state = SUPERSEDED;
        }
    }
}

/* The name that git gives to its contents, or NULL. */
static char *blob_of(const UcxTree *tree, const UcxVersion *version)
{
    return version->bytes ? ucx_version_blob(version, tree->sha256) : NULL;
}

/* Runs git on the paths that are not known to be in, and maps each path that it lists to all that it says of it. With
 * `apart` the path is a record of its own, and otherwise it follows a tab. */
static GHashTable *ask_of_paths(const UcxTree *tree, const GArray *fates, const char *const *args, gboolean apart)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "--literal-pathspecs");
    g_strv_builder_addv(builder, (const char **)args);
    g_strv_builder_add_many(builder, "-z", "HEAD", "--", NULL);
    for (Fate *fate = first_of(fates); fate->edit; fate++)
        if (fates->len <= PATHS_NAMED && fate->state >= UNCLEAR)
            g_strv_builder_add(builder, fate->edit->path);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    GHashTable *said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_auto(UcxCapture) git = {0};
    if (!ucx_repo_git(tree->repo->gitdir, tree->root, (const char *const *)argv, NULL, &git, NULL))
        return said;
    for (const char *at = git.out->str, *end = at + git.out->len, *path; at < end; at = path + strlen(path) + 1) {
        path = at + strcspn(at, apart ? "" : "\t") + 1;
        if (path >= end)
            break;
        const char *earlier = g_hash_table_lookup(said, path);
        g_hash_table_insert(said, g_strdup(path),
                            g_strdup_printf("%s%.*s ", earlier ? earlier : "", (int)(path - 1 - at), at));
    }
    return said;
}

/* What has been committed since is in, whatever came after. A file that is as in a HEAD that never had the edit was
 * reset. */
static void ask_git(GArray *fates, const UcxTree *tree, const UcxLanding *landing)
{
    g_autofree char *since = g_strdup_printf("--max-age=%" G_GINT64_FORMAT, landing->time / G_USEC_PER_SEC);
    g_autofree char *start = ucx_origin_commit(landing->dir),
                    *after_start = start ? g_strconcat("^", start, NULL) : NULL;
    const char *const log[] = {"log",        since,         "--format=",        "--raw",
                               "--root",     "--no-abbrev", "--no-renames",     "--no-show-signature",
                               "--no-color", "--no-follow", "--ignore-missing", after_start,
                               NULL};
    g_autoptr(GHashTable) commits = ask_of_paths(tree, fates, log, TRUE);
    g_autoptr(GHashTable) head = has_state(fates, UNCLEAR)
                                     ? ask_of_paths(tree, fates, (const char *const[]){"ls-tree", "-r", NULL}, FALSE)
                                     : NULL;
    for (Fate *fate = first_of(fates); fate->edit; fate++) {
        if (fate->state < UNCLEAR)
            continue;
        const UcxEdit *edit = fate->edit;
        const char *history = g_hash_table_lookup(commits, edit->path);
        g_autofree char *after = blob_of(tree, &edit->after), *present = blob_of(tree, &fate->present);
        if (history && (!edit->before.mode || strstr(history, after ? after : " D "))) {
            fate->state = IN;
        } else if (fate->state == UNCLEAR && !history && head) {
            const char *committed = g_hash_table_lookup(head, edit->path);
            if (committed ? present && strstr(committed, present) : !fate->present.mode)
                fate->state = OUT;
        }
    }
}

/* A stash or a reset takes all of the edits to tracked files and none of the new ones, so each of those that is plainly
 * in or out speaks for the others. */
static gboolean was_reset(const GArray *fates)
{
    gboolean out = FALSE;
    for (Fate *fate = first_of(fates); fate->edit; fate++) {
        if (fate->edit->before.mode && fate->state == IN)
            return FALSE;
        out |= fate->edit->before.mode && fate->state == OUT;
    }
    return out;
}

static GArray *read_fates(const UcxTree *tree, const UcxChange *done, const UcxChange *gone)
{
    g_auto(UcxFd) root = ucx_disk_folder(AT_FDCWD, tree->root);
    g_autoptr(UcxTwins) twins = ucx_twins_find(done);
    GArray *fates = g_array_sized_new(TRUE, TRUE, sizeof(Fate), done->len + 1);
    g_array_set_clear_func(fates, clear_fate);
    for (guint i = 0; i < done->len; i++) {
        Fate fate = {.edit = done->pdata[i]};
        fate.present = ucx_presence_file(root, twins, fate.edit->path);
        UcxTrace trace = ucx_presence_trace(fate.edit, &fate.present);
        if (trace == UCX_TRACE_UNCLEAR && gone && ucx_change_find(gone, fate.edit->path))
            trace = UCX_TRACE_OUT;
        fate.state = trace == UCX_TRACE_IN ? IN : trace == UCX_TRACE_OUT ? OUT : UNCLEAR;
        g_array_append_val(fates, fate);
    }
    return fates;
}

/* The edits that must be in for the unit to be: its own, and not the ignored files, unless it has no others. */
static UcxChange *vital_edits(const UcxLanding *landing, const char *dir)
{
    g_auto(UcxChangeFile) kept = {0};
    g_autoptr(UcxChange) vital = NULL;
    if (ucx_change_file_load(&kept, dir)) {
        g_autoptr(UcxChange) others =
            ucx_change_without(landing->done, g_str_equal(landing->dir, dir) ? kept.whole : kept.own);
        vital = ucx_change_without(landing->done, others);
    }
    return g_ptr_array_ref(vital && vital->len ? vital : landing->done);
}

void ucx_presence_read(UcxPresence *presence, const UcxTree *tree, const char *dir, const UcxChange *gone)
{
    UcxLanding *landing = &presence->landing;
    presence->in = ucx_change_new();
    if (!ucx_presence_record(landing, dir))
        return;
    g_auto(UcxLanding) carrier = {0};
    if (!g_str_equal(landing->dir, dir) && ucx_landing_load(&carrier, landing->dir, UCX_FILE_LANDED)) {
        g_ptr_array_unref(landing->done);
        landing->done = g_steal_pointer(&carrier.done);
    }
    g_autoptr(GArray) fates = read_fates(tree, landing->done, gone);
    if (has_state(fates, OUT))
        ask_later_units(fates, landing);
    if (tree->repo && (has_state(fates, OUT) || has_state(fates, UNCLEAR)))
        ask_git(fates, tree, landing);
    gboolean reset = written(landing->dir, UCX_FILE_REDO) || was_reset(fates);
    g_autoptr(UcxChange) vital = vital_edits(landing, dir);
    presence->whole = TRUE;
    for (Fate *fate = first_of(fates); fate->edit; fate++) {
        if (fate->state != OUT && !(fate->state == UNCLEAR && reset && fate->edit->before.mode))
            ucx_change_keep(presence->in, fate->edit);
        else if (ucx_change_find(vital, fate->edit->path))
            presence->whole = FALSE;
    }
}
