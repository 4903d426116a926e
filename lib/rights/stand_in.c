#include "rights/stand_in.h"

#include "base/embedded.h"
#include "base/text.h"

#include <string.h>

/* Each has a name and a value as its groups. Quotes, brackets, a here-document and a key's armour may span lines. */
#define QUOTED "\"(?:[^\"\\\\]++|\\\\[\\s\\S])*+\"|'[^']*+'|`[^`]*+`"
#define BRACKETED "\\[[^\\]]*+\\]|\\([^)]*+\\)|\\{[^{}]*+\\}"
#define ARMOURED "-----BEGIN[ A-Z]*PRIVATE KEY[\\s\\S]*?-----END[ A-Z]*-----"
/* A line of NAME=VALUE or NAME: VALUE, though it be commented out. */
#define ENTRY                                                                                                          \
    "(?:\xef\xbb\xbf)?[ \\t#;]*(?:export[ \\t]+)?([^\\s={]+?)(?:[ \\t]*=[ \\t]*|:[ \\t]+)"                             \
    "((?:" QUOTED "|" BRACKETED "|" ARMOURED "|<<-?(\\w+)\\s[\\s\\S]*?\\n\\s*\\g{-1}\\b)?[^\\r\\n]*)"
/* One among others on a line: as an assignment, in JSON, after a flag, or as fish sets it. */
#define PAIR                                                                                                           \
    "(?<![\\w.-])(?|(--[\\w-]++)(?:[\"']\\s*,\\s*|[ \\t]+)|set(?: -\\w+)+ (\\w+) "                                     \
    "|([\\w.-]++)(?:[\"']?\\s*=|[\"']\\s*:)\\s*)"                                                                      \
    "(" QUOTED "|\\$\\{[^}]*\\}|[^\\s,;&{}\\[\\]()\"'<-][^\\s,;&{}\\[\\]()\"'<]*)"
/* The password of a URL or an XML element; `\K` leaves out what goes before it. */
#define INSIDE "://[^/@\\s:]*:(?!\\d+/)\\K[^@\\s$][^\\s\"']*(?=@)|<(?:password|passphrase)>\\K[^<$][^<]*"
#define WORD "(?<![\\w-])()([\\w-]{16,})"

typedef struct {
    GRegex *secret, *entry, *pair, *word, *armoured, *inside, *harmless, *number;
} Rules;

static GRegex *compile(const char *pattern)
{
    return g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
}

static const Rules *get_rules(void)
{
    static Rules rules;
    static gsize made;
    if (g_once_init_enter(&made)) {
        g_auto(GStrv) patterns = ucx_embedded_lines("rights/secret-variables.txt");
        g_autoptr(GKeyFile) table = ucx_embedded_table("rights/secrets.ini");
        g_autofree char *any = g_strjoinv("|", patterns);
        g_autofree char *value = g_key_file_get_value(table, "harmless", "value", NULL);
        g_autofree char *number = g_key_file_get_value(table, "harmless", "number", NULL);
        rules = (Rules){compile(any),      compile(ENTRY),  compile(PAIR),  compile(WORD),
                        compile(ARMOURED), compile(INSIDE), compile(value), compile(number)};
        g_once_init_leave(&made, 1);
    }
    return &rules;
}

static gboolean matches(const GRegex *regex, const char *text)
{
    return g_regex_match(regex, text, 0, NULL);
}

GStrv ucx_secret_variables(char *const *environment)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    UCX_EACH_STRING (entry, environment) {
        g_autofree char *name = g_strndup(entry, strcspn(entry, "="));
        if (matches(get_rules()->secret, entry))
            g_strv_builder_add(names, name);
    }
    return g_strv_builder_end(names);
}

static gboolean is_harmless(const Rules *rules, const char *name, const char *value)
{
    g_autofree char *entry = g_strconcat(name, "=", value, NULL);
    return matches(rules->harmless, value) || matches(rules->number, entry);
}

/* A password in a URL does not count: that is replaced by itself, so that the rest of the URL serves. */
static gboolean is_secret(const Rules *rules, const char *name, const char *value)
{
    g_autofree char *entry = g_strconcat(name, "=", value, NULL);
    g_autofree char *rest = g_regex_replace_literal(rules->inside, entry, -1, 0, "", 0, NULL);
    return matches(rules->secret, rest) && !is_harmless(rules, name, value);
}

/* Appends what stands for `value`, in its own quotes or brackets. */
static void add_stand_in(GString *text, const char *value)
{
    const char *opening = "\"'`[({", *closing = "\"'`])}", *kind = *value ? strchr(opening, *value) : NULL;
    const char *inner = !kind || kind < opening + 3 ? UCX_STAND_IN
                        : *kind == '{'              ? "\"" UCX_STAND_IN "\": \"\""
                                                    : "\"" UCX_STAND_IN "\"";
    if (kind)
        g_string_append_printf(text, "%c%s%c%s", *kind, inner, closing[kind - opening],
                               g_str_has_suffix(value, ",") ? "," : "");
    else
        g_string_append(text, g_str_has_prefix(value, "<<") ? "\"" UCX_STAND_IN "\"" : UCX_STAND_IN);
}

