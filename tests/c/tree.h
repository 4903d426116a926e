/* What the tests of lib/tree share. Each runs in a new folder, $TREE, with a new state folder beside it, on
 * views or on copies as ULTRACODEX_WORKSPACE says. */
#pragma once
#include "base/child.h"
#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"
#include "protocol/result.h"
#include "tree/land.h"
#include "view/view.h"
#include "worktree/workspace.h"

#include <string.h>
#include <unistd.h>

/* Every file, link and folder but .git, with its permissions and contents. */
#define FINGERPRINT                                                                                                    \
    "find . -name .git -prune -o -printf '%p %y %m %l\\n' | sort; "                                                    \
    "find . -name .git -prune -o -type f -print0 | sort -z | xargs -0r sha1sum"

typedef struct {
    char *scratch, *root;
    UcxTree *tree;
    UcxPool *pool;
    guint units;
    GPtrArray *texts; /* what lasts until the test ends */
} Fixture;

static inline char *held(Fixture *fixture, char *text)
{
    g_ptr_array_add(fixture->texts, text);
    return text;
}

/* Runs a script, which must succeed, and returns what it printed without the last newline. */
static inline const char *sh_in(Fixture *fixture, const char *cwd, GStrv environment, const char *script)
{
    g_auto(UcxCapture) shell = {0};
    UcxSpawn spawn = {.argv = (const char *const[]){"sh", "-ec", script, NULL}, .cwd = cwd, .env = environment};
    g_assert_true(ucx_child_run(&spawn, NULL, 0, &shell, NULL));
    if (shell.code)
        g_error("exit %d: %s\n%s%s", shell.code, script, shell.out->str, shell.err->str);
    return held(fixture, g_strchomp(g_strdup(shell.out->str)));
}

static inline const char *sh(Fixture *fixture, const char *script)
{
    return sh_in(fixture, fixture->root, NULL, script);
}

static inline gboolean has_views(void)
{
    return g_strcmp0(g_getenv("ULTRACODEX_WORKSPACE"), "view") == 0;
}

typedef struct {
    GString *out;
    int code;
} Viewed;

static inline void on_viewed_output(const char *bytes, gsize length, gpointer viewed)
{
    g_string_append_len(((Viewed *)viewed)->out, bytes, length);
}

static inline void on_viewed_end(int code, const char *fault, gpointer viewed)
{
    g_assert_cmpstr(fault, ==, NULL);
    ((Viewed *)viewed)->code = code;
}

/* As sh, where the workspace's commands run. */
static inline const char *work_in(Fixture *fixture, UcxWorkspace *workspace, gboolean isolated, const char *script)
{
    g_auto(GStrv) environment = ucx_workspace_environment(workspace, g_get_environ());
    if (!isolated || !has_views())
        return sh_in(fixture, ucx_workspace_cwd(workspace), environment, script);
    g_autofree char *codex = g_find_program_in_path("codex"), *real = ucx_path_real(codex, NULL);
    g_autofree char *bwrap = g_canonicalize_filename("../../codex-resources/bwrap", real);
    g_autoptr(UcxMounts) mounts = ucx_mounts_new();
    ucx_workspace_mount(workspace, mounts);
    Viewed viewed = {g_string_new(NULL), -1};
    const char *quiet = "sh -ec \"$0\" 2>/tmp/errors || { cat /tmp/errors; exit 1; }";
    ucx_view_start(&(UcxViewSpec){bwrap, mounts, (const char *const[]){"sh", "-c", quiet, script, NULL},
                                  ucx_workspace_cwd(workspace), environment, .on_output = on_viewed_output,
                                  .on_end = on_viewed_end, .data = &viewed});
    while (viewed.code < 0)
        g_main_context_iteration(NULL, TRUE);
    if (viewed.code)
        g_error("%s\n%s", script, viewed.out->str);
    return held(fixture, g_strchomp(g_string_free(viewed.out, FALSE)));
}

static inline const char *work(Fixture *fixture, UcxWorkspace *workspace, const char *script)
{
    return work_in(fixture, workspace, TRUE, script);
}

static inline void set_up(Fixture *fixture, G_GNUC_UNUSED gconstpointer data)
{
    fixture->texts = g_ptr_array_new_with_free_func(g_free);
    fixture->scratch = held(fixture, g_mkdtemp(g_build_filename(g_get_home_dir(), "c.XXXXXX", NULL)));
    fixture->root = held(fixture, g_build_filename(fixture->scratch, "trée", NULL));
    g_setenv("ULTRACODEX_HOME", held(fixture, g_build_filename(fixture->scratch, "our state", NULL)), TRUE);
    g_setenv("TREE", fixture->root, TRUE);
    g_assert_true(ucx_dir_make(fixture->root, NULL));
}

