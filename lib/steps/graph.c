/* Reads and checks a graph, and words its outcome. schedule.c runs it. */
#include "steps/graph.h"

#include "base/embedded.h"
#include "base/error.h"
#include "base/text.h"
#include "settings/unit.h"
#include "steps/step.h"
#include "steps/template.h"

#include <string.h>

enum { LONG_PROMPT = 4096, STEPS_NAMED_IN_A_CYCLE = 12 };

void ucx_graph_free(UcxGraph *graph)
{
    g_hash_table_unref(graph->by_id);
    g_ptr_array_unref(graph->steps);
    cJSON_Delete(graph->defaults);
    g_free(graph);
}

guint ucx_graph_size(const UcxGraph *graph)
{
    return graph->steps->len;
}

static gboolean blame(const UcxStep *step, GError **error)
{
    g_prefix_error(error, "step \"%s\": ", step->id);
    return FALSE;
}

static gboolean add_step(UcxGraph *graph, const cJSON *json, gboolean literal, GError **error)
{
    guint place = graph->steps->len;
    if (!cJSON_IsObject(json))
        return ucx_fail(error, UCX_EXIT_USAGE, "step %u: expected a JSON object", place + 1);
    UcxStep *step = ucx_step_read(json, error);
    if (!step) {
        if (ucx_step_is_id(ucx_json_string(json, "id")))
            g_prefix_error(error, "step \"%s\": ", ucx_json_string(json, "id"));
        else
            g_prefix_error(error, "step %u: ", place + 1);
        return FALSE;
    }
    step->place = place;
    step->literal = literal;
    g_ptr_array_add(graph->steps, step);
    return g_hash_table_insert(graph->by_id, step->id, step) ||
           ucx_fail(error, UCX_EXIT_USAGE, "two steps have the id \"%s\"", step->id);
}

static gboolean link_step(UcxGraph *graph, UcxStep *step, GError **error)
{
    UCX_EACH_STRING (id, step->depends_on) {
        UcxStep *source = g_hash_table_lookup(graph->by_id, id);
        if (!source) {
            g_autofree gpointer *ids = g_hash_table_get_keys_as_array(graph->by_id, NULL);
            g_autofree char *hint = ucx_text_suggest(id, (const char *const *)ids, "");
            return ucx_fail(error, UCX_EXIT_USAGE, "depends_on: no step has the id \"%s\"%s", id, hint);
        }
        GPtrArray *dependents = source->dependents;
        if (dependents->len && dependents->pdata[dependents->len - 1] == step)
            continue;
        g_ptr_array_add(dependents, step);
        g_ptr_array_add(step->dependencies, source);
    }
    return TRUE;
}

static const UcxStep *stuck_dependency(const UcxStep *step, const guint *waits)
{
    const UcxStep *const *source = (const UcxStep *const *)step->dependencies->pdata;
    while (!waits[(*source)->place])
        source++;
    return *source;
}

/* Every step that still waits does so for another such step, so following them comes round to a cycle. */
static gboolean name_cycle(const UcxGraph *graph, const UcxStep *step, const guint *waits, GError **error)
{
    g_autofree gboolean *visited = g_new0(gboolean, graph->steps->len);
    for (; !visited[step->place]; step = stuck_dependency(step, waits))
        visited[step->place] = TRUE;
    g_autoptr(GString) path = g_string_new(step->id);
    guint length = 1;
    for (const UcxStep *at = step; (at = stuck_dependency(at, waits)) != step;)
        if (++length <= STEPS_NAMED_IN_A_CYCLE)
            g_string_append_printf(path, " -> %s", at->id);
    return ucx_fail(error, UCX_EXIT_USAGE, "depends_on makes a cycle: %s%s -> %s", path->str,
                    length > STEPS_NAMED_IN_A_CYCLE ? " -> …" : "", step->id);
}

