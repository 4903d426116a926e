#include "batch/upkeep.h"

#include "base/child.h"
#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"
#include "store/runs.h"

#include <sys/stat.h>
#include <time.h>

enum { DASHBOARD_START_MS = 10000, PRUNE_EVERY_SECONDS = 24 * 60 * 60 };

char *ucx_upkeep_dashboard(const char *dir)
{
    g_autofree char *dash = ucx_path_sibling("ucx-dash");
    g_auto(UcxCapture) capture = {0};
    g_autoptr(GError) error = NULL;
    UcxSpawn spawn = {.argv = (const char *[]){dash, "--url", ucx_runs_id(dir), NULL}};
    if (ucx_child_run(&spawn, NULL, DASHBOARD_START_MS, &capture, &error) && capture.code == 0)
        return g_strdup(g_strstrip(capture.out->str));
    ucx_warn("running without --ui: %s", error ? error->message : g_strstrip(capture.err->str));
    return NULL;
}

void ucx_upkeep_prune(void)
{
    g_autofree char *state = ucx_path_state(NULL), *stamp = g_build_filename(state, UCX_PRUNE_STAMP, NULL);
    struct stat info;
    gboolean known = stat(stamp, &info) == 0;
    if (known && time(NULL) - info.st_mtime < PRUNE_EVERY_SECONDS)
        return;
    g_autofree char *job = ucx_path_sibling("ucx-job");
    if (ucx_file_put(state, UCX_PRUNE_STAMP, "", 0, UCX_WRITE_ATOMIC, NULL) && known)
        ucx_child_launch(&(UcxSpawn){.argv = (const char *[]){job, "gc", NULL}, .cwd = "/"}, NULL);
}
