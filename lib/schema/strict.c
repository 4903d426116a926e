/* The strict form of a schema: the root is an object, every object is closed, every member is required, and few
 * keywords are known. A rule that cannot be sent goes into the description, so that the model still reads it. */
#include "base/text.h"
#include "schema/internal.h"

#include <string.h>

#define WRAPPER "value"

/* What the service takes in one schema. */
enum { MAX_NESTING = 10, MAX_PROPERTIES = 5000, MAX_ENUM_VALUES = 1000 };

typedef struct {
    const UcxSchema *schema;
    UcxValidation *check;
    GPtrArray *defined; /* the targets of $ref; the Nth is dN under $defs */
    int properties, enum_values;
} Wire;

static const cJSON null_value = {.type = cJSON_NULL};

static cJSON *convert(Wire *wire, const cJSON *node, int nesting);

static gboolean has_shape(const cJSON *node)
{
    return ucx_json_get(node, "properties") || ucx_json_get(node, "items") || ucx_json_get(node, "enum") ||
           ucx_json_get(node, "const");
}

/* The one subschema that gives `node` its shape, or NULL. */
static const cJSON *delegate_of(const UcxSchema *schema, const cJSON *node)
{
    const cJSON *parts = ucx_json_get(node, "allOf"), *target = g_hash_table_lookup(schema->targets, node);
    if (has_shape(node) || (target && parts))
        return NULL;
    return parts && !parts->child->next ? parts->child : target;
}

/* The alternatives that give `node` its shape, or NULL. */
static const cJSON *choices_of(const cJSON *node)
{
    const cJSON *choices = ucx_json_get(node, ucx_json_get(node, "anyOf") ? "anyOf" : "oneOf");
    return has_shape(node) || ucx_json_get(node, "allOf") || ucx_json_get(node, "$ref") ? NULL : choices;
}

static void copy(cJSON *to, const cJSON *keyword)
{
    if (keyword)
        cJSON_AddItemToObject(to, keyword->string, cJSON_Duplicate(keyword, TRUE));
}

static cJSON *of_type(const char *type)
{
    cJSON *out = cJSON_CreateObject();
    cJSON_AddStringToObject(out, "type", type);
    return out;
}

static cJSON *or_null(cJSON *form)
{
    cJSON *out = cJSON_CreateObject(), *choices = cJSON_AddArrayToObject(out, "anyOf");
    cJSON_AddItemToArray(choices, form);
    cJSON_AddItemToArray(choices, of_type("null"));
    return out;
}

/* Whether `node`, or what applies in place of it, may want a member that `properties` lacks. */
static gboolean wants_others(const UcxSchema *schema, const cJSON *node, const cJSON *properties)
{
    if (ucx_json_get(node, "$ref") || ucx_json_get(node, "patternProperties") ||
        ucx_json_int(node, "minProperties") > cJSON_GetArraySize(properties))
        return TRUE;
    UCX_EACH_JSON (name, ucx_json_get(node, "required"))
        if (!ucx_json_get(properties, name->valuestring))
            return TRUE;
    UCX_EACH_JSON (property, ucx_json_get(node, "properties"))
        if (!ucx_json_get(properties, property->string))
            return TRUE;
    g_autoptr(GPtrArray) others = ucx_schema_in_place(schema, node);
    for (guint i = 0; i < others->len; i++)
        if (wants_others(schema, others->pdata[i], properties))
            return TRUE;
    return FALSE;
}

static gboolean add_members(Wire *wire, cJSON *out, const cJSON *node, int nesting)
{
    const cJSON *properties = ucx_json_get(node, "properties"), *others = ucx_json_get(node, "additionalProperties");
    wire->properties += cJSON_GetArraySize(properties);
    if ((others ? !cJSON_IsFalse(others) : !ucx_json_first(properties)) || nesting >= MAX_NESTING ||
        wire->properties > MAX_PROPERTIES || wants_others(wire->schema, node, properties))
        return FALSE;
    cJSON *members = cJSON_AddObjectToObject(out, "properties"), *names = cJSON_AddArrayToObject(out, "required");
    cJSON_AddFalseToObject(out, "additionalProperties");
    UCX_EACH_JSON (property, properties) {
        cJSON *form = convert(wire, property, nesting + 1);
        if (!form)
            return FALSE;
        gboolean as_it_is = ucx_schema_lists(ucx_json_get(node, "required"), property->string) ||
                            ucx_check_fits(wire->check, property, &null_value);
        cJSON_AddItemToObject(members, property->string, as_it_is ? form : or_null(form));
        cJSON_AddItemToArray(names, cJSON_CreateString(property->string));
    }
    return TRUE;
}

static gboolean add_items(Wire *wire, cJSON *out, const cJSON *node, int nesting)
{
    cJSON *form = ucx_json_get(node, "prefixItems") ? NULL : convert(wire, ucx_json_get(node, "items"), nesting);
    return form && cJSON_AddItemToObject(out, "items", form);
}

