/* Codex's live list of models, and the choice of model, effort and tier for a unit. */
#pragma once
#include "codex/profile.h"

typedef struct UcxCatalog UcxCatalog;

UcxCatalog *ucx_catalog_new(void);
void ucx_catalog_free(UcxCatalog *catalog);

/* Adds the `data` of a model/list reply. */
void ucx_catalog_add(UcxCatalog *catalog, const cJSON *models);

/* The names of the lanes. The caller frees them. */
GStrv ucx_catalog_lanes(void);

/* The names of the listed models. The caller frees them. */
GStrv ucx_catalog_models(const UcxCatalog *catalog);

/* The model of a lane, which belongs to the catalog; NULL if `lane` is none or no model fits it. */
const char *ucx_catalog_lane(const UcxCatalog *catalog, const char *lane);

/* Fixes a lane's model, as a resumed run needs. */
void ucx_catalog_pin(UcxCatalog *catalog, const char *lane, const char *model);

/* What was asked for. Only `model`, a name or a lane, must be set. */
typedef struct {
    const char *model, *effort, *tier;
    gboolean read_only, has_image;
    const UcxCodexConfig *config, *profile; /* what Codex would fall back on; either may be NULL */
    gboolean profile_first;                 /* the profile's effort beats a lane's */
} UcxWish;

/* `effort` and `tier` are NULL to leave them to Codex. `g_auto(UcxChoice) choice = {0}` frees it. */
typedef struct {
    char *model, *effort, *tier;
    const UcxCodexConfig *profile; /* the wish's */
} UcxChoice;
void ucx_choice_clear(UcxChoice *choice);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxChoice, ucx_choice_clear)

/* Whether a tier, which may be NULL, costs more than the standard one. */
gboolean ucx_tier_is_dear(const char *tier);

/* Checks the effort and tier of a listed model; another provider's model is taken on trust, unless it looks like
 * a misspelt lane. What the user configured for chatting is not taken as it is: a lane gets no tier that costs more,
 * and an effort that starts agents is lowered. Errors are UCX_EXIT_USAGE and list what is allowed. */
gboolean ucx_catalog_choose(const UcxCatalog *catalog, const UcxWish *wish, UcxChoice *choice, GError **error);
