/* Saves a call's prompt or script under STATE/prompts, and words the shell command that runs it on Codex. The
 * command has one line, and a form that Claude Code's rule for its program covers. The call must have been studied,
 * and the caller frees what is returned. */
#pragma once
#include "hook/call.h"
#include "settings/settings.h"

/* For Claude to run: it prints the result as text. */
char *ucx_handover_command(const UcxCall *call, const UcxSettings *settings, GError **error);

/* For the module to run: it starts an agent's unit in the background, and prints the launch record. */
char *ucx_handover_launch(const UcxCall *call, const UcxSettings *settings, GError **error);

/* What the user is shown of that command when asked to allow it: the task. */
char *ucx_handover_description(const UcxCall *call);
