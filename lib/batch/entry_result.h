/* An entry's one result: completing it, giving it out, and counting it. */
#pragma once
#include "batch/run.h"

/* Completes a copy of `outcome`, and hands it to the entry's `on_outcome` or else publishes it. It may stop the run. */
void ucx_entry_result_deliver(UcxEntry *entry, const UcxResult *outcome);

/* Journals and prints it. */
void ucx_entry_result_publish(UcxEntry *entry, const UcxResult *result);
