/* Merges one file, by every means that the flags and the user allow. Landing and ucx_merge_into share it. */
#pragma once
#include "tree/merge.h"

typedef struct {
    UcxTree *tree;
    UcxMergeFlags flags;
    gboolean undo; /* the edits take earlier ones back, so neighbouring lines do not matter and no two are both kept */
    const UcxChange *own; /* for an undo, the unit's change: a list that it made goes once it is empty; may be NULL */
} UcxMerger;

/* Fills a zeroed `merged` with `present` as the edit would leave it. FALSE is a conflict. */
gboolean ucx_merger_merge(const UcxMerger *merger, const UcxEdit *edit, const UcxVersion *present, UcxVersion *merged);

/* ucx_merge_into, by this merger. */
UcxListing *ucx_merger_into(const UcxMerger *merger, const UcxListing *files, const UcxChange *change, GError **error);
