/* The checks of the latest units that have landed, which later ones are not to break. */
#pragma once
#include "base/json.h"

typedef struct UcxStandingChecks UcxStandingChecks;

UcxStandingChecks *ucx_standing_new(void);
void ucx_standing_free(UcxStandingChecks *standing);

/* `checks` is an interned GRefString, as ucx_unit_checks gives them. `owner` is only compared. */
void ucx_standing_add(UcxStandingChecks *standing, char *checks, gconstpointer owner);

gboolean ucx_standing_is_empty(const UcxStandingChecks *standing);

/* Adds each to `array`, as fields. */
void ucx_standing_list(const UcxStandingChecks *standing, cJSON *array);

/* An array of those, as text, that one of the set `owners` has and no other unit. The caller frees it. */
cJSON *ucx_standing_of(const UcxStandingChecks *standing, GHashTable *owners);
