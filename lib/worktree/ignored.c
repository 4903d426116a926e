#include "worktree/ignored.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/glob.h"
#include "base/paths.h"
#include "base/text.h"
#include "worktree/checkout.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>

#define TABLE "worktree/folders.ini"
#define BUILD "build"
#define PYTHON "python"

/* What is small: a file among a dependency's scripts, and an ignored file or folder as a whole. */
enum { SCRIPT_BYTES = 1 << 20, SMALL_BYTES = 64 << 20, SMALL_FILES = 10000 };

typedef struct {
    const char *root, *cwd;
    const UcxWorkspaceSpec *spec;
    GKeyFile *table;
    UcxIgnore *included;
    GStrv include_lines;
    UcxListing *listing;
    gint64 bytes;
} Plan;

/* How the files in one folder are taken. */
typedef struct {
    UcxSource source; /* of those that are copied */
    gboolean whole;   /* else only those in an `open` folder are, and the rest are linked */
    GStrv open, own;
    gsize depth; /* of the folder's path, with its slash */
    guint last;  /* the length of the listing at which it is too large; 0 if there is no limit */
} Manner;

static GStrv list_of(GKeyFile *table, const char *group, const char *key)
{
    return g_key_file_get_string_list(table, group, key, NULL, NULL);
}

/* The group of the table that a folder belongs to, or NULL. The caller frees it. */
static char *kind_of(GKeyFile *table, const char *root, const char *path)
{
    g_autofree char *whole = g_canonicalize_filename(path, root);
    g_auto(GStrv) groups = g_file_test(whole, G_FILE_TEST_IS_DIR) ? g_key_file_get_groups(table, NULL) : NULL;
    UCX_EACH_STRING (group, groups) {
        g_auto(GStrv) names = list_of(table, group, "names");
        g_autofree char *holds = g_key_file_get_string(table, group, "holds", NULL);
        if (holds && ucx_file_size(whole, holds))
            return g_strdup(group);
        UCX_EACH_STRING (name, names)
            if (g_str_has_suffix(whole, name) && whole[strlen(whole) - strlen(name) - 1] == '/')
                return g_strdup(group);
    }
    return NULL;
}

gboolean ucx_ignored_is_derived(const char *root, const char *path)
{
    g_autoptr(GKeyFile) table = ucx_embedded_table(TABLE);
    g_autofree char *kind = kind_of(table, root, path);
    g_auto(GStrv) products = list_of(table, BUILD, "files");
    return kind ||
           (!g_str_has_suffix(path, "/") && ucx_glob_any(products, strrchr(path, '/') ? strrchr(path, '/') + 1 : path));
}

gboolean ucx_ignored_is_product(const char *root, const char *path, guint32 mode)
{
    gboolean product = mode == UCX_MODE_PROGRAM || g_str_has_suffix(path, ".pyc") || ucx_ignored_is_derived(root, path);
    for (const char *slash = path; !product && (slash = strchr(slash, '/')); slash++) {
        g_autofree char *folder = g_strndup(path, slash + 1 - path);
        product = ucx_ignored_is_derived(root, folder);
    }
    return product;
}

GStrv ucx_ignored_without_dependencies(char *const *globs)
{
    g_autoptr(GKeyFile) table = ucx_embedded_table(TABLE);
    g_key_file_remove_group(table, BUILD, NULL);
    g_auto(GStrv) groups = g_key_file_get_groups(table, NULL);
    g_autoptr(GStrvBuilder) others = g_strv_builder_new();
    UCX_EACH_STRING (glob, globs) {
        g_auto(GStrv) parts = g_strsplit(glob, "/", -1);
        gboolean depends = FALSE;
        UCX_EACH_STRING (group, groups) {
            g_auto(GStrv) names = list_of(table, group, "names");
            UCX_EACH_STRING (part, parts)
                depends |= ucx_list_has(names, part);
        }
        if (!depends)
            g_strv_builder_add(others, glob);
    }
    return g_strv_builder_end(others);
}

