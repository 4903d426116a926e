/* A change: files as they were and as they became, bytes included, so that it needs no store to be merged. */
#pragma once
#include "tree/disk.h"
#include "tree/objects.h"

typedef struct {
    char *path;
    UcxVersion before, after;
} UcxEdit;

/* Edits in the byte order of their paths. */
typedef GPtrArray UcxChange;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UcxChange, g_ptr_array_unref)

UcxChange *ucx_change_new(void);

/* Appends a copy, unless the versions are the same. */
void ucx_change_add(UcxChange *change, const char *path, const UcxVersion *before, const UcxVersion *after);
void ucx_change_keep(UcxChange *change, const UcxEdit *edit);

/* NULL if it has no such path. */
const UcxEdit *ucx_change_find(const UcxChange *change, const char *path);

/* Each returns a new one. Opaque files are left out. */
UcxChange *ucx_change_between(UcxObjects *objects, const UcxListing *before, const UcxListing *after, GError **error);
UcxChange *ucx_change_reverse(const UcxChange *change);
UcxChange *ucx_change_compose(const UcxChange *first, const UcxChange *then);

/* A new one, of the edits to paths that `others` does not have. */
UcxChange *ucx_change_without(const UcxChange *change, const UcxChange *others);

/* Fills a zeroed `version` from the store. `entry` may be NULL. */
gboolean ucx_version_load(UcxVersion *version, UcxObjects *objects, const UcxFileEntry *entry, GError **error);

/* Stores `version`, and returns a new entry for it, of mode 0 if it is no file. */
UcxFileEntry *ucx_version_store(const UcxVersion *version, UcxObjects *objects, const char *path, GError **error);

/* Fills a zeroed `merged` with `present` as the edit would leave it, by three-way merge. FALSE is a conflict. */
gboolean ucx_edit_merge(const UcxEdit *edit, const UcxVersion *present, UcxVersion *merged);

typedef enum { UCX_CLASH_FAILS, UCX_CLASH_UNITES, UCX_CLASH_MARKS } UcxClash;

/* Git's merge of the three texts, with `clash` for lines that conflict. NULL if it fails. The caller unrefs it. */
GBytes *ucx_edit_merge_text(const UcxEdit *edit, const UcxVersion *present, UcxClash clash);

/* The merged file of those `bytes`, which it takes: it has the mode and permissions of whichever side changed them. */
UcxVersion ucx_edit_outcome(const UcxEdit *edit, const UcxVersion *present, GBytes *bytes);
