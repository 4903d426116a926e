/* What the worker is told to do with an entry. None of these moves it. */
#pragma once
#include "batch/run.h"

/* To run the unit or the check. */
void ucx_orders_work(const UcxEntry *entry, const UcxUnit *unit);

/* To add it to the landing queue. */
void ucx_orders_land(const UcxEntry *entry);

void ucx_orders_cancel(const UcxEntry *entry, UcxReason reason, const char *message);

/* Passes a steer on; or keeps it for a unit that is yet to run; or journals that it came too late. */
void ucx_orders_steer(UcxRun *run, const UcxOrder *order);
