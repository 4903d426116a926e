/* A repository's HEAD on the first line, then its packed-refs, from which we read where work began. */
#include "base/file.h"
#include "base/paths.h"
#include "fuzz.h"
#include "tree/internal.h"
#include "tree/origin.h"

#include <string.h>

void fuzz(char *text, gsize length G_GNUC_UNUSED)
{
    const char *packed = fuzz_split(text);
    if (strstr(text, "..") || strstr(text, ".invalid")) /* the one leads out of the folder, and the other to git */
        return;
    g_autofree char *dir = ucx_path_state("refs", NULL), *unit = ucx_path_state("unit", NULL);
    g_assert_true(ucx_dir_make(dir, NULL) && ucx_dir_make(unit, NULL) &&
                  ucx_file_put(dir, "HEAD", text, -1, UCX_WRITE_ATOMIC, NULL) &&
                  ucx_file_put(dir, "packed-refs", packed, -1, UCX_WRITE_ATOMIC, NULL));
    UcxTree tree = {.root = dir, .repo = &(UcxRepo){.gitdir = dir, .common = dir}};
    g_assert_true(ucx_origin_record(&tree, unit, NULL) && ucx_origin_check(&tree, unit, NULL));
}
