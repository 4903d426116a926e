/* The output of git diff, which ucx-review reads. */
#include "fuzz.h"
#include "review/diff_read.h"

void fuzz(char *text, gsize length)
{
    g_autoptr(GString) patch = g_string_new_len(text, length);
    g_autoptr(GPtrArray) changes = ucx_patch_read(patch);
    for (guint i = 0; i < changes->len; i++) {
        const UcxFileDiff *change = changes->pdata[i];
        g_assert_true(change->path && change->status && g_utf8_validate(change->diff, -1, NULL));
    }
}
