/* Reads a schema: checks the form of each keyword, follows each $ref, and compiles what validation needs. */
#include "base/embedded.h"
#include "base/error.h"
#include "base/text.h"
#include "schema/internal.h"

#include <math.h>
#include <string.h>

/* The longest chain of subschemas that apply to one value. */
enum { MAX_CHAIN = 64 };

typedef enum {
    FORM_ANY,
    FORM_TEXT,
    FORM_BOOL,
    FORM_NUMBER,
    FORM_BOUND, /* a number or, as in draft 4, a switch on the plain bound */
    FORM_POSITIVE,
    FORM_COUNT,
    FORM_ARRAY,
    FORM_NAMES,
    FORM_TYPES,
    FORM_SCHEMA,
    FORM_SCHEMAS,
    FORM_SCHEMA_OR_SCHEMAS,
    FORM_MAP,          /* names to schemas */
    FORM_DEPENDENCIES, /* names to schemas or to lists of names */
} Form;

static const char *const form_wanted[] = {
    [FORM_TEXT] = "a string",
    [FORM_BOOL] = "true or false",
    [FORM_NUMBER] = "a number",
    [FORM_BOUND] = "a number",
    [FORM_POSITIVE] = "a number above 0",
    [FORM_COUNT] = "a whole number, 0 or more",
    [FORM_ARRAY] = "an array that is not empty",
    [FORM_NAMES] = "an array of names",
    [FORM_TYPES] = "string, number, integer, boolean, null, array or object, or an array of those",
    [FORM_SCHEMA] = "a schema",
    [FORM_SCHEMAS] = "an array of schemas",
    [FORM_SCHEMA_OR_SCHEMAS] = "a schema, or an array of them",
    [FORM_MAP] = "an object of schemas",
    [FORM_DEPENDENCIES] = "an object of schemas or of arrays of names",
};

typedef enum {
    ROLE_RULE,
    ROLE_IN_PLACE, /* a rule whose subschemas apply to the value itself */
    ROLE_NOTE,
} Role;

typedef struct {
    const char *name;
    Form form;
    Role role;
} Keyword;

