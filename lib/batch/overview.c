#include "batch/overview.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/git.h"
#include "base/text.h"
#include "rights/inputs.h"

#include <string.h>

enum { MAX_VALUE = 160, MAX_NAME = 60, MAX_MANIFEST = 1 << 20, NARROW_LINE = 260, MOST_WALKED = 20000 };

typedef struct {
    char *path;          /* "" or with a slash at the end */
    GPtrArray *folders;  /* of Folder */
    GPtrArray *files;    /* names */
    GHashTable *by_name; /* its folders */
    guint count;         /* of all the files below */
} Folder;

static void folder_free(gpointer data)
{
    Folder *folder = data;
    g_free(folder->path);
    g_ptr_array_unref(folder->folders);
    g_ptr_array_unref(folder->files);
    g_hash_table_unref(folder->by_name);
    g_free(folder);
}

/* Takes `path`. */
static Folder *folder_new(char *path)
{
    Folder *folder = g_new(Folder, 1);
    *folder = (Folder){path, g_ptr_array_new_with_free_func(folder_free), g_ptr_array_new_with_free_func(g_free),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL), 0};
    return folder;
}

static void add_file(Folder *folder, const char *path)
{
    const char *name = path;
    for (const char *slash; folder->count++, (slash = strchr(name, '/')); name = slash + 1) {
        g_autofree char *part = g_strndup(name, slash - name);
        Folder *inner = g_hash_table_lookup(folder->by_name, part);
        if (!inner) {
            g_ptr_array_add(folder->folders, inner = folder_new(g_strndup(path, slash + 1 - path)));
            g_hash_table_insert(folder->by_name, g_steal_pointer(&part), inner);
        }
        folder = inner;
    }
    if (*name)
        g_ptr_array_add(folder->files, g_strdup(name));
}

/* For a folder that is no repository. */
static void walk(Folder *top, const char *root)
{
    GQueue left = G_QUEUE_INIT;
    g_queue_push_tail(&left, g_strdup(""));
    for (guint seen = 0; left.head && seen < MOST_WALKED;) {
        g_autofree char *below = g_queue_pop_head(&left), *path = g_build_filename(root, below, NULL);
        g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
        for (const char *name; dir && (name = g_dir_read_name(dir)) && seen++ < MOST_WALKED;) {
            g_autofree char *inner = g_strconcat(below, name, NULL), *whole = g_build_filename(root, inner, NULL);
            if (*name == '.' || g_str_equal(name, "node_modules"))
                continue;
            if (g_file_test(whole, G_FILE_TEST_IS_DIR) && !g_file_test(whole, G_FILE_TEST_IS_SYMLINK))
                g_queue_push_tail(&left, g_strconcat(inner, "/", NULL));
            else
                add_file(top, inner);
        }
    }
    g_queue_clear_full(&left, g_free);
}

static gboolean is_hidden(const UcxSettings *settings, const char *folder, const char *name)
{
    g_autofree char *below = g_strconcat(folder, name, NULL), *path = g_canonicalize_filename(below, settings->cwd);
    g_autofree char *why = ucx_input_bar(path, settings->readable);
    return why != NULL;
}

/* "src/: net/(12) main.c +3", with names up to `width` bytes. */
static char *line_for(const UcxSettings *settings, const Folder *folder, gsize width)
{
    g_autofree char *title = ucx_text_line(*folder->path ? folder->path : "./", MAX_VALUE);
    GString *line = g_string_append_c(g_string_new(title), ':');
    guint all = folder->folders->len + folder->files->len, i = 0;
    for (; i < all && line->len < width; i++) {
        const Folder *inner = i < folder->folders->len ? folder->folders->pdata[i] : NULL;
        const char *name = inner ? inner->path + strlen(folder->path) : folder->files->pdata[i - folder->folders->len];
        g_autofree char *shown = ucx_text_line(name, MAX_NAME);
        if (is_hidden(settings, folder->path, name))
            continue;
        g_string_append_printf(line, strchr(shown, ' ') ? " \"%s\"" : " %s", shown);
        if (inner)
            g_string_append_printf(line, "(%u)", inner->count);
    }
    if (i < all)
        g_string_append_printf(line, " +%u", all - i);
    return g_string_free(g_string_append_c(line, '\n'), FALSE);
}

