/* The user's tree as this folder and worktree/ see it; tree.h has what other folders use.
 *
 * Its state is STATE/trees/HASH:
 *   lock      held shared, and touched, by each process that has the tree open
 *   landing   held exclusively to land, and shared to take a snapshot
 *   intent    a landing that is under way
 *   origin    where the tree was when that began
 *   listing   the latest snapshot, as a cache
 *   objects/  cache/, and what worktree/pool.h describes */
#pragma once
#include "tree/scan.h"
#include "tree/tree.h"

#define UCX_TREE_INTENT "intent"

struct UcxTree {
    char *root, *state;
    int lock;
    gboolean sha256;
    UcxObjects *objects;
    UcxRepo *repo; /* at its root, or NULL; but for `tracked`, any thread may read it */

    GMutex scanning; /* guards the rest */
    GHashTable *repos;
    UcxListing *cache;
    gboolean cache_changed, mended;
    UcxLayout layout;   /* of the latest walk, if `plain_since` is set */
    gint64 plain_since; /* when it began, if it was one with nothing known or named */
    gint64 walked;      /* when it ended */
    gint landed;        /* atomic, and not guarded: we have changed the tree since it began */
};

/* Lists the tree as it is now, never while a landing goes on. Of `wanted`, only `known`, `named`, `named_in`,
 * `since` and `layout` are read. The caller unrefs the listing. */
UcxListing *ucx_tree_list(UcxTree *tree, const UcxScan *wanted, GError **error);

/* If the store has proved damaged, has the next walk read every file again. Returns whether it ever has. */
gboolean ucx_tree_mend(UcxTree *tree);

/* The state folder of the tree at `root`, which need not exist. The caller frees it. */
char *ucx_tree_state_of(const char *root);

/* Takes the landing lock with LOCK_EX or LOCK_SH. Returns the descriptor, or -1. */
int ucx_tree_hold(UcxTree *tree, int operation, GError **error);
