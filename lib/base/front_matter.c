#include "base/front_matter.h"

#include <string.h>

#define SEPARATORS ", \t\n[]\"'"

char *ucx_front_matter_split(const char *text, const char **body)
{
    const char *end = g_str_has_prefix(text, "---") ? strstr(text, "\n---") : NULL;
    *body = end ? end + 1 + strcspn(end + 1, "\n") : text;
    *body += strspn(*body, "\n");
    return end ? g_strndup(text, end - text) : NULL;
}

static void add_line(GString *value, const char *line, gsize length)
{
    char quote = '\0';
    for (gsize i = 0; i < length; i++) {
        gboolean starts_word = i == 0 || g_ascii_isspace(line[i - 1]);
        if (!quote && starts_word && line[i] == '#')
            break;
        if (line[i] == quote)
            quote = '\0';
        else if (!quote && starts_word && strchr("\"'", line[i]))
            quote = line[i];
        g_string_append_c(value, line[i]);
    }
    g_string_append_c(value, ' ');
}

char *ucx_front_matter_value(const char *matter, const char *key)
{
    g_autofree char *opening = g_strconcat("\n", key, ":", NULL);
    const char *line = matter ? strstr(matter, opening) : NULL;
    if (!line)
        return NULL;
    g_autoptr(GString) value = g_string_new(NULL);
    line += strlen(opening);
    line += strspn(line, " \t");
    if (*line == '>' || *line == '|')
        line += strcspn(line, "\n");
    do {
        gsize length = strcspn(line, "\n");
        add_line(value, line, length);
        line += length + (line[length] != '\0');
        /* Indented lines, items and a closing bracket go on with the value. */
    } while (*line && strchr(" \t\n-#]", *line));
    char *text = g_strstrip(value->str);
    gsize length = strlen(text);
    gboolean quoted = length > 1 && strchr("\"'", *text) && text[length - 1] == *text;
    if (length == (quoted ? 2 : 0) || g_str_equal(text, "null"))
        return NULL;
    return quoted ? g_strndup(text + 1, length - 2) : g_strdup(text);
}

GStrv ucx_front_matter_list(const char *matter, const char *key)
{
    g_autofree char *value = ucx_front_matter_value(matter, key);
    if (!value)
        return NULL;
    g_autoptr(GStrvBuilder) items = g_strv_builder_new();
    for (const char *start = value, *end; *(start += strspn(start, SEPARATORS)); start = end) {
        int depth = 0;
        for (end = start; *end && (depth > 0 || !strchr(SEPARATORS, *end)); end++)
            depth += (*end == '(' || *end == '{') - (*end == ')' || *end == '}');
        g_autofree char *item = g_strndup(start, end - start);
        if (!g_str_equal(item, "-"))
            g_strv_builder_add(items, item);
    }
    return g_strv_builder_end(items);
}
