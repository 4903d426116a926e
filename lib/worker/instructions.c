#include "worker/instructions.h"

#include "base/embedded.h"
#include "base/front_matter.h"
#include "base/glob_expand.h"
#include "base/paths.h"
#include "base/text.h"
#include "rights/claude_files.h"
#include "rights/claude_session.h"

#include <stdio.h>
#include <string.h>

enum {
    MAX_CODEX_BYTES = 32 << 10,   /* as in Codex */
    MAX_CLAUDE_BYTES = 256 << 10, /* past this, files are only named */
    MAX_PARTIAL_BYTES = 16 << 10, /* the same for those that apply to some files alone */
    MAX_FILE_BYTES = 2 * MAX_CLAUDE_BYTES,
    MAX_LIST_BYTES = 12 << 10,
    MAX_DESCRIPTION_BYTES = 250,
    MAX_HOPS = 5, /* of imports, as in Claude Code */
    MAX_NAMES = 50000,
};

typedef struct {
    const UcxLimits *limits;
    const char *root;
    GKeyFile *table;
    GString *text, *unread;
    GHashTable *seen; /* the texts so far: one often has two names, through a link or a worktree */
    gsize room;       /* how long `text` may get */
    GStrv excluded;   /* the globs of claudeMdExcludes */
} Loading;

/* A worker has its own /proc, /dev, /tmp and /run, and can leave a link in the tree for us to follow into ours. */
static gboolean is_out_of_sight(const Loading *loading, const char *path, const char *real)
{
    if (ucx_path_below(real, "/proc"))
        return TRUE;
    if (!ucx_path_below(path, loading->root) || ucx_path_below(real, loading->root))
        return FALSE;
    g_autoptr(GKeyFile) table = ucx_embedded_table("view/places.ini");
    g_auto(GStrv) places = g_key_file_get_string_list(table, "folders", "private", NULL, NULL);
    UCX_EACH_STRING (place, places)
        if (ucx_path_below(real, place))
            return TRUE;
    return ucx_path_below(real, "/dev") != NULL;
}

static gboolean is_open(const Loading *loading, const char *path)
{
    g_autofree char *real = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? ucx_path_real(path, NULL) : NULL;
    return real && !is_out_of_sight(loading, path, real) && ucx_limits_may_read(loading->limits, real) &&
           !ucx_limits_veil(loading->limits, real);
}

/* More than there is ever room for, but not all of a huge file. */
static char *read_start(const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *bytes = g_malloc(MAX_FILE_BYTES + 1);
    bytes[fread(bytes, 1, MAX_FILE_BYTES, file)] = '\0';
    fclose(file);
    return bytes;
}

/* NULL if it is missing, hidden or empty. */
static char *read_open(const Loading *loading, const char *path)
{
    g_autofree char *bytes = is_open(loading, path) ? read_start(path) : NULL;
    return bytes && *g_strstrip(bytes) ? g_utf8_make_valid(bytes, -1) : NULL;
}

static const char *shown_name(const Loading *loading, const char *path)
{
    const char *below = ucx_path_below(path, loading->root);
    return below ? below : path;
}

/* Under the heading `key`. FALSE if it is there already, or only named for want of room. */
static gboolean add_text(Loading *loading, const char *key, const char *path, const char *text, const char *paths)
{
    if (!g_hash_table_add(loading->seen, g_strconcat(text, g_str_equal(key, "whole") ? NULL : path, NULL)))
        return FALSE;
    if (loading->text->len + strlen(text) > loading->room) {
        g_string_append_printf(loading->unread, "- %s%s%s\n", shown_name(loading, path), paths ? ", for " : "",
                               paths ? paths : "");
        return FALSE;
    }
    g_autofree char *pattern = g_key_file_get_string(loading->table, "instructions", key, NULL);
    g_autofree char *part =
        ucx_text_fill(pattern, "name", shown_name(loading, path), "paths", paths, "text", text, NULL);
    g_string_append(loading->text, part);
    return TRUE;
}

static void add_list(Loading *loading, const char *key, const GString *lines)
{
    g_autofree char *pattern = g_key_file_get_string(loading->table, "instructions", key, NULL);
    g_autofree char *list = ucx_text_cut(lines->str, MAX_LIST_BYTES),
                    *part = ucx_text_fill(pattern, "list", list, NULL);
    g_string_append(loading->text, lines->len ? part : "");
}

