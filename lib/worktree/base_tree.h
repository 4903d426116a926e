/* Where a unit starts: today's tree, the tree that an earlier unit left, or earlier units merged into today's. */
#pragma once
#include "tree/change_file.h"
#include "tree/internal.h"
#include "worktree/workspace.h"

/* `g_auto(UcxStart) start = {0}` frees it. */
typedef struct {
    UcxListing *base;   /* what its patch is from: the start of its chain */
    UcxListing *files;  /* what it finds */
    gboolean continues; /* what differs between the two is an earlier attempt's, and in the user's tree already */
    GStrv ancestors;    /* as in UcxChangeFile; may be NULL */
} UcxStart;

void ucx_start_clear(UcxStart *start);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxStart, ucx_start_clear)

/* Fills a zeroed start as the spec's `after_dir`, `joined_dirs`, `rebase`, `again` and `earlier_dir` say. Where the
 * listings that those name are no longer stored, it builds on `today`. */
gboolean ucx_base_tree_find(UcxStart *start, UcxTree *tree, const UcxWorkspaceSpec *spec, UcxListing *today,
                            GError **error);