/* Adds a line for each folder, from the top down, while there is room. Returns whether all fitted. */
static gboolean draw(const UcxSettings *settings, Folder *top, gsize width, GString *text)
{
    GQueue left = G_QUEUE_INIT;
    gboolean fits = TRUE;
    for (Folder *folder = top; folder && fits; folder = g_queue_pop_head(&left)) {
        /* src/main/java/ needs no line for each of its parts. */
        while (folder != top && !folder->files->len && folder->folders->len == 1)
            folder = folder->folders->pdata[0];
        if (folder != top && (*folder->path == '.' || is_hidden(settings, folder->path, "")))
            continue;
        g_autofree char *line = line_for(settings, folder, folder == top ? 2 * width : width);
        if ((fits = text->len + strlen(line) <= UCX_MAX_OVERVIEW_BYTES))
            g_string_append(text, line);
        for (guint i = 0; i < folder->folders->len; i++)
            g_queue_push_tail(&left, folder->folders->pdata[i]);
    }
    g_queue_clear(&left);
    return fits;
}

static void add_map(GString *text, const UcxSettings *settings)
{
    Folder *top = folder_new(g_strdup(""));
    g_autoptr(GString) listed =
        ucx_git(settings->cwd, NULL, NULL, "ls-files", "-z", "--cached", "--others", "--exclude-standard", NULL);
    g_auto(GStrv) paths = listed ? ucx_git_names(listed) : NULL;
    UCX_EACH_STRING (path, paths)
        add_file(top, path);
    if (!listed)
        walk(top, settings->cwd);
    g_string_append_printf(text, "Files: %u\n", top->count);
    gsize start = text->len;
    if (top->count && !draw(settings, top, UCX_MAX_OVERVIEW_BYTES, text))
        draw(settings, top, NARROW_LINE, g_string_truncate(text, start));
    folder_free(top);
}

/* The first of the files under that key which is there and matches `pattern`, which may be NULL. */
static char *find_file(GKeyFile *table, const char *group, const char *key, const char *dir, const char *pattern)
{
    g_auto(GStrv) names = g_key_file_get_string_list(table, group, key, NULL, NULL);
    UCX_EACH_STRING (name, names) {
        g_autofree char *path = g_build_filename(dir, name, NULL);
        if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || ucx_file_size(dir, name) > MAX_MANIFEST)
            continue;
        g_autofree char *text = pattern ? ucx_file_get(dir, name, NULL) : NULL;
        if (!pattern || (text && g_regex_match_simple(pattern, text, G_REGEX_MULTILINE | G_REGEX_RAW, 0)))
            return g_strdup(name);
    }
    return NULL;
}

static void add_likely_check(GString *text, const char *dir)
{
    g_autoptr(GKeyFile) table = ucx_embedded_table("batch/test-commands.ini");
    g_auto(GStrv) groups = g_key_file_get_groups(table, NULL);
    UCX_EACH_STRING (group, groups) {
        g_autofree char *has = g_key_file_get_value(table, group, "has", NULL);
        g_autofree char *file = find_file(table, group, "file", dir, has);
        g_autofree char *beside = find_file(table, group, "beside", dir, NULL);
        g_autofree char *command = g_key_file_get_value(table, group, "command", NULL);
        if (file && (beside || !g_key_file_has_key(table, group, "beside", NULL))) {
            g_string_append_printf(text, "Test command, going by %s: %s\n", file, command);
            return;
        }
    }
    g_string_append(text, "No test command was found.\n");
}

char *ucx_overview(const UcxSettings *settings)
{
    static const UcxSettingId shown[] = {UCX_SET_VERIFY,  UCX_SET_CHECK, UCX_SET_SETUP,
                                         UCX_SET_PROTECT, UCX_SET_MODEL, UCX_SET_ESCALATE};
    GString *text = g_string_new(NULL);
    if (!settings->verify)
        add_likely_check(text, settings->cwd);
    for (gsize i = 0; i < G_N_ELEMENTS(shown); i++) {
        g_autofree char *value = ucx_settings_text(settings, shown[i]), *line = ucx_text_line(value, MAX_VALUE);
        if (*line)
            g_string_append_printf(text, "Already set (%s): %s=%s\n", ucx_origin_name(settings->origin[shown[i]]),
                                   ucx_settings_table[shown[i]].name, line);
    }
    add_map(text, settings);
    return g_string_free(text, FALSE);
}
