/* Tells a resumed run whether the tree is still as it left it. The first snapshot, taken while Codex starts, also
 * warms the tree's caches for the first unit. */
#pragma once
#include "work/crew.h"

typedef struct {
    UcxCrew *crew;
    char *left, *found; /* snapshots: as the run left it, and as it is now */
    gboolean writes;
} UcxDrift;

/* Looks in the background, and reports UCX_EVENT_TREE_CHANGED. */
void ucx_drift_start(UcxDrift *drift, UcxCrew *crew);

/* The run is about to change the tree itself. */
void ucx_drift_writing(UcxDrift *drift);

/* Records, in the background, how the run leaves the tree. */
void ucx_drift_finish(UcxDrift *drift);
