#include "rights/limits.h"

#include "base/error.h"
#include "base/file.h"
#include "base/git.h"
#include "base/glob.h"
#include "base/glob_expand.h"
#include "base/paths.h"
#include "base/text.h"
#include "rights/secrets.h"
#include "rights/survey.h"

#include <string.h>

static void veil_free(gpointer data)
{
    g_autofree UcxVeil *veil = data;
    g_free(veil->path);
    g_free(veil->real);
    g_free(veil->text);
    g_ptr_array_unref(veil->names);
}

static GPtrArray *new_paths(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

static gboolean leads_to(const char *path, const GPtrArray *openings)
{
    for (guint i = 0; openings && i < openings->len; i++)
        if (ucx_path_below(openings->pdata[i], path))
            return TRUE;
    return FALSE;
}

/* Adds `path`, or if an opening lies in it, all that is beside the way there. */
static void add_around(GPtrArray *paths, const char *path, const GPtrArray *openings)
{
    if (!leads_to(path, openings)) {
        g_ptr_array_add(paths, g_strdup(path));
        return;
    }
    if (g_ptr_array_find_with_equal_func((GPtrArray *)openings, path, g_str_equal, NULL))
        return;
    g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *item = g_build_filename(path, name, NULL);
        if (!g_file_test(item, G_FILE_TEST_IS_SYMLINK))
            add_around(paths, item, openings);
    }
}

/* What git tracks was meant to be shared, and tests rely on its made-up keys. */
static gboolean is_tracked(const char *real)
{
    g_autofree char *dir = g_path_get_dirname(real), *name = g_strconcat(":(literal)", strrchr(real, '/') + 1, NULL);
    g_autoptr(GString) listed = ucx_git(dir, NULL, NULL, "ls-files", "--", name, NULL);
    return listed && listed->len;
}

static void add_veil(UcxLimits *limits, const char *path, const GPtrArray *opened, gboolean in_project)
{
    UcxVeil *veil = g_memdup2(&(UcxVeil){g_strdup(path), ucx_path_real(path, NULL), NULL, new_paths()}, sizeof *veil);
    if (!ucx_paths_hold(opened, veil->real) && !ucx_paths_hold(limits->hidden, veil->real))
        veil->text = ucx_secrets_stand_in(veil->real, veil->names);
    if (veil->text && !(in_project && is_tracked(veil->real)))
        g_ptr_array_add(limits->veils, veil);
    else
        veil_free(veil);
}

/* Tools look for their settings in the folders above too. */
static void find_above(const char *dir, GPtrArray *settings)
{
    g_autofree char *parent = g_path_get_dirname(dir);
    g_autoptr(GDir) items = g_str_equal(parent, dir) ? NULL : g_dir_open(parent, 0, NULL);
    for (const char *name; items && (name = g_dir_read_name(items));)
        if (ucx_secrets_name(name))
            g_ptr_array_add(settings, g_build_filename(parent, name, NULL));
    if (items)
        find_above(parent, settings);
}

/* A repository's other checkouts have the same secrets. */
static void find_in_checkouts(const char *root, GPtrArray *settings)
{
    g_autofree char *git = g_build_filename(root, ".git", NULL);
    gboolean has_others = g_file_test(git, G_FILE_TEST_IS_REGULAR) || ucx_file_size(git, "worktrees");
    g_autoptr(GString) listed = has_others ? ucx_git(root, NULL, NULL, "worktree", "list", "--porcelain", NULL) : NULL;
    g_auto(GStrv) lines = g_strsplit(listed ? listed->str : "", "\n", -1);
    UCX_EACH_STRING (line, lines)
        if (g_str_has_prefix(line, "worktree /") && !g_str_equal(strchr(line, '/'), root))
            ucx_survey(strchr(line, '/'), settings, NULL);
}

static void hide_secrets(UcxLimits *limits, const GPtrArray *opened)
{
    const GPtrArray *secrets = ucx_secrets_hidden();
    for (guint i = 0; i < secrets->len; i++)
        if (!ucx_paths_hold(opened, secrets->pdata[i]))
            add_around(limits->secret, secrets->pdata[i], opened);
    g_ptr_array_extend(limits->hidden, limits->secret, (GCopyFunc)(void (*)(void))g_strdup, NULL);
}

static void look_through(UcxLimits *limits, const GPtrArray *opened)
{
    g_autoptr(GPtrArray) settings = new_paths(), guarded = new_paths();
    ucx_survey(limits->root, settings, guarded);
    find_above(limits->root, settings);
    find_in_checkouts(limits->root, settings);
    for (guint i = 0; i < settings->len; i++)
        add_veil(limits, settings->pdata[i], opened, TRUE);
    for (guint i = 0; i < ucx_secrets_veiled()->len; i++)
        add_veil(limits, ucx_secrets_veiled()->pdata[i], opened, FALSE);
    for (guint i = 0; i < guarded->len; i++) {
        g_autofree char *real = ucx_path_real(guarded->pdata[i], NULL);
        if (g_file_test(real, G_FILE_TEST_EXISTS) && !ucx_path_below(limits->root, real))
            g_ptr_array_add(limits->fixed, g_steal_pointer(&real));
    }
}

