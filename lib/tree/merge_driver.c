#include "tree/merge_driver.h"

#include "base/file.h"
#include "base/git.h"
#include "base/paths.h"
#include "base/text.h"
#include "tree/internal.h"

#include <fcntl.h>
#include <string.h>

enum { DRIVER_TIMEOUT_MS = 10000 };

void ucx_merge_driver_clear(UcxMergeDriver *driver)
{
    g_free(driver->command);
    *driver = (UcxMergeDriver){0};
}

/* Whether a line of `attributes` that is about merging matches `path`. A macro or a quoted pattern matches all. */
static gboolean mentions(const char *attributes, const char *path)
{
    g_auto(GStrv) lines = g_strsplit(attributes, "\n", -1);
    GString *patterns = g_string_new(NULL);
    UCX_EACH_STRING (line, lines) {
        const char *pattern = line + strspn(line, " \t"), *rest = pattern + strcspn(pattern, " \t");
        if (!strstr(rest, "merge") && !strstr(rest, "binary"))
            continue;
        if (*pattern == '"' || g_str_has_prefix(pattern, "[attr]"))
            g_string_append(patterns, "*\n");
        else
            g_string_append_printf(patterns, "%.*s\n", (int)(rest - pattern), pattern);
    }
    g_autoptr(GBytes) text = g_string_free_to_bytes(patterns);
    g_autoptr(UcxIgnore) rules = ucx_ignore_new(NULL, 0, text);
    return ucx_ignore_match(rules, path);
}

gboolean ucx_merge_driver_is_likely(const UcxTree *tree, const char *path)
{
    if (!tree->repo)
        return FALSE;
    gboolean likely = mentions(tree->repo->attributes, path);
    g_auto(UcxFd) root = ucx_disk_folder(AT_FDCWD, tree->root);
    for (const char *below = path; below && !likely;) {
        g_autofree char *name = g_strdup_printf("%.*s.gitattributes", (int)(below - path), path);
        g_auto(UcxVersion) file = ucx_disk_read(root, name);
        g_autofree char *text = ucx_version_text(&file);
        likely = mentions(text, below);
        below = strchr(below, '/');
        below = below ? below + 1 : NULL;
    }
    return likely;
}

/* Whether a patch could write `path`, or a worker could. */
static gboolean is_exposed(const UcxTree *tree, const char *path)
{
    g_autofree char *real = ucx_path_real(path, tree->root), *plain = g_canonicalize_filename(path, tree->root);
    g_autofree char *git = g_build_filename(tree->root, ".git", NULL);
    const char *const spellings[] = {real, *path == '~' ? NULL : plain, NULL};
    UCX_EACH_STRING (spelling, spellings)
        if ((ucx_path_below(spelling, tree->root) && !ucx_path_below(spelling, git)) ||
            ucx_path_below(spelling, tree->state))
            return TRUE;
    return FALSE;
}

/* Adds git's settings, but for those from exposed files. Returns whether there were none such. */
static gboolean list_settings(const UcxTree *tree, const char *includes, GHashTable *settings)
{
    const char *const args[] = {"config", "--list", "--show-origin", "-z", includes, NULL};
    g_auto(UcxCapture) git = {0};
    gboolean safe = TRUE;
    if (!ucx_repo_git(tree->repo->gitdir, tree->root, args, NULL, &git, NULL))
        return TRUE;
    const char *end = git.out->str + git.out->len;
    for (const char *origin = git.out->str, *entry; origin < end && (entry = origin + strlen(origin) + 1) < end;
         origin = entry + strlen(entry) + 1) {
        const char *value = strchr(entry, '\n');
        if (g_str_has_prefix(origin, "file:") && is_exposed(tree, origin + strlen("file:")))
            safe = FALSE;
        else if (value)
            g_hash_table_insert(settings, g_strndup(entry, value - entry), g_strdup(value + 1));
    }
    return safe;
}

/* An exposed file may include any other, so then no include counts. */
static GHashTable *safe_settings(const UcxTree *tree)
{
    GHashTable *settings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (!list_settings(tree, "--includes", settings)) {
        g_hash_table_remove_all(settings);
        list_settings(tree, "--no-includes", settings);
    }
    return settings;
}

/* The value of the path's `merge` attribute, or NULL. */
static char *merge_attribute(const UcxTree *tree, GHashTable *settings, const char *path)
{
    g_autofree char *usual = g_build_filename(g_get_user_config_dir(), "git", "attributes", NULL);
    const char *chosen = g_hash_table_lookup(settings, "core.attributesfile"), *global = chosen ? chosen : usual;
    g_autofree char *setting =
        g_strconcat("core.attributesFile=", is_exposed(tree, global) ? "/dev/null" : global, NULL);
    const char *const args[] = {"-c", setting, "check-attr", "--cached", "-z", "merge", "--", path, NULL};
    g_auto(UcxCapture) git = {0};
    gsize lead = strlen(path) + 1 + sizeof "merge";
    return ucx_repo_git(tree->repo->gitdir, tree->root, args, NULL, &git, NULL) && git.out->len > lead
               ? g_strdup(git.out->str + lead)
               : NULL;
}

