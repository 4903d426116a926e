/* What a prompt names that lies out of a worker's reach. */
#pragma once
#include "hook/call.h"

/* The first MCP tool, or path that the worker could not see or, unless it is `read_only`, write. `writable` is the
 * grant. NULL if there is none; the caller frees it. The call must have been studied. */
char *ucx_reach_find(const UcxCall *call, char *const *writable, gboolean read_only);
