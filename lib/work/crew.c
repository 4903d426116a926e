#include "work/crew.h"

#include "base/error.h"
#include "work/lease.h"
#include "work/toolchain.h"

enum { THREADS = 4 };

typedef struct {
    UcxCrew *crew;
    UcxJobFunc work, done;
    gpointer data;
} Job;

static gboolean report_back(gpointer data)
{
    Job *job = data;
    job->crew->jobs--;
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

gboolean ucx_crew_open(UcxCrew *crew, GError **error)
{
    if (!(crew->tree = ucx_tree_find(crew->run->cwd, error)))
        return FALSE;
    crew->refused = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    crew->threads = g_thread_pool_new(run_job, NULL, THREADS, FALSE, NULL);
    ucx_lease_sweep(ucx_tree_state(crew->tree));
    return TRUE;
}

void ucx_crew_close(UcxCrew *crew)
{
    g_clear_pointer(&crew->parents, ucx_parents_free);
    g_clear_pointer(&crew->session, ucx_session_free);
    while (crew->jobs)
        g_main_context_iteration(NULL, TRUE);
    g_thread_pool_free(crew->threads, FALSE, TRUE);
    g_hash_table_unref(crew->refused);
    ucx_tree_free(crew->tree);
    g_free(crew->python);
}

gboolean ucx_crew_start_codex(UcxCrew *crew, UcxSessionSpec callbacks, GError **error)
{
    g_autofree char *cache = g_build_filename(ucx_tree_state(crew->tree), "cache", NULL);
    g_autofree char *log = g_build_filename(crew->run_dir, "codex.log", NULL);

    UcxSessionSpec spec = {crew->granted, cache, log, callbacks.on_exit, callbacks.on_probed, callbacks.data};
    return (crew->session = ucx_session_start(&spec, error)) != NULL;
}

gboolean ucx_crew_await_codex(UcxCrew *crew, UcxReason *reason, GError **error)
{
    crew->python = g_getenv("UCX_PYTHON") ? NULL : ucx_toolchain_python();
    if (!ucx_session_load(crew->session, error))
        return FALSE;
    if (!crew->session->logged_in) {
        *reason = UCX_REASON_AUTH;
        return ucx_fail(error, UCX_EXIT_UNAVAILABLE, "Codex is not logged in; run: codex login");
    }
    crew->parents = ucx_parents_new(crew->session->server, crew->run_dir);
    return TRUE;
}

void ucx_crew_offload(UcxCrew *crew, UcxJobFunc work, UcxJobFunc done, gpointer data)
{
    crew->jobs++;
    g_thread_pool_push(crew->threads, g_memdup2(&(Job){crew, work, done, data}, sizeof(Job)), NULL);
}

static void start_checks(UcxCrew *crew)
{
    gint64 limit = crew->run->verify_jobs ? crew->run->verify_jobs : MAX(g_get_num_processors(), 2);
    while (crew->checking < limit && crew->waiting.length) {
        g_autofree Job *job = g_queue_pop_head(&crew->waiting);
        crew->checking++;
        job->work(job->data);
    }
}

void ucx_crew_queue_check(UcxCrew *crew, UcxJobFunc start, gpointer data)
{
    g_queue_push_tail(&crew->waiting, g_memdup2(&(Job){crew, start, NULL, data}, sizeof(Job)));
    start_checks(crew);
}

static int differs(gconstpointer job, gconstpointer data)
{
    return ((const Job *)job)->data != data;
}

void ucx_crew_unqueue_check(UcxCrew *crew, gpointer data)
{
    GList *link = g_queue_find_custom(&crew->waiting, data, differs);
    g_free(link->data);
    g_queue_delete_link(&crew->waiting, link);
}

void ucx_crew_checked(UcxCrew *crew)
{
    crew->checking--;
    start_checks(crew);
}

void ucx_crew_tell(UcxCrew *crew, const UcxEvent *event)
{
    g_autoptr(cJSON) json = ucx_event_to_json(event);
    ucx_writer_json(crew->up, json);
}
