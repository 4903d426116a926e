/* Merges a change with files that others may have changed since. These calls block. */
#pragma once
#include "tree/change.h"
#include "tree/tree.h"

typedef enum {
    UCX_MERGE_PLAIN = 0,
    UCX_MERGE_CHECKED = 1 << 0, /* a check will decide, so lines that both add at one place are kept in any text file */
    UCX_MERGE_LOOSE = 1 << 1,   /* an edit that conflicts is left out */
    UCX_MERGE_MARKED = 1 << 2,  /* a conflict in text is written with markers, and any other is left out */
} UcxMergeFlags;

/* A new listing: `files` with `change` merged in, its new contents in the tree's store. Unless it is loose or marked,
 * a conflict fails with UCX_TREE_CONFLICT. */
UcxListing *ucx_merge_into(UcxTree *tree, const UcxListing *files, const UcxChange *change, UcxMergeFlags flags,
                           GError **error);
