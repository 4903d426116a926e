/* The right to write in the user's tree itself, alone or beside others, across all runs. While anyone holds it, the
 * sandbox's mount points stand in their folders (see codex/sandbox.h); the last to leave removes them. */
#pragma once
#include <glib.h>

typedef struct UcxTreeLock UcxTreeLock;

/* `state` is the tree's state folder. `cwd` is where commands will run, or NULL for a landing. NULL with no error
 * means not yet. */
UcxTreeLock *ucx_tree_lock_try(const char *state, const char *cwd, gboolean alone, GError **error);

/* Whether another has held it at any time since this one was taken. */
gboolean ucx_tree_lock_was_shared(const UcxTreeLock *tree_lock);

void ucx_tree_lock_free(UcxTreeLock *tree_lock);

/* If no one holds it, removes the mount points that are left. */
void ucx_tree_lock_sweep(const char *state);
