/* What a unit said and did in a thread that is gone, for a new one to find. */
#pragma once
#include "worker/checkpoint.h"

/* Items of the Responses API: `task`, then the rest of the checkpoint's events in `dir`, with the output of commands
 * cut short. NULL if the worker had yet to do anything. It blocks. The caller frees it. */
cJSON *ucx_history_read(const char *dir, const UcxCheckpoint *point, const char *task);
