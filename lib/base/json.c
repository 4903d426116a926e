#include "base/json.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>

/* cJSON prints 15 digits; a number written with more keeps its text in `valuestring`. */
enum { EXACT_DIGITS = 15 };

typedef struct {
    char *mended;       /* a copy of the text, made at the first escape that cJSON cannot take */
    GHashTable *digits; /* ordinal of a long number -> its text */
    guint numbers;
} Scan;

static int escaped_unit(const char *p, const char *end)
{
    if (end - p < 6 || p[0] != '\\' || p[1] != 'u')
        return -1;
    int unit = 0;
    for (int i = 2; i < 6 && unit >= 0; i++)
        unit = g_ascii_isxdigit(p[i]) ? unit * 16 + g_ascii_xdigit_value(p[i]) : -1;
    return unit;
}

/* Returns the place of the quote that closes the string in which `p` stands. */
static const char *scan_string(Scan *scan, const char *text, const char *p, const char *end)
{
    for (; p < end && *p != '"'; p++) {
        if (*p != '\\')
            continue;
        int unit = escaped_unit(p, end);
        if (unit >> 10 == 0xd800 >> 10 && escaped_unit(p + 6, end) >> 10 == 0xdc00 >> 10) {
            p += 6;
        } else if (unit == 0 || unit >> 11 == 0xd800 >> 11) {
            if (!scan->mended)
                scan->mended = g_strndup(text, end - text);
            for (int i = 0; i < 4; i++)
                scan->mended[p - text + 2 + i] = "fffd"[i];
        }
        p++;
    }
    return p;
}

static const char *scan_number(Scan *scan, const char *start, const char *end)
{
    const char *p = start;
    while (p < end && (g_ascii_isdigit(*p) || strchr("+-.eE", *p)))
        p++;
    scan->numbers++;
    if (p - start > EXACT_DIGITS) {
        g_autofree char *digits = g_strndup(start, p - start);
        if (!scan->digits)
            scan->digits = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        if (g_regex_match_simple("^-?(0|[1-9]\\d*)(\\.\\d+)?([eE][-+]?\\d+)?$", digits, 0, 0))
            g_hash_table_insert(scan->digits, GUINT_TO_POINTER(scan->numbers), g_steal_pointer(&digits));
    }
    return p - 1;
}

static gboolean scan_text(Scan *scan, const char *text, const char *end, GError **error)
{
    int depth = 0;
    for (const char *p = text; p < end; p++) {
        if (*p == '"')
            p = scan_string(scan, text, p + 1, end);
        else if (*p == '-' || g_ascii_isdigit(*p))
            p = scan_number(scan, p, end);
        else if (*p == ']' || *p == '}')
            depth--;
        else if ((*p == '[' || *p == '{') && ++depth > UCX_MAX_JSON_DEPTH)
            return ucx_fail(error, UCX_EXIT_USAGE, "JSON is nested deeper than the limit of %d", UCX_MAX_JSON_DEPTH);
    }
    return TRUE;
}

static void keep_digits(cJSON *json, GHashTable *digits, guint *ordinal)
{
    if (cJSON_IsNumber(json)) {
        ++*ordinal;
        json->valuestring = g_strdup(g_hash_table_lookup(digits, GUINT_TO_POINTER(*ordinal)));
    }
    for (cJSON *child = json->child; child; child = child->next)
        keep_digits(child, digits, ordinal);
}

static void fail_at(const char *text, const char *at, const char *end, GError **error)
{
    guint line = 1;
    while (at > text && at < end && (*at & 0xc0) == 0x80)
        at--;
    for (const char *p = text; p < at; p++)
        line += *p == '\n';
    g_autofree char *rest = g_strndup(at, MIN(end - at, 64));
    g_autofree char *near = ucx_text_line(rest, 24);
    g_autofree char *where = line > 1 ? g_strdup_printf(" on its line %u", line) : g_strdup("");
    ucx_fail(error, UCX_EXIT_USAGE, "bad JSON%s %s%s", where, end - at > 1 ? "near: " : "at its end",
             end - at > 1 ? near : "");
}

static cJSON *parse_whole(const char *text, gsize length, GError **error)
{
    const char *stop = text, *end = text + length;
    g_autoptr(cJSON) json = cJSON_ParseWithLengthOpts(text, length, &stop, FALSE);
    while (json && stop < end && g_ascii_isspace(*stop))
        stop++;
    if (json && stop == end)
        return g_steal_pointer(&json);
    if (error)
        fail_at(text, stop, end, error);
    return NULL;
}

cJSON *ucx_json_parse(const char *text, gssize length, GError **error)
{
    gsize size = length < 0 ? strlen(text) : (gsize)length;
    if (!g_utf8_validate_len(text, size, NULL)) {
        ucx_fail(error, UCX_EXIT_USAGE, "not UTF-8 text");
        return NULL;
    }
    Scan scan = {0};
    gboolean shallow = scan_text(&scan, text, text + size, error);
    g_autofree char *mended = scan.mended;
    g_autoptr(GHashTable) digits = scan.digits;
    cJSON *json = shallow ? parse_whole(mended ? mended : text, size, error) : NULL;
    if (json && digits)
        keep_digits(json, digits, &(guint){0});
    return json;
}

