/* A change as a patch that `git apply` takes. */
#pragma once
#include "tree/change.h"

/* `g_auto(UcxPatch) patch = {0}` frees it. */
typedef struct {
    GString *text;
    gint64 added, removed; /* lines */
} UcxPatch;

void ucx_patch_clear(UcxPatch *patch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxPatch, ucx_patch_clear)

/* Fills a zeroed patch. `sha256` is the kind of repository that it is for: git checks a binary file's hashes. */
gboolean ucx_patch_make(UcxPatch *patch, const UcxChange *change, gboolean sha256, GError **error);
