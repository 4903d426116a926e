/* Turns a patch from elsewhere into a change, by having git apply it to copies of the files. */
#pragma once
#include "tree/change.h"
#include "tree/internal.h"

/* The copies are of the versions that the patch was made from, where the tree's objects have those, so that it merges
 * as a local unit's does; else of the user's files, as `pretend` would leave them. The caller holds the landing lock
 * exclusively. A patch that does not fit is UCX_TREE_CONFLICT; one that is no patch, UCX_EXIT_USAGE. */
UcxChange *ucx_import(UcxTree *tree, const GString *patch, gboolean reverse, const UcxChange *pretend, GError **error);
