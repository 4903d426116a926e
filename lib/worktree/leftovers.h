/* What an isolated worker wrote among the ignored files, which no patch holds. */
#pragma once
#include "tree/change.h"
#include "tree/internal.h"

/* `g_auto(UcxLeftovers) leftovers = {0}` frees it. */
typedef struct {
    UcxListing *fresh;  /* stored: new files that are to land all the same */
    GPtrArray *dropped; /* the paths of other files, but for litter and products */
    UcxListing *aside;  /* stored: those files, if a check will clear them away */
    GPtrArray *folders; /* the dependency and build folders that it wrote in, each with its slash */
} UcxLeftovers;
void ucx_leftovers_clear(UcxLeftovers *leftovers);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxLeftovers, ucx_leftovers_clear)

/* Fills a zeroed one from a scan of the worker's files that has been made, with its `ignored`. New files are `fresh`
 * only with `lands_new`. */
gboolean ucx_leftovers_find(UcxLeftovers *leftovers, UcxTree *tree, const UcxScan *scan, gboolean lands_new,
                            GError **error);
