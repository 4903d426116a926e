/* `ucx-serve`: takes orders on stdin, and gives events and results on stdout. */
#pragma once
#include "settings/settings.h"

/* Serves the run in `run_dir` until told to end, and returns the exit code. If its parent or Codex dies it exits at
 * once, landing nothing more; the run then knows from the units' directories what is to be done again. */
int ucx_serve(const UcxSettings *run, const char *run_dir, GError **error);