static gboolean check_acyclic(const UcxGraph *graph, GError **error)
{
    g_autofree guint *waits = g_new(guint, graph->steps->len);
    g_autoptr(GPtrArray) ready = g_ptr_array_new();
    for (guint i = 0; i < graph->steps->len; i++) {
        UcxStep *step = graph->steps->pdata[i];
        waits[i] = step->dependencies->len;
        if (!waits[i])
            g_ptr_array_add(ready, step);
    }
    for (guint next = 0; next < ready->len; next++) {
        const GPtrArray *dependents = ((UcxStep *)ready->pdata[next])->dependents;
        for (guint i = 0; i < dependents->len; i++)
            if (--waits[((UcxStep *)dependents->pdata[i])->place] == 0)
                g_ptr_array_add(ready, dependents->pdata[i]);
    }
    for (guint i = 0; i < graph->steps->len; i++)
        if (waits[i])
            return name_cycle(graph, graph->steps->pdata[i], waits, error);
    return TRUE;
}

static gboolean fill(UcxGraph *graph, const cJSON *list, gboolean literal, GError **error)
{
    UCX_EACH_JSON (json, list)
        if (!add_step(graph, json, literal, error))
            return FALSE;
    for (guint i = 0; i < graph->steps->len; i++) {
        UcxStep *step = graph->steps->pdata[i];
        if (!link_step(graph, step, error) || !ucx_step_check_template(step, graph, error) ||
            !ucx_step_check_findings(step, graph, error))
            return blame(step, error);
    }
    return check_acyclic(graph, error);
}

static UcxGraph *build(const cJSON *list, gboolean literal, const cJSON *defaults, GError **error)
{
    g_autoptr(UcxGraph) graph = g_new(UcxGraph, 1);
    *graph = (UcxGraph){.steps = g_ptr_array_new_with_free_func((GDestroyNotify)ucx_step_free),
                        .by_id = g_hash_table_new(g_str_hash, g_str_equal),
                        .defaults = cJSON_Duplicate(defaults, TRUE)};
    return fill(graph, list, literal, error) ? g_steal_pointer(&graph) : NULL;
}

static const cJSON *list_of(const cJSON *input, GError **error)
{
    const cJSON *list = cJSON_IsObject(input) ? ucx_json_get(input, "steps") : input;
    if (!cJSON_IsArray(list) || !list->child)
        ucx_fail(error, UCX_EXIT_USAGE, "expected an array of at least one step, or an object with one as \"steps\"");
    else if (cJSON_GetArraySize(list) > UCX_MAX_STEPS)
        ucx_fail(error, UCX_EXIT_USAGE, "more steps than the limit of %d", UCX_MAX_STEPS);
    else
        return list;
    return NULL;
}

UcxGraph *ucx_graph_from_steps(const cJSON *input, const cJSON *defaults, GError **error)
{
    const cJSON *list = list_of(input, error);
    UCX_EACH_JSON (json, list)
        if (ucx_json_get(json, "id") || ucx_json_get(json, "depends_on") || ucx_json_get(json, "kind"))
            return build(list, FALSE, defaults, error);
    return list ? ucx_graph_from_panel(list, defaults, error) : NULL;
}

/* A member is known by its label if that can be an id, else as worker-N. */
static void name_members(cJSON *members)
{
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    guint place = 0;
    for (cJSON *member = members->child; member; member = member->next) {
        g_autofree char *numbered = g_strdup_printf("worker-%u", ++place);
        const char *label = ucx_json_string(member, "label");
        gboolean usable =
            ucx_step_is_id(label) && !g_str_has_prefix(label, "worker-") && g_hash_table_add(taken, (gpointer)label);
        if (cJSON_IsObject(member))
            ucx_dispatch_default(member, "id", usable ? label : numbered);
    }
}

UcxGraph *ucx_graph_from_panel(const cJSON *input, const cJSON *defaults, GError **error)
{
    g_autoptr(cJSON) members = cJSON_Duplicate(list_of(input, error), TRUE);
    if (!members)
        return NULL;
    UCX_EACH_JSON (member, members) {
        if (ucx_json_get(member, "depends_on") || ucx_json_get(member, "kind")) {
            ucx_fail(error, UCX_EXIT_USAGE, "a panel's members have no kind or depends_on; run them as steps");
            return NULL;
        }
    }
    name_members(members);
    return build(members, TRUE, defaults, error);
}

