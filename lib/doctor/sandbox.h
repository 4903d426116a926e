/* A trial of the sandbox, on files and a socket of its own making. */
#pragma once
#include "codex/session.h"
#include "doctor/checkup.h"

/* The name of the file in `dir` that the session must be told to hide. */
#define UCX_SANDBOX_TRIAL_HIDDEN "hidden"

/* Makes its files in `dir`. */
gboolean ucx_sandbox_trial_prepare(const char *dir, GError **error);

/* Runs a command in `cwd`, which lies outside `dir`, and notes the finding. FALSE if no unit should run. */
gboolean ucx_sandbox_trial_run(UcxCheckup *checkup, UcxSession *session, const char *cwd, const char *dir);
