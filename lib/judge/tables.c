#include "judge/tables.h"

#include "base/embedded.h"
#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

/* Bounds what a pattern can cost on one line. */
enum { MAX_MATCHED_BYTES = 1000 };

typedef enum { FILES, LANGUAGES, PARTS, LENIENCY, TABLE_COUNT } Table;

static const char *const table_names[] = {"judge/files.ini", "judge/languages.ini", "judge/parts.ini",
                                          "judge/leniency.ini"};
static const char *const role_names[] = {"none", "test", "fixture", "runner", "part", "script", NULL};

struct UcxRules {
    UcxJudgeTables *tables;
    GKeyFile *file;
    char *name;
    GHashTable *values, *lists, *patterns; /* by key, with NULL for what is missing */
};

struct UcxJudgeTables {
    GPtrArray *groups[TABLE_COUNT];
    GHashTable *words; /* of the checks */
    GHashTable *run;   /* the names of the files that they run */
};

static void free_pattern(gpointer pattern)
{
    if (pattern)
        g_regex_unref(pattern);
}

static void free_rules(gpointer data)
{
    UcxRules *rules = data;
    g_key_file_unref(rules->file);
    g_free(rules->name);
    g_hash_table_unref(rules->values);
    g_hash_table_unref(rules->lists);
    g_hash_table_unref(rules->patterns);
    g_free(rules);
}

static GPtrArray *groups_of(UcxJudgeTables *tables, Table table)
{
    if (tables->groups[table])
        return tables->groups[table];
    g_autoptr(GKeyFile) file = ucx_embedded_table(table_names[table]);
    g_auto(GStrv) names = g_key_file_get_groups(file, NULL);
    tables->groups[table] = g_ptr_array_new_with_free_func(free_rules);
    UCX_EACH_STRING (name, names) {
        UcxRules rules = {tables,
                          g_key_file_ref(file),
                          g_strdup(name),
                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_strfreev),
                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_pattern)};
        g_ptr_array_add(tables->groups[table], g_memdup2(&rules, sizeof rules));
    }
    return tables->groups[table];
}

static UcxRules *group_named(UcxJudgeTables *tables, Table table, const char *name)
{
    GPtrArray *groups = groups_of(tables, table);
    for (guint i = 0; i < groups->len; i++)
        if (g_strcmp0(((UcxRules *)groups->pdata[i])->name, name) == 0)
            return groups->pdata[i];
    return NULL;
}

const char *ucx_rules_value(UcxRules *rules, const char *key)
{
    gpointer value = NULL;
    if (rules && !g_hash_table_lookup_extended(rules->values, key, NULL, &value)) {
        value = g_key_file_get_value(rules->file, rules->name, key, NULL);
        g_hash_table_insert(rules->values, g_strdup(key), value);
    }
    return value;
}

char *const *ucx_rules_list(UcxRules *rules, const char *key)
{
    const char *value = ucx_rules_value(rules, key);
    if (value && !g_hash_table_contains(rules->lists, key))
        g_hash_table_insert(rules->lists, g_strdup(key), g_strsplit(value, ",", -1));
    return value ? g_hash_table_lookup(rules->lists, key) : NULL;
}

gboolean ucx_rules_flag(UcxRules *rules, const char *key)
{
    return g_strcmp0(ucx_rules_value(rules, key), "true") == 0;
}

static void add_alternatives(GString *pattern, GKeyFile *file, const char *group, const char *wanted)
{
    g_auto(GStrv) keys = g_key_file_get_keys(file, group, NULL, NULL);
    gsize length = strlen(wanted);
    UCX_EACH_STRING (key, keys)
        if (g_str_has_prefix(key, wanted) && (!key[length] || key[length] == '.')) {
            g_autofree char *value = g_key_file_get_value(file, group, key, NULL);
            g_string_append_printf(pattern, "%s(?|%s)", pattern->len ? "|" : "(?|", value);
        }
}

