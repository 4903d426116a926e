#include "base/glob_expand.h"

#include "base/glob.h"
#include "base/paths.h"
#include "base/text.h"

#include <dirent.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#define SPECIAL "*?[{\\"

/* A folder to look in. Each of `rests` points to what is left of one glob's NULL-terminated names. */
typedef struct {
    char *path;
    GPtrArray *rests;
} Folder;

typedef struct {
    GQueue folders;
    guint names_left;
    UcxGlobFunc func;
    gpointer data;
} Search;

static gboolean spans(const char *part)
{
    return part && g_str_equal(part, "**");
}

static void add_rest(GPtrArray *rests, char **rest)
{
    do
        if (!g_ptr_array_find(rests, rest, NULL))
            g_ptr_array_add(rests, rest);
    while (spans(*rest++));
}

static gboolean name_matches(const char *part, const char *name)
{
    return !g_ascii_strcasecmp(part, name) || (strpbrk(part, SPECIAL) && fnmatch(part, name, FNM_CASEFOLD) == 0) ||
           (strchr(part, '{') && ucx_glob_match(part, name));
}

/* What is left of the globs after `name`. */
static GPtrArray *advance(const GPtrArray *rests, const char *name, gboolean spannable)
{
    GPtrArray *next = g_ptr_array_new();
    for (guint i = 0; i < rests->len; i++) {
        char **rest = rests->pdata[i];
        if (!*rest || (spans(*rest) && (spannable || !rest[1])))
            add_rest(next, rest);
        else if (!spans(*rest) && name_matches(*rest, name))
            add_rest(next, rest + 1);
    }
    return next;
}

/* Takes `rests`. */
static void reach(Search *search, const char *path, GPtrArray *rests)
{
    gboolean matched = FALSE;
    for (guint i = rests->len; i-- > 0;)
        if (!*(char **)rests->pdata[i]) {
            matched = TRUE;
            g_ptr_array_remove_index_fast(rests, i);
        }
    if ((matched && g_file_test(path, G_FILE_TEST_EXISTS) && search->func(path, search->data)) || !rests->len)
        g_ptr_array_unref(rests);
    else
        g_queue_push_tail(&search->folders, g_memdup2(&(Folder){g_strdup(path), rests}, sizeof(Folder)));
}

static gboolean is_spannable(const char *dir, const struct dirent *entry)
{
    static const char *const anywhere[] = {"node_modules", ".git", NULL}, *const at_top[] = {"proc", "sys", "dev",
                                                                                             NULL};
    if (g_strv_contains(anywhere, entry->d_name) || (!dir[1] && g_strv_contains(at_top, entry->d_name)))
        return FALSE;
    if (entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_DIR;
    g_autofree char *path = g_build_filename(dir, entry->d_name, NULL);
    struct stat info;
    return lstat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

static void visit(Search *search, const Folder *folder, const char *name, gboolean spannable)
{
    GPtrArray *rests = advance(folder->rests, name, spannable);
    g_autofree char *path = rests->len ? g_build_filename(folder->path, name, NULL) : NULL;
    reach(search, path, rests);
}

/* Plain names need no listing, which a folder may not allow. */
static void look_in(Search *search, const Folder *folder)
{
    gboolean plain = TRUE;
    for (guint i = 0; i < folder->rests->len; i++)
        plain &= !strpbrk(*(char **)folder->rests->pdata[i], SPECIAL);
    DIR *listing = plain ? NULL : opendir(folder->path);
    if (!listing) {
        g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
        for (guint i = 0; i < folder->rests->len && g_file_test(folder->path, G_FILE_TEST_IS_DIR); i++) {
            char *name = *(char **)folder->rests->pdata[i];
            if (!spans(name) && g_hash_table_add(seen, name))
                visit(search, folder, name, FALSE);
        }
        return;
    }
    for (struct dirent *entry; search->names_left && (entry = readdir(listing)); search->names_left--)
        if (!g_str_equal(entry->d_name, ".") && !g_str_equal(entry->d_name, ".."))
            visit(search, folder, entry->d_name, is_spannable(folder->path, entry));
    closedir(listing);
}

static GStrv split_names(const char *path)
{
    g_autofree char *tidy = g_canonicalize_filename(path, "/");
    return g_strsplit(tidy + strspn(tidy, "/"), "/", -1);
}

gboolean ucx_glob_search(char *const *globs, const char *dir, guint max_names, UcxGlobFunc func, gpointer data)
{
    g_autoptr(GPtrArray) split = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    GPtrArray *rests = g_ptr_array_new();
    UCX_EACH_STRING (glob, globs) {
        g_ptr_array_add(split, split_names(glob));
        add_rest(rests, split->pdata[split->len - 1]);
    }
    g_auto(GStrv) names = split_names(dir);
    UCX_EACH_STRING (name, names) {
        g_autoptr(GPtrArray) before = rests;
        rests = advance(before, name, TRUE);
    }
    Search search = {G_QUEUE_INIT, max_names, func, data};
    reach(&search, dir, rests);
    for (Folder *folder; (folder = g_queue_pop_head(&search.folders)); g_free(folder)) {
        look_in(&search, folder);
        g_ptr_array_unref(folder->rests);
        g_free(folder->path);
    }
    return search.names_left > 0;
}

void ucx_glob_keep_topmost(GPtrArray *paths)
{
    g_autoptr(GHashTable) all = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = paths->len; i-- > 0;)
        g_hash_table_insert(all, g_strdup(paths->pdata[i]), paths->pdata[i]);
    for (guint i = paths->len; i-- > 0;) {
        g_autofree char *above = g_strdup(paths->pdata[i]);
        gboolean covered = g_hash_table_lookup(all, above) != paths->pdata[i];
        for (char *slash; !covered && above[1] && (slash = strrchr(above, '/'));) {
            slash[slash == above] = '\0';
            covered = g_hash_table_contains(all, above);
        }
        if (covered)
            g_ptr_array_remove_index(paths, i);
    }
}

static gboolean add_real(const char *path, gpointer paths)
{
    g_ptr_array_add(paths, ucx_path_real(path, NULL));
    return TRUE;
}

void ucx_glob_expand(const char *absolute_glob, const char *dir, guint max_names, GPtrArray *paths)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    ucx_glob_search((char *[]){(char *)absolute_glob, NULL}, dir, max_names, add_real, found);
    ucx_glob_keep_topmost(found);
    g_ptr_array_extend_and_steal(paths, g_steal_pointer(&found));
}

char *ucx_glob_escape(const char *path)
{
    GString *glob = g_string_new(NULL);
    for (; *path; path++)
        g_string_append_c(strchr(SPECIAL, *path) ? g_string_append_c(glob, '\\') : glob, *path);
    return g_string_free(glob, FALSE);
}
