#include "worker/shared.h"

#include "base/error.h"
#include "base/file.h"
#include "store/runs.h"
#include "tree/land.h"
#include "worker/environment.h"
#include "worker/screen.h"
#include "worker/tree_lock.h"
#include "worker/trial.h"

enum { THREADS = 4 };

typedef struct {
    UcxShared *shared;
    UcxJobFunc work, done;
    gpointer data;
    gboolean alone;
} Job;

static gboolean report_back(gpointer data)
{
    Job *job = data;
    job->shared->jobs--;
    if (job->done)
        job->done(job->data);
    return G_SOURCE_REMOVE;
}

static void run_job(gpointer data, gpointer unused G_GNUC_UNUSED)
{
    Job *job = data;
    job->work(job->data);
    g_idle_add_full(G_PRIORITY_DEFAULT, report_back, job, g_free);
}

gboolean ucx_shared_open(UcxShared *shared, GError **error)
{
    if (!(shared->tree = ucx_tree_find(shared->run->cwd, error)))
        return FALSE;
    shared->refused = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    shared->checks = g_build_filename(shared->run_dir, "checks", NULL);
    shared->outcomes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, ucx_outcome_unref);
    shared->trials = g_hash_table_new(g_str_hash, g_str_equal);
    shared->threads = g_thread_pool_new(run_job, NULL, THREADS, FALSE, NULL);
    ucx_tree_lock_sweep(ucx_tree_state(shared->tree));
    return TRUE;
}

void ucx_shared_close(UcxShared *shared)
{
    g_clear_pointer(&shared->parents, ucx_parents_free);
    g_clear_pointer(&shared->session, ucx_session_free);
    while (shared->jobs)
        g_main_context_iteration(NULL, TRUE);
    g_thread_pool_free(shared->threads, FALSE, TRUE);
    g_hash_table_unref(shared->refused);
    g_hash_table_unref(shared->outcomes);
    g_hash_table_unref(shared->trials);
    ucx_dir_remove(shared->checks, NULL);
    g_free(shared->checks);
    g_clear_pointer(&shared->pool, ucx_pool_free);
    ucx_tree_free(shared->tree);
    g_free(shared->python);
    if (shared->screen)
        ucx_dir_remove(shared->screen, NULL);
    g_free(shared->screen);
}

gboolean ucx_shared_start_codex(UcxShared *shared, UcxSessionSpec callbacks, GError **error)
{
    g_autofree char *cache = g_build_filename(ucx_tree_state(shared->tree), "cache", NULL);
    g_autofree char *log = g_build_filename(shared->run_dir, "codex.log", NULL);

    UcxSessionSpec spec = callbacks;
    spec.granted = shared->granted;
    spec.root = ucx_tree_root(shared->tree);
    spec.profile = shared->run->profile;
    spec.cache = cache;
    spec.log = log;
    return (shared->session = ucx_session_start(&spec, error)) != NULL;
}

gboolean ucx_shared_await_codex(UcxShared *shared, GError **error)
{
    shared->python = g_getenv("UCX_PYTHON") ? NULL : ucx_environment_python();
    if (!ucx_session_load(shared->session, error))
        return FALSE;
    const UcxSettings *granted = shared->granted;
    gboolean views = shared->session->bwrap != NULL;
    ucx_shared_tell(shared, &(UcxEvent){.event = UCX_EVENT_WORKSPACE_CHOSEN,
                                        .text = views ? "view" : "copy",
                                        .source = shared->session->why});
    shared->pool = ucx_pool_new(shared->tree,
                                &(UcxPoolSpec){views, granted->copies, granted->keep_bytes, shared->session->limits});
    shared->parents = ucx_parents_new(shared->session->server, shared->run_dir);
    /* Of our state, Codex's sandbox shows only the cache. */
    shared->screen = views ? g_build_filename(shared->run_dir, "screen", NULL)
                           : g_strconcat(shared->session->cache, "/screen-", ucx_runs_id(shared->run_dir), NULL);
    return ucx_dir_remove(shared->screen, error) && ucx_screen_make(shared->session->limits, shared->screen, error);
}

void ucx_shared_offload(UcxShared *shared, UcxJobFunc work, UcxJobFunc done, gpointer data)
{
    shared->jobs++;
    Job *job = g_memdup2(&(Job){shared, work, done, data, FALSE}, sizeof(Job));
    if (work)
        g_thread_pool_push(shared->threads, job, NULL);
    else
        g_idle_add_full(G_PRIORITY_DEFAULT, report_back, job, g_free);
}

static void start_checks(UcxShared *shared)
{
    gint64 limit = shared->run->verify_jobs ? shared->run->verify_jobs : MAX(g_get_num_processors(), 2);
    while (shared->checking < limit && shared->waiting.length &&
           !(shared->checking && (shared->alone || ((Job *)shared->waiting.head->data)->alone))) {
        g_autofree Job *job = g_queue_pop_head(&shared->waiting);
        shared->alone = job->alone;
        shared->checking++;
        job->work(job->data);
    }
}

void ucx_shared_queue_check(UcxShared *shared, gboolean alone, UcxJobFunc start, gpointer data)
{
    g_queue_push_tail(&shared->waiting, g_memdup2(&(Job){shared, start, NULL, data, alone}, sizeof(Job)));
    start_checks(shared);
}

static int differs(gconstpointer job, gconstpointer data)
{
    return ((const Job *)job)->data != data;
}

void ucx_shared_unqueue_check(UcxShared *shared, gpointer data)
{
    GList *link = g_queue_find_custom(&shared->waiting, data, differs);
    g_free(link->data);
    g_queue_delete_link(&shared->waiting, link);
    start_checks(shared);
}

void ucx_shared_checked(UcxShared *shared)
{
    shared->checking--;
    start_checks(shared);
}

gboolean ucx_shared_land(UcxShared *shared, const char *dir, UcxMergeFlags flags, GError **error)
{
    g_autoptr(UcxChange) change = shared->pool ? ucx_land_pending(shared->tree, dir, NULL) : NULL;
    for (guint i = 0; change && i < change->len; i++)
        ucx_pool_expect(shared->pool, (char *[]){((UcxEdit *)change->pdata[i])->path, NULL});
    gboolean landed = ucx_land(shared->tree, dir, flags, error), unlisted = FALSE;
    for (guint i = 0; change && i < change->len && !unlisted; i++)
        unlisted = ucx_tree_ignores(shared->tree, ((UcxEdit *)change->pdata[i])->path);
    if (unlisted)
        g_atomic_int_inc(&shared->era);
    return landed;
}

void ucx_shared_tell(UcxShared *shared, const UcxEvent *event)
{
    UcxEvent told = *event;
    if (shared->session && (told.event == UCX_EVENT_UNIT_USAGE || told.event == UCX_EVENT_UNIT_ACTIVITY))
        told.quota_used = shared->session->quota_used;
    g_autoptr(cJSON) json = ucx_event_to_json(&told);
    ucx_writer_json(shared->up, json);
}
