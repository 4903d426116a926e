#include "steps/template.h"

#include "base/error.h"
#include "base/text.h"

#include <string.h>

#define BLANKS " \t\r\n"

/* Appends what the double braces at `*at` stand for, and moves to the last character that this took. */
static gboolean render_token(GString *out, const char **at, UcxTokenFunc resolve, gpointer data, GError **error)
{
    const char *start = *at + 2 + strspn(*at + 2, BLANKS);
    g_autofree char *name = g_strndup(start, strcspn(start, BLANKS "{}[]():,=\"'"));
    const char *end = start + strlen(name) + strspn(start + strlen(name), BLANKS);
    gboolean closed = *name && end[0] == '}' && end[1] == '}';
    if (!closed && !g_str_has_prefix(name, "steps.") && !g_str_has_prefix(name, "item.") &&
        !g_str_equal(name, "item")) {
        g_string_append_c(out, '{');
        return TRUE;
    }
    g_autofree char *shown = ucx_text_line(name, 120);
    if (!closed)
        return ucx_fail(error, UCX_EXIT_USAGE, "{{%s is not closed by }}; a path is names and numbers between dots",
                        shown);
    g_auto(GStrv) parts = g_strsplit(name, ".", -1);
    g_autofree char *text = resolve(parts, data, error);
    if (!text) {
        g_prefix_error(error, "{{%s}}: ", shown);
        return FALSE;
    }
    g_string_append(out, text);
    *at = end + 1;
    return TRUE;
}

char *ucx_template_render(const char *pattern, UcxTokenFunc resolve, gpointer data, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (const char *p = pattern; *p; p++) {
        if (strncmp(p, "\\{{", 3) == 0) {
            g_string_append(out, "{{");
            p += 2;
        } else if (p[0] != '{' || p[1] != '{') {
            g_string_append_c(out, *p);
        } else if (!render_token(out, &p, resolve, data, error)) {
            return NULL;
        }
    }
    return g_string_free(g_steal_pointer(&out), FALSE);
}

const cJSON *ucx_template_find(const cJSON *value, GStrv path)
{
    UCX_EACH_STRING (part, path) {
        guint64 index;
        if (cJSON_IsArray(value) && g_ascii_string_to_unsigned(part, 10, 0, G_MAXINT, &index, NULL))
            value = cJSON_GetArrayItem(value, (int)index);
        else
            value = ucx_json_get(value, part);
    }
    return value;
}

static void append_indented(GString *out, const cJSON *value, int indent)
{
    if (!value->child) {
        g_autofree char *text = ucx_json_print(value);
        g_string_append(out, text);
        return;
    }
    gboolean named = cJSON_IsObject(value);
    g_string_append_c(out, named ? '{' : '[');
    UCX_EACH_JSON (member, value) {
        g_string_append_printf(out, "%s\n%*s", member == value->child ? "" : ",", indent + 2, "");
        if (named) {
            append_indented(out, &(cJSON){.type = cJSON_String, .valuestring = member->string}, 0);
            g_string_append(out, ": ");
        }
        append_indented(out, member, indent + 2);
    }
    g_string_append_printf(out, "\n%*s%c", indent, "", named ? '}' : ']');
}

char *ucx_template_show(const cJSON *value)
{
    if (cJSON_IsString(value))
        return g_strdup(value->valuestring);
    GString *out = g_string_new(NULL);
    append_indented(out, value, 0);
    return g_string_free(out, FALSE);
}

char *ucx_template_show_at(const cJSON *value, GStrv path, GError **error)
{
    for (; *path; path++) {
        if (cJSON_IsArray(value) && g_str_equal(*path, "length") && !path[1])
            return g_strdup_printf("%d", cJSON_GetArraySize(value));
        if (!(value = ucx_template_find(value, (char *[]){*path, NULL}))) {
            ucx_fail(error, UCX_EXIT_USAGE, "the value has no \"%s\"", *path);
            return NULL;
        }
    }
    return ucx_template_show(value);
}
