#include "work/drift.h"

#include "base/file.h"

#define NAME "tree"

static void record(UcxDrift *drift, const char *snapshot)
{
    ucx_file_put(drift->crew->run_dir, NAME, snapshot ? snapshot : "", -1, UCX_WRITE_ATOMIC, NULL);
}

static void look(gpointer data)
{
    UcxDrift *drift = data;
    drift->found = ucx_tree_snapshot(drift->crew->tree, NULL);
}

static void compare(gpointer data)
{
    UcxDrift *drift = data;
    g_autofree char *left = g_steal_pointer(&drift->left), *found = g_steal_pointer(&drift->found);
    if (left && *left && found && !g_str_equal(left, found))
        ucx_crew_tell(
            drift->crew,
            &(UcxEvent){.event = UCX_EVENT_TREE_CHANGED,
                        .text =
                            "the tree has changed since this run stopped; its finished units are not checked again"});
    if (!drift->writes)
        record(drift, found);
}

void ucx_drift_start(UcxDrift *drift, UcxCrew *crew)
{
    *drift = (UcxDrift){.crew = crew, .left = ucx_file_get(crew->run_dir, NAME, NULL)};
    /* A run that only reads may be in any folder, however vast. */
    g_autofree char *git = g_build_filename(ucx_tree_root(crew->tree), ".git", NULL);
    if (drift->left || g_file_test(git, G_FILE_TEST_EXISTS))
        ucx_crew_offload(crew, look, compare, drift);
}

void ucx_drift_writing(UcxDrift *drift)
{
    if (!drift->writes)
        record(drift, NULL); /* after a crash, no one knows how the run left it */
    drift->writes = TRUE;
}

static void look_last(gpointer data)
{
    UcxDrift *drift = data;
    g_autofree char *snapshot = ucx_tree_snapshot(drift->crew->tree, NULL);
    record(drift, snapshot);
}

void ucx_drift_finish(UcxDrift *drift)
{
    if (drift->writes)
        ucx_crew_offload(drift->crew, look_last, NULL, drift);
}
