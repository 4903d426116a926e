/* What the dashboard is told of a run's units. Nothing here writes to a run or a tree. The caller frees each result. */
#pragma once
#include "base/json.h"

/* The most of one unit's file that is shown. */
#define UCX_DASH_MAX_FILE_BYTES (1 << 20)

/* It keeps what several units have in common: their trees, and the run's input. */
typedef struct UcxDashUnits UcxDashUnits;

UcxDashUnits *ucx_dash_units_new(const char *run_dir);
void ucx_dash_units_free(UcxDashUnits *units);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UcxDashUnits, ucx_dash_units_free)

/* {"prompt", "answer", "patch", "verify", "hidden"}: for each file that there is, {"text", "size", "cut"}. A unit that
 * has not started has the prompt that the run was given for `id`, which may be NULL. */
cJSON *ucx_dash_unit_files(UcxDashUnits *units, gint64 n, const char *id);

/* {"change"}: whether it is now "in", "partly" in or "out" of the tree, or that the tree is "gone". {} if the unit
 * keeps no change. */
cJSON *ucx_dash_unit_standing(UcxDashUnits *units, gint64 n);

/* {"steps": those from byte `offset` of its events on, as {"kind", "title", "text", "failed"}, "offset": where to go
 * on, "cut": whether steps were passed over} */
cJSON *ucx_dash_unit_transcript(const UcxDashUnits *units, gint64 n, gint64 offset);
