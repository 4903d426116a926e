/* Enforces a schema that schema.c has read, in bounded time and depth. */
#include "base/error.h"
#include "base/text.h"
#include "schema/internal.h"

#include <math.h>
#include <string.h>
#include <time.h>

enum { MAX_CPU_SECONDS = 5, MAX_DEPTH = 1200, STEPS_BETWEEN_CLOCKS = 256, SHOWN_BYTES = 120 };

/* A value, and the way to it from the root. */
typedef struct Place {
    const cJSON *value;
    const struct Place *parent;
    int index; /* in an array; -1 in an object */
} Place;

/* Why a value does not fit: one byte for the depth of its place, then the message. */
typedef char Fault;

struct UcxValidation {
    const UcxSchema *schema;
    gboolean as_wire;
    GHashTable *verdicts; /* a $ref's target and a value -> its fault or NULL; without it, choices can multiply */
    char *gave_up;        /* why; this outranks any verdict, which `not` could have turned round */
    guint depth, steps;
    time_t deadline;
};

static Fault *check_node(UcxValidation *check, const cJSON *node, const Place *at);

gboolean ucx_schema_lists(const cJSON *array, const char *name)
{
    UCX_EACH_JSON (item, array)
        if (g_strcmp0(cJSON_GetStringValue(item), name) == 0)
            return TRUE;
    return FALSE;
}

static guint write_place(GString *out, const Place *at)
{
    guint depth = at->parent ? write_place(out, at->parent) : 0;
    if (!at->parent)
        g_string_append_c(out, '$');
    else if (at->index >= 0)
        g_string_append_printf(out, "[%d]", at->index);
    else
        g_string_append_printf(out, ".%.60s", at->value->string);
    return depth + 1;
}

G_GNUC_PRINTF(2, 3) static Fault *fault(const Place *at, const char *format, ...)
{
    GString *out = g_string_new(" ");
    guint depth = write_place(out, at);
    out->str[0] = (char)MIN(depth, G_MAXINT8);
    g_string_append_c(out, ' ');
    va_list args;
    va_start(args, format);
    g_string_append_vprintf(out, format, args);
    va_end(args);
    return g_string_free(out, FALSE);
}

/* The fault of breaking a keyword that speaks for itself. */
static Fault *breaks(const Place *at, const cJSON *keyword)
{
    g_autofree char *text = ucx_json_print(keyword), *shown = ucx_text_cut(text, SHOWN_BYTES);
    return fault(at, "breaks \"%s\": %s", keyword->string, shown);
}

static time_t cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec;
}

static gboolean may_go_on(UcxValidation *check, guint steps)
{
    if (!check->gave_up && check->depth > MAX_DEPTH)
        check->gave_up = g_strdup("it is nested too deeply for this schema");
    if (!check->gave_up && (check->steps += steps) >= STEPS_BETWEEN_CLOCKS) {
        check->steps = 0;
        if (cpu_seconds() > check->deadline)
            check->gave_up = g_strdup_printf("that took over %d seconds", MAX_CPU_SECONDS);
    }
    return !check->gave_up;
}

static gboolean matches(UcxValidation *check, GHashTable *regexes, const char *key, const char *text)
{
    g_autoptr(GError) error = NULL;
    gboolean found = may_go_on(check, STEPS_BETWEEN_CLOCKS) &&
                     g_regex_match_full(g_hash_table_lookup(regexes, key), text, -1, 0, 0, NULL, &error);
    if (error)
        check->gave_up = g_strdup_printf("the pattern %s needs too many steps", key);
    return found;
}

static gboolean fits(UcxValidation *check, const cJSON *node, const Place *at)
{
    g_autofree Fault *found = check_node(check, node, at);
    return !found;
}

static const char *type_of(const cJSON *value)
{
    if (cJSON_IsNumber(value))
        return value->valuedouble == floor(value->valuedouble) ? "integer" : "number";
    if (cJSON_IsString(value) || cJSON_IsBool(value))
        return cJSON_IsString(value) ? "string" : "boolean";
    return cJSON_IsArray(value) ? "array" : cJSON_IsObject(value) ? "object" : "null";
}

