#include "tree/merge_edit.h"

#include "tree/ignore.h"
#include "tree/line_merge.h"
#include "tree/merge_driver.h"

static gboolean is_list(const char *path)
{
    g_autoptr(UcxIgnore) lists = ucx_ignore_table("tree/lists");
    g_autofree char *lower = g_ascii_strdown(path, -1);
    return ucx_ignore_match(lists, lower);
}

/* Whether it is a plain file that each side has given other contents. An undo may meet one that it would delete. */
static gboolean is_contested(const UcxMerger *merger, const UcxEdit *edit, const UcxVersion *present)
{
    const UcxVersion *before = &edit->before, *after = &edit->after;
    if (!S_ISREG(present->mode) ||
        (before->mode && (!S_ISREG(before->mode) || g_bytes_equal(before->bytes, present->bytes))))
        return FALSE;
    if (!after->mode)
        return merger->undo && before->mode;
    return S_ISREG(after->mode) && !g_bytes_equal(after->bytes, present->bytes) &&
           (!before->mode || !g_bytes_equal(before->bytes, after->bytes));
}

static gboolean is_text(const UcxEdit *edit, const UcxVersion *present)
{
    return !ucx_version_binary(&edit->before) && !ucx_version_binary(&edit->after) && !ucx_version_binary(present);
}

/* For text that git's merge has given up on. Two new files are joined only if they are lists. */
static GBytes *join(const UcxMerger *merger, const UcxEdit *edit, const UcxVersion *present, gboolean unites)
{
    gboolean list = unites || is_list(edit->path), existed = edit->before.mode && edit->after.mode;
    if (!list && !(existed && (merger->undo || merger->flags & UCX_MERGE_CHECKED)))
        return NULL;
    UcxJoin how = merger->undo ? UCX_JOIN_UNDO : is_list(edit->path) ? UCX_JOIN_LIST : UCX_JOIN_BLOCKS;
    GBytes *joined = ucx_lines_join(&edit->before, present, &edit->after, how);
    return joined || !unites || merger->undo ? joined : ucx_edit_merge_text(edit, present, UCX_CLASH_UNITES);
}

/* NULL is a conflict. */
static GBytes *merge_contested(const UcxMerger *merger, const UcxEdit *edit, const UcxVersion *present)
{
    gboolean text = is_text(edit, present), existed = edit->before.mode && edit->after.mode;
    g_autoptr(GBytes) merged = text && existed ? ucx_edit_merge_text(edit, present, UCX_CLASH_FAILS) : NULL;
    g_auto(UcxMergeDriver) driver = {0};
    if (!merged || ucx_merge_driver_is_likely(merger->tree, edit->path))
        ucx_merge_driver_find(&driver, merger->tree, edit->path);
    if (driver.kind == UCX_DRIVER_BINARY)
        return NULL;
    if (driver.kind == UCX_DRIVER_COMMAND && !(merger->undo && merged)) {
        g_bytes_unref(merged);
        merged = edit->after.mode ? ucx_merge_driver_run(&driver, merger->tree, edit, present) : NULL;
    }
    if (!merged && text && (driver.kind != UCX_DRIVER_COMMAND || merger->undo))
        merged = join(merger, edit, present, driver.kind == UCX_DRIVER_UNION);
    if (!merged && text && edit->after.mode && merger->flags & UCX_MERGE_MARKED)
        merged = ucx_edit_merge_text(edit, present, UCX_CLASH_MARKS);
    return g_steal_pointer(&merged);
}

gboolean ucx_merger_merge(const UcxMerger *merger, const UcxEdit *edit, const UcxVersion *present, UcxVersion *merged)
{
    if (!is_contested(merger, edit, present))
        return ucx_edit_merge(edit, present, merged);
    GBytes *bytes = merge_contested(merger, edit, present);
    if (!bytes)
        return FALSE;
    *merged = ucx_edit_outcome(edit, present, bytes);
    const UcxEdit *own = merger->own ? ucx_change_find(merger->own, edit->path) : NULL;
    if (!g_bytes_get_size(bytes) && (!edit->after.mode || (own && !own->before.mode)))
        ucx_version_clear(merged);
    return TRUE;
}
