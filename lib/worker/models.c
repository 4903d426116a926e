#include "worker/models.h"

#include "base/error.h"
#include "base/text.h"

#include <string.h>

#define PROFILE_PREFIX "profile:"

void ucx_plan_clear(UcxPlan *plan)
{
    g_clear_pointer(&plan->choices, g_array_unref);
    g_free(plan->asked);
    g_free(plan->source);
    *plan = (UcxPlan){0};
}

static const UcxChoice *choice_at(const UcxPlan *plan, guint index)
{
    return &g_array_index(plan->choices, UcxChoice, index);
}

static gboolean check_mcp(const UcxSession *session, const UcxCodexConfig *profile, const UcxUnit *unit, GError **error)
{
    UCX_EACH_STRING (name, unit->mcp)
        if (!ucx_list_has(session->config->mcp, name) && !(profile && ucx_list_has(profile->mcp, name)))
            return ucx_fail(error, UCX_EXIT_USAGE, "Codex has no MCP server \"%s\"; see: codex mcp list", name);
    return TRUE;
}

/* `wish` has its model, effort and profile; the rest is the unit's. */
static gboolean add_choice(UcxPlan *plan, const UcxSession *session, const UcxUnit *unit, UcxWish wish, GError **error)
{
    wish.tier = unit->tier;
    wish.read_only = !ucx_unit_writes(unit);
    wish.has_image = unit->image != NULL;
    wish.config = session->config;
    UcxChoice choice = {0};
    if (!check_mcp(session, wish.profile, unit, error) || !ucx_catalog_choose(session->catalog, &wish, &choice, error))
        return FALSE;
    g_array_append_val(plan->choices, choice);
    return TRUE;
}

static const char *first_model(UcxPlan *plan, const UcxSession *session, const UcxUnit *unit)
{
    const char *profiled = plan->profile ? plan->profile->model : NULL;
    const char *pinned = unit->profile ? NULL : ucx_catalog_lane(session->catalog, UCX_DEFAULT_LANE);
    const char *model = unit->model ? unit->model : pinned ? pinned : ucx_profile_model(plan->profile, session->config);
    plan->asked = g_strdup(model);
    plan->source = ucx_catalog_lane(session->catalog, model) ? g_strconcat(model, " lane", NULL)
                   : unit->model                             ? NULL
                   : pinned                                  ? g_strdup("resumed run")
                   : profiled                                ? g_strdup("Codex profile")
                                                             : g_strdup("Codex's config.toml");
    return model;
}

/* MODEL or MODEL:EFFORT. */
static gboolean add_model(UcxPlan *plan, const UcxSession *session, const UcxUnit *unit, const UcxCodexConfig *profile,
                          const char *entry, GError **error)
{
    /* A local model's tag, as in qwen3:32b, is part of its name. */
    const char *colon = strrchr(entry, ':');
    gboolean has_effort =
        colon && colon[1] && !colon[1 + strspn(colon + 1, G_CSET_a_2_z)] && !g_str_equal(colon, ":latest");
    g_autofree char *model = g_strndup(entry, has_effort ? (gsize)(colon - entry) : strlen(entry));
    UcxWish wish = {.model = model, .effort = has_effort ? colon + 1 : NULL, .profile = profile};
    return add_choice(plan, session, unit, wish, error);
}

/* A unit has the same rights on every model. */
static gboolean check_rights(const UcxCodexConfig *profile, const UcxSession *session, const UcxUnit *unit,
                             GError **error)
{
    g_autoptr(UcxUnit) fitted = ucx_settings_copy(unit);
    return ucx_profile_fit_rights(profile, session->granted, fitted, error) &&
           (ucx_unit_writes(fitted) == ucx_unit_writes(unit) ||
            ucx_fail(error, UCX_EXIT_USAGE, "the profile is read-only, and the unit is not; set its sandbox"));
}

/* NAME, or NAME/ and what add_model takes. */
static gboolean add_profile(UcxPlan *plan, UcxSession *session, const UcxUnit *unit, const char *entry, GError **error)
{
    const char *slash = strchr(entry, '/');
    g_autofree char *name = g_strndup(entry, strcspn(entry, "/"));
    const UcxCodexConfig *profile;
    if (!ucx_session_profile(session, name, &profile, error) || !check_rights(profile, session, unit, error))
        return FALSE;
    if (slash && slash[1])
        return add_model(plan, session, unit, profile, slash + 1, error);
    UcxWish wish = {.model = ucx_profile_model(profile, session->config), .profile = profile, .profile_first = TRUE};
    return add_choice(plan, session, unit, wish, error);
}

static gboolean add_escalation(UcxPlan *plan, UcxSession *session, const UcxUnit *unit, const char *entry,
                               GError **error)
{
    gboolean added = g_str_has_prefix(entry, PROFILE_PREFIX)
                         ? add_profile(plan, session, unit, entry + strlen(PROFILE_PREFIX), error)
                         : add_model(plan, session, unit, plan->profile, entry, error);
    if (!added)
        g_prefix_error(error, "escalate: ");
    return added;
}

gboolean ucx_models_plan(UcxPlan *plan, UcxSession *session, UcxUnit *unit, GError **error)
{
    plan->choices = g_array_new(FALSE, FALSE, sizeof(UcxChoice));
    g_array_set_clear_func(plan->choices, (GDestroyNotify)ucx_choice_clear);
    if (!ucx_session_profile(session, unit->profile, &plan->profile, error))
        return FALSE;
    if (plan->profile && !ucx_profile_fit_rights(plan->profile, session->granted, unit, error)) {
        g_prefix_error(error, "profile: ");
        return FALSE;
    }
    UcxWish wish = {.model = first_model(plan, session, unit), .effort = unit->effort, .profile = plan->profile};
    wish.profile_first = !unit->model;
    if (!add_choice(plan, session, unit, wish, error))
        return FALSE;
    UCX_EACH_STRING (entry, unit->escalate)
        if (!add_escalation(plan, session, unit, entry, error))
            return FALSE;
    return TRUE;
}

gboolean ucx_models_check_login(const UcxPlan *plan, const UcxSession *session, UcxReason *reason, GError **error)
{
    for (guint i = 0; i < plan->choices->len; i++)
        if (!ucx_login_check(&session->login, session->config, choice_at(plan, i)->profile, reason, error))
            return FALSE;
    return TRUE;
}

static const char *provider_of(const UcxChoice *choice, const UcxSession *session)
{
    if (choice->profile && choice->profile->provider)
        return choice->profile->provider;
    return session->config->provider ? session->config->provider : UCX_OWN_PROVIDER;
}

gboolean ucx_models_next_is_elsewhere(const UcxPlan *plan, const UcxSession *session, guint choice)
{
    return choice + 1 < plan->choices->len && !g_str_equal(provider_of(choice_at(plan, choice), session),
                                                           provider_of(choice_at(plan, choice + 1), session));
}

char *ucx_models_key(const UcxChoice *choice, const UcxSession *session)
{
    return g_strconcat(provider_of(choice, session), "\n", choice->model, NULL);
}
