/* Turns a journal into totals, in memory that grows only with the units that run at once. */
#pragma once
#include "run/totals.h"

/* Fills zeroed totals from the journal in `dir`. It fails as ucx_journal_read does. */
gboolean ucx_summing_run(UcxTotals *totals, const char *dir, GError **error);