static const Keyword keywords[] = {
    {"type", FORM_TYPES, ROLE_RULE},
    {"enum", FORM_ARRAY, ROLE_RULE},
    {"const", FORM_ANY, ROLE_RULE},
    {"minimum", FORM_NUMBER, ROLE_RULE},
    {"maximum", FORM_NUMBER, ROLE_RULE},
    {"exclusiveMinimum", FORM_BOUND, ROLE_RULE},
    {"exclusiveMaximum", FORM_BOUND, ROLE_RULE},
    {"multipleOf", FORM_POSITIVE, ROLE_RULE},
    {"minLength", FORM_COUNT, ROLE_RULE},
    {"maxLength", FORM_COUNT, ROLE_RULE},
    {"pattern", FORM_TEXT, ROLE_RULE},
    {"format", FORM_TEXT, ROLE_RULE},
    {"items", FORM_SCHEMA_OR_SCHEMAS, ROLE_RULE},
    {"prefixItems", FORM_SCHEMAS, ROLE_RULE},
    {"additionalItems", FORM_SCHEMA, ROLE_RULE},
    {"minItems", FORM_COUNT, ROLE_RULE},
    {"maxItems", FORM_COUNT, ROLE_RULE},
    {"uniqueItems", FORM_BOOL, ROLE_RULE},
    {"contains", FORM_SCHEMA, ROLE_RULE},
    {"minContains", FORM_COUNT, ROLE_RULE},
    {"maxContains", FORM_COUNT, ROLE_RULE},
    {"properties", FORM_MAP, ROLE_RULE},
    {"patternProperties", FORM_MAP, ROLE_RULE},
    {"additionalProperties", FORM_SCHEMA, ROLE_RULE},
    {"propertyNames", FORM_SCHEMA, ROLE_RULE},
    {"required", FORM_NAMES, ROLE_RULE},
    {"minProperties", FORM_COUNT, ROLE_RULE},
    {"maxProperties", FORM_COUNT, ROLE_RULE},
    {"$ref", FORM_TEXT, ROLE_RULE},
    {"dependencies", FORM_DEPENDENCIES, ROLE_IN_PLACE},
    {"dependentRequired", FORM_DEPENDENCIES, ROLE_IN_PLACE},
    {"dependentSchemas", FORM_DEPENDENCIES, ROLE_IN_PLACE},
    {"allOf", FORM_SCHEMAS, ROLE_IN_PLACE},
    {"anyOf", FORM_SCHEMAS, ROLE_IN_PLACE},
    {"oneOf", FORM_SCHEMAS, ROLE_IN_PLACE},
    {"not", FORM_SCHEMA, ROLE_IN_PLACE},
    {"if", FORM_SCHEMA, ROLE_IN_PLACE},
    {"then", FORM_SCHEMA, ROLE_IN_PLACE},
    {"else", FORM_SCHEMA, ROLE_IN_PLACE},
    {"$defs", FORM_MAP, ROLE_NOTE},
    {"definitions", FORM_MAP, ROLE_NOTE},
    {"$schema", FORM_TEXT, ROLE_NOTE},
    {"$id", FORM_TEXT, ROLE_NOTE},
    {"$comment", FORM_TEXT, ROLE_NOTE},
    {"title", FORM_TEXT, ROLE_NOTE},
    {"description", FORM_TEXT, ROLE_NOTE},
    {"default", FORM_ANY, ROLE_NOTE},
    {"examples", FORM_ANY, ROLE_NOTE},
    {"deprecated", FORM_BOOL, ROLE_NOTE},
    {"readOnly", FORM_BOOL, ROLE_NOTE},
    {"writeOnly", FORM_BOOL, ROLE_NOTE},
    {"discriminator", FORM_ANY, ROLE_NOTE},
    {"example", FORM_ANY, ROLE_NOTE},
    {"contentEncoding", FORM_TEXT, ROLE_NOTE},
    {"contentMediaType", FORM_TEXT, ROLE_NOTE},
    {"contentSchema", FORM_ANY, ROLE_NOTE},
    {"errorMessage", FORM_ANY, ROLE_NOTE},
    {"markdownDescription", FORM_TEXT, ROLE_NOTE},
    {"nullable", FORM_BOOL, ROLE_NOTE}, /* it limits nothing, but lets null past the rules beside it */
};

static const Keyword *find_keyword(const char *name)
{
    static const Keyword extension = {"x-", FORM_ANY, ROLE_NOTE};
    for (gsize i = 0; i < G_N_ELEMENTS(keywords); i++)
        if (g_str_equal(keywords[i].name, name))
            return &keywords[i];
    return g_str_has_prefix(name, extension.name) ? &extension : NULL;
}

gboolean ucx_schema_is_rule(const char *keyword)
{
    return find_keyword(keyword)->role != ROLE_NOTE;
}

static cJSON_bool is_schema(const cJSON *json)
{
    return cJSON_IsObject(json) || cJSON_IsBool(json);
}

static cJSON_bool is_type(const cJSON *json)
{
    static const char *const types[] = {"string", "number", "integer", "boolean", "null", "array", "object", NULL};
    return cJSON_IsString(json) && g_strv_contains(types, json->valuestring);
}

static gboolean all(const cJSON *parent, cJSON_bool (*test)(const cJSON *))
{
    UCX_EACH_JSON (item, parent)
        if (!test(item))
            return FALSE;
    return TRUE;
}

static cJSON_bool is_dependency(const cJSON *json)
{
    return is_schema(json) || (cJSON_IsArray(json) && all(json, cJSON_IsString));
}

