/* Carries out what ucx-job was asked for: finds the verb and the run, and checks the options against the verb. */
#pragma once
#include "settings/cli.h"

/* Returns the exit code, unless it sets `error`. For `resume` it becomes the program that started the run. */
int ucx_job_call(const UcxCli *cli, GError **error);
