#include "worker/models.h"

#include "base/error.h"
#include "base/text.h"

#include <string.h>

void ucx_plan_clear(UcxPlan *plan)
{
    g_clear_pointer(&plan->choices, g_array_unref);
    g_free(plan->asked);
    g_free(plan->source);
    *plan = (UcxPlan){0};
}

static gboolean add_choice(UcxPlan *plan, const UcxSession *session, const UcxWish *wish, GError **error)
{
    g_auto(UcxChoice) ours = {0};
    if (!ucx_catalog_choose(session->catalog, wish, &ours, error))
        return FALSE;
    /* With no effort of ours Codex takes its configured one, which nothing has checked yet. */
    const char *configured = plan->profile && plan->profile->effort ? plan->profile->effort : session->config->effort;
    UcxWish whole = {.model = ours.model, .effort = ours.effort ? ours.effort : configured, .tier = ours.tier};
    UcxChoice choice = {0};
    if (!ucx_catalog_choose(session->catalog, &whole, &choice, error))
        return FALSE;
    g_array_append_val(plan->choices, choice);
    return TRUE;
}

/* Never Codex's own default, which is its dearest model. */
static const char *first_model(UcxPlan *plan, const UcxSession *session, const UcxUnit *unit)
{
    const char *profiled = plan->profile ? plan->profile->model : NULL;
    const char *pinned = unit->profile ? NULL : ucx_catalog_lane(session->catalog, UCX_DEFAULT_LANE);
    const char *model = unit->model              ? unit->model
                        : pinned                 ? pinned
                        : profiled               ? profiled
                        : session->config->model ? session->config->model
                                                 : "standard";
    plan->asked = g_strdup(model);
    plan->source = ucx_catalog_lane(session->catalog, model) ? g_strconcat(model, " lane", NULL)
                   : unit->model                             ? NULL
                   : pinned                                  ? g_strdup("resumed run")
                   : profiled                                ? g_strdup("Codex profile")
                                                             : g_strdup("Codex's config.toml");
    return model;
}

static gboolean add_escalation(UcxPlan *plan, const UcxSession *session, const UcxUnit *unit, const char *entry,
                               GError **error)
{
    /* A local model's tag, as in qwen3:32b, is part of its name. */
    const char *colon = strrchr(entry, ':');
    gboolean has_effort =
        colon && colon[1] && !colon[1 + strspn(colon + 1, G_CSET_a_2_z)] && !g_str_equal(colon, ":latest");
    g_autofree char *model = g_strndup(entry, has_effort ? (gsize)(colon - entry) : strlen(entry));
    UcxWish wish = {model, has_effort ? colon + 1 : NULL, unit->tier, !ucx_unit_writes(unit)};
    if (add_choice(plan, session, &wish, error))
        return TRUE;
    g_prefix_error(error, "escalate: ");
    return FALSE;
}

static gboolean check_mcp(const UcxPlan *plan, const UcxSession *session, const UcxUnit *unit, GError **error)
{
    UCX_EACH_STRING (name, unit->mcp)
        if (!ucx_list_has(session->config->mcp, name) && !(plan->profile && ucx_list_has(plan->profile->mcp, name)))
            return ucx_fail(error, UCX_EXIT_USAGE, "Codex has no MCP server \"%s\"; see: codex mcp list", name);
    return TRUE;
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
    UcxWish wish = {first_model(plan, session, unit), unit->effort, unit->tier, !ucx_unit_writes(unit)};
    if (!wish.effort && !unit->model && plan->profile)
        wish.effort = plan->profile->effort;
    if (!check_mcp(plan, session, unit, error) || !add_choice(plan, session, &wish, error))
        return FALSE;
    UCX_EACH_STRING (entry, unit->escalate)
        if (!add_escalation(plan, session, unit, entry, error))
            return FALSE;
    return TRUE;
}