static gboolean is_excluded(const Loading *loading, const char *path)
{
    UCX_EACH_STRING (glob, loading->excluded)
        if (g_pattern_match_simple(glob, path))
            return TRUE;
    return FALSE;
}

static void add_for_codex(Loading *loading, const char *dir)
{
    if (!g_str_equal(dir, loading->root)) {
        g_autofree char *parent = g_path_get_dirname(dir);
        add_for_codex(loading, parent);
    }
    UCX_EACH_STRING (name, ((const char *[]){"AGENTS.override.md", "AGENTS.md", "CLAUDE.md", NULL})) {
        g_autofree char *path = g_build_filename(dir, name, NULL);
        g_autofree char *text = is_excluded(loading, path) ? NULL : read_open(loading, path);
        if (text) {
            add_text(loading, "whole", path, text, NULL);
            return;
        }
    }
}

static void add_file(Loading *loading, const char *key, const char *path, const char *within, int hops);

/* Each @path outside code. Claude Code asks before a project's file brings in one from outside `within`. */
static void add_imports(Loading *loading, const char *key, const char *from, const char *text, const char *within,
                        int hops)
{
    g_autoptr(GRegex) regex =
        g_regex_new("```.*?```|`[^`\\n]*`|(?<!\\S)@((?:\\\\ |\\S)+?)[.,;:!?)]*(?!\\S)", G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *dir = g_path_get_dirname(from);
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *written = g_match_info_fetch(match, 1);
        g_autoptr(GString) name = g_string_new(written);
        g_string_replace(name, "\\ ", " ", 0);
        g_autofree char *path = name->len ? ucx_path_real(name->str, dir) : NULL;
        if (path && (!within || ucx_path_below(path, within)))
            add_file(loading, key, path, within, hops);
    }
}

static void add_file(Loading *loading, const char *key, const char *path, const char *within, int hops)
{
    g_autofree char *text = is_excluded(loading, path) ? NULL : read_open(loading, path);
    if (text && add_text(loading, key, path, text, NULL) && hops && strchr(text, '@'))
        add_imports(loading, key, path, text, within, hops - 1);
}

/* Those of the folder's rules that name `paths`, or those that do not. */
static void add_rules(Loading *loading, const char *folder, const char *within, gboolean scoped)
{
    g_autoptr(GPtrArray) files = ucx_claude_markdown_below(folder, "rules");
    for (guint i = 0; i < files->len; i++) {
        const char *path = files->pdata[i], *body;
        g_autofree char *text = is_excluded(loading, path) ? NULL : read_open(loading, path);
        if (!text)
            continue;
        g_autofree char *matter = ucx_front_matter_split(text, &body);
        g_auto(GStrv) globs = ucx_front_matter_list(matter, "paths");
        g_autofree char *paths = globs ? g_strjoinv(", ", globs) : NULL;
        if (scoped && paths)
            add_text(loading, "scoped", path, body, paths);
        else if (!scoped && !paths)
            add_file(loading, "whole", path, within, MAX_HOPS);
    }
}

static void add_ancestors(Loading *loading, const char *dir)
{
    if (g_str_equal(dir, "/"))
        return;
    g_autofree char *parent = g_path_get_dirname(dir), *folder = g_build_filename(dir, ".claude", NULL);
    add_ancestors(loading, parent);
    UCX_EACH_STRING (name, ((const char *[]){"CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", NULL})) {
        g_autofree char *path = g_build_filename(dir, name, NULL);
        add_file(loading, "whole", path, loading->root, MAX_HOPS);
    }
    add_rules(loading, folder, loading->root, FALSE);
}

/* What a subagent starts with: the files that the module names, or else those that Claude Code would find. */
static void add_opening(Loading *loading, const UcxClaudeSettings *settings, const char *cwd)
{
    gboolean named = FALSE;
    for (guint i = 0; i < settings->layers->len; i++) {
        const UcxClaudeLayer *layer = settings->layers->pdata[i];
        const cJSON *files = layer->level == UCX_LEVEL_SESSION ? ucx_json_get(layer->json, "instructions") : NULL;
        g_auto(GStrv) paths = ucx_json_to_list(files);
        named |= files != NULL;
        UCX_EACH_STRING (path, paths)
            add_file(loading, "whole", path, NULL, 0);
    }
    if (named)
        return;
    g_autofree char *home = ucx_path_claude_home(), *own = g_build_filename(home, "CLAUDE.md", NULL);
    add_file(loading, "whole", own, NULL, MAX_HOPS);
    add_rules(loading, home, NULL, FALSE);
    add_ancestors(loading, cwd);
}

