#include "judge/runner_text.h"

#include <string.h>

enum { MAX_LINE = 1000, MAX_EXCERPT = 4000, TAIL = 600, LEAST_SHARE = 500 };

/* Past a CSI or OSC sequence, or else past the escape character alone. */
static const char *skip_escape(const char *p)
{
    if (*++p == ']') {
        p += strcspn(p, "\a\033\n");
        return p + (*p == '\a');
    }
    if (*p != '[')
        return p + (*p == '\\');
    p += 1 + strspn(p + 1, "0123456789;:?");
    return p + g_ascii_isalpha(*p);
}

/* Without escapes, carriage returns, the ends of long lines, or more than two blank lines in a row. */
static GString *plain(const char *output)
{
    GString *text = g_string_new("\n");
    for (const char *p = output; *p; p += *p != '\0') {
        gsize limit = text->len + MAX_LINE;
        while (*p && *p != '\n' && *p != '\r') {
            gsize length = strcspn(p, "\033\r\n");
            g_string_append_len(text, p, length);
            p = p[length] == '\033' ? skip_escape(p + length) : p + length;
        }
        if (text->len > limit)
            g_string_truncate(text, g_utf8_prev_char(text->str + limit + 1) - text->str);
        if (text->len < 3 || memcmp(text->str + text->len - 3, "\n\n\n", 3) != 0)
            g_string_append_c(text, '\n');
        gsize returns = strspn(p, "\r");
        p += returns - (returns && p[returns] != '\n');
    }
    return text;
}

static void free_stream(void *data)
{
    UcxRunnerStream *stream = data;
    g_free(stream->prefix);
    g_string_free(stream->text, TRUE);
    g_free(stream);
}

static GString *add_stream(GPtrArray *streams, char *prefix, GString *text)
{
    UcxRunnerStream *stream = g_new(UcxRunnerStream, 1);
    *stream = (UcxRunnerStream){prefix, text};
    g_ptr_array_add(streams, stream);
    return text;
}

/* Moves the lines of each announced package to a stream of its own, and returns the others. */
static GString *deal(UcxRunnerTable *table, GString *all, GPtrArray *streams)
{
    g_autoptr(GArray) packages =
        ucx_runner_table_find(table, "packages", "start", all->str, all->str + all->len, G_MAXUINT);
    g_autoptr(GHashTable) texts = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < packages->len; i++) {
        char *name = g_array_index(packages, UcxRunnerHit, i).text;
        if (!g_hash_table_contains(texts, name))
            g_hash_table_insert(texts, name, add_stream(streams, g_strconcat(name, ": ", NULL), g_string_new("\n")));
    }
    GString *rest = g_string_new("\n");
    for (char *line = all->str + 1, *end; (end = memchr(line, '\n', all->str + all->len - line)); line = end + 1) {
        char *colon = memmem(line, end - line, ": ", 2);
        g_autofree char *name = colon ? g_strndup(line, colon - line) : NULL;
        GString *text = name ? g_hash_table_lookup(texts, name) : NULL;
        const char *start = text ? colon + 2 : line;
        g_string_append_len(text ? text : rest, start, end + 1 - start);
    }
    return rest;
}

GPtrArray *ucx_runner_streams(UcxRunnerTable *table, const char *output)
{
    GPtrArray *streams = g_ptr_array_new_with_free_func(free_stream);
    g_autoptr(GString) all = plain(output);
    gboolean prefixed = ucx_runner_table_shows(table, "packages", "sign", all->str);
    GString *rest = prefixed ? deal(table, all, streams) : g_steal_pointer(&all);
    add_stream(streams, g_strdup(""), rest);
    return streams;
}

const char *ucx_runner_line_start(const char *place)
{
    while (place[-1] != '\n')
        place--;
    return place;
}

typedef struct {
    UcxRunnerTable *table;
    GString *text;
    GHashTable *seen; /* the starts of the lines that were taken or passed over */
    const char *next; /* the line after the last of those */
} Excerpt;

/* Adds what is new of about `share` bytes from `line` on, while the excerpt stays within `most`. */
static void take(Excerpt *excerpt, const char *line, gssize share, gsize most)
{
    static const char gap[] = "…\n";
    for (const char *end; share > 0 && (end = strchr(line, '\n')); line = end + 1) {
        gsize length = end + 1 - line;
        if (g_hash_table_contains(excerpt->seen, line)) {
            share -= length;
            continue;
        }
        if (excerpt->text->len + strlen(gap) + length > most)
            return;
        if (excerpt->next && line != excerpt->next)
            g_string_append(excerpt->text, gap);
        g_hash_table_add(excerpt->seen, (void *)line);
        excerpt->next = end + 1;
        g_autoptr(GArray) frames = ucx_runner_table_find(excerpt->table, "lines", "frame", line, end, 1);
        if (!frames->len)
            g_string_append_len(excerpt->text, line, length);
        share -= frames->len ? 1 : length;
    }
}

char *ucx_runner_excerpt(UcxRunnerTable *table, const GPtrArray *marks, const UcxRunnerStream *stream)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    Excerpt excerpt = {table, text, seen, NULL};
    const GString *all = stream->text;
    if (all->len <= MAX_EXCERPT && !*stream->prefix)
        return g_strchomp(g_strdup(all->str + strspn(all->str, "\n")));
    gsize room = MAX_EXCERPT - TAIL, share = MAX(room / (marks->len + 1), LEAST_SHARE);
    for (guint i = 0; i < marks->len && i < MAX_EXCERPT; i++)
        take(&excerpt, ucx_runner_line_start(marks->pdata[i]), share, room);
    gsize left = MAX_EXCERPT - text->len - 16;
    take(&excerpt, strchr(all->str + (all->len > left ? all->len - left : 0), '\n') + 1, MAX_EXCERPT, MAX_EXCERPT);
    return g_strchomp(g_strdup(text->str));
}
