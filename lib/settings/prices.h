/* What tokens cost, by the user's `prices` setting alone: we know no price of our own. */
#pragma once
#include "protocol/result.h"

/* Whether each entry is MODEL=FRESH/CACHED/OUTPUT, with or without /WRITTEN, for a million tokens. `prices` may be
 * NULL. Errors are UCX_EXIT_USAGE. */
gboolean ucx_prices_check(char *const *prices, GError **error);

/* Sets `*cost` by the first entry whose pattern matches `model`. FALSE if there is none. */
gboolean ucx_prices_cost(char *const *prices, const char *model, const UcxUsage *usage, double *cost);
