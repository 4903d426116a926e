/* Three texts, parted by form feeds, to merge by lines: the base, the user's and a unit's. */
#include "fuzz.h"
#include "tree/line_merge.h"
#include "tree/patch_write.h"
#include "tree/presence.h"

#include <git2.h>
#include <string.h>

static UcxVersion version_of(const char *text)
{
    return (UcxVersion){.mode = UCX_MODE_FILE, .bytes = g_bytes_new(text, strlen(text))};
}

/* Where one side has not changed, the other is the result. */
static void assert_one_sided(const UcxVersion *base, const UcxVersion *side, UcxJoin how)
{
    g_autoptr(GBytes) ours = ucx_lines_join(base, side, base, how), theirs = ucx_lines_join(base, base, side, how);
    g_assert_true(ours && g_bytes_equal(ours, side->bytes) && theirs && g_bytes_equal(theirs, side->bytes));
}

void fuzz(char *text, gsize length G_GNUC_UNUSED)
{
    g_auto(GStrv) texts = g_strsplit(text, "\f", 3);
    if (g_strv_length(texts) < 3)
        return;
    git_libgit2_init();
    g_auto(UcxVersion) base = version_of(texts[0]), ours = version_of(texts[1]), theirs = version_of(texts[2]);
    for (UcxJoin how = UCX_JOIN_BLOCKS; how <= UCX_JOIN_UNDO; how++) {
        g_bytes_unref(ucx_lines_join(&base, &ours, &theirs, how));
        assert_one_sided(&base, &ours, how);
    }
    UcxEdit edit = {"f", base, theirs};
    ucx_presence_trace(&edit, &ours);
    g_autoptr(UcxChange) change = ucx_change_new();
    ucx_change_keep(change, &edit);
    g_auto(UcxPatch) patch = {0};
    g_assert_true(ucx_patch_make(&patch, change, FALSE, NULL));
}