static gboolean has_form(const cJSON *json, Form form)
{
    gboolean number = cJSON_IsNumber(json) && isfinite(json->valuedouble), array = cJSON_IsArray(json);
    switch (form) {
    case FORM_TEXT:
        return cJSON_IsString(json);
    case FORM_BOOL:
        return cJSON_IsBool(json);
    case FORM_NUMBER:
        return number;
    case FORM_BOUND:
        return number || cJSON_IsBool(json);
    case FORM_POSITIVE:
        return number && json->valuedouble > 0;
    case FORM_COUNT:
        return number && json->valuedouble >= 0 && json->valuedouble == floor(json->valuedouble);
    case FORM_ARRAY:
        return array && json->child;
    case FORM_NAMES:
        return array && all(json, cJSON_IsString);
    case FORM_TYPES:
        return is_type(json) || (array && json->child && all(json, is_type));
    case FORM_SCHEMA:
        return is_schema(json);
    case FORM_SCHEMAS:
        return array && json->child && all(json, is_schema);
    case FORM_SCHEMA_OR_SCHEMAS:
        return is_schema(json) || (array && all(json, is_schema));
    case FORM_MAP:
        return cJSON_IsObject(json) && all(json, is_schema);
    case FORM_DEPENDENCIES:
        return cJSON_IsObject(json) && all(json, is_dependency);
    default:
        return TRUE;
    }
}

static void add_subschemas(GPtrArray *into, const cJSON *member, Form form)
{
    if (form == FORM_SCHEMA || (form == FORM_SCHEMA_OR_SCHEMAS && is_schema(member))) {
        g_ptr_array_add(into, (gpointer)member);
    } else if (form > FORM_SCHEMA) {
        UCX_EACH_JSON (item, member)
            if (is_schema(item))
                g_ptr_array_add(into, (gpointer)item);
    }
}

GPtrArray *ucx_schema_in_place(const UcxSchema *schema, const cJSON *node)
{
    GPtrArray *found = g_ptr_array_new();
    if (g_hash_table_contains(schema->targets, node))
        g_ptr_array_add(found, g_hash_table_lookup(schema->targets, node));
    UCX_EACH_JSON (member, node) {
        const Keyword *keyword = find_keyword(member->string);
        if (keyword->role == ROLE_IN_PLACE)
            add_subschemas(found, member, keyword->form);
    }
    return found;
}

/* What the JSON pointer in a URI fragment names, or NULL. */
static const cJSON *follow(const cJSON *root, const char *ref)
{
    g_autofree char *pointer = *ref == '#' ? g_uri_unescape_string(ref + 1, NULL) : NULL;
    if (!pointer || (*pointer && *pointer != '/'))
        return NULL;
    g_auto(GStrv) steps = g_strsplit(pointer, "/", -1);
    const cJSON *at = root;
    UCX_EACH_STRING (step, *pointer ? steps + 1 : NULL) {
        g_autoptr(GString) name = g_string_new(step);
        g_string_replace(name, "~1", "/", 0);
        g_string_replace(name, "~0", "~", 0);
        guint64 index;
        gboolean indexed = cJSON_IsArray(at) && g_ascii_string_to_unsigned(step, 10, 0, G_MAXINT, &index, NULL);
        at = indexed ? cJSON_GetArrayItem(at, (int)index) : ucx_json_get(at, name->str);
    }
    return at;
}

static gboolean add_pattern(UcxSchema *schema, const char *pattern, GError **error)
{
    if (g_hash_table_contains(schema->patterns, pattern))
        return TRUE;
    g_autoptr(GError) cause = NULL;
    GRegex *regex = ucx_schema_pattern(pattern, &cause);
    if (!regex)
        return ucx_fail(error, UCX_EXIT_USAGE, "bad pattern: %s", cause->message);
    return g_hash_table_insert(schema->patterns, (gpointer)pattern, regex);
}

