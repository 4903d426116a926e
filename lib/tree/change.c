#include "tree/change.h"

#include <git2.h>
#include <string.h>

static void free_edit(gpointer data)
{
    UcxEdit *edit = data;
    g_free(edit->path);
    ucx_version_clear(&edit->before);
    ucx_version_clear(&edit->after);
    g_free(edit);
}

UcxChange *ucx_change_new(void)
{
    return g_ptr_array_new_with_free_func(free_edit);
}

void ucx_change_add(UcxChange *change, const char *path, const UcxVersion *before, const UcxVersion *after)
{
    if (ucx_version_identical(before, after))
        return;
    UcxEdit edit = {g_strdup(path), ucx_version_copy(before), ucx_version_copy(after)};
    g_ptr_array_add(change, g_memdup2(&edit, sizeof edit));
}

void ucx_change_keep(UcxChange *change, const UcxEdit *edit)
{
    ucx_change_add(change, edit->path, &edit->before, &edit->after);
}

static int compare_path(const void *path, const void *slot)
{
    return strcmp(path, (*(const UcxEdit *const *)slot)->path);
}

const UcxEdit *ucx_change_find(const UcxChange *change, const char *path)
{
    UcxEdit **found = change->len ? bsearch(path, change->pdata, change->len, sizeof *found, compare_path) : NULL;
    return found ? *found : NULL;
}

gboolean ucx_version_load(UcxVersion *version, UcxObjects *objects, const UcxFileEntry *entry, GError **error)
{
    version->mode = entry ? entry->mode : 0;
    if (!version->mode || version->mode == UCX_MODE_OPAQUE)
        return TRUE;
    version->permissions = entry->permissions;
    version->bytes = ucx_objects_get(objects, &entry->id, error);
    return version->bytes != NULL;
}

UcxFileEntry *ucx_version_store(const UcxVersion *version, UcxObjects *objects, const char *path, GError **error)
{
    git_oid id = {0};
    if (version->bytes && !ucx_objects_put(objects, version->bytes, &id, error))
        return NULL;
    UcxFileEntry *entry = ucx_file_entry_new(path, version->mode, &id);
    entry->permissions = version->permissions;
    return entry;
}

UcxChange *ucx_change_between(UcxObjects *objects, const UcxListing *before, const UcxListing *after, GError **error)
{
    g_autoptr(UcxChange) change = ucx_change_new();
    for (UcxPair pair = UCX_PAIR(before, after); ucx_pair_next_change(&pair);) {
        g_auto(UcxVersion) old = {0}, new = {0};
        if (!ucx_version_load(&old, objects, pair.before, error) || !ucx_version_load(&new, objects, pair.after, error))
            return NULL;
        if (old.mode != UCX_MODE_OPAQUE && new.mode != UCX_MODE_OPAQUE)
            ucx_change_add(change, pair.path, &old, &new);
    }
    return g_steal_pointer(&change);
}

UcxChange *ucx_change_reverse(const UcxChange *change)
{
    UcxChange *reverse = ucx_change_new();
    for (guint i = 0; i < change->len; i++) {
        const UcxEdit *edit = change->pdata[i];
        ucx_change_add(reverse, edit->path, &edit->after, &edit->before);
    }
    return reverse;
}

UcxChange *ucx_change_without(const UcxChange *change, const UcxChange *others)
{
    UcxChange *rest = ucx_change_new();
    for (guint i = 0; i < change->len; i++) {
        const UcxEdit *edit = change->pdata[i];
        if (!ucx_change_find(others, edit->path))
            ucx_change_keep(rest, edit);
    }
    return rest;
}

UcxChange *ucx_change_compose(const UcxChange *first, const UcxChange *then)
{
    UcxChange *both = ucx_change_new();
    for (guint i = 0, k = 0; i < first->len || k < then->len;) {
        int order = i == first->len  ? 1
                    : k == then->len ? -1
                                     : compare_path(((UcxEdit *)first->pdata[i])->path, &then->pdata[k]);
        const UcxEdit *earliest = order <= 0 ? first->pdata[i] : then->pdata[k];
        const UcxEdit *latest = order >= 0 ? then->pdata[k] : first->pdata[i];
        ucx_change_add(both, latest->path, &earliest->before, &latest->after);
        i += order <= 0;
        k += order >= 0;
    }
    return both;
}

static git_merge_file_input merge_input(const UcxVersion *version)
{
    git_merge_file_input input = {.version = GIT_MERGE_FILE_INPUT_VERSION};
    input.ptr = ucx_version_data(version, &input.size);
    return input;
}

GBytes *ucx_edit_merge_text(const UcxEdit *edit, const UcxVersion *present, UcxClash clash)
{
    git_merge_file_input inputs[] = {merge_input(&edit->before), merge_input(present), merge_input(&edit->after)};
    git_merge_file_options options = {.version = GIT_MERGE_FILE_OPTIONS_VERSION,
                                      .ancestor_label = "base",
                                      .our_label = "tree",
                                      .their_label = "patch"};
    if (clash == UCX_CLASH_UNITES)
        options.favor = GIT_MERGE_FILE_FAVOR_UNION;
    if (clash == UCX_CLASH_MARKS)
        options.flags = GIT_MERGE_FILE_STYLE_DIFF3;
    git_merge_file_result result = {0};
    gboolean done = git_merge_file(&result, &inputs[0], &inputs[1], &inputs[2], &options) == 0 &&
                    (result.automergeable || clash == UCX_CLASH_MARKS);
    GBytes *merged = done ? g_bytes_new(result.ptr, result.len) : NULL;
    git_merge_file_result_free(&result);
    return merged;
}

/* NULL is a conflict. */
static GBytes *merge_bytes(const UcxEdit *edit, const UcxVersion *ours)
{
    const UcxVersion *base = &edit->before, *theirs = &edit->after;
    if (g_bytes_equal(base->bytes, theirs->bytes) || g_bytes_equal(ours->bytes, theirs->bytes))
        return g_bytes_ref(ours->bytes);
    if (g_bytes_equal(base->bytes, ours->bytes))
        return g_bytes_ref(theirs->bytes);
    if (ucx_version_binary(base) || ucx_version_binary(ours) || ucx_version_binary(theirs))
        return NULL;
    return ucx_edit_merge_text(edit, ours, UCX_CLASH_FAILS);
}

UcxVersion ucx_edit_outcome(const UcxEdit *edit, const UcxVersion *present, GBytes *bytes)
{
    const UcxVersion *before = &edit->before, *after = &edit->after;
    gboolean restores = after->permissions && present->permissions == before->permissions;
    gboolean keeps_mode = bytes && (after->mode == before->mode || !after->mode);
    return (UcxVersion){keeps_mode ? present->mode : after->mode, restores ? after->permissions : present->permissions,
                        bytes};
}

gboolean ucx_edit_merge(const UcxEdit *edit, const UcxVersion *present, UcxVersion *merged)
{
    const UcxVersion *before = &edit->before, *after = &edit->after;
    gboolean whole = ucx_version_same(present, before) || ucx_version_same(present, after);
    GBytes *bytes = NULL;
    if (whole && after->bytes)
        bytes = g_bytes_ref(after->bytes);
    else if (!whole && S_ISREG(before->mode) && S_ISREG(after->mode) && S_ISREG(present->mode))
        bytes = merge_bytes(edit, present);
    if (whole || bytes)
        *merged = ucx_edit_outcome(edit, present, bytes);
    return whole || bytes;
}
