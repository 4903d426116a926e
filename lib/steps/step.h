/* One step of a graph, as read from its JSON, and the graph's insides. Only the graph's own files use this. */
#pragma once
#include "steps/graph.h"

typedef enum { UCX_STEP_WORKER, UCX_STEP_PARALLEL, UCX_STEP_VERIFY, UCX_STEP_LOOP } UcxStepKind;

typedef struct UcxStep UcxStep;
struct UcxStep {
    char *id, *label;
    guint place; /* in the graph */
    UcxStepKind kind;
    char *prompt;     /* of a verify step, its context; may then be NULL */
    gboolean literal; /* the prompt is not a template */
    cJSON *fields;    /* the unit fields that it sets itself */
    GStrv depends_on;
    GPtrArray *dependencies, *dependents; /* of UcxStep */

    cJSON *items; /* parallel; NULL for a plain fanout */
    gint64 fanout;

    char *findings_from; /* verify */
    GStrv findings_path; /* NULL: not given */
    GStrv lenses;
    gint64 skeptics;

    gint64 dry_rounds, max_rounds; /* loop */
    gboolean dedupe;
};

struct UcxGraph {
    GPtrArray *steps;
    GHashTable *by_id;
    cJSON *defaults;
};

/* `json` must have an id. Errors name the field, and leave it to the caller to name the step. */
UcxStep *ucx_step_read(const cJSON *json, GError **error);
void ucx_step_free(UcxStep *step);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UcxStep, ucx_step_free)

gboolean ucx_step_is_id(const char *text);

/* The fields of its units: its own over `defaults`, over those of every step. The caller frees them. */
cJSON *ucx_step_fields(const UcxStep *step, const cJSON *defaults);

/* Checks that each token of its template can have a value when it runs. */
gboolean ucx_step_check_template(const UcxStep *step, const UcxGraph *graph, GError **error);

/* Checks that a verify step's path can lead to findings. Its dependencies must be known to exist. */
gboolean ucx_step_check_findings(const UcxStep *step, const UcxGraph *graph, GError **error);
