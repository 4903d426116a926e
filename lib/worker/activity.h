/* Tells what a unit is doing, at a rate that does not depend on how many things it does: a step is told once it has
 * lasted UCX_ACTIVITY_SETTLE_MS, and of a flurry of shorter ones only the latest, every few seconds. */
#pragma once
#include "worker/shared.h"

typedef struct UcxActivity UcxActivity;

/* `id` must outlive it. */
UcxActivity *ucx_activity_new(UcxShared *shared, const char *id);

/* What is yet to be told is dropped. */
void ucx_activity_free(UcxActivity *activity);

/* The unit is at a step of ours, such as "checking" with a command as its `object`, which may be NULL. */
void ucx_activity_step(UcxActivity *activity, const char *verb, const char *object);

/* An item of a turn has started or ended. Files are named from `cwd`. */
void ucx_activity_item_started(UcxActivity *activity, const cJSON *item, const char *cwd);
void ucx_activity_item_ended(UcxActivity *activity, const cJSON *item);
