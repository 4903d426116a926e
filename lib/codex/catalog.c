#include "codex/catalog.h"

#include "base/embedded.h"
#include "base/error.h"
#include "base/text.h"

/* This effort makes Codex start agents of its own, which nothing would journal. */
#define DELEGATING_EFFORT "ultra"

typedef struct {
    char *name;
    GStrv efforts; /* the lowest first */
    GStrv tiers;
    gboolean current; /* visible, and without a successor */
    gboolean blind;   /* it takes no image */
} Model;

struct UcxCatalog {
    GPtrArray *models;
    GKeyFile *lanes;
    GHashTable *pins;
};

static void model_free(gpointer data)
{
    Model *model = data;
    g_free(model->name);
    g_strfreev(model->efforts);
    g_strfreev(model->tiers);
    g_free(model);
}

UcxCatalog *ucx_catalog_new(void)
{
    UcxCatalog *catalog = g_new(UcxCatalog, 1);
    *catalog = (UcxCatalog){g_ptr_array_new_with_free_func(model_free), ucx_embedded_table("codex/lanes.ini"),
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return catalog;
}

void ucx_catalog_free(UcxCatalog *catalog)
{
    g_ptr_array_unref(catalog->models);
    g_key_file_unref(catalog->lanes);
    g_hash_table_unref(catalog->pins);
    g_free(catalog);
}

static void add_names(GStrvBuilder *names, const cJSON *array, const char *member)
{
    UCX_EACH_JSON (item, array) {
        const char *name = member ? ucx_json_string(item, member) : cJSON_GetStringValue(item);
        if (name && !g_str_equal(name, DELEGATING_EFFORT))
            g_strv_builder_add(names, name);
    }
}

void ucx_catalog_add(UcxCatalog *catalog, const cJSON *models)
{
    UCX_EACH_JSON (json, models) {
        if (!ucx_json_string(json, "model"))
            continue;
        g_autoptr(GStrvBuilder) efforts = g_strv_builder_new(), tiers = g_strv_builder_new();
        add_names(efforts, ucx_json_get(json, "supportedReasoningEfforts"), "reasoningEffort");
        g_strv_builder_add_many(tiers, "default", "flex", NULL);
        add_names(tiers, ucx_json_get(json, "serviceTiers"), "id");
        add_names(tiers, ucx_json_get(json, "additionalSpeedTiers"), NULL);
        g_auto(GStrv) inputs = ucx_json_to_list(ucx_json_get(json, "inputModalities"));
        Model *model = g_new(Model, 1);
        *model = (Model){g_strdup(ucx_json_string(json, "model")), g_strv_builder_end(efforts),
                         g_strv_builder_end(tiers), !ucx_json_bool(json, "hidden") && !ucx_json_string(json, "upgrade"),
                         inputs && !ucx_list_has(inputs, "image")};
        g_ptr_array_add(catalog->models, model);
    }
}

GStrv ucx_catalog_lanes(void)
{
    g_autoptr(GKeyFile) lanes = ucx_embedded_table("codex/lanes.ini");
    return g_key_file_get_groups(lanes, NULL);
}

GStrv ucx_catalog_models(const UcxCatalog *catalog)
{
    GStrv names = g_new0(char *, catalog->models->len + 1);
    for (guint i = 0; i < catalog->models->len; i++)
        names[i] = g_strdup(((Model *)catalog->models->pdata[i])->name);
    return names;
}

const char *ucx_catalog_lane(const UcxCatalog *catalog, const char *lane)
{
    if (g_hash_table_contains(catalog->pins, lane))
        return g_hash_table_lookup(catalog->pins, lane);
    g_auto(GStrv) globs = g_key_file_get_string_list(catalog->lanes, lane, "models", NULL, NULL);
    UCX_EACH_STRING (glob, globs) {
        for (guint i = 0; i < catalog->models->len; i++) {
            const Model *model = catalog->models->pdata[i];
            if (model->current && g_pattern_match_simple(glob, model->name))
                return model->name;
        }
    }
    return NULL;
}

void ucx_catalog_pin(UcxCatalog *catalog, const char *lane, const char *model)
{
    g_hash_table_insert(catalog->pins, g_strdup(lane), g_strdup(model));
}

void ucx_choice_clear(UcxChoice *choice)
{
    g_free(choice->model);
    g_free(choice->effort);
    g_free(choice->tier);
    *choice = (UcxChoice){0};
}

static const Model *find(const UcxCatalog *catalog, const char *name)
{
    for (guint i = 0; i < catalog->models->len; i++)
        if (g_str_equal(((Model *)catalog->models->pdata[i])->name, name))
            return catalog->models->pdata[i];
    return NULL;
}

static gboolean check_listed(const Model *model, const char *what, const char *value, GStrv listed, GError **error)
{
    if (!value || !*listed || ucx_list_has(listed, value))
        return TRUE;
    g_autofree char *allowed = g_strjoinv(", ", listed);
    return ucx_fail(error, UCX_EXIT_USAGE, "%s has no %s \"%s\"; it has %s", model->name, what, value, allowed);
}

/* NULL if the model does not list it. */
static char *lane_effort(const UcxCatalog *catalog, const UcxWish *wish, const Model *model)
{
    gboolean lighter = wish->read_only && g_key_file_has_key(catalog->lanes, wish->model, "read_only_effort", NULL);
    g_autofree char *effort =
        g_key_file_get_string(catalog->lanes, wish->model, lighter ? "read_only_effort" : "effort", NULL);
    return !model || ucx_list_has(model->efforts, effort) ? g_steal_pointer(&effort) : NULL;
}

/* The highest that starts no agents. */
static const char *lowered_effort(const Model *model)
{
    static const char *const highest[] = {"max", "xhigh", NULL};
    UCX_EACH_STRING (effort, highest)
        if (model && ucx_list_has(model->efforts, effort))
            return effort;
    return "high";
}

/* With no effort of ours Codex would take its configured one, unchecked. */
static char *choose_effort(const UcxCatalog *catalog, const UcxWish *wish, const Model *model, gboolean is_lane)
{
    const char *profiled = wish->profile ? wish->profile->effort : NULL;
    g_autofree char *of_lane = is_lane && !(profiled && wish->profile_first) ? lane_effort(catalog, wish, model) : NULL;
    const char *effort = wish->effort ? wish->effort : of_lane ? of_lane : profiled;
    if (!effort && wish->config)
        effort = wish->config->effort;
    if (g_strcmp0(effort, DELEGATING_EFFORT) == 0)
        effort = lowered_effort(model);
    if (model && *model->efforts && (g_strcmp0(effort, "minimal") == 0 || g_strcmp0(effort, "none") == 0))
        effort = *model->efforts;
    return g_strdup(effort);
}

gboolean ucx_tier_is_dear(const char *tier)
{
    return tier && !g_str_equal(tier, "default") && !g_str_equal(tier, "flex");
}

/* A profile's tier was set for workers. Otherwise a lane names its own, as a project's settings could raise it too. */
static const char *choose_tier(const UcxWish *wish, gboolean is_lane)
{
    if (wish->tier || !is_lane || (wish->profile && wish->profile->tier))
        return wish->tier;
    const char *configured = wish->config ? wish->config->tier : NULL;
    return configured && !ucx_tier_is_dear(configured) ? configured : "default";
}

gboolean ucx_catalog_choose(const UcxCatalog *catalog, const UcxWish *wish, UcxChoice *choice, GError **error)
{
    gboolean is_lane = g_key_file_has_group(catalog->lanes, wish->model);
    const char *name = is_lane ? ucx_catalog_lane(catalog, wish->model) : wish->model;
    if (!name)
        return ucx_fail(error, UCX_EXIT_USAGE, "no model of Codex's catalog fits the lane %s; name one with --model",
                        wish->model);
    if (g_strcmp0(wish->effort, DELEGATING_EFFORT) == 0)
        return ucx_fail(error, UCX_EXIT_USAGE,
                        "effort \"%s\" starts agents that no journal would record; set --effort to another",
                        wish->effort);
    const Model *model = find(catalog, name);
    g_auto(GStrv) lanes = model || is_lane ? NULL : g_key_file_get_groups(catalog->lanes, NULL);
    g_autofree char *hint = ucx_text_suggest(name, (const char *const *)lanes, "");
    if (*hint)
        return ucx_fail(error, UCX_EXIT_USAGE, "there is no lane or listed model \"%s\"%s", name, hint);
    if (model && model->blind && wish->has_image)
        return ucx_fail(error, UCX_EXIT_USAGE, "%s takes no image; name another model", name);
    g_autofree char *effort = choose_effort(catalog, wish, model, is_lane);
    if (model && (!check_listed(model, "effort", effort, model->efforts, error) ||
                  !check_listed(model, "tier", wish->tier, model->tiers, error)))
        return FALSE;
    ucx_choice_clear(choice);
    *choice =
        (UcxChoice){g_strdup(name), g_steal_pointer(&effort), g_strdup(choose_tier(wish, is_lane)), wish->profile};
    return TRUE;
}
