#include "worktree/deps.h"

#include "base/embedded.h"
#include "base/error.h"
#include "base/file.h"
#include "base/glob.h"
#include "base/paths.h"
#include "base/text.h"
#include "tree/ignore.h"
#include "worktree/deps_link.h"
#include "worktree/deps_node.h"
#include "worktree/deps_python.h"
#include "worktree/mtimes.h"

#include <fcntl.h>
#include <string.h>

#define NODE "node"
#define PYTHON "python"
#define TABLE "worktree/dependencies.ini"

struct UcxDeps {
    const UcxSlot *slot;
    GKeyFile *table;
    GStrv groups;
    GHashTable *links; /* a path to its group in the table, or to "" */
    GPtrArray *copies; /* paths */
    GStrv packages;    /* those of Node that are copied */
    GStrv python_path; /* from the root */
};

/* The group of the table that an ignored folder belongs to, or NULL. The caller frees it. */
static char *kind_of(const UcxDeps *deps, const char *path)
{
    g_autofree char *whole = g_build_filename(deps->slot->tree->root, path, NULL);
    UCX_EACH_STRING (group, deps->groups) {
        g_auto(GStrv) names = g_key_file_get_string_list(deps->table, group, "names", NULL, NULL);
        g_autofree char *holds = g_key_file_get_string(deps->table, group, "holds", NULL);
        if (holds && ucx_file_size(whole, holds))
            return g_strdup(group);
        UCX_EACH_STRING (name, names)
            if (g_str_has_suffix(whole, name) && whole[strlen(whole) - strlen(name) - 1] == '/')
                return g_strdup(group);
    }
    return NULL;
}

GStrv ucx_deps_leave_out(char *const *globs)
{
    g_autoptr(GKeyFile) table = ucx_embedded_table(TABLE);
    g_auto(GStrv) groups = g_key_file_get_groups(table, NULL);
    g_autoptr(GStrvBuilder) others = g_strv_builder_new();
    UCX_EACH_STRING (glob, globs) {
        g_auto(GStrv) parts = g_strsplit(glob, "/", -1);
        gboolean borrowed = FALSE;
        UCX_EACH_STRING (group, groups) {
            g_auto(GStrv) names = g_key_file_get_string_list(table, group, "names", NULL, NULL);
            UCX_EACH_STRING (part, parts)
                borrowed |= ucx_list_has(names, part);
        }
        if (!borrowed)
            g_strv_builder_add(others, glob);
    }
    return g_strv_builder_end(others);
}

/* Globs are read from the root, and from the unit's cwd. */
typedef struct {
    const char *root, *cwd;
    GStrv globs;
    GPtrArray *found;
} Search;

/* Finds the topmost matches at or below an ignored `path`, looking only into folders that a glob spells out. */
static void search(const Search *wanted, const char *path, gboolean spelled_out)
{
    const char *from_cwd = *wanted->cwd ? ucx_path_below(path, wanted->cwd) : NULL;
    if (ucx_glob_any(wanted->globs, path) || (from_cwd && ucx_glob_any(wanted->globs, from_cwd))) {
        g_ptr_array_add(wanted->found, g_strdup(path));
        return;
    }
    g_autofree char *name = g_path_get_basename(path), *whole = g_build_filename(wanted->root, path, NULL);
    if (!spelled_out && !ucx_ignore_named(wanted->globs, name))
        return;
    g_auto(UcxFd) dir = ucx_disk_folder(AT_FDCWD, whole);
    g_auto(GStrv) names = ucx_disk_names(dir);
    UCX_EACH_STRING (child, names) {
        g_autofree char *below = g_build_filename(path, child, NULL);
        search(wanted, below, TRUE);
    }
}

/* Whether the command has `name` as a word or as part of a path, as `python3 -m venv .venv` has. */
static gboolean mentions(const char *command, const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    g_auto(GStrv) words = g_strsplit_set(command ? command : "", " \t\n/\"';&|()=", -1);
    return ucx_list_has(words, name);
}

static gboolean may_be_folder(const char *root, const char *ignored)
{
    g_autofree char *whole = g_build_filename(root, ignored, NULL);
    return g_str_has_suffix(ignored, "/") || g_file_test(whole, G_FILE_TEST_IS_DIR);
}