UcxFileEntry *ucx_ignored_entry(const char *path, const struct stat *info, UcxSource source)
{
    guint32 mode = !source                   ? UCX_MODE_OPAQUE
                   : S_ISDIR(info->st_mode)  ? UCX_MODE_FOLDER
                   : S_ISLNK(info->st_mode)  ? UCX_MODE_LINK
                   : info->st_mode & S_IXUSR ? UCX_MODE_PROGRAM
                                             : UCX_MODE_FILE;
    UcxFileEntry *entry = ucx_file_entry_new(path, mode, NULL);
    if (mode == UCX_MODE_OPAQUE || mode == UCX_MODE_FOLDER)
        return entry;
    entry->stamp = ucx_stamp(info);
    entry->source = S_ISLNK(mode) ? MIN(source, UCX_SOURCE_TOOL) : source;
    entry->permissions = S_ISLNK(mode) ? 0 : info->st_mode & 0777;
    memcpy(entry->id.id, (gint64[]){entry->stamp.ctime, entry->stamp.size}, 2 * sizeof(gint64));
    return entry;
}

static void add_entry(Plan *plan, const char *path, const struct stat *info, UcxSource source)
{
    UcxFileEntry *entry = ucx_ignored_entry(path, info, source);
    g_ptr_array_add(plan->listing, entry);
    plan->bytes += entry->stamp.size;
}

static gboolean is_open(const Manner *manner, const char *path)
{
    if (strlen(path) < manner->depth)
        return TRUE;
    UCX_EACH_STRING (glob, manner->open)
        if (fnmatch(glob, path + manner->depth, FNM_PATHNAME) == 0)
            return TRUE;
    return g_str_has_suffix(path, "/.bin");
}

/* FALSE if that makes it too large. `in_open` is of the folder `dir`. */
static gboolean take(Plan *plan, const Manner *manner, int dir, const char *name, const char *path, gboolean in_open)
{
    struct stat info;
    if (fstatat(dir, name, &info, AT_SYMLINK_NOFOLLOW) != 0)
        return TRUE;
    gboolean open = S_ISDIR(info.st_mode) && is_open(manner, path);
    if (S_ISDIR(info.st_mode) && (open || manner->whole)) {
        g_auto(UcxFd) inner = ucx_disk_folder(dir, name);
        g_auto(GStrv) names = ucx_disk_names(inner);
        if (!*names)
            add_entry(plan, path, &info, manner->source);
        UCX_EACH_STRING (child, names) {
            g_autofree char *below = g_strconcat(path, "/", child, NULL);
            if (!(open && ucx_list_has(manner->own, child)) && !take(plan, manner, inner, child, below, open))
                return FALSE;
        }
    } else if (S_ISDIR(info.st_mode) || S_ISREG(info.st_mode) || S_ISLNK(info.st_mode)) {
        gboolean script = in_open && !S_ISDIR(info.st_mode) &&
                          (S_ISLNK(info.st_mode) || (manner->open && info.st_size <= SCRIPT_BYTES));
        add_entry(plan, path, &info,
                  script          ? MIN(manner->source, UCX_SOURCE_TOOL)
                  : manner->whole ? manner->source
                                  : 0);
    }
    return !manner->last || (plan->listing->len < manner->last && plan->bytes <= SMALL_BYTES);
}

static gboolean take_path(Plan *plan, Manner manner, const char *path)
{
    g_autofree char *whole = g_build_filename(plan->root, path, NULL);
    guint first = plan->listing->len;
    manner.depth = strlen(path) + 1;
    plan->bytes = 0;
    if (take(plan, &manner, AT_FDCWD, whole, path, TRUE))
        return TRUE;
    g_ptr_array_set_size(plan->listing, (gint)first);
    return FALSE;
}

/* Node follows a link before it looks for what a package imports, so a linked one would find the user's workspace
 * packages and plugins. */
static gboolean leads_to_project(const Plan *plan, const char *path, gboolean top)
{
    g_autofree char *whole = g_build_filename(plan->root, path, NULL);
    g_autoptr(GDir) dir = g_dir_open(whole, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *item = g_build_filename(path, name, NULL), *target = ucx_path_real(item, plan->root);
        const char *below = ucx_path_below(target, plan->root);
        if ((below && !strstr(below, "node_modules")) || (top && *name == '@' && leads_to_project(plan, item, FALSE)))
            return TRUE;
    }
    return FALSE;
}

/* One node_modules leads into another, so they are all linked or all copied. */
static gboolean needs_whole_packages(const Plan *plan, const UcxLayout *layout)
{
    g_auto(GStrv) names = list_of(plan->table, "node", "whole");
    for (guint i = 0; i < layout->ignored->len; i++) {
        const char *path = layout->ignored->pdata[i];
        if (!g_str_has_suffix(path, "node_modules/"))
            continue;
        g_autofree char *whole = g_build_filename(plan->root, path, NULL);
        UCX_EACH_STRING (name, names)
            if (ucx_file_size(whole, name))
                return TRUE;
        if (leads_to_project(plan, path, TRUE))
            return TRUE;
    }
    return FALSE;
}

