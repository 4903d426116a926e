/* `ucx-batch --serve`: a run of the units that a front end sends, in the protocol of docs/design.md. */
#pragma once
#include "base/json.h"

/* Speaks on stdin and stdout, and returns the exit code. A first line of run.started adds to `flags`, and names the
 * front end and its `args`. */
int ucx_front_end_serve(char **args, const cJSON *flags, GError **error);