/* The service refuses an enum with a quotation mark or a new line in it. */
static gboolean is_plain(const cJSON *value)
{
    return cJSON_IsString(value) ? !strpbrk(value->valuestring, "\"\n")
                                 : !cJSON_IsArray(value) && !cJSON_IsObject(value);
}

/* Adds an enum of plain values, and their types if `out` has none. */
static gboolean add_values(Wire *wire, cJSON *out, const cJSON *node)
{
    const cJSON *only = ucx_json_get(node, "const");
    cJSON *values = cJSON_AddArrayToObject(out, "enum");
    g_autoptr(cJSON) types = cJSON_CreateArray();
    for (const cJSON *value = only ? only : ucx_json_get(node, "enum")->child; value;
         value = only ? NULL : value->next) {
        if (!is_plain(value) || ++wire->enum_values > MAX_ENUM_VALUES)
            return FALSE;
        const char *type = cJSON_IsString(value)   ? "string"
                           : cJSON_IsNumber(value) ? "number"
                           : cJSON_IsBool(value)   ? "boolean"
                                                   : "null";
        if (!ucx_schema_lists(types, type))
            cJSON_AddItemToArray(types, cJSON_CreateString(type));
        cJSON_AddItemToArray(values, cJSON_Duplicate(value, TRUE));
    }
    if (!ucx_json_get(out, "type"))
        cJSON_AddItemToObject(out, "type", cJSON_Duplicate(types->child->next ? types : types->child, TRUE));
    return TRUE;
}

static gboolean may_be(const cJSON *form, const char *type)
{
    return g_strcmp0(ucx_json_string(form, "type"), type) == 0 || ucx_schema_lists(ucx_json_get(form, "type"), type);
}

static cJSON *convert_typed(Wire *wire, const cJSON *node, int nesting)
{
    static const char *const bounds[] = {"minimum",    "maximum",  "exclusiveMinimum", "exclusiveMaximum",
                                         "multipleOf", "minItems", "maxItems",         NULL};
    g_autoptr(cJSON) out = cJSON_CreateObject();
    copy(out, ucx_json_get(node, "type"));
    if ((ucx_json_get(node, "enum") || ucx_json_get(node, "const")) && !add_values(wire, out, node))
        return NULL;
    if (!ucx_json_get(out, "type") && has_shape(node))
        cJSON_AddStringToObject(out, "type", ucx_json_get(node, "properties") ? "object" : "array");
    if (!ucx_json_get(out, "type") || (may_be(out, "object") && !add_members(wire, out, node, nesting)) ||
        (may_be(out, "array") && !add_items(wire, out, node, nesting)))
        return NULL;
    UCX_EACH_JSON (keyword, node)
        if (cJSON_IsNumber(keyword) && g_strv_contains(bounds, keyword->string))
            copy(out, keyword);
    return g_steal_pointer(&out);
}

static cJSON *convert_choices(Wire *wire, const cJSON *choices, int nesting)
{
    g_autoptr(cJSON) out = cJSON_CreateObject();
    cJSON *forms = cJSON_AddArrayToObject(out, "anyOf");
    UCX_EACH_JSON (choice, choices)
        if (!cJSON_AddItemToArray(forms, convert(wire, choice, nesting)))
            return NULL;
    return g_steal_pointer(&out);
}

static cJSON *refer(Wire *wire, const cJSON *target)
{
    guint index = wire->defined->len;
    if (!g_ptr_array_find(wire->defined, target, &index))
        g_ptr_array_add(wire->defined, (gpointer)target);
    g_autofree char *ref = g_strdup_printf("#/$defs/d%u", index);
    cJSON *out = cJSON_CreateObject();
    cJSON_AddStringToObject(out, "$ref", ref);
    return out;
}

/* Gives `out` the description of `node`, and in it the rules that were not sent. `used` is the keyword that was. */
static cJSON *describe(cJSON *out, const cJSON *node, const char *used)
{
    g_autoptr(cJSON) unsent = cJSON_CreateObject();
    UCX_EACH_JSON (keyword, node)
        if (ucx_schema_is_rule(keyword->string) && !g_str_equal(keyword->string, used) &&
            !g_str_equal(keyword->string, "type") && !ucx_json_get(out, keyword->string))
            copy(unsent, keyword);
    g_autofree char *rules = unsent->child ? ucx_json_print(unsent) : NULL;
    g_autofree char *text = ucx_text_fill(rules ? "{own} {inner} Must also fit: {rules}" : "{own} {inner}", "own",
                                          ucx_json_string(node, "description"), "inner",
                                          ucx_json_string(out, "description"), "rules", rules, NULL);
    if (!*g_strstrip(text))
        return out;
    if (ucx_json_get(out, "$ref")) { /* which may have nothing beside it */
        cJSON *around = cJSON_CreateObject();
        cJSON_AddItemToArray(cJSON_AddArrayToObject(around, "anyOf"), out);
        out = around;
    }
    ucx_json_set(out, "description", cJSON_CreateString(text));
    return out;
}

