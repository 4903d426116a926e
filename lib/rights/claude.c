#include "rights/claude.h"

#include "base/error.h"
#include "base/glob_expand.h"
#include "base/paths.h"
#include "base/text.h"
#include "rights/claude_rule.h"
#include "rights/claude_session.h"
#include "rights/command.h"
#include "rights/path_rule.h"

typedef enum { READING = 1, EDITING = 2 } Use;

typedef struct {
    const UcxClaudeRule *rule;
    UcxPathRule *paths;
    Use bars;
    gboolean excepts; /* it began with "!" */
} FileRule;

struct UcxClaudeRules {
    UcxClaudeSettings *settings;
    GArray *written;     /* of UcxClaudeRule */
    GArray *files;       /* of FileRule */
    GPtrArray *commands; /* of UcxClaudeRule */
    GStrv workdirs;      /* the projects and the current directory */
    const char *no_editing;
};

static void file_rule_clear(gpointer rule)
{
    ucx_path_rule_free(((FileRule *)rule)->paths);
}

void ucx_claude_rules_free(UcxClaudeRules *rules)
{
    g_array_unref(rules->files);
    g_ptr_array_unref(rules->commands);
    g_clear_pointer(&rules->written, g_array_unref);
    g_clear_pointer(&rules->settings, ucx_claude_settings_free);
    g_strfreev(rules->workdirs);
    g_free(rules);
}

/* Claude Code lets nothing be written that is denied to Read. It ignores Write(path), whose intent is plain. */
static Use barred_by(const UcxClaudeRule *rule)
{
    if (g_str_equal(rule->tool, "Read"))
        return rule->asks ? READING : READING | EDITING;
    return g_str_equal(rule->tool, "Edit") || g_str_equal(rule->tool, "Write") ? EDITING : 0;
}

static gboolean add_rule(UcxClaudeRules *rules, const UcxClaudeRule *rule, char *const *projects, GError **error)
{
    if (ucx_claude_rule_bars_tool(rule, "Read") || ucx_claude_rule_bars_tool(rule, "Bash"))
        return ucx_fail(
            error, UCX_EXIT_USAGE,
            "no worker can keep to Claude Code's rule \"%s\" (in %s); narrow it, or do the task in Claude Code",
            rule->text, rule->layer->file);
    if (ucx_claude_rule_bars_tool(rule, "Edit") || ucx_claude_rule_bars_tool(rule, "Write"))
        rules->no_editing = rule->text;
    if (rule->pattern && g_str_equal(rule->tool, "Bash"))
        g_ptr_array_add(rules->commands, (gpointer)rule);
    if (rule->pattern && barred_by(rule)) {
        gboolean excepts = *rule->pattern == '!';
        char *const own[] = {rule->layer->base, NULL};
        UcxPathRule *paths = ucx_path_rule_new(rule->pattern + excepts, *own ? own : projects, rules->workdirs);
        g_array_append_vals(rules->files, &(FileRule){rule, paths, barred_by(rule), excepts}, 1);
    }
    return TRUE;
}

/* The projects, and `more` if it is given and none of them. */
static GStrv list_projects(const UcxClaudeSettings *settings, const char *more)
{
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    for (guint i = 0; i < settings->projects->len; i++)
        g_strv_builder_add(list, settings->projects->pdata[i]);
    if (more && !g_ptr_array_find_with_equal_func(settings->projects, more, g_str_equal, NULL))
        g_strv_builder_add(list, more);
    return g_strv_builder_end(list);
}

UcxClaudeRules *ucx_claude_rules_load(GError **error)
{
    g_autoptr(UcxClaudeRules) rules = g_new0(UcxClaudeRules, 1);
    rules->files = g_array_new(FALSE, FALSE, sizeof(FileRule));
    g_array_set_clear_func(rules->files, file_rule_clear);
    rules->commands = g_ptr_array_new();
    if (!ucx_claude_is_around())
        return g_steal_pointer(&rules);
    rules->settings = ucx_claude_settings_read();
    if (rules->settings->unreadable) {
        ucx_fail(error, UCX_EXIT_USAGE, "cannot tell what Claude Code denies; mend %s", rules->settings->unreadable);
        return NULL;
    }
    g_autofree char *here = ucx_path_real(".", NULL);
    g_auto(GStrv) projects = list_projects(rules->settings, NULL);
    rules->workdirs = list_projects(rules->settings, here);
    rules->written = ucx_claude_rule_list(rules->settings);
    for (guint i = 0; i < rules->written->len; i++)
        if (!add_rule(rules, &g_array_index(rules->written, UcxClaudeRule, i), projects, error))
            return NULL;
    return g_steal_pointer(&rules);
}

const UcxClaudeRules *ucx_claude_rules_get(GError **error)
{
    static UcxClaudeRules *rules;
    static GError *cause;
    static gsize loaded;
    if (g_once_init_enter(&loaded)) {
        rules = ucx_claude_rules_load(&cause);
        g_once_init_leave(&loaded, 1);
    }
    if (!rules)
        g_propagate_error(error, g_error_copy(cause));
    return rules;
}

/* As in .gitignore, a later "!" of the same list lifts a rule, but not inside a folder that the rule covers. */
static gboolean is_excepted(const UcxClaudeRules *rules, guint index, const char *path)
{
    const FileRule *first = &g_array_index(rules->files, FileRule, index);
    g_autofree char *parent = g_path_get_dirname(path);
    for (guint i = index + 1; i < rules->files->len; i++) {
        const FileRule *later = &g_array_index(rules->files, FileRule, i);
        if (later->excepts && later->rule->layer == first->rule->layer && later->rule->asks == first->rule->asks &&
            later->bars == first->bars && ucx_path_rule_matches(later->paths, path) &&
            !ucx_path_rule_matches(later->paths, parent))
            return !ucx_path_rule_matches(first->paths, parent);
    }
    return FALSE;
}