UcxGraph *ucx_graph_from_task(const char *task, gint64 workers, const cJSON *defaults, GError **error)
{
    g_autoptr(GKeyFile) table = ucx_embedded_table("steps/roles.ini");
    gsize count;
    g_auto(GStrv) roles = g_key_file_get_groups(table, &count);
    if (workers < 1 || workers > (gint64)count) {
        ucx_fail(error, UCX_EXIT_USAGE, "there are %zu roles: ask for 1 to %zu workers", count, count);
        return NULL;
    }
    if (!task[strspn(task, " \t\r\n")]) {
        ucx_fail(error, UCX_EXIT_USAGE, "the task is empty");
        return NULL;
    }
    g_autoptr(cJSON) members = cJSON_CreateArray();
    for (gint64 i = 0; i < workers; i++) {
        g_autofree char *title = g_key_file_get_string(table, roles[i], "title", NULL);
        g_autofree char *focus = g_key_file_get_string(table, roles[i], "focus", NULL);
        g_autofree char *prompt =
            ucx_text_fill(ucx_embedded_text("steps/role.md"), "task", task, "title", title, "focus", focus, NULL);
        cJSON *member = cJSON_CreateObject();
        cJSON_AddStringToObject(member, "id", roles[i]);
        cJSON_AddStringToObject(member, "prompt", prompt);
        cJSON_AddItemToArray(members, member);
    }
    return build(members, TRUE, defaults, error);
}

static gboolean check_fields(const UcxStep *step, const cJSON *defaults, const UcxSettings *run,
                             const UcxSettings *granted, GError **error)
{
    g_autoptr(cJSON) fields = ucx_step_fields(step, defaults);
    cJSON_AddStringToObject(fields, "prompt", step->kind == UCX_STEP_VERIFY ? step->id : step->prompt);
    g_autoptr(UcxUnit) unit = ucx_unit_new(run, granted, fields, error);
    return unit || blame(step, error);
}

gboolean ucx_graph_check(const UcxGraph *graph, const UcxSettings *run, const UcxSettings *granted, GError **error)
{
    /* Most steps set the same few fields, and a check looks at the disk. */
    g_autoptr(GHashTable) checked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    gint64 units = 0;
    for (guint i = 0; i < graph->steps->len; i++) {
        const UcxStep *step = graph->steps->pdata[i];
        gboolean is_new = g_hash_table_add(checked, ucx_json_print(step->fields));
        if ((is_new || (step->prompt && strlen(step->prompt) > LONG_PROMPT)) &&
            !check_fields(step, graph->defaults, run, granted, error))
            return FALSE;
        units += step->kind == UCX_STEP_VERIFY ? 0 : step->fanout;
    }
    return ucx_dispatch_check_room(run, units, "the steps need at least", error);
}

enum { BRIEF_FAILURES_BYTES = 1500, BRIEF_LINE_BYTES = 200 };

/* An answer as text, without the members that are empty. */
static void describe(GString *text, const cJSON *output)
{
    if (cJSON_IsArray(output)) {
        UCX_EACH_JSON (item, output) {
            g_autofree char *shown = cJSON_IsString(item) ? g_strdup(item->valuestring) : ucx_json_print(item);
            g_string_append_printf(text, "- %s\n", shown);
        }
    } else if (cJSON_IsObject(output)) {
        UCX_EACH_JSON (member, output) {
            if (cJSON_IsArray(member) && !member->child)
                continue;
            g_string_append_printf(text, "%s:%c", member->string, member->child ? '\n' : ' ');
            describe(text, member);
        }
    } else {
        g_autofree char *shown = ucx_template_show(output);
        g_string_append_printf(text, "%s\n", g_strchomp(shown));
    }
}

char *ucx_graph_brief(const UcxGraphOutcome *outcome)
{
    g_autoptr(GString) text = g_string_new(NULL);
    UCX_EACH_JSON (step, outcome->steps) {
        const char *error = ucx_json_string(step, "error"), *status = ucx_json_string(step, "status");
        g_autofree char *line =
            error && text->len < BRIEF_FAILURES_BYTES ? ucx_text_line(error, BRIEF_LINE_BYTES) : NULL;
        if (line)
            g_string_append_printf(text, "%s %s\n", g_str_equal(status, "ok") ? "partial" : status, line);
    }
    const cJSON *output = outcome->value->child;
    UCX_EACH_JSON (step, outcome->steps) {
        if (ucx_json_bool(step, "final") && !cJSON_IsNull(output)) {
            g_string_append_printf(text, "## %s\n", ucx_json_string(step, "label"));
            describe(text, output);
        }
        output = output->next;
    }
    return ucx_text_printable(text->str);
}
