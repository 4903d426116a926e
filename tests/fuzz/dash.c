/* Lines that the dashboard reads of a run: as its journal, as its units, and as a unit's transcript and log. */
#include "fuzz.h"

/* Without that library the build leaves lib/dash out. */
#if __has_include(<microhttpd.h>)
#include "base/file.h"
#include "base/paths.h"
#include "dash/data.h"
#include "dash/unit.h"
#include "protocol/result.h"
#include "store/runs.h"

static void put(const char *dir, const char *name, const char *text, gsize length)
{
    g_assert_true(ucx_dir_make(dir, NULL) && ucx_file_put(dir, name, text, length, UCX_WRITE_ATOMIC, NULL));
}

void fuzz(char *text, gsize length)
{
    g_autofree char *run = ucx_path_state("dash-fuzz", "rfuzz", NULL), *unit = ucx_runs_unit_dir(run, 1);
    put(run, UCX_RUN_JOURNAL, text, length);
    put(run, UCX_RUN_ASKED, text, length);
    put(unit, UCX_FILE_EVENTS, text, length);
    put(unit, UCX_FILE_VERIFY, text, length);
    g_autoptr(UcxDashUnits) units = ucx_dash_units_new(run);
    g_autoptr(cJSON) listed = ucx_dash_listed(run), files = ucx_dash_unit_files(units, 1, "u1");
    fuzz_assert_prints(listed);
    fuzz_assert_prints(files);
    const gint64 offsets[] = {0, length / 2, G_MAXINT64}; /* a request may name any */
    for (gsize i = 0; i < G_N_ELEMENTS(offsets); i++) {
        g_autoptr(cJSON) steps = ucx_dash_unit_transcript(units, 1, offsets[i]);
        fuzz_assert_prints(steps);
        g_free(ucx_dash_run(run, &(gint64){offsets[i]}, &(gboolean){0}, NULL));
    }
}
#else
void fuzz(char *text G_GNUC_UNUSED, gsize length G_GNUC_UNUSED)
{
}
#endif