UcxLimits *ucx_limits_new(const char *root, char *const *readable, char *const *writable, GError **error)
{
    const UcxClaudeRules *claude = ucx_claude_rules_get(error);
    if (!claude)
        return NULL;
    g_autoptr(UcxLimits) limits = g_new(UcxLimits, 1);
    *limits =
        (UcxLimits){g_strdup(root), claude,      new_paths(), new_paths(), g_ptr_array_new_with_free_func(veil_free),
                    new_paths(),    new_paths(), new_paths()};
    g_autoptr(GPtrArray) opened = new_paths();
    UCX_EACH_STRING (path, readable)
        g_ptr_array_add(opened, ucx_path_real(path, root));
    hide_secrets(limits, opened);
    ucx_claude_rules_hidden(claude, limits->hidden);
    ucx_claude_rules_hidden_in(claude, root, limits->hidden);
    ucx_glob_keep_topmost(limits->hidden);
    if (ucx_paths_hold(limits->hidden, root)) {
        ucx_fail(error, UCX_EXIT_USAGE, "%s is withheld from workers: %s", root,
                 ucx_paths_hold(limits->secret, root) ? "it holds secrets; the setting readable can allow it"
                                                      : "Claude Code has a rule against reading it");
        return NULL;
    }
    look_through(limits, opened);
    ucx_claude_rules_protected(claude, root, limits->fixed);
    UCX_EACH_STRING (folder, writable) {
        g_autofree char *real = ucx_path_real(folder, g_get_home_dir());
        ucx_claude_rules_protected(claude, real, limits->fixed);
    }
    ucx_glob_keep_topmost(limits->fixed);
    return g_steal_pointer(&limits);
}

void ucx_limits_free(UcxLimits *limits)
{
    GPtrArray *lists[] = {limits->hidden, limits->secret,     limits->veils,
                          limits->fixed,  limits->unwritable, limits->excepted};
    for (gsize i = 0; i < G_N_ELEMENTS(lists); i++)
        g_ptr_array_unref(lists[i]);
    g_free(limits->root);
    g_free(limits);
}

/* The search of the whole disk may give up before it has come to the tree. */
static GPtrArray *expand(UcxLimits *limits, const char *glob)
{
    GPtrArray *paths = new_paths();
    g_autofree char *root = ucx_glob_escape(limits->root);
    const char *below = ucx_path_below(glob, root);
    if (below)
        g_ptr_array_add(limits->unwritable, g_strconcat("/", below, NULL));
    if (!below)
        ucx_glob_expand(glob, "/", UCX_GLOB_MAX_NAMES, paths);
    if (below || strpbrk(glob, "*?["))
        ucx_glob_expand(glob, limits->root, UCX_GLOB_MAX_NAMES_IN_TREE, paths);
    return paths;
}

void ucx_limits_hide(UcxLimits *limits, const char *glob, const GPtrArray *openings)
{
    g_autoptr(GPtrArray) paths = expand(limits, glob);
    for (guint i = 0; i < paths->len; i++)
        add_around(limits->hidden, paths->pdata[i], openings);
    ucx_glob_keep_topmost(limits->hidden);
    for (guint i = limits->veils->len; i-- > 0;)
        if (ucx_paths_hold(limits->hidden, ((UcxVeil *)limits->veils->pdata[i])->real))
            g_ptr_array_remove_index(limits->veils, i);
}

void ucx_limits_protect(UcxLimits *limits, const char *glob, const GPtrArray *openings)
{
    g_autoptr(GPtrArray) paths = expand(limits, glob), inner = g_ptr_array_new();
    for (guint i = 0; i < openings->len; i++) {
        if (ucx_paths_hold(paths, openings->pdata[i])) {
            g_ptr_array_add(inner, openings->pdata[i]);
            g_ptr_array_add(limits->excepted, g_strdup(openings->pdata[i]));
        }
    }
    for (guint i = 0; i < paths->len; i++)
        add_around(limits->fixed, paths->pdata[i], inner);
    ucx_glob_keep_topmost(limits->fixed);
}

gboolean ucx_limits_may_read(const UcxLimits *limits, const char *path)
{
    return !ucx_paths_hold(limits->hidden, path) && !ucx_claude_rules_bar_read(limits->claude, path);
}

gboolean ucx_limits_may_edit(const UcxLimits *limits, const char *path)
{
    const char *below = ucx_path_below(path, limits->root);
    gboolean excepted = ucx_paths_hold(limits->excepted, path) || leads_to(path, limits->excepted);
    for (guint i = 0; below && !excepted && i < limits->unwritable->len; i++)
        if (ucx_glob_match(limits->unwritable->pdata[i], below))
            return FALSE;
    return !ucx_paths_hold(limits->hidden, path) && !ucx_paths_hold(limits->fixed, path) &&
           !ucx_claude_rules_bar_edit(limits->claude, path);
}

const UcxVeil *ucx_limits_veil(const UcxLimits *limits, const char *real)
{
    for (guint i = 0; i < limits->veils->len; i++)
        if (g_str_equal(((UcxVeil *)limits->veils->pdata[i])->real, real))
            return limits->veils->pdata[i];
    return NULL;
}
