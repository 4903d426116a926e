/* Renames that change only a name's letter case or Unicode form. Some file systems find one file by both names. */
#pragma once
#include "tree/change.h"

/* The paths that a change deletes and creates and that have, or are below, a name that it spells in two ways. */
typedef GHashTable UcxTwins;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UcxTwins, g_hash_table_unref)

/* It points into `change`. */
UcxTwins *ucx_twins_find(const UcxChange *change);

/* Whether `path` is one of them, and the disk has it, or a folder of it, only in another spelling. */
gboolean ucx_twins_misspelt(UcxTwins *twins, int root, const char *path);

/* If `path` is one of them, gives its folders on the disk the spelling that it has. */
void ucx_twins_respell(UcxTwins *twins, int root, const char *path);