static char *targets_pattern(const UcxJudgeTables *tables)
{
    GString *pattern = g_string_new("(?!)");
    g_autofree char **words = (char **)g_hash_table_get_keys_as_array(tables->words, NULL);
    UCX_EACH_STRING (word, words)
        if (!word[strspn(word, G_CSET_a_2_z G_CSET_DIGITS "_-")] && pattern->len < MAX_MATCHED_BYTES)
            g_string_append_printf(pattern, "|%.100s", word);
    return g_string_free(pattern, FALSE);
}

static GRegex *compile(const UcxRules *rules, const char *key)
{
    g_autoptr(GString) pattern = g_string_new(NULL);
    add_alternatives(pattern, rules->file, rules->name, key);
    if (!g_str_equal(rules->name, "any"))
        add_alternatives(pattern, rules->file, "any", key);
    if (!pattern->len)
        return NULL;
    g_autofree char *targets = targets_pattern(rules->tables);
    g_string_replace(g_string_append_c(pattern, ')'), "{targets}", targets, 0);
    g_autoptr(GError) error = NULL;
    GRegex *regex = g_regex_new(pattern->str, G_REGEX_RAW, 0, &error);
    if (!regex)
        g_error("config/judge: [%s] %s: %s", rules->name, key, error->message);
    return regex;
}

static gboolean search(UcxRules *rules, const char *key, const char *line, GMatchInfo **match)
{
    gpointer regex = NULL;
    if (rules && !g_hash_table_lookup_extended(rules->patterns, key, NULL, &regex)) {
        regex = compile(rules, key);
        g_hash_table_insert(rules->patterns, g_strdup(key), regex);
    }
    return regex && g_regex_match_full(regex, line, strnlen(line, MAX_MATCHED_BYTES), 0, 0, match, NULL);
}

gboolean ucx_rules_match(UcxRules *rules, const char *key, const char *line)
{
    return search(rules, key, line, NULL);
}

guint ucx_rules_count(UcxRules *rules, const char *key, const char *line)
{
    g_autoptr(GMatchInfo) match = NULL;
    guint count = 0;
    for (gboolean found = search(rules, key, line, &match); found; found = g_match_info_next(match, NULL))
        count++;
    return count;
}

gboolean ucx_rules_find(UcxRules *rules, const char *key, const char *line, int capture, int *start, int *end)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (!search(rules, key, line, &match))
        return FALSE;
    if (!g_match_info_fetch_pos(match, capture, start, end) || *start < 0)
        *start = *end = 0;
    return TRUE;
}

