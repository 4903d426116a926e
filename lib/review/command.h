/* Runs what ucx-review was asked for, from the evidence to the output. */
#pragma once
#include "settings/cli.h"

/* `options` holds ucx-review's own options by name, and "paths" if the review is of part of the change. It is the
 * run's saved input, and a resumed run's lies beneath it. Returns the exit code. */
int ucx_review_call(const UcxCli *cli, const cJSON *options, GError **error);
