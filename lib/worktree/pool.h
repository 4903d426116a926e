/* What the isolated units of one run share. In the tree's state folder:
 *   slots/N/   one unit's at a time, held by a lock; what the next can use stays there
 *   frozen/    for views: the tree's files as some run first found them
 *   setups/    for views: what each `setup` left
 * Any thread may use a pool. */
#pragma once
#include "rights/limits.h"
#include "tree/tree.h"

typedef struct UcxPool UcxPool;

typedef struct {
    gboolean views;     /* else copies */
    const char *copies; /* the folder for those; NULL for the usual one */
    gint64 keep_bytes;
    const UcxLimits *limits; /* may be NULL */
} UcxPoolSpec;

/* `tree` must outlive it. */
UcxPool *ucx_pool_new(UcxTree *tree, const UcxPoolSpec *spec);
void ucx_pool_free(UcxPool *pool);

/* These files, from the root, are about to land: no view is to see the new ones. */
void ucx_pool_expect(UcxPool *pool, char *const *files);

/* What the user should know, once; else NULL. The caller frees it. */
char *ucx_pool_take_warning(UcxPool *pool);