static gboolean allows_type(const cJSON *types, const char *type)
{
    return cJSON_IsString(types) ? g_str_equal(types->valuestring, type) : ucx_schema_lists(types, type);
}

static Fault *check_kind(UcxValidation *check, const cJSON *node, const Place *at)
{
    const cJSON *types = ucx_json_get(node, "type");
    if (types && !allows_type(types, type_of(at->value)) &&
        !(cJSON_IsNumber(at->value) && allows_type(types, "number"))) {
        g_autofree char *wanted = ucx_json_print(types);
        return fault(at, "must have the type %s, not %s", wanted, type_of(at->value));
    }
    if (check->as_wire && !types && cJSON_IsNull(at->value) &&
        (ucx_json_get(node, "properties") || ucx_json_get(node, "items")))
        return fault(at, "is not allowed"); /* the wire form infers the type */
    UCX_EACH_JSON (keyword, node) {
        GHashTable *values = g_hash_table_lookup(check->schema->choices, keyword);
        g_autofree char *value = values ? ucx_json_canonical(at->value) : NULL;
        if (values && !g_hash_table_contains(values, value))
            return breaks(at, keyword);
    }
    return NULL;
}

static Fault *check_range(const cJSON *node, const Place *at, double amount, const char *least, const char *most)
{
    const cJSON *low = ucx_json_get(node, least), *high = ucx_json_get(node, most);
    if (low && amount < low->valuedouble)
        return breaks(at, low);
    return high && amount > high->valuedouble ? breaks(at, high) : NULL;
}

/* Whether `number` is not beyond the exclusive bound `name`, on the side that `sign` gives. */
static gboolean touches(const cJSON *node, const char *name, const char *plain, double number, int sign)
{
    const cJSON *bound = ucx_json_get(node, ucx_json_bool(node, name) ? plain : name);
    return cJSON_IsNumber(bound) && sign * number <= sign * bound->valuedouble;
}

static Fault *check_number(const cJSON *node, const Place *at)
{
    double number = at->value->valuedouble;
    const cJSON *step = ucx_json_get(node, "multipleOf");
    double times = step ? number / step->valuedouble : 0;
    if (!isfinite(number))
        return fault(at, "is too large a number");
    if (step && (!isfinite(times) || fabs(times - round(times)) > fabs(times) * 4 * DBL_EPSILON))
        return breaks(at, step);
    if (touches(node, "exclusiveMinimum", "minimum", number, 1))
        return breaks(at, ucx_json_get(node, "exclusiveMinimum"));
    if (touches(node, "exclusiveMaximum", "maximum", number, -1))
        return breaks(at, ucx_json_get(node, "exclusiveMaximum"));
    return check_range(node, at, number, "minimum", "maximum");
}

static Fault *check_string(UcxValidation *check, const cJSON *node, const Place *at)
{
    const char *text = at->value->valuestring;
    const cJSON *pattern = ucx_json_get(node, "pattern"), *format = ucx_json_get(node, "format");
    if (pattern && !matches(check, check->schema->patterns, pattern->valuestring, text))
        return breaks(at, pattern);
    if (format && g_hash_table_lookup(check->schema->formats, format->valuestring) &&
        !matches(check, check->schema->formats, format->valuestring, text))
        return breaks(at, format);
    return check_range(node, at, g_utf8_strlen(text, -1), "minLength", "maxLength");
}

