#include "worker/tree_drift.h"

#include "base/file.h"

#define NAME "tree"

static void record(UcxTreeDrift *drift, const char *snapshot)
{
    ucx_file_put(drift->shared->run_dir, NAME, snapshot ? snapshot : "", -1, UCX_WRITE_ATOMIC, NULL);
}

static void look(gpointer data)
{
    UcxTreeDrift *drift = data;
    drift->found = ucx_tree_snapshot(drift->shared->tree, NULL);
}

static void compare(gpointer data)
{
    UcxTreeDrift *drift = data;
    g_autofree char *left = g_steal_pointer(&drift->left), *found = g_steal_pointer(&drift->found);
    if (left && *left && found && !g_str_equal(left, found))
        ucx_shared_tell(
            drift->shared,
            &(UcxEvent){.event = UCX_EVENT_TREE_CHANGED,
                        .text =
                            "the tree has changed since this run stopped; its finished units are not checked again"});
    if (!drift->writes)
        record(drift, found);
}

void ucx_tree_drift_start(UcxTreeDrift *drift, UcxShared *shared)
{
    *drift = (UcxTreeDrift){.shared = shared, .left = ucx_file_get(shared->run_dir, NAME, NULL)};
    /* A run that only reads may be in any folder, however vast. */
    g_autofree char *git = g_build_filename(ucx_tree_root(shared->tree), ".git", NULL);
    if (drift->left || g_file_test(git, G_FILE_TEST_EXISTS))
        ucx_shared_offload(shared, look, compare, drift);
}

void ucx_tree_drift_writing(UcxTreeDrift *drift)
{
    if (!drift->writes)
        record(drift, NULL); /* after a crash, no one knows how the run left it */
    drift->writes = TRUE;
}

static void look_last(gpointer data)
{
    UcxTreeDrift *drift = data;
    g_autofree char *snapshot = ucx_tree_snapshot(drift->shared->tree, NULL);
    record(drift, snapshot);
}

void ucx_tree_drift_finish(UcxTreeDrift *drift)
{
    if (drift->writes)
        ucx_shared_offload(drift->shared, look_last, NULL, drift);
}
