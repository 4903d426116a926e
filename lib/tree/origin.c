#include "tree/origin.h"

#include "base/file.h"
#include "base/text.h"
#include "protocol/result.h"
#include "tree/change_file.h"
#include "tree/internal.h"
#include "tree/land.h"

#include <string.h>

#define ORIGIN_TYPE "(uxttxayayaay)"
#define BRANCHES "refs/heads/"
#define BISECT "a bisect"

enum { SHORT_HASH = 10 };

/* An operation is under way while git keeps that file, whose contents tell it from another of its kind. */
static const struct {
    const char *file, *name;
    gboolean is_reference;
} operations[] = {
    {"rebase-merge/orig-head", "a rebase", FALSE},
    {"rebase-apply/orig-head", "a rebase", FALSE},
    {"rebase-apply/applying", "git am", FALSE},
    {"MERGE_HEAD", "a merge", FALSE},
    {"CHERRY_PICK_HEAD", "a cherry-pick", TRUE},
    {"REVERT_HEAD", "a revert", TRUE},
    {"sequencer/head", "a cherry-pick or a revert", FALSE},
    {"BISECT_START", BISECT, FALSE},
};

typedef struct {
    gint64 time;           /* in seconds since the epoch */
    guint64 device, inode; /* of the root */
    gint64 reset;          /* when git last wrote ORIG_HEAD */
    char *branch;          /* its full name; "" if HEAD is detached, or there is no repository */
    char *commit;          /* "" before the first */
    GStrv under_way;       /* each an operation's name, a newline, and its file's contents */
} Origin;

static void clear_origin(Origin *origin)
{
    g_free(origin->branch);
    g_free(origin->commit);
    g_strfreev(origin->under_way);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Origin, clear_origin)

static char *or_empty(char *text)
{
    return text ? g_strchomp(text) : g_strdup("");
}

static char *ask_commit(const UcxRepo *repo, const char *name)
{
    return ucx_repo_ask(repo, (const char *const[]){"rev-parse", "-q", "--verify", name, NULL});
}

static char *read_tip(const UcxRepo *repo, const char *branch)
{
    g_autofree char *loose = ucx_repo_read(repo->common, branch, NULL);
    if (loose)
        return g_str_has_prefix(loose, "ref: ") ? ask_commit(repo, branch) : g_steal_pointer(&loose);
    g_autofree char *packed = ucx_repo_read(repo->common, "packed-refs", NULL);
    g_autofree char *rest = g_strconcat(" ", branch, "\n", NULL);
    const char *end = packed ? strstr(packed, rest) : NULL, *start = end;
    while (end && start > packed && start[-1] != '\n')
        start--;
    return end ? g_strndup(start, end - start) : NULL;
}

static void read_repository(Origin *origin, const UcxRepo *repo)
{
    g_autofree char *head = or_empty(ucx_repo_read(repo->gitdir, "HEAD", NULL));
    gboolean reftable = g_str_equal(head, "ref: " BRANCHES ".invalid");
    if (reftable) {
        origin->branch = ucx_repo_ask(repo, (const char *const[]){"symbolic-ref", "-q", "HEAD", NULL});
        origin->commit = ask_commit(repo, "HEAD");
    } else if (g_str_has_prefix(head, "ref: ")) {
        origin->branch = g_strdup(head + strlen("ref: "));
        origin->commit = read_tip(repo, origin->branch);
    } else {
        origin->commit = g_steal_pointer(&head);
    }
    g_autoptr(GStrvBuilder) under_way = g_strv_builder_new();
    for (gsize i = 0; i < G_N_ELEMENTS(operations); i++) {
        g_autofree char *mark = reftable && operations[i].is_reference
                                    ? ask_commit(repo, operations[i].file)
                                    : ucx_repo_read(repo->gitdir, operations[i].file, NULL);
        g_autofree char *operation = mark ? g_strconcat(operations[i].name, "\n", mark, NULL) : NULL;
        if (operation)
            g_strv_builder_add(under_way, operation);
    }
    origin->under_way = g_strv_builder_end(under_way);
    g_autofree char *reset = g_build_filename(repo->gitdir, "ORIG_HEAD", NULL);
    struct stat info;
    origin->reset = stat(reset, &info) == 0 ? ucx_stamp(&info).mtime : 0;
}

static Origin here(const UcxTree *tree)
{
    struct stat info = {0};
    stat(tree->root, &info);
    Origin origin = {.time = g_get_real_time() / G_USEC_PER_SEC, .device = info.st_dev, .inode = info.st_ino};
    if (tree->repo)
        read_repository(&origin, tree->repo);
    else
        origin.under_way = g_new0(char *, 1);
    origin.branch = or_empty(origin.branch);
    origin.commit = or_empty(origin.commit);
    return origin;
}

gboolean ucx_origin_record(const UcxTree *tree, const char *dir, GError **error)
{
    g_auto(Origin) now = here(tree);
    return ucx_change_file_put(g_variant_new("(uxttx^ay^ay^aay)", UCX_FORMAT_VERSION, now.time, now.device, now.inode,
                                             now.reset, now.branch, now.commit, now.under_way),
                               dir, UCX_FILE_ORIGIN, UCX_WRITE_ATOMIC, error);
}

static gboolean load(Origin *origin, const char *dir)
{
    g_autoptr(GVariant) value = ucx_change_file_get(dir, UCX_FILE_ORIGIN, ORIGIN_TYPE);
    if (value)
        g_variant_get(value, "(uxttx^ay^ay^aay)", NULL, &origin->time, &origin->device, &origin->inode, &origin->reset,
                      &origin->branch, &origin->commit, &origin->under_way);
    return value != NULL;
}

