#include "tree/spelling.h"

#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

static char *fold(const char *name)
{
    if (g_str_is_ascii(name) || !g_utf8_validate(name, -1, NULL))
        return g_ascii_strdown(name, -1);
    g_autofree char *folded = g_utf8_casefold(name, -1);
    return g_utf8_normalize(folded, -1, G_NORMALIZE_NFD);
}

/* The path, and each folder of it. */
static GStrv prefixes_of(const char *path)
{
    GPtrArray *prefixes = g_ptr_array_new();
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
        g_ptr_array_add(prefixes, g_strndup(path, slash - path));
    g_ptr_array_add(prefixes, g_strdup(path));
    g_ptr_array_add(prefixes, NULL);
    return (GStrv)g_ptr_array_free(prefixes, FALSE);
}

/* Adds the deletions that have a twin among the creations, or the other way round. */
static void add_twins(UcxTwins *twins, const UcxChange *change, gboolean deletions)
{
    g_autoptr(GHashTable) others = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (int looking = FALSE; looking <= TRUE; looking++)
        for (guint i = 0; i < change->len; i++) {
            const UcxEdit *edit = change->pdata[i];
            if (looking == deletions ? edit->after.mode : edit->before.mode)
                continue;
            g_auto(GStrv) prefixes = prefixes_of(edit->path);
            UCX_EACH_STRING (prefix, prefixes) {
                g_autofree char *folded = fold(prefix);
                const char *other = g_hash_table_lookup(others, folded);
                if (!looking)
                    g_hash_table_insert(others, g_steal_pointer(&folded), g_strdup(prefix));
                else if (other && !g_str_equal(other, prefix))
                    g_hash_table_add(twins, edit->path);
            }
        }
}

UcxTwins *ucx_twins_find(const UcxChange *change)
{
    UcxTwins *twins = g_hash_table_new(g_str_hash, g_str_equal);
    add_twins(twins, change, TRUE);
    add_twins(twins, change, FALSE);
    return twins;
}

/* If `name` leads to a file of `dir` that is listed under another spelling, that. */
static char *other_spelling(int dir, const char *name)
{
    struct stat info;
    g_auto(GStrv) names = fstatat(dir, name, &info, AT_SYMLINK_NOFOLLOW) == 0 ? ucx_disk_names(dir) : NULL;
    g_autofree char *wanted = fold(name);
    UCX_EACH_STRING (listed, ucx_list_has(names, name) ? NULL : names) {
        g_autofree char *folded = fold(listed);
        if (g_str_equal(folded, wanted))
            return g_strdup(listed);
    }
    return NULL;
}

/* Returns whether any part of the path was misspelt. */
static gboolean follow(int root, const char *path, gboolean mend)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    g_auto(UcxFd) dir = ucx_disk_folder(root, ".");
    gboolean misspelt = FALSE;
    for (char **part = parts; *part && dir >= 0; part++) {
        g_autofree char *listed = other_spelling(dir, *part);
        misspelt |= listed != NULL;
        if (listed && mend)
            renameat(dir, listed, dir, *part);
        g_auto(UcxFd) above = dir;
        dir = ucx_disk_folder(above, *part);
    }
    return misspelt;
}

gboolean ucx_twins_misspelt(UcxTwins *twins, int root, const char *path)
{
    return g_hash_table_contains(twins, path) && follow(root, path, FALSE);
}

void ucx_twins_respell(UcxTwins *twins, int root, const char *path)
{
    if (g_hash_table_contains(twins, path))
        follow(root, path, TRUE);
}
