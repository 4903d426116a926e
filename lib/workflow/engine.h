/* JavaScriptCore in a process of its own, so that a runaway script can be ended while the run still winds down in
 * order. It runs lib/workflow/js/main.js, and has no way out but JSON lines:
 *
 *   down  {op: "inspect" or "run", file, source, ...}   and the reply   {call, value or error, spent}
 *   up    {op, call, json}: `json` is the data as text; a `call` of 0 wants no reply */
#pragma once
#include "base/child.h"

/* The engine's side: serves stdin until it ends. */
gboolean ucx_engine_serve(GError **error);

/* Starts one to talk with, as ucx_child_start does; runs one to its end on `lines`, as ucx_child_run does. */
UcxChild *ucx_engine_start(UcxMessageFunc on_message, UcxExitFunc on_exit, gpointer data, GError **error);
gboolean ucx_engine_run(const GString *lines, UcxCapture *capture, GError **error);

/* The data of a message from the engine. The caller frees it. */
cJSON *ucx_engine_data(const cJSON *message, GError **error);

/* Why an engine ended with that exit code in the middle of the script `file`. The caller frees the text. */
char *ucx_engine_death(int code, const char *file);
