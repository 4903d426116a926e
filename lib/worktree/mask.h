/* What a command other than the worker's wrote, so that it can be kept out of the worker's change. */
#pragma once
#include "tree/objects.h"

/* The same paths before and after it; a mode of 0 is no file. Zero it; `g_auto(UcxMask) mask = {0}` frees it. */
typedef struct {
    UcxListing *before, *after;
} UcxMask;

void ucx_mask_clear(UcxMask *mask);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxMask, ucx_mask_clear)

/* Makes it the difference between two listings. */
void ucx_mask_set(UcxMask *mask, const UcxListing *before, const UcxListing *after);

/* Keeps it in the folder `dir`, and fills a cleared one from there. */
void ucx_mask_save(const UcxMask *mask, const char *dir);
void ucx_mask_load(UcxMask *mask, const char *dir);

/* Whether `listing` is, at the mask's paths, as it was before, and the bytes of what was written are still stored. */
gboolean ucx_mask_fits(const UcxMask *mask, UcxObjects *objects, const UcxListing *listing);

/* A new listing: `listing` without what the command wrote. Of a file that was edited since, the later edit stays if
 * the two can be told apart, else both do. With `owns_new`, a file that the command created stays out even then. */
UcxListing *ucx_mask_hide(const UcxMask *mask, UcxObjects *objects, const UcxListing *listing, gboolean owns_new,
                          GError **error);
