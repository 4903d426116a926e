/* workspaceContext(): the state of the run's directory as text for a prompt. A run keeps each text that it was given,
 * so that a replay makes the same prompts although its agents have changed the tree since. */
#pragma once
#include "settings/settings.h"

typedef struct UcxSurveys UcxSurveys;

/* `run` must outlive it. */
UcxSurveys *ucx_surveys_new(const UcxSettings *run);
void ucx_surveys_free(UcxSurveys *surveys);

/* The text for those options, which belongs to `surveys`. It blocks, and reads nothing outside the run's directory. */
const char *ucx_surveys_take(UcxSurveys *surveys, const cJSON *options, GError **error);

/* Writes the texts that are new to the directory of the run with that id. */
void ucx_surveys_keep(UcxSurveys *surveys, const char *run);
