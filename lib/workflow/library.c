#include "workflow/library.h"

#include "base/embedded.h"
#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"

#include <glib/gstdio.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define BUILT_IN "skill/workflows/"
#define CLAUDE_FOLDER ".claude/workflows"

typedef struct {
    char *path;
    UcxScope scope;
} Folder;

static void clear_folder(gpointer folder)
{
    g_free(((Folder *)folder)->path);
}

/* The top of the repository that holds `cwd`, else `cwd`. */
static char *project_root(const char *cwd)
{
    for (g_autofree char *dir = g_strdup(cwd); *dir; *strrchr(dir, '/') = '\0') {
        g_autofree char *git = g_build_filename(dir, ".git", NULL);
        if (g_file_test(git, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&dir);
    }
    return g_strdup(cwd);
}

/* A folder that is also listed later keeps that later place, so the user's own is never taken for a project's. */
static void prepend(GArray *folders, const char *parent, const char *name, UcxScope scope)
{
    g_autofree char *path = ucx_path_real(name, parent);
    for (guint i = 0; i < folders->len; i++)
        if (g_str_equal(g_array_index(folders, Folder, i).path, path))
            return;
    Folder folder = {g_steal_pointer(&path), scope};
    g_array_prepend_val(folders, folder);
}

static GArray *folders_of(const char *cwd)
{
    g_autofree char *claude = ucx_path_claude_home(), *codex = ucx_path_codex_home(), *root = project_root(cwd);
    GArray *folders = g_array_new(FALSE, FALSE, sizeof(Folder));
    g_array_set_clear_func(folders, clear_folder);
    prepend(folders, codex, "ultracode/workflows", UCX_SCOPE_USER);
    prepend(folders, codex, "workflows", UCX_SCOPE_USER);
    prepend(folders, claude, "workflows", UCX_SCOPE_USER);
    for (const char *end = cwd + strlen(root);; end += 1 + strcspn(end + 1, "/")) {
        g_autofree char *dir = g_strndup(cwd, end - cwd);
        prepend(folders, dir, ".codex/workflows", UCX_SCOPE_PROJECT);
        prepend(folders, dir, CLAUDE_FOLDER, UCX_SCOPE_PROJECT);
        if (!*end)
            return folders;
    }
}

static int by_file(gconstpointer a, gconstpointer b)
{
    return strcmp((*(UcxScript *const *)a)->file, (*(UcxScript *const *)b)->file);
}

static gboolean is_script(const char *path)
{
    return (g_str_has_suffix(path, ".js") || g_str_has_suffix(path, ".mjs")) &&
           g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static void read_folder(GPtrArray *scripts, const Folder *folder)
{
    g_autoptr(GDir) dir = g_dir_open(folder->path, 0, NULL);
    GPtrArray *found = g_ptr_array_new();
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *path = g_build_filename(folder->path, name, NULL);
        if (is_script(path))
            g_ptr_array_add(found, ucx_script_read(path, folder->scope));
    }
    g_ptr_array_sort(found, by_file);
    g_ptr_array_extend_and_steal(scripts, found);
}

GPtrArray *ucx_library_list(const char *cwd)
{
    g_autoptr(GArray) folders = folders_of(cwd);
    GPtrArray *scripts = g_ptr_array_new_with_free_func((GDestroyNotify)ucx_script_free);
    for (guint i = 0; i < folders->len; i++)
        read_folder(scripts, &g_array_index(folders, Folder, i));
    for (const UcxEmbeddedFile *file = ucx_embedded_files; file->name; file++)
        if (g_str_has_prefix(file->name, BUILT_IN))
            g_ptr_array_add(scripts, ucx_script_new(file->name, file->text, UCX_SCOPE_BUILT_IN));
    ucx_script_inspect((UcxScript **)scripts->pdata, scripts->len);
    return scripts;
}

UcxScript *ucx_library_find(const char *cwd, const char *name, GError **error)
{
    g_autoptr(GPtrArray) scripts = ucx_library_list(cwd);
    g_autofree const char **names = g_new0(const char *, scripts->len + 1);
    int found = -1;
    name += *name == '@';
    for (guint i = 0; i < scripts->len; i++) {
        const UcxScript *script = scripts->pdata[i];
        if (found >= 0 && script->scope != ((UcxScript *)scripts->pdata[found])->scope)
            break;
        if (g_str_equal(names[i] = script->name, name))
            return g_ptr_array_steal_index(scripts, i);
        if (found < 0 && g_strcmp0(ucx_json_string(script->meta, "name"), name) == 0)
            found = i;
    }
    if (found >= 0)
        return g_ptr_array_steal_index(scripts, found);
    g_autofree char *hint = ucx_text_suggest(name, names, "@"), *shown = ucx_text_line(name, 80);
    ucx_fail(error, UCX_EXIT_USAGE, "no saved workflow is called \"%s\"%s; see: ucx-workflow list", shown, hint);
    return NULL;
}

UcxScript *ucx_library_open(const char *cwd, const char *path, GError **error)
{
    g_autoptr(GArray) folders = folders_of(cwd);
    g_autofree char *real = ucx_path_real(path, cwd);
    const Folder *home = NULL;
    for (guint i = 0; i < folders->len && !home; i++)
        if (ucx_path_below(real, g_array_index(folders, Folder, i).path))
            home = &g_array_index(folders, Folder, i);
    if (!home && !ucx_path_below(real, cwd))
        ucx_fail(error, UCX_EXIT_USAGE, "%s is outside the run's directory; move it there, or save it", path);
    else if (!is_script(real))
        ucx_fail(error, UCX_EXIT_USAGE, "%s is not a .js file", real);
    else
        return ucx_script_read(real, home ? home->scope : UCX_SCOPE_GIVEN);
    return NULL;
}

static char *digest_of(const UcxScript *script)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, script->source, -1);
}

