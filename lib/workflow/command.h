/* Carries out what ucx-workflow was asked for: a verb of the library, or a script to check or to run. */
#pragma once
#include "settings/cli.h"

/* Returns the exit code, unless it sets `error`. */
int ucx_workflow_call(const UcxCli *cli, GError **error);
