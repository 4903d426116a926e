/* The runs of one Claude Code session, for the module to show and to tell of. */
#pragma once
#include "hook/call.h"

/* Of those that were active at or after the call's `since`: the status `line`, if any is alive, and `runs`, each with
 * its id as `run` and whether it is `live`. With the call's `news`, one that is alive or was stopped has `news` too.
 * The caller frees it. */
cJSON *ucx_session_runs(const UcxCall *call);