cJSON *ucx_json_load(const char *dir, const char *name)
{
    gsize length;
    g_autofree char *text = ucx_file_get(dir, name, &length);
    return text ? ucx_json_parse(text, length, NULL) : NULL;
}

/* Finds the numbers that kept their digits, and with `convert` has cJSON print those. */
static gboolean long_numbers(cJSON *json, gboolean convert)
{
    gboolean found = cJSON_IsNumber(json) && json->valuestring;
    if (found && convert)
        json->type = cJSON_Raw;
    for (cJSON *child = json->child; child; child = child->next)
        found |= long_numbers(child, convert);
    return found;
}

char *ucx_json_print(const cJSON *json)
{
    g_autoptr(cJSON) exact = long_numbers((cJSON *)json, FALSE) ? cJSON_Duplicate(json, TRUE) : NULL;
    if (exact)
        long_numbers(exact, TRUE);
    g_autofree char *text = cJSON_PrintUnformatted(exact ? exact : json);
    return g_utf8_validate(text, -1, NULL) ? g_steal_pointer(&text) : g_utf8_make_valid(text, -1);
}

static int by_name(gconstpointer a, gconstpointer b)
{
    return strcmp((*(const cJSON *const *)a)->string, (*(const cJSON *const *)b)->string);
}

static cJSON *canonical_number(const cJSON *number)
{
    double value = number->valuedouble + 0.0; /* -0 becomes 0 */
    g_autofree char *text = number->valuestring && !strpbrk(number->valuestring, ".eE")
                                ? g_strdup(number->valuestring)
                                : g_strdup_printf(ABS(value) > 1e16 ? "%.0f" : "%.17g", value);
    return cJSON_CreateRaw(text);
}

static cJSON *canonical_copy(const cJSON *json)
{
    cJSON *copy = cJSON_IsNumber(json) ? canonical_number(json) : cJSON_Duplicate(json, FALSE);
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    UCX_EACH_JSON (member, json)
        g_ptr_array_add(members, (gpointer)member);
    if (cJSON_IsObject(json))
        g_ptr_array_sort(members, by_name);
    for (guint i = 0; i < members->len; i++) {
        const cJSON *member = members->pdata[i];
        if (cJSON_IsObject(json))
            cJSON_AddItemToObject(copy, member->string, canonical_copy(member));
        else
            cJSON_AddItemToArray(copy, canonical_copy(member));
    }
    return copy;
}

char *ucx_json_canonical(const cJSON *json)
{
    g_autoptr(cJSON) copy = canonical_copy(json);
    return ucx_json_print(copy);
}

void ucx_json_print_line(const cJSON *json)
{
    g_autofree char *line = ucx_json_print(json);
    puts(line);
    fflush(stdout);
}

const cJSON *ucx_json_first(const cJSON *parent)
{
    return parent ? parent->child : NULL;
}

const cJSON *ucx_json_get(const cJSON *object, const char *name)
{
    /* Reading a record looks for many absent names; their first letter rules out most without a call. */
    UCX_EACH_JSON (member, object)
        if (member->string && *member->string == *name && strcmp(member->string, name) == 0)
            return member;
    return NULL;
}

const char *ucx_json_string(const cJSON *object, const char *name)
{
    return cJSON_GetStringValue(ucx_json_get(object, name));
}

gint64 ucx_json_int(const cJSON *object, const char *name)
{
    const cJSON *member = ucx_json_get(object, name);
    return cJSON_IsNumber(member) ? (gint64)CLAMP(member->valuedouble, -1e15, 1e15) : 0;
}

gboolean ucx_json_bool(const cJSON *object, const char *name)
{
    return cJSON_IsTrue(ucx_json_get(object, name));
}

GStrv ucx_json_to_list(const cJSON *array)
{
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    gboolean any = FALSE;
    UCX_EACH_JSON (item, array) {
        if (cJSON_IsString(item)) {
            g_strv_builder_add(list, item->valuestring);
            any = TRUE;
        }
    }
    return any ? g_strv_builder_end(list) : NULL;
}

cJSON *ucx_json_from_list(char *const *list)
{
    cJSON *array = cJSON_CreateArray();
    UCX_EACH_STRING (item, list)
        cJSON_AddItemToArray(array, cJSON_CreateString(item));
    return array;
}

void ucx_json_add_string(cJSON *object, const char *name, const char *value)
{
    if (value && *value)
        cJSON_AddStringToObject(object, name, value);
}

void ucx_json_add_int(cJSON *object, const char *name, gint64 value)
{
    if (value)
        cJSON_AddNumberToObject(object, name, (double)value);
}

void ucx_json_add_bool(cJSON *object, const char *name, gboolean value)
{
    if (value)
        cJSON_AddTrueToObject(object, name);
}

void ucx_json_set(cJSON *object, const char *name, cJSON *value)
{
    cJSON_DeleteItemFromObjectCaseSensitive(object, name);
    if (value)
        cJSON_AddItemToObject(object, name, value);
}
