/* One pooled worktree, STATE/trees/HASH/slots/N, held by a lock. It keeps its path and its ignored files from unit to
 * unit, and is reset by difference. */
#pragma once
#include "tree/internal.h"
#include "worktree/workspace.h"

typedef struct {
    UcxTree *tree;
    char *dir;  /* for what we keep about it */
    char *root; /* the worktree */
    int lock;
    UcxListing *cache; /* its files when they were last seen */
} UcxSlot;

/* Takes the first that is free, making one if none is. */
UcxSlot *ucx_pool_take(UcxTree *tree, GError **error);
void ucx_pool_return(UcxSlot *slot);

/* Lists it. Of `wanted`, only `repos`, `known`, `named` and `named_in` are read. The caller unrefs the listing. */
UcxListing *ucx_pool_list(UcxSlot *slot, const UcxScan *wanted, GError **error);

/* Makes the files that count be those of `wanted->known`, and points each of `wanted->repos` at its mirror. */
gboolean ucx_pool_reset(UcxSlot *slot, const UcxScan *wanted, GError **error);

/* Makes the mirrors of `repos` afresh, so that git in the worktree shows what it now shows the user. */
gboolean ucx_pool_mirror(UcxSlot *slot, GHashTable *repos, GError **error);

/* Removes all that it holds. */
gboolean ucx_pool_wipe(UcxSlot *slot, GError **error);
