/* The bridge, lib/hook/bridge.js. Claude Code shows a module neither a workflow agent's schema nor a way to fail
 * that agent, so the script gets an agent() of ours at its end, which passes both through the prompt and the answer. */
#pragma once
#include <glib.h>

/* Whether the bridge would stand before every agent that `script` starts: it has no agent() of its own, and calls no
 * other workflow. */
gboolean ucx_bridge_fits(const char *script);

/* The script with the bridge. The caller frees it. */
char *ucx_bridge_add(const char *script);

/* Each takes the bridge's addition out in place, and says whether there was one. The caller frees `*schema`. */
gboolean ucx_bridge_remove(char *script);
gboolean ucx_bridge_take_options(char *prompt, char **schema);
