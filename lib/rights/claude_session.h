/* What no settings file says of the Claude Code that this process was started from. */
#pragma once
#include "base/json.h"

/* A JSON array of parts, which the module sets and a run hands down. A part has the form of settings.json, and may
 * also name a `project`, a `plugin` folder, the `base` of its rules, the option that it is `from`, and the files that
 * hold the session's `instructions`. It can only add to what the settings files say. */
#define UCX_CLAUDE_VARIABLE "UCX_CLAUDE_LIMITS"

gboolean ucx_claude_is_around(void);

/* The folder that it started in, or NULL if that is not known. The caller frees the path. */
char *ucx_claude_start_dir(void);

/* The variable's parts and, where /proc shows it, those of the command line. The caller frees the array. */
cJSON *ucx_claude_session_parts(void);

/* Puts them in the variable, for a run that outlives the session. Call it before any thread starts. */
void ucx_claude_session_hand_down(void);

/* Only a hook is told the permission mode, so it leaves word in STATE/planning before each shell command. */
gboolean ucx_claude_note_planning(const char *session, gboolean planning, GError **error);
gboolean ucx_claude_is_planning(void);
