/* What every program that starts a run does first. */
#pragma once
#include "settings/cli.h"

/* The flags of such a program, for UcxProgram.settings. */
#define UCX_LAUNCH_FLAGS (UCX_USE_FLAG | UCX_USE_OUTPUT)

/* The run's settings: the defaults and the project's, under those of a resumed run, under `flags`, with the rights
 * checked. `cwd` is always set, and `resume` is a whole id. `*granted`, if asked for, gets the defaults alone, for
 * ucx_unit_new. Where Claude Code lets nothing be written, they allow only read-only units. The caller frees both. */
UcxSettings *ucx_launch_settings(const cJSON *flags, UcxSettings **granted, GError **error);

/* The `input` that a front end gave when it last started the run of `settings->resume`. The caller frees it. */
cJSON *ucx_launch_saved_input(const UcxSettings *settings, GError **error);
