/* Answers Claude Code's hooks and the reroute module. */
#pragma once
#include "base/json.h"

/* What to print for that input, or NULL to say nothing. Saying nothing lets a call through, and so does what it gives
 * along with an error. It starts no worker. The caller frees the answer. */
cJSON *ucx_hook_answer(const cJSON *input, GError **error);

/* The folder of the installed skill or plugin, or NULL if there is none. The caller frees the path. */
char *ucx_hook_skill_dir(void);