/* One that is not in the table only describes. */
static void add_format(UcxSchema *schema, const char *format)
{
    if (g_hash_table_contains(schema->formats, format))
        return;
    g_auto(GStrv) lines = ucx_embedded_lines("schema/formats.txt");
    g_autoptr(GString) pattern = g_string_new(NULL);
    for (guint i = g_strv_length(lines); i-- > 0;) {
        char *name = lines[i], *gap = strchr(name, ' ');
        *gap = '\0';
        g_autofree char *part = g_strdup_printf("{%s}", name), *text = g_strdup_printf("(?:%s)", g_strchug(gap + 1));
        if (*name != '.' && g_str_equal(name, format))
            g_string_printf(pattern, "^%s$", part);
        g_string_replace(pattern, part, text, 0);
    }
    g_hash_table_insert(schema->formats, (gpointer)format,
                        pattern->len ? ucx_schema_pattern(pattern->str, NULL) : NULL);
}

static void add_choices(UcxSchema *schema, const cJSON *member, gboolean several)
{
    GHashTable *values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const cJSON *value = several ? member->child : member; value; value = several ? value->next : NULL)
        g_hash_table_add(values, ucx_json_canonical(value));
    g_hash_table_insert(schema->choices, (gpointer)member, values);
}

static gboolean add_target(UcxSchema *schema, const cJSON *node, const char *ref, GPtrArray *pending, GError **error)
{
    const cJSON *target = follow(schema->root, ref);
    if (!is_schema(target))
        return ucx_fail(error, UCX_EXIT_USAGE, "$ref \"%s\" names no schema in this one; use the form #/$defs/NAME",
                        ref);
    g_ptr_array_add(pending, (gpointer)target);
    return g_hash_table_insert(schema->targets, (gpointer)node, (gpointer)target);
}

static gboolean refuse_keyword(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(keywords) + 1] = {NULL};
    for (gsize i = 0; i < G_N_ELEMENTS(keywords); i++)
        names[i] = keywords[i].name;
    g_autofree char *hint = ucx_text_suggest(name, names, "");
    return ucx_fail(error, UCX_EXIT_USAGE, "the keyword \"%s\" is not enforced%s", name, *hint ? hint : "; remove it");
}

static gboolean read_keyword(UcxSchema *schema, const cJSON *node, const cJSON *member, GPtrArray *pending,
                             GError **error)
{
    const char *name = member->string;
    const Keyword *keyword = find_keyword(name);
    if (!keyword)
        return refuse_keyword(name, error);
    if (member != ucx_json_get(node, name))
        return ucx_fail(error, UCX_EXIT_USAGE, "\"%s\" is given twice", name);
    if (!has_form(member, keyword->form))
        return ucx_fail(error, UCX_EXIT_USAGE, "\"%s\" must be %s", name, form_wanted[keyword->form]);
    if (g_str_equal(name, "$id") && node != schema->root && *member->valuestring != '#')
        return ucx_fail(error, UCX_EXIT_USAGE, "the keyword \"$id\" is not enforced below the root; remove it");
    add_subschemas(pending, member, keyword->form);
    if (g_str_equal(name, "enum") || g_str_equal(name, "const"))
        add_choices(schema, member, keyword->form == FORM_ARRAY);
    UCX_EACH_JSON (property, g_str_equal(name, "patternProperties") ? member : NULL)
        if (!add_pattern(schema, property->string, error))
            return FALSE;
    if (g_str_equal(name, "pattern"))
        return add_pattern(schema, member->valuestring, error);
    if (g_str_equal(name, "format"))
        add_format(schema, member->valuestring);
    return !g_str_equal(name, "$ref") || add_target(schema, node, member->valuestring, pending, error);
}

/* Whether every chain of in-place subschemas from `node` is short. One that loops is not. `passed` has the greatest
 * depth at which each node was found good, which keeps the work linear. */
