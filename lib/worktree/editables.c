#include "worktree/editables.h"

#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"

#include <string.h>

typedef struct {
    const char *root;
    GPtrArray *folders;
    char *stuck;
} Search;

static void add_folder(Search *search, const char *below)
{
    if (!g_ptr_array_find_with_equal_func(search->folders, below, g_str_equal, NULL))
        g_ptr_array_add(search->folders, g_strdup(below));
}

static gboolean names_root(const Search *search, const char *text)
{
    for (const char *hit = text; (hit = strstr(hit, search->root)); hit++)
        if (strchr("/\"'", hit[strlen(search->root)]))
            return TRUE;
    return FALSE;
}

/* A .pth file lists folders, and lines of code. */
static gboolean read_paths(Search *search, const char *site, const char *text)
{
    g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", -1);
    gboolean understood = TRUE;
    UCX_EACH_STRING (line, lines) {
        if (g_str_has_prefix(line, "import")) {
            understood &= !names_root(search, line);
        } else if (*line && *line != '#') {
            g_autofree char *path = ucx_path_real(line, site);
            if (ucx_path_below(path, search->root))
                add_folder(search, ucx_path_below(path, search->root));
        }
    }
    return understood;
}

/* The finder of setuptools maps names to places, and is asked only after PYTHONPATH. Other build tools' hooks are asked
 * before it. */
static gboolean read_hook(Search *search, const char *text)
{
    if (!names_root(search, text))
        return TRUE;
    g_autoptr(GRegex) line = g_regex_new("^MAPPING\\b.*", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) pair = g_regex_new("'([^']+)': '([^']+)'", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) found = NULL, pairs = NULL;
    g_autofree char *mapping = g_regex_match(line, text, 0, &found) ? g_match_info_fetch(found, 0) : NULL;
    if (!mapping || !g_regex_match(pair, mapping, 0, &pairs))
        return FALSE;
    for (; g_match_info_matches(pairs); g_match_info_next(pairs, NULL)) {
        g_autofree char *name = g_match_info_fetch(pairs, 1), *place = g_match_info_fetch(pairs, 2);
        g_autofree char *tail = g_strconcat("/", g_strdelimit(name, ".", '/'), NULL);
        if (!ucx_path_below(place, search->root))
            continue;
        if (!g_str_has_suffix(place, tail))
            return FALSE;
        place[strlen(place) - strlen(tail)] = '\0';
        const char *below = ucx_path_below(place, search->root);
        add_folder(search, below ? below : ".."); /* the root itself is the package */
    }
    return TRUE;
}

static void read_site(Search *search, const char *site)
{
    g_autoptr(GDir) dir = g_dir_open(site, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        gboolean paths = g_str_has_suffix(name, ".pth");
        gboolean hook = g_str_has_suffix(name, ".py") && name[0] == '_';
        g_autofree char *text = paths || hook ? ucx_file_get(site, name, NULL) : NULL;
        if (text && !(paths ? read_paths(search, site, text) : read_hook(search, text)) && !search->stuck)
            search->stuck = g_build_filename(site, name, NULL);
    }
}

/* An environment within the tree is borrowed with its paths replaced, and needs nothing here. */
static void read_prefix(Search *search, const char *prefix)
{
    if (!prefix || !*prefix)
        return;
    g_autofree char *real = ucx_path_real(prefix, NULL), *lib = g_build_filename(real, "lib", NULL);
    g_autoptr(GDir) dir = ucx_path_below(real, search->root) ? NULL : g_dir_open(lib, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        const char *const sites[] = {"site-packages", "dist-packages", NULL};
        UCX_EACH_STRING (site, g_str_has_prefix(name, "python") ? sites : NULL) {
            g_autofree char *path = g_build_filename(lib, name, site, NULL);
            read_site(search, path);
        }
    }
}

GStrv ucx_python_editables(const char *root, char **stuck)
{
    Search search = {root, g_ptr_array_new(), NULL};
    g_autofree char *python = g_find_program_in_path("python3");
    g_autofree char *beside = python ? g_canonicalize_filename("../..", python) : NULL;
    g_autofree char *linked = g_build_filename(root, ".venv", NULL);
    const char *prefixes[] = {
        g_getenv("VIRTUAL_ENV"), g_getenv("CONDA_PREFIX"), beside, linked, "~/.local", "/usr/local"};
    for (gsize i = 0; i < G_N_ELEMENTS(prefixes); i++)
        read_prefix(&search, prefixes[i]);
    *stuck = search.stuck;
    g_ptr_array_add(search.folders, NULL);
    return (GStrv)g_ptr_array_free(search.folders, FALSE);
}
