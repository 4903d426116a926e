#include "work/relocate.h"

#include "base/text.h"

#include <string.h>

static gboolean continues_name(const char *p)
{
    return g_ascii_isalnum(*p) || *p == '_' || *p == '-' || (*p == '.' && g_ascii_isalnum(p[1]));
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

static char *relocate(const char *text, const char *from, const char *to, gboolean is_command)
{
    GString *moved = g_string_new(NULL);
    g_autofree char *word = is_command ? ucx_text_quote(to) : g_strdup(to);
    const char *rest = text;
    char quote = 0;
    for (const char *hit; !g_str_equal(from, to) && (hit = strstr(rest, from)); rest = hit + strlen(from)) {
        g_string_append_len(moved, rest, hit - rest);
        quote = open_quote(quote, rest, hit - rest);
        if (continues_name(hit + strlen(from)) || (hit > text && continues_name(hit - 1)))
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
    return relocate(text, from, to, FALSE);
}

char *ucx_relocate_command(const char *command, const char *from, const char *to)
{
    return relocate(command, from, to, TRUE);
}