static const char *bar_as_written(const UcxClaudeRules *rules, Use use, const char *path)
{
    for (guint i = 0; i < rules->files->len; i++) {
        const FileRule *file = &g_array_index(rules->files, FileRule, i);
        if (file->bars & use && !file->excepts && ucx_path_rule_matches(file->paths, path) &&
            !is_excepted(rules, i, path))
            return file->rule->text;
    }
    return NULL;
}

static const char *bar_path(const UcxClaudeRules *rules, Use use, const char *path)
{
    if (!rules->files->len)
        return NULL;
    g_autofree char *tidy = g_canonicalize_filename(path, "/"), *real = ucx_path_real(path, NULL);
    const char *rule = bar_as_written(rules, use, tidy);
    return rule || g_str_equal(tidy, real) ? rule : bar_as_written(rules, use, real);
}

const char *ucx_claude_rules_bar_read(const UcxClaudeRules *rules, const char *path)
{
    return bar_path(rules, READING, path);
}

const char *ucx_claude_rules_bar_edit(const UcxClaudeRules *rules, const char *path)
{
    return rules->no_editing ? rules->no_editing : bar_path(rules, EDITING, path);
}

const char *ucx_claude_rules_bar_editing(const UcxClaudeRules *rules)
{
    return rules->no_editing;
}

typedef struct {
    const UcxClaudeRules *rules;
    Use use;
    GPtrArray *found;
} Finding;

static gboolean take_if_barred(const char *path, gpointer data)
{
    const Finding *finding = data;
    if (!bar_as_written(finding->rules, finding->use, path))
        return FALSE;
    g_ptr_array_add(finding->found, ucx_path_real(path, NULL));
    return TRUE;
}

/* Whether a search of one of `dirs` finds all that `glob` matches. */
static gboolean lies_in(const char *glob, char *const *dirs)
{
    UCX_EACH_STRING (dir, dirs) {
        g_autofree char *escaped = ucx_glob_escape(dir);
        if (ucx_path_below(glob, escaped))
            return TRUE;
    }
    return FALSE;
}

/* The topmost barred paths in `dirs`, and with `beyond` also those that are quickly found elsewhere. */
static GPtrArray *find_barred(const UcxClaudeRules *rules, Use use, char *const *dirs, gboolean beyond)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (guint i = 0; i < rules->files->len; i++) {
        const FileRule *file = &g_array_index(rules->files, FileRule, i);
        if (file->bars & use && !file->excepts)
            ucx_path_rule_add_globs(file->paths, builder);
    }
    g_auto(GStrv) globs = g_strv_builder_end(builder);
    Finding finding = {rules, use, g_ptr_array_new_with_free_func(g_free)};
    UCX_EACH_STRING (dir, dirs) {
        guint limit = ucx_path_below(g_get_home_dir(), dir) ? UCX_GLOB_MAX_NAMES : UCX_GLOB_MAX_NAMES_IN_TREE;
        ucx_glob_search(globs, dir, limit, take_if_barred, &finding);
    }
    /* One by one, so that a wide glob does not use up the search of a narrow one. */
    UCX_EACH_STRING (glob, beyond ? globs : NULL)
        if (!lies_in(glob, dirs))
            ucx_glob_search((char *[]){(char *)glob, NULL}, "/", UCX_GLOB_MAX_NAMES, take_if_barred, &finding);
    ucx_glob_keep_topmost(finding.found);
    return finding.found;
}

void ucx_claude_rules_hidden(const UcxClaudeRules *rules, GPtrArray *paths)
{
    g_ptr_array_extend_and_steal(paths, find_barred(rules, READING, rules->workdirs, TRUE));
}

void ucx_claude_rules_hidden_in(const UcxClaudeRules *rules, const char *dir, GPtrArray *paths)
{
    g_autofree char *real = ucx_path_real(dir, NULL);
    g_ptr_array_extend_and_steal(paths, find_barred(rules, READING, (char *[]){real, NULL}, FALSE));
}

void ucx_claude_rules_protected(const UcxClaudeRules *rules, const char *dir, GPtrArray *paths)
{
    g_autofree char *real = ucx_path_real(dir, NULL);
    if (rules->no_editing) {
        g_ptr_array_add(paths, g_steal_pointer(&real));
        return;
    }
    g_autoptr(GPtrArray) found = find_barred(rules, EDITING, (char *[]){real, NULL}, FALSE);
    for (guint i = 0; i < found->len; i++)
        if (ucx_path_below(found->pdata[i], real) || ucx_path_below(real, found->pdata[i]))
            g_ptr_array_add(paths, g_strdup(ucx_path_below(found->pdata[i], real) ? found->pdata[i] : real));
}

const char *ucx_claude_rules_bar_command(const UcxClaudeRules *rules, const char *command)
{
    g_auto(GStrv) forms = rules->commands->len ? ucx_command_forms(command) : NULL;
    for (guint i = 0; i < rules->commands->len; i++) {
        const UcxClaudeRule *rule = rules->commands->pdata[i];
        if (!forms)
            return rule->text;
        UCX_EACH_STRING (form, forms)
            if (ucx_command_matches(rule->pattern, form))
                return rule->text;
    }
    return NULL;
}

gboolean ucx_claude_rules_have_commands(const UcxClaudeRules *rules)
{
    return rules->commands->len > 0;
}