static gboolean approve(const UcxScript *script, GError **error)
{
    g_autofree char *dir = ucx_path_state("approved", NULL), *digest = digest_of(script);
    return ucx_dir_make(dir, error) && ucx_file_put(dir, digest, script->file, -1, UCX_WRITE_ATOMIC, error);
}

char *ucx_library_save(const char *cwd, const UcxScript *script, const char *name, UcxScope scope, gboolean replace,
                       GError **error)
{
    name += *name == '@';
    if (!g_regex_match_simple("^[A-Za-z0-9][\\w-]*$", name, G_REGEX_DOLLAR_ENDONLY | G_REGEX_RAW, 0)) {
        ucx_fail(error, UCX_EXIT_USAGE, "make a workflow's name of A-Z a-z 0-9 _ -");
        return NULL;
    }
    g_autofree char *parent = scope == UCX_SCOPE_USER ? ucx_path_claude_home() : project_root(cwd);
    g_autofree char *dir = g_build_filename(parent, scope == UCX_SCOPE_USER ? "workflows" : CLAUDE_FOLDER, NULL);
    g_autofree char *path = g_strdup_printf("%s/%s.js", dir, name);
    if (!replace && g_file_test(path, G_FILE_TEST_EXISTS)) {
        ucx_fail(error, UCX_EXIT_USAGE, "%s exists; add --replace to overwrite it", path);
        return NULL;
    }
    gboolean saved = (g_mkdir_with_parents(dir, 0777) == 0 || ucx_fail_errno(error, "cannot create %s", dir)) &&
                     g_file_set_contents(path, script->source, -1, error) && approve(script, error);
    return saved ? g_steal_pointer(&path) : NULL;
}

char *ucx_library_delete(const char *cwd, const char *name, GError **error)
{
    g_autoptr(UcxScript) script = ucx_library_find(cwd, name, error);
    if (!script)
        return NULL;
    if (script->scope == UCX_SCOPE_BUILT_IN)
        ucx_fail(error, UCX_EXIT_USAGE, "%s is built in; save one of that name to hide it", script->name);
    else if (g_unlink(script->file) != 0)
        ucx_fail_errno(error, "cannot delete %s", script->file);
    else
        return g_strdup(script->file);
    return NULL;
}

static gboolean user_agrees(const UcxScript *script, const char *digest)
{
    const char *description = ucx_json_string(script->meta, "description");
    g_autofree char *file = ucx_text_line(script->file, 400);
    g_autofree char *said = ucx_text_line(description ? description : "nothing", 400);
    fprintf(stderr, "This workflow came with the project: %s\nSHA-256: %s\nIt says of itself: %s\n", file, digest,
            said);
    fputs("Its agents can edit files and spend your quota. Run it, now and until it changes? [y/N] ", stderr);
    char answer[16];
    return fgets(answer, sizeof answer, stdin) &&
           g_regex_match_simple("^y(es)?$", answer, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

gboolean ucx_library_permit(const UcxScript *script, const char *permission, gboolean may_ask, GError **error)
{
    if (script->scope != UCX_SCOPE_PROJECT)
        return TRUE;
    if (g_strcmp0(permission, "deny") == 0)
        return ucx_fail(error, UCX_EXIT_USAGE, "%s came with the project, and --permission is deny", script->file);
    g_autofree char *digest = digest_of(script), *mark = ucx_path_state("approved", digest, NULL);
    if (g_file_test(mark, G_FILE_TEST_EXISTS))
        return TRUE;
    gboolean can_ask = may_ask && isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
    if (g_strcmp0(permission, "allow") == 0 || (can_ask && user_agrees(script, digest)))
        return approve(script, error);
    return ucx_fail(error, UCX_EXIT_USAGE,
                    "%s came with the project and is not approved; once the user has read and accepted it, "
                    "add --permission allow",
                    script->file);
}
