#include "base/relocate.h"

#include "base/text.h"

#include <string.h>

static gboolean continues_name(const char *p)
{
    return g_ascii_isalnum(*p) || *p == '_' || *p == '-' || (*p == '.' && g_ascii_isalnum(p[1]));
}

/* Whether an absolute path can begin at `p`: not so in ./app, @/app or x/app, but so in -isystem/app, file:///app and
 * after the \\n of a string. */
static gboolean starts_path(const char *text, const char *p)
{
    const char *word = p;
    while (word > text && (g_ascii_isalnum(word[-1]) || strchr("_.-", word[-1])))
        word--;
    char before = word > text ? word[-1] : ' ';
    if (word < p)
        return *word == '-' ? before != '/' : before == '\\' && p == word + 1;
    return before == '/' ? p - text >= 2 && strchr("/:", p[-2]) : !strchr("@~*)}", before);
}

/* Whether the path that goes on with `rest` is in `dir`. */
static gboolean is_in(const char *dir, const char *rest)
{
    g_autofree char *inner = g_strndup(rest, strcspn(rest, " \t\r\n\"'`,;:)]}>"));
    for (gsize end = strlen(inner); end && strchr(".!?", inner[end - 1]);)
        inner[--end] = '\0';
    g_autofree char *path = g_strconcat(dir, inner, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static gboolean is_surely_a_path(const char *text, const char *hit, const char *from)
{
    const char *rest = hit + strlen(from);
    return strchr(from + 1, '/') || (hit == text && !*rest) || (hit - text >= 3 && g_str_has_prefix(hit - 3, "cd ")) ||
           (*rest == '/' && (continues_name(rest + 1) || rest[1] == '.') && is_in(from, rest));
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
        const char *end = hit + strlen(from);
        if (continues_name(end) || !starts_path(text, hit) || (kind == TEXT && !is_surely_a_path(text, hit, from)) ||
            (kind == PROMPT && is_in(from, end) && !is_in(to, end)))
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