/* Globs are read from the root, and from the unit's cwd. */
static gboolean is_named(const Plan *plan, char *const *globs, const char *path)
{
    const char *from_cwd = *plan->cwd ? ucx_path_below(path, plan->cwd) : NULL;
    return ucx_glob_any(globs, path) || (from_cwd && ucx_glob_any(globs, from_cwd));
}

static gboolean is_to_copy(const Plan *plan, const char *path)
{
    g_autofree char *as_folder = g_strconcat(path, "/", NULL);
    return is_named(plan, plan->spec->copy, path) || ucx_ignore_match(plan->included, path) ||
           ucx_ignore_match(plan->included, as_folder);
}

/* Takes what is asked for in a folder that is too large, if a glob spells out that folder's name. */
static void search(Plan *plan, const char *path, gboolean spelled_out)
{
    g_autofree char *name = g_path_get_basename(path), *whole = g_build_filename(plan->root, path, NULL);
    if (is_to_copy(plan, path) || is_named(plan, plan->spec->link, path)) {
        take_path(plan, (Manner){.source = UCX_SOURCE_TOOL, .whole = is_to_copy(plan, path)}, path);
    } else if (spelled_out || ucx_ignore_named(plan->spec->copy, name) || ucx_ignore_named(plan->spec->link, name) ||
               ucx_ignore_named(plan->include_lines, name)) {
        g_auto(UcxFd) dir = ucx_disk_folder(AT_FDCWD, whole);
        g_auto(GStrv) names = ucx_disk_names(dir);
        UCX_EACH_STRING (child, names) {
            g_autofree char *below = g_build_filename(path, child, NULL);
            search(plan, below, TRUE);
        }
    }
}

/* Whether the command has the folder's name as a word or as part of a path, as `python3 -m venv .venv` has. */
static gboolean mentions(const char *command, const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    g_auto(GStrv) words = g_strsplit_set(command ? command : "", " \t\n/\"';&|()=", -1);
    return ucx_list_has(words, name);
}

UcxListing *ucx_ignored_list(const char *root, const UcxLayout *layout, const UcxWorkspaceSpec *spec, gboolean clones,
                             GPtrArray *missing)
{
    g_autoptr(GKeyFile) table = ucx_embedded_table(TABLE);
    g_auto(UcxFd) top = ucx_disk_folder(AT_FDCWD, root);
    g_auto(UcxVersion) include = ucx_disk_read_at(top, ".worktreeinclude");
    g_autoptr(UcxIgnore) included = ucx_ignore_new(NULL, 0, include.bytes);
    g_autofree char *text = ucx_version_text(&include);
    g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", -1);
    const char *cwd = ucx_path_below(spec->cwd, root);
    Plan plan = {root, cwd ? cwd : "", spec, table, included, lines, ucx_listing_new(), 0};
    gboolean whole_packages = clones || needs_whole_packages(&plan, layout);
    for (guint i = 0; i < layout->ignored->len; i++) {
        const char *ignored = layout->ignored->pdata[i];
        g_autofree char *path = g_strndup(ignored, strlen(ignored) - g_str_has_suffix(ignored, "/"));
        g_autofree char *kind = kind_of(table, root, path);
        gboolean all = clones || is_to_copy(&plan, path);
        if (kind && !g_str_equal(kind, BUILD)) {
            g_auto(GStrv) open = list_of(table, kind, "open"), own = list_of(table, kind, "own");
            all |= whole_packages && g_str_equal(kind, "node");
            g_auto(GStrv) makers = list_of(table, kind, "makers");
            gboolean remade = g_str_equal(kind, PYTHON) && mentions(spec->setup, path);
            UCX_EACH_STRING (maker, makers)
                remade |= mentions(spec->setup, maker);
            if (!remade)
                take_path(&plan, (Manner){UCX_SOURCE_PACKAGE, all, open, own, 0, 0}, path);
        } else if (!all && is_named(&plan, spec->link, path)) {
            search(&plan, path, FALSE);
        } else if (!take_path(&plan,
                              (Manner){UCX_SOURCE_OUTPUT, TRUE, .last = all ? 0 : plan.listing->len + SMALL_FILES},
                              path)) {
            g_ptr_array_add(missing, g_strdup(path));
            search(&plan, path, FALSE);
        }
    }
    ucx_listing_sort(plan.listing);
    return plan.listing;
}