static void choose(UcxDeps *deps, const UcxLayout *layout, const UcxWorkspaceSpec *spec, const char *setup)
{
    const char *root = deps->slot->tree->root, *cwd = ucx_path_below(spec->cwd, root);
    g_autoptr(GPtrArray) linked = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < layout->ignored->len; i++) {
        const char *ignored = layout->ignored->pdata[i];
        g_autofree char *path = g_strndup(ignored, strlen(ignored) - g_str_has_suffix(ignored, "/"));
        guint copies = deps->copies->len;
        if (spec->copy)
            search(&(Search){root, cwd ? cwd : "", spec->copy, deps->copies}, path, FALSE);
        if (deps->copies->len > copies && g_str_equal(deps->copies->pdata[copies], path))
            continue;
        g_autofree char *kind = may_be_folder(root, ignored) ? kind_of(deps, path) : NULL;
        gboolean left_to_setup = kind && g_str_equal(kind, PYTHON) && mentions(setup, path);
        if (kind && !left_to_setup)
            g_hash_table_insert(deps->links, g_steal_pointer(&path), g_steal_pointer(&kind));
        else if (spec->link)
            search(&(Search){root, cwd ? cwd : "", spec->link, linked}, path, FALSE);
    }
    for (guint i = 0; i < linked->len; i++) {
        char *kind = kind_of(deps, linked->pdata[i]);
        g_hash_table_insert(deps->links, g_strdup(linked->pdata[i]), kind ? kind : g_strdup(""));
    }
}

static GStrv packages_to_copy(const UcxDeps *deps)
{
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, deps->links);
    for (gpointer path, kind; g_hash_table_iter_next(&each, &path, &kind);)
        if (g_str_equal(kind, NODE))
            g_ptr_array_add(folders, path);
    return ucx_node_dependents(deps->slot->tree->root, folders);
}

UcxDeps *ucx_deps_new(const UcxSlot *slot, const UcxLayout *layout, const UcxWorkspaceSpec *spec, const char *setup,
                      GError **error)
{
    UcxDeps *deps = g_new0(UcxDeps, 1);
    deps->slot = slot;
    deps->table = ucx_embedded_table(TABLE);
    deps->groups = g_key_file_get_groups(deps->table, NULL);
    deps->links = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    deps->copies = g_ptr_array_new_with_free_func(g_free);
    choose(deps, layout, spec, setup);
    deps->packages = packages_to_copy(deps);
    g_autofree char *stuck = NULL;
    deps->python_path = ucx_python_editables(slot->tree->root, &stuck);
    if (!stuck || setup || spec->read_only)
        return deps;
    ucx_fail(error, UCX_EXIT_USAGE,
             "%s makes Python load your copy of the project, so a check in a worktree would not test the worker's "
             "edits; install the project in each worktree with `setup`, or use --shared",
             stuck);
    ucx_deps_free(deps);
    return NULL;
}

void ucx_deps_free(UcxDeps *deps)
{
    g_key_file_unref(deps->table);
    g_strfreev(deps->groups);
    g_hash_table_unref(deps->links);
    g_ptr_array_unref(deps->copies);
    g_strfreev(deps->packages);
    g_strfreev(deps->python_path);
    g_free(deps);
}

/* The slot's `supplied` is a listing of the paths that were last delivered. */
static void withdraw_the_rest(const UcxDeps *deps, int root)
{
    g_autoptr(UcxListing) earlier = ucx_listing_load(deps->slot->dir, "supplied"), wanted = ucx_listing_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, deps->links);
    for (gpointer path; g_hash_table_iter_next(&each, &path, NULL);)
        g_ptr_array_add(wanted, ucx_file_entry_new(path, UCX_MODE_LINK, NULL));
    for (guint i = 0; i < deps->copies->len; i++)
        if (!g_hash_table_contains(deps->links, deps->copies->pdata[i]))
            g_ptr_array_add(wanted, ucx_file_entry_new(deps->copies->pdata[i], UCX_MODE_FILE, NULL));
    ucx_listing_sort(wanted);
    gboolean changed = FALSE;
    for (UcxPair pair = UCX_PAIR(earlier, wanted); ucx_pair_next_change(&pair); changed = TRUE) {
        g_autofree char *folder = g_strconcat(pair.path, "/", NULL);
        gboolean counts_now = ucx_listing_find(deps->slot->cache, pair.path) ||
                              ucx_cursor_seek(&(UcxCursor){deps->slot->cache, 0}, folder);
        if (pair.before && !counts_now)
            ucx_disk_force(root, pair.path, &(UcxVersion){0}, NULL);
    }
    if (changed)
        ucx_listing_save(wanted, deps->slot->dir, "supplied");
}

