/* Takes each item through a list of stages, with no barrier between items. */
#pragma once
#include "launch/dispatch.h"
#include "settings/settings.h"

typedef struct UcxStages UcxStages;

/* Reads stages as a user types them, each a prompt or a JSON unit, into an array of unit fields for the caller to
 * free. Errors are UCX_EXIT_USAGE and name the stage. */
cJSON *ucx_stages_read(char *const *words, GError **error);

/* A setting of the run that names the item means nothing to the run as a whole. This moves each such setting from
 * `run` into `each`, as a unit's field, and drops from `each` those that a flag now replaces. */
void ucx_stages_take_settings(UcxSettings *run, cJSON *each);

/* Checks every stage, with the fields of `each` beneath its own, as ucx_unit_new does. `items` is an array of
 * strings, and must outlive the result. Errors are UCX_EXIT_USAGE. */
UcxStages *ucx_stages_new(const cJSON *items, const cJSON *stages, const cJSON *each, const UcxSettings *run,
                          const UcxSettings *granted, GError **error);
void ucx_stages_free(UcxStages *stages);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UcxStages, ucx_stages_free)

/* How many units it takes if all pass. */
gint64 ucx_stages_size(const UcxStages *stages);

/* Sends each item's first stage, and each later one when the one before has passed. `on_done` is called once, when
 * every item has ended. */
void ucx_stages_run(UcxStages *stages, UcxDispatch *dispatch, void (*on_done)(gpointer data), gpointer data);

/* Sends every unit at once, with {prev} unfilled, for a run that only shows them. */
void ucx_stages_show(UcxStages *stages, UcxDispatch *dispatch);
