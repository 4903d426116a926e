#include "settings/parse.h"

#include "base/embedded.h"
#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/paths.h"
#include "base/text.h"
#include "rights/inputs.h"

#include <string.h>

typedef struct {
    const char *suffix;
    double scale;
} Scale;

static gboolean refuse(const char *text, const char *expected, GError **error)
{
    g_autofree char *shown = ucx_text_line(text, 60);
    return ucx_fail(error, UCX_EXIT_USAGE, "\"%s\" is not %s", shown, expected);
}

gboolean ucx_value_bool(const char *text, gboolean *value, GError **error)
{
    static const char *const words[] = {"0", "1", "false", "true", "no", "yes", "off", "on", NULL};
    g_autofree char *lower = g_ascii_strdown(text, -1);
    int index = ucx_list_index(words, lower);
    if (index < 0)
        return refuse(text, "true or false", error);
    *value = index % 2;
    return TRUE;
}

static gboolean scaled(const char *text, const Scale *scales, double *value)
{
    if (!g_ascii_isdigit(*text) && !(*text == '.' && g_ascii_isdigit(text[1])))
        return FALSE;
    char *suffix;
    double number = g_ascii_strtod(text, &suffix);
    for (; scales->suffix; scales++) {
        *value = number * scales->scale;
        if (g_ascii_strcasecmp(suffix, scales->suffix) == 0)
            return *value < 1e15;
    }
    return FALSE;
}

gboolean ucx_value_count(const char *text, gint64 *value, GError **error)
{
    static const Scale scales[] = {{"", 1}, {"k", 1e3}, {"m", 1e6}, {"g", 1e9}, {NULL, 0}};
    double count;
    if (!scaled(text, scales, &count) || ABS(count - (double)(gint64)(count + 0.25)) > 1e-3)
        return refuse(text, "a whole number such as 8, 500k or 2m", error);
    *value = (gint64)(count + 0.25);
    return TRUE;
}

gboolean ucx_value_time(const char *text, gint64 *ms, GError **error)
{
    static const Scale scales[] = {{"", 1e3}, {"ms", 1}, {"s", 1e3}, {"m", 6e4}, {"h", 36e5}, {"d", 864e5}, {NULL, 0}};
    double time;
    if (!scaled(text, scales, &time))
        return refuse(text, "a time such as 90, 10m or 1h", error);
    *ms = (gint64)(time + 0.999);
    return TRUE;
}

GStrv ucx_value_list(const char *text)
{
    g_autoptr(cJSON) items = cJSON_CreateArray();
    int depth = 0;
    for (const char *start = text, *p = text;; p++) {
        depth += (*p == '{') - (*p == '}' && depth > 0);
        if (*p && (*p != ',' || depth > 0))
            continue;
        g_autofree char *item = g_strstrip(g_strndup(start, p - start));
        if (*item)
            cJSON_AddItemToArray(items, cJSON_CreateString(item));
        if (!*p)
            return ucx_json_to_list(items);
        start = p + 1;
    }
}

char *ucx_value_choice(const char *text, const char *choices, GError **error)
{
    g_auto(GStrv) names = g_strsplit(choices, "|", -1);
    if (ucx_list_has(names, text))
        return g_strdup(text);
    g_autofree char *listed = g_strjoinv(", ", names);
    g_autofree char *expected = g_strconcat("one of ", listed, NULL);
    refuse(text, expected, error);
    return NULL;
}

char *ucx_value_schema(const char *text, const char *base, GError **error)
{
    g_autofree char *path = NULL, *contents = NULL;
    if (g_str_equal(text, "verdict")) {
        text = ucx_embedded_text("schema/verdict.json");
    } else if (text[strspn(text, " \t\r\n")] != '{') {
        path = ucx_path_real(text, base);
        if (!(text = contents = ucx_input_read(path, NULL, error)))
            return NULL;
    }
    g_autoptr(cJSON) schema = ucx_json_parse(text, -1, error);
    if (!schema && path)
        g_prefix_error(error, "%s: ", path);
    return schema ? ucx_json_print(schema) : NULL;
}