static Fault *check_array(UcxValidation *check, const cJSON *node, const Place *at)
{
    const cJSON *items = ucx_json_get(node, "items"), *contains = ucx_json_get(node, "contains");
    const cJSON *prefix = ucx_json_first(cJSON_IsArray(items) ? items : ucx_json_get(node, "prefixItems"));
    const cJSON *rest = cJSON_IsArray(items) ? ucx_json_get(node, "additionalItems") : items;
    g_autoptr(GHashTable) seen =
        ucx_json_bool(node, "uniqueItems") ? g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) : NULL;
    int count = 0, contained = 0;
    UCX_EACH_JSON (item, at->value) {
        Place place = {item, at, count++};
        Fault *found = check_node(check, prefix ? prefix : rest, &place);
        if (found)
            return found;
        if (seen && !g_hash_table_add(seen, ucx_json_canonical(item)))
            return fault(&place, "repeats an earlier item");
        contained += contains && fits(check, contains, &place);
        prefix = prefix ? prefix->next : NULL;
    }
    if (contains && !contained && !ucx_json_get(node, "minContains"))
        return breaks(at, contains);
    Fault *found = contains ? check_range(node, at, contained, "minContains", "maxContains") : NULL;
    return found ? found : check_range(node, at, count, "minItems", "maxItems");
}

static Fault *check_member(UcxValidation *check, const cJSON *node, const Place *at)
{
    const cJSON *properties = ucx_json_get(node, "properties"), *names = ucx_json_get(node, "propertyNames");
    const cJSON *declared = ucx_json_get(properties, at->value->string);
    if (check->as_wire && properties && !declared)
        return fault(at, "is not allowed");
    if (check->as_wire && cJSON_IsNull(at->value) &&
        !ucx_schema_lists(ucx_json_get(node, "required"), at->value->string))
        return NULL;
    cJSON name = {.type = cJSON_String, .string = at->value->string, .valuestring = at->value->string};
    if (names && !fits(check, names, &(Place){&name, at->parent, -1}))
        return breaks(at, names);
    Fault *found = check_node(check, declared, at);
    UCX_EACH_JSON (patterned, ucx_json_get(node, "patternProperties")) {
        if (!found && matches(check, check->schema->patterns, patterned->string, name.valuestring)) {
            declared = patterned;
            found = check_node(check, patterned, at);
        }
    }
    return declared ? found : check_node(check, ucx_json_get(node, "additionalProperties"), at);
}

static Fault *check_present(const cJSON *names, const Place *at)
{
    UCX_EACH_JSON (name, names)
        if (!ucx_json_get(at->value, name->valuestring))
            return fault(at, "lacks the member \"%s\"", name->valuestring);
    return NULL;
}

static Fault *check_object(UcxValidation *check, const cJSON *node, const Place *at)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    Fault *found = check_present(ucx_json_get(node, "required"), at);
    for (const cJSON *member = at->value->child; member && !found; member = member->next) {
        Place place = {member, at, -1};
        found = g_hash_table_add(seen, member->string) ? check_member(check, node, &place)
                                                       : fault(&place, "is given twice");
    }
    if (found || check->as_wire)
        return found;
    UCX_EACH_JSON (keyword, node)
        UCX_EACH_JSON (needs, g_str_has_prefix(keyword->string, "dependen") ? keyword : NULL)
            if (!found && g_hash_table_contains(seen, needs->string))
                found = cJSON_IsArray(needs) ? check_present(needs, at) : check_node(check, needs, at);
    return found ? found : check_range(node, at, g_hash_table_size(seen), "minProperties", "maxProperties");
}

/* When no choice fits, the fault that lies deepest is likely that of the one that was meant. */
static Fault *check_choices(UcxValidation *check, const cJSON *choices, gboolean only_one, const Place *at)
{
    g_autofree Fault *deepest = NULL;
    int fitting = 0;
    UCX_EACH_JSON (choice, choices) {
        g_autofree Fault *found = check_node(check, choice, at);
        if (!found && !only_one)
            return NULL;
        fitting += !found;
        if (found && (!deepest || *found > *deepest)) {
            g_free(deepest);
            deepest = g_steal_pointer(&found);
        }
    }
    if (fitting > 1)
        return fault(at, "fits %d choices of \"oneOf\"", fitting);
    if (fitting || !deepest || g_str_has_suffix(deepest, " choice)"))
        return fitting ? NULL : g_steal_pointer(&deepest);
    return g_strdup_printf("%s (or must fit another \"%s\" choice)", deepest, choices->string);
}