gboolean ucx_deps_deliver(const UcxDeps *deps, const UcxListing *files, gboolean set_up, GError **error)
{
    const UcxSlot *slot = deps->slot;
    g_auto(UcxFd) root = ucx_disk_folder(AT_FDCWD, slot->root);
    withdraw_the_rest(deps, root);
    GHashTableIter each;
    g_hash_table_iter_init(&each, deps->links);
    for (gpointer path, kind; g_hash_table_iter_next(&each, &path, &kind);) {
        g_auto(GStrv) open = g_key_file_get_string_list(deps->table, kind, "open", NULL, NULL);
        g_auto(GStrv) own = g_key_file_get_string_list(deps->table, kind, "own", NULL, NULL);
        UcxBorrow borrow = {slot->tree->root, slot->root,         .open = open,
                            .own = own,       .only_add = set_up, .packages = deps->packages};
        /* Two Python environments do not mix. */
        g_auto(UcxVersion) present = set_up && g_str_equal(kind, PYTHON) ? ucx_disk_read(root, path) : (UcxVersion){0};
        if (!present.mode && !ucx_listing_find(slot->cache, path) && !ucx_borrow(&borrow, path, error))
            return FALSE;
    }
    gint64 oldest = G_MAXINT64;
    UcxBorrow copy = {slot->tree->root, slot->root, .copy = TRUE, .oldest = &oldest};
    for (guint i = 0; i < deps->copies->len; i++)
        if (!ucx_listing_find(slot->cache, deps->copies->pdata[i]) && !ucx_borrow(&copy, deps->copies->pdata[i], error))
            return FALSE;
    ucx_mtimes_after_copies(root, files, oldest);
    return TRUE;
}

/* A list of paths, such as PATH, with those that lead into the user's tree moved to the worktree if it has them. */
static char *moved_value(const UcxSlot *slot, const char *value)
{
    g_auto(GStrv) paths = g_strsplit(value, ":", -1);
    for (char **path = paths; *path; path++) {
        gboolean may_lead_in = **path == '/' && !ucx_path_below(*path, slot->tree->root);
        g_autofree char *real = may_lead_in ? ucx_path_real(*path, NULL) : NULL;
        const char *below = ucx_path_below(real ? real : *path, slot->tree->root);
        g_autofree char *moved = below ? g_build_filename(slot->root, below, NULL) : NULL;
        if (moved && g_file_test(moved, G_FILE_TEST_EXISTS)) {
            g_free(*path);
            *path = g_steal_pointer(&moved);
        }
    }
    return g_strjoinv(":", paths);
}

static GStrv extend(GStrv environment, const char *name, const char *path)
{
    const char *others = g_environ_getenv(environment, name);
    g_autofree char *value = others && *others ? g_strconcat(others, ":", path, NULL) : g_strdup(path);
    return g_environ_setenv(environment, name, value, TRUE);
}

GStrv ucx_deps_environment(const UcxDeps *deps, GStrv environment)
{
    const UcxSlot *slot = deps->slot;
    environment = ucx_repo_unpoint(environment);
    for (char **variable = environment; variable && *variable; variable++) {
        const char *equals = strchr(*variable, '=');
        if (!equals || !strchr(equals, '/') || g_str_has_prefix(*variable, "HOME="))
            continue;
        g_autofree char *old = *variable, *value = moved_value(slot, equals + 1);
        *variable = g_strdup_printf("%.*s=%s", (int)(equals - old), old, value);
    }
    UCX_EACH_STRING (folder, deps->python_path) {
        g_autofree char *path = g_build_filename(slot->root, folder, NULL);
        environment = extend(environment, "PYTHONPATH", path);
    }
    return extend(environment, "GIT_CEILING_DIRECTORIES", slot->dir);
}
