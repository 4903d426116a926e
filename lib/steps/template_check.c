/* Checks a step's template and findings_path before anything runs, as far as its items and its dependencies' schemas
 * can tell. */
#include "base/error.h"
#include "base/text.h"
#include "steps/step.h"
#include "steps/template.h"

typedef struct {
    const UcxStep *step;
    const UcxGraph *graph;
    GHashTable *dependencies; /* id -> UcxStep */
} Scope;

/* Fails only where a closed object is sure to lack a member. */
static gboolean check_in_schema(const cJSON *schema, GStrv path, GError **error)
{
    UCX_EACH_STRING (part, path) {
        const cJSON *properties = ucx_json_get(schema, "properties"), *next = ucx_json_get(properties, part);
        if (!next && cJSON_IsFalse(ucx_json_get(schema, "additionalProperties")) &&
            !ucx_json_get(schema, "patternProperties"))
            return ucx_fail(error, UCX_EXIT_USAGE, "that step's schema has no \"%s\"", part);
        schema = properties ? next : ucx_json_get(schema, "items");
    }
    return TRUE;
}

static gboolean check_answer_path(const UcxStep *source, const cJSON *defaults, GStrv path, GError **error)
{
    g_autoptr(cJSON) fields = ucx_step_fields(source, defaults);
    const cJSON *schema = ucx_json_get(fields, "schema");
    if (*path && cJSON_IsNull(schema))
        return ucx_fail(error, UCX_EXIT_USAGE, "that step answers in free text; give it a schema");
    g_autoptr(cJSON) parsed = cJSON_IsString(schema) ? ucx_json_parse(schema->valuestring, -1, NULL) : NULL;
    return check_in_schema(parsed ? parsed : schema, path, error);
}

static gboolean check_output_path(const UcxStep *source, const cJSON *defaults, GStrv path, GError **error)
{
    if (!*path)
        return TRUE;
    if (source->kind != UCX_STEP_WORKER) {
        if (!g_ascii_isdigit(**path) && !g_str_equal(*path, "length"))
            return ucx_fail(error, UCX_EXIT_USAGE, "that step's output is an array; put an index before \"%s\"", *path);
        if (source->kind == UCX_STEP_VERIFY)
            return TRUE;
        path++;
    }
    return check_answer_path(source, defaults, path, error);
}

static gboolean check_steps_token(const Scope *scope, GStrv parts, GError **error)
{
    gboolean output = parts[1] && !g_strcmp0(parts[2], "output");
    if (!output && (!parts[1] || g_strcmp0(parts[2], "summary") != 0 || parts[3]))
        return ucx_fail(error, UCX_EXIT_USAGE, "write steps.ID.output, steps.ID.output.PATH or steps.ID.summary");
    const UcxStep *source = g_hash_table_lookup(scope->dependencies, parts[1]);
    if (!source)
        return ucx_fail(error, UCX_EXIT_USAGE, "\"%s\" is not in this step's depends_on", parts[1]);
    return check_output_path(source, scope->graph->defaults, parts + 3, error);
}

static gboolean check_item_token(const UcxStep *step, GStrv path, GError **error)
{
    if (step->kind != UCX_STEP_PARALLEL)
        return ucx_fail(error, UCX_EXIT_USAGE, "only a parallel step has an item");
    if (!step->items && *path && (!g_str_equal(*path, "index") || path[1]))
        return ucx_fail(error, UCX_EXIT_USAGE, "the items of a fanout have only an index");
    guint place = 0;
    UCX_EACH_JSON (item, step->items) {
        g_autofree char *shown = ucx_template_show_at(item, path, error);
        if (!shown) {
            g_prefix_error(error, "item %u: ", place);
            return FALSE;
        }
        place++;
    }
    return TRUE;
}

static gboolean check_token(const Scope *scope, GStrv parts, GError **error)
{
    static const char *const loop_tokens[] = {"round", "seen", "seen_json", "consecutive_dry", NULL};
    if (g_str_equal(parts[0], "steps"))
        return check_steps_token(scope, parts, error);
    if (g_str_equal(parts[0], "item"))
        return check_item_token(scope->step, parts + 1, error);
    if (parts[1] || ucx_list_index(loop_tokens, parts[0]) < 0)
        return ucx_fail(error, UCX_EXIT_USAGE, "unknown template; write \\{{ for literal braces");
    return scope->step->kind == UCX_STEP_LOOP || ucx_fail(error, UCX_EXIT_USAGE, "only a loop step has this");
}

static char *on_token(GStrv parts, gpointer data, GError **error)
{
    return check_token(data, parts, error) ? g_strdup("") : NULL;
}

/* A path that can lead nowhere would pass for a clean bill. */
gboolean ucx_step_check_findings(const UcxStep *step, const UcxGraph *graph, GError **error)
{
    if (step->kind != UCX_STEP_VERIFY)
        return TRUE;
    const UcxStep *source = g_hash_table_lookup(graph->by_id, step->findings_from);
    GStrv path = step->findings_path ? step->findings_path : (char *[]){"findings", NULL};
    if (source->kind == UCX_STEP_VERIFY || !*path)
        return TRUE;
    gboolean indexed = source->kind != UCX_STEP_WORKER && g_ascii_isdigit(**path);
    if (check_answer_path(source, graph->defaults, path + indexed, error))
        return TRUE;
    g_prefix_error(error, "findings_path cannot lead to findings of \"%s\": ", source->id);
    return FALSE;
}

gboolean ucx_step_check_template(const UcxStep *step, const UcxGraph *graph, GError **error)
{
    if (step->literal || !step->prompt)
        return TRUE;
    g_autoptr(GHashTable) dependencies = g_hash_table_new(g_str_hash, g_str_equal);
    UCX_EACH_STRING (id, step->depends_on)
        g_hash_table_insert(dependencies, (gpointer)id, g_hash_table_lookup(graph->by_id, id));
    g_autofree char *text = ucx_template_render(step->prompt, on_token, &(Scope){step, graph, dependencies}, error);
    return text != NULL;
}
