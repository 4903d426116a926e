/* What tokens cost, by the user's `prices` setting alone: we know no price of our own. */
#pragma once
#include "base/result.h"

/* Of a million tokens. */
typedef struct {
    char *pattern;
    double fresh, cached, output;
} UcxPrice;

/* Parses entries of the form MODEL=FRESH/CACHED/OUTPUT into an array of UcxPrice, which the caller unrefs. `entries`
 * may be NULL. Errors are UCX_EXIT_USAGE. */
GArray *ucx_prices_parse(char *const *entries, GError **error);

/* Sets `*cost` by the first price whose pattern matches `model`. FALSE if there is none. */
gboolean ucx_prices_cost(const GArray *prices, const char *model, const UcxUsage *usage, double *cost);