static gboolean take_nested(const char *path, gpointer found)
{
    g_ptr_array_add(found, g_strdup(path));
    return TRUE;
}

/* What a subagent is given once it touches a file that it is for. */
static void add_partial(Loading *loading, const char *cwd)
{
    loading->room = MIN(loading->room, loading->text->len + MAX_PARTIAL_BYTES);
    g_auto(GStrv) folders = ucx_claude_folders(cwd);
    UCX_EACH_STRING (folder, folders)
        add_rules(loading, folder, NULL, TRUE);
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *top = ucx_glob_escape(loading->root), *shared = g_build_filename(top, "**/CLAUDE.md", NULL);
    g_autofree char *local = g_build_filename(top, "**/CLAUDE.local.md", NULL);
    ucx_glob_search((char *[]){shared, local, NULL}, loading->root, MAX_NAMES, take_nested, found);
    g_ptr_array_sort(found, ucx_list_order);
    for (guint i = 0; i < found->len; i++) {
        const char *path = found->pdata[i];
        g_autofree char *text =
            strstr(shown_name(loading, path), ".claude/worktrees/") ? NULL : read_open(loading, path);
        if (text && !g_hash_table_contains(loading->seen, text))
            add_file(loading, "nested", path, loading->root, MAX_HOPS);
    }
}

static void add_skills(Loading *loading, const UcxClaudeSettings *settings, const char *cwd)
{
    g_autoptr(GPtrArray) skills = ucx_claude_skills(settings, cwd);
    g_autoptr(GString) lines = g_string_new(NULL);
    for (guint i = 0; i < skills->len; i++) {
        const UcxClaudeSkill *skill = skills->pdata[i];
        if (!skill->offered || !skill->description || g_str_has_prefix(skill->name, "ultracodex") ||
            !is_open(loading, skill->path))
            continue;
        g_autofree char *description = ucx_text_line(skill->description, MAX_DESCRIPTION_BYTES);
        g_string_append_printf(lines, "- %s (%s): %s\n", skill->name, shown_name(loading, skill->path), description);
    }
    add_list(loading, "skills", lines);
}

static GStrv list_excluded(const UcxClaudeSettings *settings)
{
    g_autoptr(GStrvBuilder) globs = g_strv_builder_new();
    for (guint i = 0; i < settings->layers->len; i++)
        UCX_EACH_JSON (glob, ucx_json_get(((UcxClaudeLayer *)settings->layers->pdata[i])->json, "claudeMdExcludes"))
            if (cJSON_IsString(glob))
                g_strv_builder_add(globs, glob->valuestring);
    return g_strv_builder_end(globs);
}

char *ucx_instructions_load(const UcxLimits *limits, const char *root, const char *cwd)
{
    g_autoptr(GKeyFile) table = ucx_embedded_table("worker/instructions.ini");
    g_autoptr(GString) text = g_string_new(NULL), unread = g_string_new(NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Loading loading = {limits, ucx_path_below(cwd, root) ? root : cwd, table, text, unread, seen, G_MAXSIZE, NULL};
    if (!ucx_claude_is_around()) {
        add_for_codex(&loading, cwd);
        return text->len ? g_strchomp(ucx_text_cut(text->str, MAX_CODEX_BYTES)) : NULL;
    }
    g_autoptr(UcxClaudeSettings) settings = ucx_claude_settings_read();
    ucx_claude_settings_add_plugins(settings);
    g_auto(GStrv) excluded = list_excluded(settings);
    loading.excluded = excluded;
    loading.room = MAX_CLAUDE_BYTES;
    add_opening(&loading, settings, cwd);
    add_for_codex(&loading, cwd);
    add_partial(&loading, cwd);
    add_list(&loading, "unread", unread);
    add_skills(&loading, settings, cwd);
    return text->len ? g_strchomp(g_strdup(text->str)) : NULL;
}