/* NULL if `node` has no strict form. */
static cJSON *convert(Wire *wire, const cJSON *node, int nesting)
{
    if (!cJSON_IsObject(node))
        return NULL;
    const cJSON *delegate = delegate_of(wire->schema, node), *choices = choices_of(node);
    gboolean refers = ucx_json_get(node, "$ref") != NULL;
    const char *used = delegate ? (refers ? "$ref" : "allOf") : choices ? choices->string : "const";
    /* The root must be an object itself, not a reference to one. */
    cJSON *out = delegate && refers && nesting ? refer(wire, delegate)
                 : delegate                    ? convert(wire, delegate, nesting)
                 : choices                     ? convert_choices(wire, choices, MAX(nesting, 1))
                                               : convert_typed(wire, node, nesting);
    out = out ? describe(out, node, used) : NULL;
    return out && ucx_json_bool(node, "nullable") ? or_null(out) : out;
}

static gboolean is_object(const UcxSchema *schema, const cJSON *node)
{
    if (ucx_json_bool(node, "nullable"))
        return FALSE;
    if (delegate_of(schema, node))
        return is_object(schema, delegate_of(schema, node));
    const char *type = ucx_json_string(node, "type");
    return !choices_of(node) &&
           (ucx_json_get(node, "type") ? g_strcmp0(type, "object") == 0 : ucx_json_get(node, "properties") != NULL);
}

static cJSON *wrap(cJSON *form)
{
    cJSON *out = of_type("object");
    cJSON_AddItemToObject(cJSON_AddObjectToObject(out, "properties"), WRAPPER, form);
    cJSON_AddItemToArray(cJSON_AddArrayToObject(out, "required"), cJSON_CreateString(WRAPPER));
    cJSON_AddFalseToObject(out, "additionalProperties");
    return out;
}

void ucx_schema_make_wire(UcxSchema *schema)
{
    g_autoptr(UcxValidation) check = ucx_check_new(schema, TRUE);
    g_autoptr(GPtrArray) defined = g_ptr_array_new();
    Wire wire = {.schema = schema, .check = check, .defined = defined};
    schema->wrapped = !is_object(schema, schema->root);
    g_autoptr(cJSON) root = convert(&wire, schema->root, schema->wrapped);
    if (root && schema->wrapped)
        root = wrap(root);
    cJSON *definitions = root && defined->len ? cJSON_AddObjectToObject(root, "$defs") : NULL;
    for (guint i = 0; definitions && i < defined->len; i++) {
        g_autofree char *name = g_strdup_printf("d%u", i);
        if (!cJSON_AddItemToObject(definitions, name, convert(&wire, defined->pdata[i], 1)))
            return;
    }
    schema->wire = g_steal_pointer(&root);
}

typedef struct {
    const UcxSchema *schema;
    UcxValidation *check;
    cJSON *removed; /* kept for as long as the check, which knows values by address */
} Undo;

static const cJSON *shape_for(Undo *undo, const cJSON *node, const cJSON *value)
{
    if (delegate_of(undo->schema, node))
        return shape_for(undo, delegate_of(undo->schema, node), value);
    UCX_EACH_JSON (choice, choices_of(node))
        if (ucx_check_fits(undo->check, choice, value))
            return shape_for(undo, choice, value);
    return node;
}

/* Removes each null that stands for a member left out. */
static void drop_nulls(Undo *undo, const cJSON *node, cJSON *value)
{
    if (!node || !value->child)
        return;
    node = shape_for(undo, node, value);
    for (cJSON *child = value->child, *next; child; child = next) {
        next = child->next;
        const cJSON *part = cJSON_IsArray(value) ? ucx_json_get(node, "items")
                                                 : ucx_json_get(ucx_json_get(node, "properties"), child->string);
        if (cJSON_IsObject(value) && cJSON_IsNull(child) &&
            !ucx_schema_lists(ucx_json_get(node, "required"), child->string) &&
            !ucx_check_fits(undo->check, part, &null_value))
            cJSON_AddItemToArray(undo->removed, cJSON_DetachItemViaPointer(value, child));
        else
            drop_nulls(undo, part, child);
    }
}

cJSON *ucx_schema_undo_wire(const UcxSchema *schema, cJSON *answer)
{
    g_autoptr(cJSON) removed = cJSON_CreateArray();
    if (schema->wrapped && ucx_json_get(answer, WRAPPER) && !answer->child->next) {
        cJSON_AddItemToArray(removed, answer);
        answer = cJSON_DetachItemViaPointer(answer, answer->child);
    }
    g_autoptr(UcxValidation) check = ucx_check_new(schema, TRUE);
    drop_nulls(&(Undo){schema, check, removed}, schema->root, answer);
    return answer;
}