static inline void close_tree(Fixture *fixture)
{
    g_clear_pointer(&fixture->pool, ucx_pool_free);
    g_clear_pointer(&fixture->tree, ucx_tree_free);
}

static inline void tear_down(Fixture *fixture, G_GNUC_UNUSED gconstpointer data)
{
    close_tree(fixture);
    ucx_dir_remove(fixture->scratch, NULL);
    g_ptr_array_unref(fixture->texts);
}

static inline UcxTree *tree_of(Fixture *fixture)
{
    g_autoptr(GError) error = NULL;
    if (!fixture->tree)
        fixture->tree = ucx_tree_open(fixture->root, &error);
    g_assert_no_error(error);
    if (!fixture->pool)
        fixture->pool = ucx_pool_new(
            fixture->tree,
            &(UcxPoolSpec){has_views(), held(fixture, g_strconcat(fixture->scratch, "/copies", NULL)), 0, NULL});
    return fixture->tree;
}

/* Gives the spec a new unit directory and the root as its cwd, unless it has them. */
static inline UcxWorkspace *try_open(Fixture *fixture, UcxWorkspaceSpec *spec, const char *setup, GError **error)
{
    spec->cwd = spec->cwd ? spec->cwd : fixture->root;
    if (!spec->dir)
        spec->dir = held(fixture, g_strdup_printf("%s/units/%u", fixture->scratch, ++fixture->units));
    spec->setup = setup;
    tree_of(fixture);
    return ucx_workspace_open(fixture->pool, spec, error);
}

static inline UcxWorkspace *open_with(Fixture *fixture, UcxWorkspaceSpec *spec, const char *setup)
{
    g_autoptr(GError) error = NULL;
    UcxWorkspace *workspace = try_open(fixture, spec, setup, &error);
    g_assert_no_error(error);
    return workspace;
}

/* The changed files, between spaces. */
static inline const char *capture(Fixture *fixture, UcxWorkspace *workspace)
{
    g_autoptr(GError) error = NULL;
    g_auto(UcxChangedFiles) changes = {0};
    ucx_workspace_capture(workspace, &changes, &error);
    g_assert_no_error(error);
    return changes.files ? held(fixture, g_strjoinv(" ", changes.files)) : "";
}

/* Runs a unit whose work is `script`, checks its files unless `files` is NULL, and returns its directory. */
static inline const char *unit_with(Fixture *fixture, UcxWorkspaceSpec spec, const char *script, const char *files)
{
    UcxWorkspace *workspace = open_with(fixture, &spec, NULL);
    work_in(fixture, workspace, spec.isolated, script);
    const char *changed = capture(fixture, workspace);
    if (files)
        g_assert_cmpstr(changed, ==, files);
    ucx_workspace_free(workspace);
    return spec.dir;
}

static inline const char *unit(Fixture *fixture, const char *script, const char *files)
{
    return unit_with(fixture, (UcxWorkspaceSpec){.isolated = TRUE}, script, files);
}

static inline void land(Fixture *fixture, const char *dir)
{
    g_autoptr(GError) error = NULL;
    ucx_land(tree_of(fixture), dir, UCX_MERGE_PLAIN, &error);
    g_assert_no_error(error);
}

static inline void undo(Fixture *fixture, const char *dir)
{
    g_autoptr(GError) error = NULL;
    g_auto(UcxLander) lander = {0};
    ucx_lander_undo(&lander, tree_of(fixture), dir, &error);
    g_assert_no_error(error);
}

/* Checks that landing fails in that way and touches nothing. */
static inline void refuse(Fixture *fixture, const char *dir, UcxTreeError code)
{
    g_autoptr(GError) error = NULL;
    const char *before = sh(fixture, FINGERPRINT);
    g_assert_false(ucx_land(tree_of(fixture), dir, UCX_MERGE_PLAIN, &error));
    g_assert_error(error, UCX_TREE_ERROR, (int)code);
    g_assert_cmpstr(sh(fixture, FINGERPRINT), ==, before);
}

static inline void git_apply(Fixture *fixture, const char *options, const char *dir)
{
    g_setenv("UNIT", dir, TRUE);
    sh(fixture, held(fixture, g_strdup_printf("git apply %s \"$UNIT/patch\"", options)));
}

#define SAYS(script, expected) g_assert_cmpstr(sh(fixture, script), ==, expected)
#define TEST(name) static void name(Fixture *fixture, G_GNUC_UNUSED gconstpointer data)
#define ADD(name) g_test_add("/" #name, Fixture, NULL, set_up, name, tear_down)
#define COMMIT "git add -A; git commit -qm commit; "
