#include "judge/runner_table.h"

#include "base/embedded.h"
#include "base/text.h"

#include <string.h>

enum { MAX_HIT = 1000 };

/* As bytes, for a search of UTF-8 may check the whole text again at each match. GLib would then take the bytes 0x85
 * and 0xa0, which are parts of letters, for spaces. */
static GRegex *compile(const char *pattern, const char *name)
{
    g_autoptr(GString) ascii = g_string_new(pattern);
    g_string_replace(ascii, "\\S", "[^ \\t\\n]", 0);
    g_string_replace(ascii, "[^\\s", "[^ \\t\\n", 0);
    g_string_replace(ascii, "{name}", name, 0);
    return g_regex_new(ascii->str, G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_NEWLINE_LF, 0, NULL);
}

void ucx_runner_table_init(UcxRunnerTable *table)
{
    table->keys = ucx_embedded_table("judge/runners.ini");
    table->compiled = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_regex_unref);
}

void ucx_runner_table_clear(UcxRunnerTable *table)
{
    g_clear_pointer(&table->keys, g_key_file_unref);
    g_clear_pointer(&table->compiled, g_hash_table_unref);
}

gboolean ucx_runner_table_shows(UcxRunnerTable *table, const char *group, const char *key, const char *text)
{
    g_auto(GStrv) literals = g_key_file_get_string_list(table->keys, group, key, NULL, NULL);
    UCX_EACH_STRING (literal, literals)
        if (strstr(text, literal))
            return TRUE;
    return !literals;
}

static void clear_hit(void *hit)
{
    g_free(((UcxRunnerHit *)hit)->text);
}

static UcxRunnerHit read_hit(const GMatchInfo *match, const char *text)
{
    g_autoptr(GString) joined = g_string_new(NULL);
    int start, end, last = 0;
    for (int group = 1; group < g_match_info_get_match_count(match); group++) {
        if (g_match_info_fetch_pos(match, group, &start, &end) && end > start) {
            last = end - start - g_ascii_isspace(text[start]);
            g_string_append_len(joined, text + start, end - start);
        }
    }
    g_match_info_fetch_pos(match, 0, &start, &end);
    char *line = joined->len ? ucx_text_line(joined->str, MAX_HIT) : g_strdup("");
    return (UcxRunnerHit){text + start, text + end, line, line + MAX((int)strlen(line) - last, 0)};
}

static GArray *search(UcxRunnerTable *table, const GRegex *regex, const char *from, const char *to, guint most)
{
    GArray *hits = g_array_new(FALSE, FALSE, sizeof(UcxRunnerHit));
    g_array_set_clear_func(hits, clear_hit);
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GError) error = NULL;
    gboolean found = regex && g_regex_match_full(regex, from, to - from, 0, 0, &match, &error);
    for (; found; found = hits->len < most && g_match_info_next(match, &error)) {
        UcxRunnerHit hit = read_hit(match, from);
        g_array_append_val(hits, hit);
    }
    table->gave_up |= error != NULL;
    return hits;
}

GArray *ucx_runner_table_find(UcxRunnerTable *table, const char *group, const char *key, const char *from,
                              const char *to, guint most)
{
    g_autofree char *pattern = g_key_file_get_value(table->keys, group, key, NULL);
    GRegex *regex = pattern ? g_hash_table_lookup(table->compiled, pattern) : NULL;
    if (pattern && !regex) {
        if (!(regex = compile(pattern, "")))
            g_error("config/judge/runners.ini: %s of [%s] is no regular expression", key, group);
        g_hash_table_insert(table->compiled, g_steal_pointer(&pattern), regex);
    }
    return search(table, regex, from, to, most);
}

GArray *ucx_runner_table_find_named(UcxRunnerTable *table, const char *pattern, const char *name, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1), *literal = g_regex_escape_string(valid, -1);
    g_autoptr(GRegex) regex = compile(pattern, literal);
    return search(table, regex, text, text + strlen(text), 1);
}
