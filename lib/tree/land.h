/* Moves a unit's captured change into the user's tree, all of it or none. These calls block. */
#pragma once
#include "tree/workspace.h"

#define UCX_TREE_ERROR ucx_tree_error_quark()
GQuark ucx_tree_error_quark(void);

typedef enum {
    UCX_TREE_CONFLICT,  /* the message names the files; the tree is untouched */
    UCX_TREE_PROTECTED, /* it changes what is never landed */
} UcxTreeError;

/* Whether a path from the root is one that is never landed: in .claude/ or .git/, or an .mcp.json. */
gboolean ucx_land_forbids(const char *path);

/* Lands the change kept in the unit directory `dir`, and then makes DIR/landed. Landing it again does nothing. */
gboolean ucx_land(UcxTree *tree, const char *dir, GError **error);
