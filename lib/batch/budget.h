/* Spends --budget-tokens on units that will finish: none starts unless what is left is likely to carry it too. */
#pragma once
#include "batch/run.h"

/* Counts the tokens of a reply. It may stop the run. */
void ucx_budget_spend(UcxRun *run, const UcxUsage *usage);

/* Notes what a finished unit cost. */
void ucx_budget_learn(UcxRun *run, const UcxUsage *usage);

/* Whether the entry may start now. If none ever will, it stops the run. */
gboolean ucx_budget_allows(UcxRun *run, const UcxEntry *entry);
