/* JSON Schema's patterns are JavaScript's, and GRegex runs PCRE's. */
#include "schema/internal.h"

#include <string.h>

/* PCRE counts its steps afresh at each starting place, and not at all within a repeat that it made possessive. So the
 * search is part of the pattern, and that optimisation is off. */
#define BOUNDED_SEARCH "(*LIMIT_MATCH=10000000)(*LIMIT_HEAP=65536)(*NO_AUTO_POSSESS)\\A(?s:.*?)(?:%s)"

/* GRegex gives these classes their Unicode meaning; in JavaScript they are ASCII. */
static const char *ascii_class(char letter)
{
    switch (letter) {
    case 'd':
        return "0-9";
    case 'D':
        return "\\x00-/:-\\x{10ffff}";
    case 'w':
        return "0-9A-Z_a-z";
    case 'W':
        return "\\x00-/:-@\\[-^`{-\\x{10ffff}";
    default:
        return NULL;
    }
}

static char *translate(const char *pattern)
{
    GString *out = g_string_new(NULL);
    gboolean in_class = FALSE;
    for (const char *p = pattern; *p; p++) {
        if (*p == '\\' && ascii_class(p[1])) {
            g_string_append_printf(out, in_class ? "%s" : "[%s]", ascii_class(*++p));
        } else if (g_str_has_prefix(p, "\\u") && strspn(p + 2, "0123456789abcdefABCDEF") >= 4) {
            g_string_append_printf(out, "\\x{%.4s}", p + 2);
            p += 5;
        } else if (*p == '\\' && p[1]) {
            g_string_append_len(out, p++, 2);
        } else if (!in_class && g_str_has_prefix(p, "[^]")) {
            g_string_append(out, "(?s:.)");
            p += 2;
        } else {
            in_class = *p == '[' || (in_class && *p != ']');
            g_string_append_c(out, *p);
        }
    }
    return g_string_free(out, FALSE);
}

GRegex *ucx_schema_pattern(const char *pattern, GError **error)
{
    g_autofree char *translated = translate(pattern);
    g_autoptr(GRegex) alone = g_regex_new(translated, 0, 0, error);
    g_autofree char *bounded = g_strdup_printf(BOUNDED_SEARCH, translated);
    return alone ? g_regex_new(bounded, G_REGEX_DOLLAR_ENDONLY, 0, error) : NULL;
}