static gboolean chains_end(const UcxSchema *schema, const cJSON *node, guint depth, GHashTable *passed)
{
    if (depth <= GPOINTER_TO_UINT(g_hash_table_lookup(passed, node)))
        return TRUE;
    g_autoptr(GPtrArray) next = ucx_schema_in_place(schema, node);
    for (guint i = 0; i < next->len; i++)
        if (depth == MAX_CHAIN || !chains_end(schema, next->pdata[i], depth + 1, passed))
            return FALSE;
    g_hash_table_insert(passed, (gpointer)node, GUINT_TO_POINTER(depth));
    return TRUE;
}

static gboolean read_subschemas(UcxSchema *schema, GError **error)
{
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL), passed = g_hash_table_new(NULL, NULL);
    g_ptr_array_add(nodes, schema->root);
    for (guint i = 0; i < nodes->len; i++) {
        const cJSON *node = nodes->pdata[i];
        UCX_EACH_JSON (member, g_hash_table_add(seen, (gpointer)node) ? node : NULL) {
            if (read_keyword(schema, node, member, nodes, error))
                continue;
            if (node->string)
                g_prefix_error(error, "in \"%s\": ", node->string);
            return FALSE;
        }
    }
    for (guint i = 0; i < nodes->len; i++)
        if (!chains_end(schema, nodes->pdata[i], 1, passed))
            return ucx_fail(error, UCX_EXIT_USAGE,
                            "a $ref leads back to itself, or over %d schemas in a row apply to one value", MAX_CHAIN);
    return TRUE;
}

static void free_format(gpointer regex)
{
    if (regex)
        g_regex_unref(regex);
}

UcxSchema *ucx_schema_new(const char *json, GError **error)
{
    if (strlen(json) > UCX_MAX_SCHEMA_BYTES) {
        ucx_fail(error, UCX_EXIT_USAGE, "it is longer than the limit of %d KiB", UCX_MAX_SCHEMA_BYTES >> 10);
        return NULL;
    }
    g_autoptr(UcxSchema) schema = g_new0(UcxSchema, 1);
    schema->targets = g_hash_table_new(NULL, NULL);
    schema->patterns = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_regex_unref);
    schema->formats = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_format);
    schema->choices = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    schema->root = ucx_json_parse(json, -1, error);
    if (schema->root && !is_schema(schema->root))
        ucx_fail(error, UCX_EXIT_USAGE, "it must be a JSON object");
    if (!is_schema(schema->root) || !read_subschemas(schema, error))
        return NULL;
    ucx_schema_make_wire(schema);
    return g_steal_pointer(&schema);
}

void ucx_schema_free(UcxSchema *schema)
{
    if (!schema)
        return;
    g_hash_table_unref(schema->targets);
    g_hash_table_unref(schema->patterns);
    g_hash_table_unref(schema->formats);
    g_hash_table_unref(schema->choices);
    cJSON_Delete(schema->root);
    cJSON_Delete(schema->wire);
    g_free(schema);
}

const cJSON *ucx_schema_wire(const UcxSchema *schema)
{
    return schema->wire;
}

/* The JSON that is the whole of `answer`, or of its one fenced block. */
static cJSON *parse_answer(const char *answer, GError **error)
{
    cJSON *whole = ucx_json_parse(answer, -1, NULL);
    if (whole)
        return whole;
    const char *fence = strstr(answer, "```"), *body = fence ? strchr(fence, '\n') : NULL;
    const char *end = body ? g_strrstr(body, "```") : NULL;
    return end ? ucx_json_parse(body + 1, end - body - 1, error) : ucx_json_parse(answer, -1, error);
}

cJSON *ucx_schema_read_answer(const UcxSchema *schema, const char *answer, GError **error)
{
    g_autoptr(cJSON) value = parse_answer(answer, error);
    if (value && schema->wire)
        value = ucx_schema_undo_wire(schema, value);
    return value && ucx_schema_validate(schema, value, error) ? g_steal_pointer(&value) : NULL;
}
