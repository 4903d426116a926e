#include "steps/step.h"

#include "base/embedded.h"
#include "base/error.h"
#include "base/text.h"
#include "steps/rounds.h"
#include "steps/vote.h"

#include <string.h>

static const char *const kind_names[] = {"worker", "parallel", "verify", "loop", NULL};

enum { ANY_KIND = -1 };

/* The fields that are a step's rather than its units'. */
static const struct {
    const char *name;
    int kind;
} step_fields[] = {
    {"id", ANY_KIND},
    {"kind", ANY_KIND},
    {"prompt", ANY_KIND},
    {"label", ANY_KIND},
    {"description", ANY_KIND},
    {"depends_on", ANY_KIND},
    {"executor", ANY_KIND},
    {"items", UCX_STEP_PARALLEL},
    {"fanout", UCX_STEP_PARALLEL},
    {"findings_from", UCX_STEP_VERIFY},
    {"findings_path", UCX_STEP_VERIFY},
    {"skeptics", UCX_STEP_VERIFY},
    {"lenses", UCX_STEP_VERIFY},
    {"context", UCX_STEP_VERIFY},
    {"dry_rounds", UCX_STEP_LOOP},
    {"max_rounds", UCX_STEP_LOOP},
    {"dedupe_findings", UCX_STEP_LOOP},
    {"dedupe", UCX_STEP_LOOP},
    {"dedupeFindings", UCX_STEP_LOOP},
};

void ucx_step_free(UcxStep *step)
{
    g_free(step->id);
    g_free(step->label);
    g_free(step->prompt);
    cJSON_Delete(step->fields);
    g_strfreev(step->depends_on);
    g_ptr_array_unref(step->dependencies);
    g_ptr_array_unref(step->dependents);
    cJSON_Delete(step->items);
    g_free(step->findings_from);
    g_strfreev(step->findings_path);
    g_strfreev(step->lenses);
    g_free(step);
}

gboolean ucx_step_is_id(const char *text)
{
    return text && *text && !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-")];
}

static const cJSON *given(const cJSON *json, const char *name)
{
    const cJSON *member = ucx_json_get(json, name);
    return cJSON_IsNull(member) ? NULL : member;
}

static gboolean expected(const char *name, const char *what, GError **error)
{
    return ucx_fail(error, UCX_EXIT_USAGE, "field \"%s\": expected %s", name, what);
}

static gboolean read_text(const cJSON *json, const char *name, char **text, GError **error)
{
    *text = g_strdup(ucx_json_string(json, name));
    return *text || !given(json, name) || expected(name, "a string", error);
}

static gboolean read_list(const cJSON *json, const char *name, GStrv *list, GError **error)
{
    const cJSON *member = given(json, name);
    gboolean fits = !member || cJSON_IsArray(member);
    UCX_EACH_JSON (item, member)
        fits &= cJSON_IsString(item);
    *list = ucx_json_to_list(member);
    return fits || expected(name, "an array of strings", error);
}

/* Leaves `*count` as it is if the field is absent. */
static gboolean read_count(const cJSON *json, const char *name, int most, gint64 *count, GError **error)
{
    const cJSON *member = given(json, name);
    if (!member)
        return TRUE;
    *count = ucx_json_int(json, name);
    if (*count >= 1 && *count <= most && (double)*count == member->valuedouble)
        return TRUE;
    return ucx_fail(error, UCX_EXIT_USAGE, "field \"%s\": expected a whole number from 1 to %d", name, most);
}

static gboolean read_choice(const cJSON *json, const char *name, const char *const *names, int *index, GError **error)
{
    *index = given(json, name) ? ucx_list_index(names, ucx_json_string(json, name)) : 0;
    if (*index >= 0)
        return TRUE;
    g_autofree char *listed = g_strjoinv(", ", (char **)names);
    return ucx_fail(error, UCX_EXIT_USAGE, "field \"%s\": expected one of %s", name, listed);
}

static gboolean read_parallel(UcxStep *step, const cJSON *json, GError **error)
{
    const cJSON *items = given(json, "items");
    if (!items)
        return read_count(json, "fanout", UCX_MAX_STEPS, &step->fanout, error);
    step->items = cJSON_Duplicate(items, TRUE);
    step->fanout = cJSON_GetArraySize(items);
    return cJSON_IsArray(items) || expected("items", "an array", error);
}

static gboolean read_verify(UcxStep *step, const cJSON *json, GError **error)
{
    g_autofree char *path = NULL;
    if (!read_text(json, "context", &step->prompt, error) || !read_text(json, "findings_path", &path, error) ||
        !read_text(json, "findings_from", &step->findings_from, error) ||
        !read_list(json, "lenses", &step->lenses, error) ||
        !read_count(json, "skeptics", UCX_MAX_SKEPTICS, &step->skeptics, error))
        return FALSE;
    step->findings_path = path ? g_strsplit(path, ".", -1) : NULL;
    return ucx_list_has(step->depends_on, step->findings_from) ||
           expected("findings_from", "the id of a step in its depends_on", error);
}