/* Replaces the secret values that `regex` finds in `line`, which it takes. A value that is none may hold one. */
static char *replace_each(const Rules *rules, const GRegex *regex, char *line)
{
    g_autofree char *taken = line;
    GString *text = g_string_new(NULL);
    int done = 0, length = (int)strlen(line);
    for (int from = 0, to = 0, next = 0;; next = done > from ? done : from) {
        g_autoptr(GMatchInfo) found = NULL;
        if (!g_regex_match_full(regex, line, length, next, 0, &found, NULL))
            break;
        g_autofree char *name = g_match_info_fetch(found, 1), *value = g_match_info_fetch(found, 2);
        g_match_info_fetch_pos(found, 2, &from, &to);
        if (is_secret(rules, g_strdelimit(name, "-.", '_'), value)) {
            g_string_append_len(text, line + done, from - done);
            add_stand_in(text, value);
            done = to;
        }
        from += from == next || !*name;
    }
    return g_string_free(g_string_append(text, line + done), FALSE);
}

/* Returns the stand-in of the entry or line at `*at`, and moves that past it. `name` may be NULL. */
static char *take(const Rules *rules, const char **at, const char *end, char **name)
{
    const char *start = *at;
    g_autofree char *line = g_strndup(start, MAX(strcspn(start, "\r\n"), 1));
    g_autoptr(GMatchInfo) found = NULL, key = NULL;
    int from = 0, to = 0;
    if (strpbrk(line, "=:") &&
        g_regex_match_full(rules->entry, start, end - start, 0, G_REGEX_MATCH_ANCHORED, &found, NULL)) {
        g_autofree char *its_name = g_match_info_fetch(found, 1), *value = g_match_info_fetch(found, 2);
        g_match_info_fetch_pos(found, 2, &from, &to);
        if (name)
            *name = g_strdup(its_name);
        if (is_secret(rules, its_name, "x") && !is_harmless(rules, its_name, value)) {
            GString *text = g_string_new_len(start, from);
            add_stand_in(text, value);
            *at += to;
            return g_string_free(text, FALSE);
        }
    }
    const char *armour = strstr(line, "-----BEGIN");
    if (armour && g_regex_match_full(rules->armoured, start, end - start, (int)(armour - line), G_REGEX_MATCH_ANCHORED,
                                     &key, NULL)) {
        g_match_info_fetch_pos(key, 0, &from, &to);
        *at += to + strcspn(start + to, "\r\n");
        g_free(line);
        line = g_strdup_printf("%.*s" UCX_STAND_IN "%.*s", from, start, (int)(*at - start - to), start + to);
    } else {
        *at += strlen(line);
    }
    char *text = g_regex_replace_literal(rules->inside, line, -1, 0, UCX_STAND_IN, 0, NULL);
    return replace_each(rules, rules->word, replace_each(rules, rules->pair, text));
}

char *ucx_stand_in_make(const char *bytes, gsize length, GPtrArray *names)
{
    if (memchr(bytes, '\0', length))
        return g_strdup("# " UCX_STAND_IN "\n");
    g_autofree char *original = g_strndup(bytes, length);
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *at = original; *at;) {
        g_autofree char *name = NULL, *part = take(get_rules(), &at, original + length, &name);
        g_string_append(text, part);
        if (names && name && strstr(part, UCX_STAND_IN))
            g_ptr_array_add(names, g_steal_pointer(&name));
    }
    return g_str_equal(text->str, original) ? NULL : g_strdup(text->str);
}

/* An entry that has a secret. */
typedef struct {
    char *name, *shown, *original;
} Entry;

static void clear_entry(gpointer data)
{
    Entry *entry = data;
    g_free(entry->name);
    g_free(entry->shown);
    g_free(entry->original);
}

/* `line` with the secret of `entry`, if it is that entry, though the text round the secret be edited; else NULL. */
static char *restore(const Entry *entry, const char *line, const char *name)
{
    if (g_str_equal(line, entry->shown))
        return g_strdup(entry->original);
    g_auto(GStrv) shown = g_strsplit(entry->shown, UCX_STAND_IN, -1), edited = g_strsplit(line, UCX_STAND_IN, -1);
    if (!name || g_strcmp0(name, entry->name) != 0 || g_strv_length(shown) != 2 || g_strv_length(edited) != 2 ||
        !g_str_has_prefix(entry->original, shown[0]) || !g_str_has_suffix(entry->original + strlen(shown[0]), shown[1]))
        return NULL;
    int length = (int)(strlen(entry->original) - strlen(shown[0]) - strlen(shown[1]));
    return g_strdup_printf("%s%.*s%s", edited[0], length, entry->original + strlen(shown[0]), edited[1]);
}

char *ucx_stand_in_undo(const char *edited, const char *original)
{
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_array_set_clear_func(entries, clear_entry);
    for (const char *at = original, *end = at + strlen(at), *start; *(start = at);) {
        Entry entry = {0};
        entry.shown = take(get_rules(), &at, end, &entry.name);
        entry.original = g_strndup(start, at - start);
        g_array_append_val(entries, entry);
        if (!strstr(entry.shown, UCX_STAND_IN))
            g_array_set_size(entries, entries->len - 1);
    }
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *at = edited; *at;) {
        g_autofree char *line = g_strndup(at, MAX(strcspn(at, "\r\n"), 1)), *name = NULL, *restored = NULL;
        g_free(take(get_rules(), &(const char *){line}, line + strlen(line), &name));
        for (guint i = 0; !restored && strstr(line, UCX_STAND_IN) && i < entries->len; i++)
            if ((restored = restore(&g_array_index(entries, Entry, i), line, name)))
                g_array_remove_index(entries, i);
        g_string_append(text, restored ? restored : line);
        at += strlen(line);
    }
    return entries->len || strstr(text->str, UCX_STAND_IN) ? NULL : g_strdup(text->str);
}
