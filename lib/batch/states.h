/* Every change of an entry's state. The callers say what has happened, and states.c decides what follows. */
#pragma once
#include "batch/run.h"

/* A new entry joins the run. One of the run's own checks is not announced, and goes first. */
void ucx_states_let_in(UcxEntry *entry);

/* Its turn has come: a ready or parked one goes to the worker, a ready landing joins those that have passed, and one
 * that has passed goes to the worker's landing queue. */
void ucx_states_start(UcxEntry *entry);

/* The worker has met a limit with it, and keeps it until that lifts. */
void ucx_states_park(UcxEntry *entry);

/* The worker is through with it, which may lead to a retry. It may change `result`. */
void ucx_states_outcome(UcxEntry *entry, UcxResult *result, UcxProspect prospect);

/* It ends with that result; or without having had its chance. */
void ucx_states_settle(UcxEntry *entry, const UcxResult *result);
void ucx_states_give_up(UcxEntry *entry, UcxStatus status, UcxReason reason, const char *message);

/* It is not wanted any more, unless it is landing. */
void ucx_states_cancel(UcxEntry *entry, UcxReason reason, const char *message);

/* The run has stopped, so it is not to go on waiting. */
void ucx_states_release(UcxEntry *entry);

/* The worker is gone, with whatever it had. */
void ucx_states_recover(UcxRun *run);

/* Frees one that is done, and its id. */
void ucx_states_forget(UcxEntry *entry);

/* The first in line of those that are READY, PARKED, PASSED or CONFLICTED; or NULL. */
UcxEntry *ucx_states_first(UcxRun *run, UcxEntryState state);