static gboolean read_loop(UcxStep *step, const cJSON *json, GError **error)
{
    static const char *const spellings[] = {"dedupe_findings", "dedupe", "dedupeFindings", NULL};
    UCX_EACH_STRING (name, spellings) {
        if (given(json, name) && !cJSON_IsBool(given(json, name)))
            return expected(name, "true or false", error);
        step->dedupe |= ucx_json_bool(json, name);
    }
    return read_count(json, "dry_rounds", UCX_MAX_STEPS, &step->dry_rounds, error) &&
           read_count(json, "max_rounds", UCX_MAX_STEPS, &step->max_rounds, error);
}

static gboolean read_kind(UcxStep *step, const cJSON *json, GError **error)
{
    if (step->kind == UCX_STEP_VERIFY)
        return read_verify(step, json, error);
    if (!read_text(json, "prompt", &step->prompt, error))
        return FALSE;
    if (!step->prompt || !step->prompt[strspn(step->prompt, " \t\r\n")])
        return ucx_fail(error, UCX_EXIT_USAGE, "field \"prompt\" is missing or empty");
    if (step->kind == UCX_STEP_PARALLEL)
        return read_parallel(step, json, error);
    return step->kind != UCX_STEP_LOOP || read_loop(step, json, error);
}

/* Any other field is left for ucx_unit_new to judge. */
static gboolean take_unit_field(UcxStep *step, const cJSON *member, GError **error)
{
    static const char *const graph_made[] = {"after", "needs", "interim", NULL};
    const char *name = member->string, *names[G_N_ELEMENTS(step_fields) + 1] = {NULL};
    gboolean is_setting = ucx_setting_find(name, UCX_USE_FIELD) >= 0;
    for (gsize i = 0; i < G_N_ELEMENTS(step_fields); i++) {
        int kind = step_fields[i].kind;
        names[i] = step_fields[i].name;
        if (!g_str_equal(name, names[i]))
            continue;
        if (kind == ANY_KIND || kind == (int)step->kind || cJSON_IsNull(member))
            return TRUE;
        if (!is_setting)
            return ucx_fail(error, UCX_EXIT_USAGE, "field \"%s\" needs \"kind\":\"%s\"", name, kind_names[kind]);
    }
    if (ucx_list_index(graph_made, name) >= 0)
        return ucx_fail(error, UCX_EXIT_USAGE, "field \"%s\" is not for steps; order them with depends_on", name);
    g_autofree char *hint = is_setting ? NULL : ucx_text_suggest(name, names, "");
    if (hint && *hint)
        return ucx_fail(error, UCX_EXIT_USAGE, "unknown field \"%s\"%s", name, hint);
    if (!cJSON_IsNull(member) || g_str_equal(name, "schema"))
        cJSON_AddItemToObject(step->fields, name, cJSON_Duplicate(member, TRUE));
    return TRUE;
}

UcxStep *ucx_step_read(const cJSON *json, GError **error)
{
    static const char *const executors[] = {"cold", "resume", "fork", NULL};
    g_autoptr(UcxStep) step = g_new(UcxStep, 1);
    *step = (UcxStep){.id = g_strdup(ucx_json_string(json, "id")),
                      .fields = cJSON_CreateObject(),
                      .dependencies = g_ptr_array_new(),
                      .dependents = g_ptr_array_new(),
                      .fanout = 1,
                      .skeptics = UCX_DEFAULT_SKEPTICS,
                      .dry_rounds = UCX_DEFAULT_DRY_ROUNDS,
                      .max_rounds = UCX_DEFAULT_MAX_ROUNDS};
    if (!ucx_step_is_id(step->id)) {
        expected("id", "a name made of A-Z a-z 0-9 _ -", error);
        return NULL;
    }
    int kind, executor;
    if (!read_choice(json, "kind", kind_names, &kind, error))
        return NULL;
    step->kind = kind;
    UCX_EACH_JSON (member, json)
        if (!take_unit_field(step, member, error))
            return NULL;
    if (!read_choice(json, "executor", executors, &executor, error) || !read_text(json, "label", &step->label, error) ||
        !read_list(json, "depends_on", &step->depends_on, error) || !read_kind(step, json, error))
        return NULL;
    if (!step->label)
        step->label = g_strdup(step->id);
    return g_steal_pointer(&step);
}

cJSON *ucx_step_fields(const UcxStep *step, const cJSON *defaults)
{
    cJSON *fields = defaults ? cJSON_Duplicate(defaults, TRUE) : cJSON_CreateObject();
    UCX_EACH_JSON (member, step->fields)
        ucx_json_set(fields, member->string, cJSON_Duplicate(member, TRUE));
    ucx_json_set(fields, "label", cJSON_CreateString(step->label));
    /* To the authors of step files a worktree is a place to try an edit without touching their tree. */
    if (g_strcmp0(ucx_json_string(step->fields, "isolation"), "worktree") == 0) {
        ucx_dispatch_default(fields, "sandbox", "workspace-write");
        ucx_dispatch_default(fields, "apply", "false");
    }
    ucx_dispatch_default(fields, "sandbox", "read-only");
    ucx_dispatch_default(fields, "schema", ucx_embedded_text("steps/answer.json"));
    return fields;
}
