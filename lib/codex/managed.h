/* An organisation's requirements, which Codex puts above our settings, at times without a word. */
#pragma once
#include "codex/rpc.h"

/* `requirements` are those of a configRequirements/read reply, or NULL. Errors are UCX_EXIT_UNAVAILABLE. */

/* Fails if no worker can be held to its rights under them. */
gboolean ucx_managed_check(const cJSON *requirements, GError **error);

/* Fails if commands must run in Codex's own sandbox. It may block to ask the server, and starts none of the MCP
 * servers `mcp`. */
gboolean ucx_managed_allow_views(const cJSON *requirements, UcxRpc *server, char *const *mcp, GError **error);

/* The first of `wanted` that they allow as an approval policy; NULL with an error. */
const char *ucx_managed_approval(const cJSON *requirements, const char *const *wanted, GError **error);

/* What a thread was opened with other than `asked`, by the reply to that; NULL if nothing. The caller frees it. */
char *ucx_managed_difference(const cJSON *asked, const cJSON *reply);
