#include "rights/stand_in.h"

#include "base/embedded.h"
#include "base/text.h"

#include <string.h>

/* NAME=VALUE or NAME: VALUE, though it be commented out. Quotes and a key's armour may span lines. */
#define ENTRY                                                                                                          \
    "(?:\xef\xbb\xbf)?[ \\t#;]*(?:export[ \\t]+)?([^\\s=]+?)(?:[ \\t]*=[ \\t]*|:[ \\t]+)"                              \
    "((?:\"(?:[^\"\\\\]++|\\\\[\\s\\S])*+\"|'[^']*+'|`[^`]*+`|-----BEGIN[\\s\\S]*?-----END)?[^\\r\\n]*)"
/* The password of a URL or an XML element; `\K` leaves out what goes before it. */
#define INSIDE "://[^/@\\s:]*:\\K[^/@\\s$][^/\\s]*(?=@)|<(?:password|passphrase)>\\K[^<$][^<]*"

typedef struct {
    GRegex *secret, *entry, *inside, *harmless, *number;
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
        rules = (Rules){compile(any), compile(ENTRY), compile(INSIDE), compile(value), compile(number)};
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

/* A password in a URL does not count: that is replaced by itself, so that the rest of the URL serves. */
static gboolean is_secret(const Rules *rules, const char *name, const char *value)
{
    g_autofree char *entry = g_strconcat(name, "=", value, NULL);
    g_autofree char *rest = g_regex_replace_literal(rules->inside, entry, -1, 0, "", 0, NULL);
    g_autofree char *bare = g_strdelimit(g_strdup(rest), "\"'`", '=');
    return !matches(rules->harmless, value) && !matches(rules->number, entry) &&
           (matches(rules->secret, rest) || matches(rules->secret, bare));
}

/* A line that is no entry, such as a comment, may still have a token as a word. */
static gboolean has_token(const Rules *rules, const char *line)
{
    g_autofree char *words = g_strdelimit(g_strconcat("_=", line, NULL), " \t:>", '=');
    return is_secret(rules, "_", words);
}

/* Returns the stand-in of the entry or line at `*at`, and moves that past it. */
static char *take(const Rules *rules, const char **at, GPtrArray *names)
{
    const char *start = *at;
    g_autofree char *line = g_strndup(start, MAX(strcspn(start, "\r\n"), 1));
    g_autoptr(GMatchInfo) found = NULL;
    gboolean is_entry = strpbrk(line, "=:") && g_regex_match(rules->entry, start, G_REGEX_MATCH_ANCHORED, &found);
    g_autofree char *name = is_entry ? g_match_info_fetch(found, 1) : NULL;
    int from = 0, to = 0;
    if (is_entry)
        g_match_info_fetch_pos(found, 2, &from, &to);
    char *text;
    if (is_entry && is_secret(rules, name, line + from)) {
        char quote[] = {start[from] && strchr("\"'`", start[from]) ? start[from] : '\0', '\0'};
        text = g_strdup_printf("%.*s%s" UCX_STAND_IN "%s%s", from, start, quote, quote,
                               *quote && start[to - 1] == ',' ? "," : "");
        *at += to;
    } else {
        text = has_token(rules, line) && !strstr(line, "<")
                   ? g_strdup("# " UCX_STAND_IN)
                   : g_regex_replace_literal(rules->inside, line, -1, 0, UCX_STAND_IN, 0, NULL);
        *at += strlen(line);
    }
    if (names && name && !g_str_equal(text, line))
        g_ptr_array_add(names, g_steal_pointer(&name));
    return text;
}

char *ucx_stand_in_make(const char *bytes, gsize length, GPtrArray *names)
{
    if (memchr(bytes, '\0', length))
        return g_strdup("# " UCX_STAND_IN "\n");
    g_autofree char *original = g_strndup(bytes, length);
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *at = original; *at;) {
        g_autofree char *part = take(get_rules(), &at, names);
        g_string_append(text, part);
    }
    return g_str_equal(text->str, original) ? NULL : g_strdup(text->str);
}

static void free_queue(gpointer queue)
{
    g_queue_free_full(queue, g_free);
}

char *ucx_stand_in_undo(const char *edited, const char *original)
{
    g_autoptr(GHashTable) originals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_queue);
    for (const char *at = original, *start; *(start = at);) {
        g_autofree char *part = take(get_rules(), &at, NULL);
        if (!g_hash_table_contains(originals, part))
            g_hash_table_insert(originals, g_strdup(part), g_queue_new());
        g_queue_push_tail(g_hash_table_lookup(originals, part), g_strndup(start, at - start));
    }
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *at = edited; *at;) {
        g_autofree char *line = g_strndup(at, MAX(strcspn(at, "\r\n"), 1));
        GQueue *secrets = strstr(line, UCX_STAND_IN) ? g_hash_table_lookup(originals, line) : NULL;
        g_autofree char *secret = secrets ? g_queue_pop_head(secrets) : NULL;
        g_string_append(text, secret ? secret : line);
        at += strlen(line);
    }
    return strstr(text->str, UCX_STAND_IN) ? NULL : g_strdup(text->str);
}
