#include "tree/ignore.h"

#include "base/embedded.h"
#include "base/glob.h"
#include "base/text.h"

#include <string.h>

typedef struct {
    GStrv parts;
    gboolean negated, folders_only, anchored;
} Rule;

struct UcxIgnore {
    const UcxIgnore *outer;
    gsize depth;
    GArray *rules;
};

static void clear_rule(gpointer rule)
{
    g_strfreev(((Rule *)rule)->parts);
}

/* Drops a carriage return, and spaces at the end that have no backslash. */
static void trim(char *line)
{
    if (g_str_has_suffix(line, "\r"))
        line[strlen(line) - 1] = '\0';
    char *end = line;
    for (char *at = line; *at; at++) {
        gboolean escaped = *at == '\\' && at[1];
        at += escaped;
        if (escaped || *at != ' ')
            end = at + 1;
    }
    *end = '\0';
}

static void add_rule(GArray *rules, char *line)
{
    trim(line);
    if (!*line || *line == '#')
        return;
    Rule rule = {.negated = *line == '!', .folders_only = g_str_has_suffix(line, "/")};
    line[strlen(line) - rule.folders_only] = '\0';
    line += rule.negated;
    rule.anchored = strchr(line, '/') != NULL;
    rule.parts = g_strsplit(line + (*line == '/'), "/", -1);
    if (rule.parts[0])
        g_array_append_val(rules, rule);
    else
        clear_rule(&rule);
}

UcxIgnore *ucx_ignore_new(const UcxIgnore *outer, gsize depth, GBytes *text)
{
    UcxIgnore *ignore = g_new(UcxIgnore, 1);
    *ignore = (UcxIgnore){outer, depth, g_array_new(FALSE, FALSE, sizeof(Rule))};
    g_array_set_clear_func(ignore->rules, clear_rule);
    if (!text || !g_bytes_get_size(text))
        return ignore;
    g_autofree char *copy = g_strndup(g_bytes_get_data(text, NULL), g_bytes_get_size(text));
    char *rest = copy + (g_str_has_prefix(copy, "\xef\xbb\xbf") ? 3 : 0);
    while (rest)
        add_rule(ignore->rules, strsep(&rest, "\n"));
    return ignore;
}

UcxIgnore *ucx_ignore_table(const char *name)
{
    const char *table = ucx_embedded_text(name);
    g_autoptr(GBytes) patterns = g_bytes_new_static(table, strlen(table));
    return ucx_ignore_new(NULL, 0, patterns);
}

void ucx_ignore_free(UcxIgnore *rules)
{
    g_array_unref(rules->rules);
    g_free(rules);
}

gboolean ucx_ignore_match(const UcxIgnore *rules, const char *path)
{
    gboolean folder = g_str_has_suffix(path, "/");
    g_autofree char *bare = g_strndup(path, strlen(path) - folder);
    const char *slash = strrchr(bare, '/'), *name = slash ? slash + 1 : bare;
    for (; rules; rules = rules->outer) {
        g_auto(GStrv) names = NULL;
        for (guint i = rules->rules->len; i-- > 0;) {
            const Rule *rule = &g_array_index(rules->rules, Rule, i);
            if (rule->folders_only && !folder)
                continue;
            if (rule->anchored && !names)
                names = g_strsplit(bare + rules->depth, "/", -1);
            if (rule->anchored ? ucx_glob_parts(rule->parts, names, UCX_GLOB_WHOLE)
                               : ucx_glob_name(rule->parts[0], name))
                return !rule->negated;
        }
    }
    return FALSE;
}

gboolean ucx_ignore_named(char *const *globs, const char *name)
{
    UCX_EACH_STRING (glob, globs) {
        g_auto(GStrv) parts = g_strsplit(glob, "/", -1);
        UCX_EACH_STRING (part, parts)
            if (part[strspn(part, "*.")] && ucx_glob_match(part, name))
                return TRUE;
    }
    return FALSE;
}
