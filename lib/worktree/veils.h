/* The stand-ins among an isolated unit's files: for one with secret values, and an empty one for one that is hidden. */
#pragma once
#include "rights/limits.h"
#include "tree/change.h"
#include "tree/internal.h"

/* Stores those for `files` and for the ignored files that `layout` names. `limits` may be NULL. The paths
 * `blanked`, which may be NULL too, get an empty one as well. */
UcxListing *ucx_veils_make(const UcxLimits *limits, UcxTree *tree, const UcxListing *files, const UcxLayout *layout,
                           char *const *blanked, GError **error);

/* A new listing: the `ignored` files of a copy, less those that are hidden or have secret values. */
UcxListing *ucx_veils_filter(const UcxLimits *limits, const UcxListing *ignored);

/* What it takes to get the user's files back from under the veils. */
typedef struct {
    const UcxListing *veils;
    const UcxListing *start; /* the files that they were laid over */
    UcxObjects *objects;
    GPtrArray *dropped; /* gets the paths of those that were changed in a way that cannot land */
} UcxUnveiling;

/* A new listing: `files` with no stand-in. An edit of one stays if it counts and the secrets fit back in. */
UcxListing *ucx_veils_lift(const UcxUnveiling *unveiling, const UcxListing *files, GError **error);

/* A new change, for a patch that others will read: with stand-ins for the secrets in it. */
UcxChange *ucx_veils_draw(const UcxLimits *limits, const UcxChange *change);
