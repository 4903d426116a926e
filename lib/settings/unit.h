/* A unit: the run's settings with one JSON object's fields on top, checked before any model is called. */
#pragma once
#include "settings/settings.h"

/* Codex's limit on one turn's input. */
#define UCX_MAX_PROMPT_CHARS 1048576

typedef UcxSettings UcxUnit;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UcxUnit, ucx_settings_free)

/* Checks the fields, the id's form, the prompt's size, the schema, the context file, the directory, and that the
 * rights stay within `granted`. `run->cwd` must be set. Errors are UCX_EXIT_USAGE and name the field. */
UcxUnit *ucx_unit_new(const UcxSettings *run, const UcxSettings *granted, const cJSON *fields, GError **error);

gboolean ucx_unit_id_is_valid(const char *id);
gboolean ucx_unit_writes(const UcxUnit *unit);

/* Its label, else the opening words of its prompt, on one short line. The caller frees it. */
char *ucx_unit_label(const UcxUnit *unit);

/* Whether `expect_files` is 1 rather than a list of globs. */
gboolean ucx_unit_expects_any(const UcxUnit *unit);

/* Whether it edits in place under checks that a neighbour's edits could sway. `isolation` must not be "auto". */
gboolean ucx_unit_runs_alone(const UcxUnit *unit);
gboolean ucx_unit_isolated(const UcxUnit *unit);

/* Whether it is isolated, yet its edits land however it ends, with its new ignored files. */
gboolean ucx_unit_direct(const UcxUnit *unit);

/* What "auto" is for a unit whose edits the caller expects to find in the tree. Full access is for doing there what no
 * patch can hold. */
const char *ucx_unit_lone_isolation(const UcxUnit *unit);

gboolean ucx_unit_has_check(const UcxUnit *unit);

/* As the JSON text of a unit's fields, which the caller frees: those of `ids` that were given; its checks and all that
 * decides how they run; and the latter alone. */
char *ucx_unit_some(const UcxUnit *unit, const UcxSettingId *ids, gsize count);
char *ucx_unit_checks(const UcxUnit *unit);
char *ucx_unit_conditions(const UcxUnit *unit);
