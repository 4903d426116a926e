#include "base/relocate.h"

#include "base/text.h"

#include <string.h>

static gboolean continues_name(const char *p)
{
    return g_ascii_isalnum(*p) || *p == '_' || *p == '-' || (*p == '.' && g_ascii_isalnum(p[1]));
}

/* Whether an absolute path can begin at `p`: not so in ./app or @/app, but so in -I/app and file:///app. */
static gboolean starts_path(const char *text, const char *p)
{
    gsize before = p - text;
    if (before >= 2 && p[-2] == '-' && g_ascii_isalpha(p[-1]) && (before == 2 || g_ascii_isspace(p[-3])))
        return TRUE;
    if (before >= 3 && g_str_has_prefix(p - 3, "://"))
        return TRUE;
    return !before || g_ascii_isspace(p[-1]) || p[-1] & 0x80 || strchr("\"'`=:,;([{<>|&", p[-1]);
}

/* Whether the path that goes on with `rest` is in `from` and not in `to`, as an ignored file is. */
static gboolean only_in(const char *from, const char *to, const char *rest)
{
    g_autofree char *inner = g_strndup(rest, strcspn(rest, " \t\n\"'`,;:)]}>"));
    for (gsize end = strlen(inner); end && strchr(".!?", inner[end - 1]);)
        inner[--end] = '\0';
    g_autofree char *there = g_strconcat(from, inner, NULL), *here = g_strconcat(to, inner, NULL);
    return g_file_test(there, G_FILE_TEST_EXISTS) && !g_file_test(here, G_FILE_TEST_EXISTS);
}

/* The quote that is open after `length` bytes of a command, given the one that was open before them. */
static char open_quote(char quote, const char *p, gsize length)
{
    for (gsize i = 0; i < length; i++) {
        if (p[i] == '\\' && quote != '\'')
            i++;
        else if (quote ? p[i] == quote : p[i] == '"' || p[i] == '\'')
            quote = quote ? 0 : p[i];
    }
    return quote;
}

typedef enum { TEXT, PROMPT, COMMAND } Kind;

static char *relocate(const char *text, const char *from, const char *to, Kind kind)
{
    GString *moved = g_string_new(NULL);
    g_autofree char *word = kind == COMMAND ? ucx_text_quote(to) : g_strdup(to);
    const char *rest = text;
    char quote = 0;
    for (const char *hit; !g_str_equal(from, to) && (hit = strstr(rest, from)); rest = hit + strlen(from)) {
        g_string_append_len(moved, rest, hit - rest);
        quote = open_quote(quote, rest, hit - rest);
        if (continues_name(hit + strlen(from)) || (kind != TEXT && !starts_path(text, hit)) ||
            (kind == PROMPT && only_in(from, to, hit + strlen(from))))
            g_string_append(moved, from);
        else if (quote && !g_str_equal(word, to))
            g_string_append_printf(moved, "%c%s%c", quote, word, quote);
        else
            g_string_append(moved, word);
    }
    return g_string_free(g_string_append(moved, rest), FALSE);
}

char *ucx_relocate_text(const char *text, const char *from, const char *to)
{
    return relocate(text, from, to, TEXT);
}

char *ucx_relocate_prompt(const char *prompt, const char *from, const char *to)
{
    return relocate(prompt, from, to, PROMPT);
}

char *ucx_relocate_command(const char *command, const char *from, const char *to)
{
    return relocate(command, from, to, COMMAND);
}
