#include "base/text.h"

#include "base/error.h"

#include <string.h>

gboolean ucx_list_has(char *const *list, const char *item)
{
    return ucx_list_index((const char *const *)list, item) >= 0;
}

int ucx_list_order(gconstpointer a, gconstpointer b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

int ucx_list_index(const char *const *names, const char *name)
{
    for (int i = 0; names && names[i]; i++)
        if (g_strcmp0(names[i], name) == 0)
            return i;
    return -1;
}

char *ucx_text_decode(const char *bytes, gsize length, const char *name, GError **error)
{
    const char *bad;
    if (!g_utf8_validate_len(bytes, length, &bad)) {
        ucx_fail(error, UCX_EXIT_USAGE, "%s: not UTF-8 text (at byte %td); save it as UTF-8", name, bad - bytes + 1);
        return NULL;
    }
    char *text = g_malloc(length + 1), *out = text;
    for (gsize i = length >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0; i < length; i++)
        if (bytes[i] != '\r' || (i + 1 < length && bytes[i + 1] != '\n'))
            *out++ = bytes[i] == '\r' ? '\n' : bytes[i];
    *out = '\0';
    return text;
}

char *ucx_text_cut(const char *text, gsize max_bytes)
{
    static const char ellipsis[] = "…";
    /* A few bytes past the limit show whether there is more, without reading all of a huge text. */
    g_autofree char *valid = g_utf8_make_valid(text, strnlen(text, MIN(max_bytes, G_MAXSSIZE - 4) + 4));
    if (strlen(valid) <= max_bytes)
        return g_steal_pointer(&valid);
    if (max_bytes < sizeof ellipsis)
        return g_strdup("");
    *g_utf8_find_prev_char(valid, valid + max_bytes - strlen(ellipsis) + 1) = '\0';
    return g_strconcat(valid, ellipsis, NULL);
}

static gboolean reorders_text(gunichar c)
{
    return (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

char *ucx_text_printable(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = g_string_sized_new(strlen(valid));
    for (const char *p = valid; *p; p = g_utf8_next_char(p)) {
        gunichar c = g_utf8_get_char(p);
        if (c == '\r' && p[1] == '\n')
            continue;
        if (c < ' ' && c != '\n' && c != '\t')
            c += 0x2400; /* its control picture */
        else if ((c >= 0x7f && c < 0xa0) || reorders_text(c))
            c = 0xfffd;
        g_string_append_unichar(out, c);
    }
    return g_string_free(out, FALSE);
}

char *ucx_text_code(const char *text, gsize max_bytes)
{
    g_autofree char *start = g_strndup(text, MIN(strlen(text), 2 * max_bytes));
    g_autofree char *safe = ucx_text_printable(g_strchomp(g_strdelimit(start, "\n", ' ')));
    return ucx_text_cut(safe, max_bytes);
}

char *ucx_text_line(const char *text, gsize max_bytes)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (const char *p = text; *p && line->len / 2 <= max_bytes; p++) {
        if (!g_ascii_isspace(*p))
            g_string_append_c(line, *p);
        else if (line->len && p[1] && !g_ascii_isspace(p[1]))
            g_string_append_c(line, ' ');
    }
    g_autofree char *safe = ucx_text_printable(line->str);
    return ucx_text_cut(safe, max_bytes);
}

char *ucx_text_fill(const char *pattern, ...)
{
    GString *out = g_string_new(NULL);
    for (const char *p = pattern; *p; p++) {
        const char *name = NULL, *value = NULL;
        if (*p == '{') {
            va_list args;
            va_start(args, pattern);
            while ((name = va_arg(args, const char *))) {
                value = va_arg(args, const char *);
                if (strncmp(p + 1, name, strlen(name)) == 0 && p[1 + strlen(name)] == '}')
                    break;
            }
            va_end(args);
        }
        if (name) {
            g_string_append(out, value ? value : "");
            p += strlen(name) + 1;
        } else {
            g_string_append_c(out, *p);
        }
    }
    return g_string_free(out, FALSE);
}

enum { LONGEST_NAME = 64 };

/* Edits between two names, where swapping neighbours is one edit. */
static guint distance(const char *a, const char *b)
{
    gsize rows = strnlen(a, LONGEST_NAME), columns = strnlen(b, LONGEST_NAME);
    guint cost[LONGEST_NAME + 1][LONGEST_NAME + 1] = {{0}};
    for (gsize i = 0; i <= rows; i++) {
        for (gsize j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            guint differ = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);
            cost[i][j] = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + differ);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

char *ucx_text_suggest(const char *word, const char *const *names, const char *prefix)
{
    const char *nearest = NULL;
    guint least = 2 + strlen(word) / 3;
    UCX_EACH_STRING (name, names) {
        guint edits = distance(word, name);
        if (strlen(word) > 2 && g_str_has_prefix(name, word))
            edits = MIN(edits, 2);
        if (edits < least) {
            least = edits;
            nearest = name;
        }
    }
    return nearest ? g_strdup_printf(" (did you mean \"%s%s\"?)", prefix, nearest) : g_strdup("");
}

char *ucx_text_quote(const char *word)
{
    gboolean plain = *word && !word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-./:,+@")];
    return plain ? g_strdup(word) : g_shell_quote(word);
}

char *ucx_text_script(const char *command)
{
    g_auto(GStrv) words = NULL;
    int count = 0;
    gboolean wrapped = command && g_shell_parse_argv(command, &count, &words, NULL) && count == 3 &&
                       g_str_has_suffix(words[0], "sh") && words[1][0] == '-' && g_str_has_suffix(words[1], "c");
    return g_strdup(wrapped ? words[2] : command ? command : "");
}

char *ucx_text_count(gint64 count)
{
    if (count < 1000)
        return g_strdup_printf("%d", (int)count);
    return count < 999950 ? g_strdup_printf("%.1fk", count / 1e3) : g_strdup_printf("%.1fM", count / 1e6);
}

char *ucx_text_duration(gint64 ms)
{
    int minutes = ms / 60000;
    if (ms < 1000)
        return g_strdup_printf("%dms", (int)ms);
    if (minutes < 1)
        return g_strdup_printf("%.1fs", ms / 1e3);
    if (minutes < 60)
        return g_strdup_printf("%dm%02ds", minutes, (int)(ms / 1000 % 60));
    return g_strdup_printf("%dh%02dm", minutes / 60, minutes % 60);
}

char *ucx_text_time(gint64 seconds)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(seconds);
    return time ? g_date_time_format(time, "%Y-%m-%d %H:%M %Z") : g_strdup("an unknown time");
}

char *ucx_text_tail(const char *text, gsize max_bytes)
{
    gsize length = text ? strlen(text) : 0;
    const char *start = length > max_bytes ? text + length - max_bytes : text;
    const char *line = start != text ? memchr(start, '\n', max_bytes / 2) : NULL;
    return g_strchomp(g_utf8_make_valid(line ? line + 1 : start ? start : "", -1));
}
