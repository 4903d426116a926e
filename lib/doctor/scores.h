/* ucx-doctor --trial: the tasks of config/doctor/trial on each lane, under each choice of instructions. */
#pragma once
#include "protocol/result.h"

/* One lane under one choice of instructions. The counts are of tasks; a failure is one that the model is to blame for.
 */
typedef struct {
    char *lane, *instructions, *model, *effort;
    gint64 tasks, passed;
    GStrv failed; /* "TASK (REASON)" */
    UcxUsage usage;
    gint64 ms;
} UcxScore;

typedef struct {
    GArray *rows; /* of UcxScore */
    char *run, *codex;
    gint64 budget;
    const char *cut_by; /* the reason of the first unit that was not judged, or NULL */
} UcxScores;

/* Runs and prints it, and returns the run's exit code. `budget` is a count of tokens, or NULL for the built-in one. */
int ucx_scores_measure(const char *budget, gboolean brief, GError **error);

/* Markdown, with no path or name of the user's in it; or a JSON line for each row. */
void ucx_scores_print(const UcxScores *scores, gboolean brief);

void ucx_score_clear(gpointer row);
