/* What a script's options for an agent mean as a unit's fields, and how far a script may go with them. Errors are
 * UCX_EXIT_USAGE, and the caller frees what is returned. */
#pragma once
#include "settings/unit.h"

/* A copy of `options` with each camelCase name as a unit spells it, and without what is null. */
cJSON *ucx_agent_spell(const cJSON *options);

/* Turns spelled options into a unit's fields, in place: `agent_type` and `name` are understood, a likely misspelling
 * is an error, and any other unknown option is removed and added to `ignored`. */
gboolean ucx_agent_translate(cJSON *options, const UcxSettings *run, GPtrArray *ignored, GError **error);

/* Fails if `fields` name a `context`, `image` or `schema` file outside the run's directory. It reads none. */
gboolean ucx_agent_check_files(const cJSON *fields, const UcxSettings *run, GError **error);

/* Checks that `fields` make a unit which can do no more than the run may, completes them in place with a script's
 * defaults, and returns that unit. */
UcxUnit *ucx_agent_confine(cJSON *fields, const UcxSettings *run, GError **error);
