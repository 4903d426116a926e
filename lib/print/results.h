/* What a run prints on stdout, in the form that the settings ask for: JSON lines, --full, --answers or --brief. */
#pragma once
#include "base/lines.h"
#include "settings/settings.h"
#include "store/status.h"

typedef struct UcxResults UcxResults;

/* `on_broken` is as for ucx_writer_new. */
UcxResults *ucx_results_new(const UcxSettings *settings, UcxEndFunc on_broken, gpointer data);

/* Prints a result now, or holds what --brief and --answers need of it. A passing interim result is not printed. */
void ucx_results_result(UcxResults *output, const UcxResult *result);

/* Prints what was held, unless `tally` is NULL, and frees `output`. All that was printed counts as returned by the run
 * in `dir`, which may be NULL. FALSE if stdout did not take it all. */
gboolean ucx_results_finish(UcxResults *output, const char *dir, const UcxRunStatus *tally);

/* Prints what the run in `dir` printed, or has so far: its results, or a front end's run record. With --answers it
 * is always the units' answers. Returns the run's exit code. */
int ucx_results_replay(const char *dir, const UcxSettings *settings, GError **error);

/* Whether it would print text rather than JSON: --brief, or a terminal and no other choice. */
gboolean ucx_results_is_brief(const UcxSettings *settings);

/* Prints a {"kind":"plan"} record of --dry-run, as it is or as text. */
void ucx_results_plan(UcxResults *output, const cJSON *plan);
