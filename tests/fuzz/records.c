/* What a unit's directory and a tree's state keep, damaged: a change, a landing, an origin or a listing. */
#include "base/paths.h"
#include "fuzz.h"
#include "tree/internal.h"
#include "tree/origin.h"
#include "tree/presence.h"

#include <git2.h>

static void use_change(const UcxChange *change)
{
    g_autoptr(UcxChange) back = ucx_change_reverse(change), landable = ucx_presence_landable(change);
    g_ptr_array_unref(ucx_change_compose(landable, back));
    g_hash_table_unref(ucx_twins_find(change));
    for (guint i = 0; i < change->len; i++) {
        const UcxEdit *edit = change->pdata[i], *other = change->pdata[(i + 1) % change->len];
        ucx_presence_trace(edit, &other->after);
    }
}

void fuzz(char *text, gsize length)
{
    git_libgit2_init();
    g_autofree char *dir = ucx_path_state("records", NULL);
    const char *const names[] = {UCX_FILE_CHANGE, UCX_FILE_ORIGIN};
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++)
        g_assert_true(ucx_dir_make(dir, NULL) && ucx_file_put(dir, names[i], text, length, UCX_WRITE_ATOMIC, NULL));
    g_auto(UcxChangeFile) kept = {0};
    if (ucx_change_file_load(&kept, dir)) {
        use_change(kept.whole);
        use_change(kept.own);
    }
    g_auto(UcxLanding) landing = {0};
    if (ucx_landing_load(&landing, dir, UCX_FILE_CHANGE))
        use_change(landing.done);
    g_free(ucx_origin_commit(dir));
    ucx_origin_is_upset(&(UcxTree){.root = dir}, dir);
    g_autoptr(UcxListing) listing = ucx_listing_load(dir, UCX_FILE_CHANGE);
    for (guint i = 0; i < listing->len; i++)
        g_assert_true(ucx_listing_find(listing, ((UcxFileEntry *)listing->pdata[i])->path) == listing->pdata[i]);
}
