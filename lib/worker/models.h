/* Which models a unit will run on, settled before its first turn. */
#pragma once
#include "codex/session.h"

/* The name under which a run's default model is pinned in the catalog. */
#define UCX_DEFAULT_LANE "default"

/* `g_auto(UcxPlan) plan = {0}` frees it. */
typedef struct {
    GArray *choices;               /* of UcxChoice: the first model, then those to escalate to */
    char *asked;                   /* the lane or model that the first came from */
    char *source;                  /* what chose it; NULL if the unit named it */
    const UcxCodexConfig *profile; /* of the first; may be NULL */
} UcxPlan;
void ucx_plan_clear(UcxPlan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxPlan, ucx_plan_clear)

/* Fills a zeroed plan, and checks the unit's efforts, tier, profile and MCP servers. A read-only profile may narrow
 * the unit. Errors are UCX_EXIT_USAGE. */
gboolean ucx_models_plan(UcxPlan *plan, UcxSession *session, UcxUnit *unit, GError **error);

/* Fails as ucx_login_check does, unless every choice has the login that it needs. */
gboolean ucx_models_check_login(const UcxPlan *plan, const UcxSession *session, UcxReason *reason, GError **error);

/* Whether the choice after that one is there, and is served by another provider. */
gboolean ucx_models_next_is_elsewhere(const UcxPlan *plan, const UcxSession *session, guint choice);

/* A name for the choice's model that tells providers apart. The caller frees it. */
char *ucx_models_key(const UcxChoice *choice, const UcxSession *session);
