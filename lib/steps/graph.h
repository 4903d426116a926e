/* A graph of steps, checked whole before any of it runs. A panel is a graph with no edges and no templates. */
#pragma once
#include "launch/dispatch.h"
#include "settings/settings.h"

#define UCX_MAX_STEPS 100000
#define UCX_DEFAULT_WORKERS 3

typedef struct UcxGraph UcxGraph;

/* `input` is an array of steps or of panel members, or an object with one under "steps". `defaults`, which may be
 * NULL, holds unit fields for the steps that do not set them; beneath those, a step is read-only and answers in
 * config/steps/answer.json. Both are copied. Errors are UCX_EXIT_USAGE and name the step and the field. */
UcxGraph *ucx_graph_from_steps(const cJSON *input, const cJSON *defaults, GError **error);
UcxGraph *ucx_graph_from_panel(const cJSON *input, const cJSON *defaults, GError **error);

/* The panel of the first `workers` roles of config/steps/roles.ini, all on one task. */
UcxGraph *ucx_graph_from_task(const char *task, gint64 workers, const cJSON *defaults, GError **error);

void ucx_graph_free(UcxGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UcxGraph, ucx_graph_free)

guint ucx_graph_size(const UcxGraph *graph);

/* Checks each step's unit fields as ucx_unit_new does, and that the units known in advance fit `run->max_units`. */
gboolean ucx_graph_check(const UcxGraph *graph, const UcxSettings *run, const UcxSettings *granted, GError **error);

/* All of it lives until the callback returns. */
typedef struct {
    const cJSON *value; /* each step's id -> its output, in the order given; null if it failed or was skipped */
    const cJSON *steps; /* [{id, label, status, error, final}], in the same order; no step depends on a final one */
    const char *error;  /* the first thing that went wrong, in a step or in one of its units; NULL if nothing did */
} UcxGraphOutcome;
typedef void (*UcxGraphFunc)(const UcxGraphOutcome *outcome, gpointer data);

/* Takes `graph` and runs it. Each unit's id starts with `prefix`: "" or a short one such as "g1.", new to the run.
 * `on_done` is called once, from within this call if there is nothing to send. */
void ucx_graph_run(UcxGraph *graph, UcxDispatch *dispatch, const char *prefix, UcxGraphFunc on_done, gpointer data);

/* What went wrong, then the outputs that no other step used. The caller frees the text. */
char *ucx_graph_brief(const UcxGraphOutcome *outcome);