static const char *name_in(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static void read_command(UcxJudgeTables *tables, const char *command)
{
    char *const *interpreters = ucx_rules_list(group_named(tables, FILES, "named by a check"), "interpreters");
    g_auto(GStrv) steps = g_strsplit_set(command, ";&|()\n", -1);
    UCX_EACH_STRING (step, steps) {
        g_auto(GStrv) words = g_strsplit_set(step, " \t'\"", -1);
        gboolean runs_next = TRUE;
        UCX_EACH_STRING (word, words) {
            if (!*word || *word == '-' || strchr(word, '='))
                continue;
            if (runs_next || g_str_has_prefix(word, "./"))
                g_hash_table_add(tables->run, g_strdup(name_in(word)));
            runs_next = ucx_list_has(interpreters, name_in(word));
            g_hash_table_add(tables->words, g_strdup(word));
            g_hash_table_add(tables->words, g_strdup(name_in(word)));
        }
    }
    g_auto(GStrv) pieces = g_strsplit_set(command, " \t\n;&|()'\"/:.=^$", -1);
    UCX_EACH_STRING (piece, pieces)
        if (*piece)
            g_hash_table_add(tables->words, g_strdup(piece));
}

UcxJudgeTables *ucx_judge_tables_new(char *const *commands)
{
    UcxJudgeTables *tables = g_new0(UcxJudgeTables, 1);
    tables->words = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    tables->run = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    UCX_EACH_STRING (command, commands)
        read_command(tables, command);
    return tables;
}

void ucx_judge_tables_free(UcxJudgeTables *tables)
{
    for (int i = 0; i < TABLE_COUNT; i++)
        g_clear_pointer(&tables->groups[i], g_ptr_array_unref);
    g_hash_table_unref(tables->words);
    g_hash_table_unref(tables->run);
    g_free(tables);
}

gboolean ucx_judge_mentions(const UcxJudgeTables *tables, const char *word)
{
    return g_hash_table_contains(tables->words, word);
}

static gboolean has_name(UcxRules *rules, const char *key, const char *name)
{
    UCX_EACH_STRING (glob, ucx_rules_list(rules, key))
        if ((*glob == '*' || *glob == *name) && fnmatch(glob, name, 0) == 0)
            return TRUE;
    return FALSE;
}

static gboolean fits(UcxRules *rules, const char *path)
{
    char *const *folders = ucx_rules_list(rules, "folders"), *const *endings = ucx_rules_list(rules, "paths");
    for (const char *at = path, *slash; (slash = strchr(at, '/')); at = slash + 1) {
        UCX_EACH_STRING (folder, folders)
            if (strncmp(folder, at, slash - at) == 0 && !folder[slash - at])
                return TRUE;
        if (ucx_list_has(endings, at))
            return TRUE;
    }
    return has_name(rules, "names", name_in(path));
}

static UcxJudgeRole role_by_name(UcxJudgeTables *tables, const char *path)
{
    GPtrArray *groups = groups_of(tables, FILES);
    for (guint i = 0; i < groups->len; i++) {
        UcxRules *rules = groups->pdata[i];
        if (fits(rules, path) &&
            (!ucx_rules_value(rules, "code") || ucx_rules_flag(rules, "code") == !!ucx_judge_language_of(tables, path)))
            return ucx_list_index(role_names, ucx_rules_value(rules, "role"));
    }
    return UCX_JUDGE_NONE;
}

UcxJudgeRole ucx_judge_role(UcxJudgeTables *tables, const char *path)
{
    UcxJudgeRole role = role_by_name(tables, path);
    const char *name = name_in(path);
    if ((role != UCX_JUDGE_NONE && role != UCX_JUDGE_FIXTURE) || !g_hash_table_contains(tables->run, name))
        return role;
    if (role == UCX_JUDGE_FIXTURE || has_name(group_named(tables, FILES, "named by a check"), "judges", name))
        return UCX_JUDGE_SCRIPT;
    gboolean shell = !strchr(name, '.') || ucx_judge_language_of(tables, path) == ucx_judge_language(tables, "shell");
    return shell ? UCX_JUDGE_TOOL : UCX_JUDGE_NONE;
}

UcxRules *ucx_judge_language(UcxJudgeTables *tables, const char *name)
{
    return group_named(tables, LANGUAGES, name);
}

UcxRules *ucx_judge_language_of(UcxJudgeTables *tables, const char *path)
{
    const char *dot = strrchr(name_in(path), '.');
    GPtrArray *groups = groups_of(tables, LANGUAGES);
    for (guint i = 0; dot && i < groups->len; i++)
        if (ucx_list_has(ucx_rules_list(groups->pdata[i], "extensions"), dot + 1))
            return groups->pdata[i];
    return NULL;
}

UcxRules *ucx_judge_part_of(UcxJudgeTables *tables, const char *path)
{
    GPtrArray *groups = groups_of(tables, PARTS);
    for (guint i = 0; i < groups->len; i++)
        if (has_name(groups->pdata[i], "names", name_in(path)))
            return groups->pdata[i];
    return NULL;
}

UcxRules *ucx_judge_leniency(UcxJudgeTables *tables)
{
    return group_named(tables, LENIENCY, "any");
}