char *ucx_origin_commit(const char *dir)
{
    g_auto(Origin) then = {0};
    return load(&then, dir) && *then.commit ? g_steal_pointer(&then.commit) : NULL;
}

/* Whether today's branch is the old one under a new name, or was made since from where the work began. */
static gboolean is_offshoot(const UcxRepo *repo, const Origin *then, const Origin *now)
{
    if (!*now->commit)
        return !*then->commit;
    const char *const args[] = {"log", "-g", "--no-show-signature", "--date=unix", "--format=%H %gd %gs", now->branch,
                                "--",  NULL};
    g_autofree char *log = or_empty(ucx_repo_ask(repo, args));
    g_autofree char *renamed = g_strconcat("} Branch: renamed ", then->branch, " to ", NULL);
    if (strstr(log, renamed))
        return TRUE;
    const char *first = strrchr(log, '\n') ? strrchr(log, '\n') + 1 : log, *time = strstr(first, "@{");
    if (!time || g_ascii_strtoll(time + 2, NULL, 10) < then->time || !g_str_has_suffix(first, " Created from HEAD"))
        return FALSE;
    g_autofree char *start = g_strndup(first, strcspn(first, " "));
    g_autofree char *tip = or_empty(*then->branch ? ask_commit(repo, then->branch) : NULL);
    return g_str_equal(start, then->commit) || g_str_equal(start, tip);
}

/* A detached HEAD may gain commits, but the steps of a bisect are not that. */
static gboolean is_same_line(const UcxRepo *repo, const Origin *then, const Origin *now)
{
    if (*now->branch)
        return g_str_equal(now->branch, then->branch) || is_offshoot(repo, then, now);
    if (*then->branch || g_str_equal(now->commit, then->commit))
        return !*then->branch;
    UCX_EACH_STRING (operation, now->under_way)
        if (g_str_has_prefix(operation, BISECT))
            return FALSE;
    g_autofree char *descends =
        ucx_repo_ask(repo, (const char *const[]){"merge-base", "--is-ancestor", then->commit, now->commit, NULL});
    return descends != NULL;
}

static char *describe(const Origin *origin)
{
    if (!*origin->branch)
        return g_strdup_printf("the detached commit %.*s", SHORT_HASH, origin->commit);
    return g_strconcat("the branch ",
                       origin->branch + (g_str_has_prefix(origin->branch, BRANCHES) ? strlen(BRANCHES) : 0), NULL);
}

/* NULL if it is the same place. */
static char *difference(const UcxTree *tree, const Origin *then, const Origin *now)
{
    if (!tree->repo || !(*then->branch || *then->commit))
        return NULL;
    UCX_EACH_STRING (operation, now->under_way)
        if (!ucx_list_has(then->under_way, operation))
            return g_strdup_printf("%.*s is under way; finish or abort it", (int)strcspn(operation, "\n"), operation);
    if (is_same_line(tree->repo, then, now))
        return NULL;
    g_autofree char *old = describe(then), *new = describe(now);
    return g_strdup_printf("the work began on %s, and the tree is now on %s; switch back", old, new);
}

gboolean ucx_origin_check(const UcxTree *tree, const char *dir, GError **error)
{
    g_auto(Origin) then = {0};
    if (!load(&then, dir))
        return TRUE;
    g_auto(Origin) now = here(tree);
    g_autofree char *why = difference(tree, &then, &now);
    if (why)
        g_set_error(error, UCX_TREE_ERROR, UCX_TREE_ELSEWHERE,
                    UCX_ERROR_NOT_HERE "%s and run ucx-apply, or insist with: ucx-apply --force RUN UNIT", why);
    return !why;
}

gboolean ucx_origin_refused(const char *message)
{
    return message && g_str_has_prefix(message, UCX_ERROR_NOT_HERE);
}

gboolean ucx_origin_is_upset(const UcxTree *tree, const char *dir)
{
    g_auto(Origin) then = {0};
    if (!load(&then, dir))
        return FALSE;
    g_auto(Origin) now = here(tree);
    g_autofree char *why = difference(tree, &then, &now);
    return why || now.reset != then.reset;
}

static gboolean is_folder_of(const Origin *origin, const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && (guint64)info.st_dev == origin->device && info.st_ino == origin->inode;
}

gboolean ucx_origin_has_left(const char *dir, const char *root)
{
    g_auto(Origin) then = {0};
    return load(&then, dir) && !is_folder_of(&then, root);
}

/* A rename keeps the folder's inode, and a move to another disk its commits. An inode alone may have been reused. */
gboolean ucx_origin_is_of(const UcxTree *tree, const char *dir, const char *root, gboolean chosen)
{
    gboolean gone = !g_file_test(root, G_FILE_TEST_EXISTS);
    if (g_str_equal(root, tree->root) || (gone && chosen))
        return TRUE;
    g_auto(Origin) then = {0};
    if (!load(&then, dir))
        return FALSE;
    gboolean same_folder = is_folder_of(&then, tree->root);
    if (!*then.commit || !tree->repo || !(gone || same_folder))
        return same_folder && !*then.commit;
    g_autofree char *known = ucx_repo_ask(tree->repo, (const char *const[]){"cat-file", "-e", then.commit, NULL});
    return known != NULL;
}