static Fault *check_target(UcxValidation *check, const cJSON *target, const Place *at)
{
    /* A member's name is checked as a value on the stack, whose address says nothing; its text's address does. */
    gconstpointer pair[] = {target, cJSON_IsString(at->value) ? (gconstpointer)at->value->valuestring : at->value};
    g_autoptr(GBytes) key = g_bytes_new(pair, sizeof pair);
    gpointer verdict;
    if (!g_hash_table_lookup_extended(check->verdicts, key, NULL, &verdict)) {
        verdict = check_node(check, target, at);
        g_hash_table_insert(check->verdicts, g_steal_pointer(&key), verdict);
    }
    return g_strdup(verdict);
}

static Fault *check_in_place(UcxValidation *check, const cJSON *node, const Place *at)
{
    const cJSON *target = g_hash_table_lookup(check->schema->targets, node);
    const cJSON *negated = ucx_json_get(node, "not"), *condition = ucx_json_get(node, "if");
    Fault *found = target ? check_target(check, target, at) : NULL;
    for (const cJSON *part = ucx_json_first(ucx_json_get(node, "allOf")); part && !found; part = part->next)
        found = check_node(check, part, at);
    if (!found)
        found = check_choices(check, ucx_json_get(node, "anyOf"), FALSE, at);
    if (!found)
        found = check_choices(check, ucx_json_get(node, "oneOf"), !check->as_wire, at);
    if (found || check->as_wire)
        return found;
    if (negated && fits(check, negated, at))
        return breaks(at, negated);
    return condition ? check_node(check, ucx_json_get(node, fits(check, condition, at) ? "then" : "else"), at) : NULL;
}

/* NULL if the value fits `node`, which may be NULL. */
static Fault *check_node(UcxValidation *check, const cJSON *node, const Place *at)
{
    if (cJSON_IsFalse(node) || !may_go_on(check, 1))
        return fault(at, "is not allowed");
    if (!cJSON_IsObject(node) || (cJSON_IsNull(at->value) && ucx_json_bool(node, "nullable")))
        return NULL;
    check->depth++;
    Fault *found = check_kind(check, node, at);
    if (!found && cJSON_IsNumber(at->value))
        found = check_number(node, at);
    else if (!found && cJSON_IsString(at->value))
        found = check_string(check, node, at);
    else if (!found && cJSON_IsArray(at->value))
        found = check_array(check, node, at);
    else if (!found && cJSON_IsObject(at->value))
        found = check_object(check, node, at);
    if (!found)
        found = check_in_place(check, node, at);
    check->depth--;
    return found;
}

UcxValidation *ucx_check_new(const UcxSchema *schema, gboolean as_wire)
{
    UcxValidation *check = g_new(UcxValidation, 1);
    *check = (UcxValidation){
        .schema = schema,
        .as_wire = as_wire,
        .verdicts = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free),
        .deadline = cpu_seconds() + MAX_CPU_SECONDS,
    };
    return check;
}

void ucx_check_free(UcxValidation *check)
{
    g_hash_table_unref(check->verdicts);
    g_free(check->gave_up);
    g_free(check);
}

gboolean ucx_check_fits(UcxValidation *check, const cJSON *node, const cJSON *value)
{
    return fits(check, node, &(Place){.value = value});
}

gboolean ucx_schema_validate(const UcxSchema *schema, const cJSON *value, GError **error)
{
    g_autoptr(UcxValidation) check = ucx_check_new(schema, FALSE);
    g_autofree Fault *found = check_node(check, schema->root, &(Place){.value = value});
    if (!found && !check->gave_up)
        return TRUE;
    g_autofree char *line = ucx_text_line(check->gave_up ? check->gave_up : found + 1, 400);
    return ucx_fail(error, UCX_EXIT_FAILED, "%s%s", check->gave_up ? "gave up checking the answer: " : "", line);
}