/* Whether the command names an exposed file by a path that leads there from any folder. */
static gboolean reaches_tree(const UcxTree *tree, const char *command)
{
    g_autoptr(GString) text = g_string_new(command);
    g_string_replace(text, "${HOME}", "~", 0);
    g_string_replace(text, "$HOME", "~", 0);
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(text->str, NULL, &words, NULL))
        return TRUE;
    UCX_EACH_STRING (word, words) {
        const char *path = strchr(word, '=') ? strchr(word, '=') + 1 : word;
        if ((*path == '/' || *path == '~') && is_exposed(tree, path))
            return TRUE;
    }
    g_autofree char *inside = g_strconcat(tree->root, "/", NULL);
    return strstr(command, inside) != NULL;
}

void ucx_merge_driver_find(UcxMergeDriver *driver, const UcxTree *tree, const char *path)
{
    g_autoptr(GHashTable) settings = tree->repo ? safe_settings(tree) : NULL;
    g_autofree char *name = settings ? merge_attribute(tree, settings, path) : NULL;
    if (!name)
        return;
    g_autofree char *key = g_strconcat("merge.", name, ".driver", NULL);
    const char *command = g_hash_table_lookup(settings, key);
    if (command && !reaches_tree(tree, command))
        *driver = (UcxMergeDriver){UCX_DRIVER_COMMAND, g_strdup(command)};
    else if (g_str_equal(name, "union"))
        driver->kind = UCX_DRIVER_UNION;
    else if (g_str_equal(name, "unset") || g_str_equal(name, "binary"))
        driver->kind = UCX_DRIVER_BINARY;
}

/* Fills in git's placeholders. The file's path is the script's argument, and never part of its text. */
static char *script_of(const char *command)
{
    static const char letters[] = "OABLPSXY%";
    static const char *const values[] = {"base", "ours", "theirs", "7", "\"$1\"", "base", "tree", "patch", "%"};
    GString *script = g_string_new(NULL);
    for (const char *at = command; *at; at++) {
        const char *letter = *at == '%' && at[1] ? strchr(letters, at[1]) : NULL;
        if (letter)
            g_string_append(script, values[letter - letters]);
        else
            g_string_append_c(script, *at);
        at += letter != NULL;
    }
    return g_string_free(script, FALSE);
}

static GStrv safe_environment(const UcxTree *tree)
{
    GStrv environment = ucx_git_unpoint(g_get_environ());
    const char *inherited = g_environ_getenv(environment, "PATH");
    g_auto(GStrv) dirs = g_strsplit(inherited ? inherited : "/usr/bin:/bin", ":", -1);
    g_autoptr(GString) path = g_string_new(NULL);
    UCX_EACH_STRING (dir, dirs)
        if (*dir == '/' && !is_exposed(tree, dir))
            g_string_append_printf(path, "%s%s", path->len ? ":" : "", dir);
    return g_environ_setenv(environment, "PATH", path->str, TRUE);
}

static gboolean put(const char *dir, const char *name, const UcxVersion *version)
{
    gsize length;
    const char *data = ucx_version_data(version, &length);
    return ucx_file_put(dir, name, data, length, UCX_WRITE_ATOMIC, NULL);
}

GBytes *ucx_merge_driver_run(const UcxMergeDriver *driver, const UcxTree *tree, const UcxEdit *edit,
                             const UcxVersion *present)
{
    g_autofree char *dir = g_build_filename(tree->state, "merging.XXXXXX", NULL);
    if (!g_mkdtemp(dir))
        return NULL;
    g_autofree char *script = script_of(driver->command);
    g_autofree char *path = g_strconcat(*edit->path == '-' ? "./" : "", edit->path, NULL);
    g_auto(GStrv) environment = g_environ_setenv(safe_environment(tree), "GIT_CEILING_DIRECTORIES", tree->state, TRUE);
    environment = g_environ_unsetenv(environment, "OLDPWD");
    UcxSpawn spawn = {.argv = (const char *const[]){"/bin/sh", "-c", script, "sh", path, NULL},
                      .cwd = dir,
                      .env = environment,
                      .own_group = TRUE};
    g_auto(UcxCapture) shell = {0};
    gboolean merged = put(dir, "base", &edit->before) && put(dir, "ours", present) &&
                      put(dir, "theirs", &edit->after) &&
                      ucx_child_run(&spawn, NULL, DRIVER_TIMEOUT_MS, &shell, NULL) && shell.code == 0;
    g_auto(UcxFd) folder = ucx_disk_folder(AT_FDCWD, dir);
    g_auto(UcxVersion) result = ucx_disk_read_at(folder, "ours");
    ucx_dir_remove(dir, NULL);
    return merged && S_ISREG(result.mode) ? g_steal_pointer(&result.bytes) : NULL;
}
