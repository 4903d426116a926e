/* Tells a resumed run whether the tree is still as it left it. The first snapshot, taken while Codex starts, also
 * warms the tree's caches for the first unit. */
#pragma once
#include "worker/shared.h"

typedef struct {
    UcxShared *shared;
    char *left, *found; /* snapshots: as the run left it, and as it is now */
    gboolean writes;
} UcxTreeDrift;

/* Looks in the background, and reports UCX_EVENT_TREE_CHANGED. */
void ucx_tree_drift_start(UcxTreeDrift *drift, UcxShared *shared);

/* The run is about to change the tree itself. */
void ucx_tree_drift_writing(UcxTreeDrift *drift);

/* Records, in the background, how the run leaves the tree. */
void ucx_tree_drift_finish(UcxTreeDrift *drift);
