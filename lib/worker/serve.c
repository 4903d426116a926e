#include "worker/serve.h"

#include "base/error.h"
#include "base/file.h"
#include "base/guarded.h"
#include "base/os.h"
#include "base/text.h"
#include "settings/defaults.h"
#include "store/runs.h"
#include "worker/queue.h"
#include "worker/task.h"
#include "worker/tree_drift.h"

#include <glib-unix.h>
#include <sys/file.h>

typedef struct {
    UcxShared shared;
    UcxTreeDrift drift;
    UcxQueue *queue;
    GHashTable *tasks; /* id -> UcxTask */
    GHashTable *pins;  /* lane -> model: those of a resumed run, and those that we have reported */
    gboolean ending, needs_sandbox;
} Worker;

static void abandon_task(gpointer id G_GNUC_UNUSED, gpointer task, gpointer data G_GNUC_UNUSED)
{
    ucx_task_abandon(task);
}

/* Other threads may be deep in a checkout, so this is the one exit outside main(). */
static G_NORETURN void stop_now(Worker *worker)
{
    g_mutex_lock(&worker->shared.landing);
    if (worker->shared.parents)
        ucx_parents_abandon(worker->shared.parents);
    if (worker->shared.session && worker->shared.session->server)
        ucx_rpc_stop(worker->shared.session->server);
    ucx_os_kill_orphans();
    g_hash_table_foreach(worker->tasks, abandon_task, NULL);
    ucx_writer_flush(worker->shared.up, 100);
    _exit(UCX_EXIT_FAILED);
}

static gboolean is_done(const Worker *worker)
{
    return worker->ending && g_hash_table_size(worker->tasks) == 0 && ucx_queue_is_idle(worker->queue);
}

static void on_codex_exit(int code G_GNUC_UNUSED, gpointer data)
{
    if (!is_done(data))
        stop_now(data);
}

static void on_parent_gone(const GError *error G_GNUC_UNUSED, gpointer data)
{
    if (!is_done(data))
        stop_now(data);
}

static void report(const UcxResult *result, UcxProspect prospect, gpointer data)
{
    Worker *worker = data;
    g_auto(UcxResult) cut = {0};
    ucx_result_copy(&cut, result);
    ucx_result_fit(&cut);
    g_autoptr(cJSON) json = ucx_result_to_json(&cut);
    ucx_json_add_int(json, "prospect", prospect);
    ucx_writer_json(worker->shared.up, json);
    g_hash_table_remove(worker->tasks, result->id);
}

static void send_up(Worker *worker, const UcxOrder *order)
{
    g_autoptr(cJSON) json = ucx_order_to_json(order);
    ucx_writer_json(worker->shared.up, json);
}

static void apply_pin(gpointer lane, gpointer model, gpointer catalog)
{
    ucx_catalog_pin(catalog, lane, model);
}

/* Without Codex or its sandbox the worker is of no use, so it says why and exits. */
static G_NORETURN void give_up(Worker *worker, UcxReason reason, char *message)
{
    send_up(worker, &(UcxOrder){.kind = UCX_ORDER_FATAL, .reason = reason, .error = message});
    stop_now(worker);
}

static void check_sandbox(gpointer data)
{
    Worker *worker = data;
    const char *fault = worker->shared.session->sandbox_fault;
    if (fault && worker->needs_sandbox)
        give_up(worker, UCX_REASON_CODEX,
                g_strdup_printf("Codex's sandbox cannot run commands here (%s); run ucx-doctor", fault));
}

static void need_tree(Worker *worker)
{
    GError *error = NULL;
    if (worker->drift.shared)
        return;
    if (!ucx_tree_load(worker->shared.tree, &error))
        give_up(worker, UCX_REASON_INVALID, error->message);
    ucx_tree_drift_start(&worker->drift, &worker->shared);
}

/* Starts Codex when it is first needed, and readies the tree while that comes up. */
static void need_codex(Worker *worker, const UcxOrder *order, const UcxUnit *unit)
{
    UcxShared *shared = &worker->shared;
    GError *error = NULL;
    if (!shared->session) {
        UcxSessionSpec callbacks = {.on_exit = on_codex_exit, .on_probed = check_sandbox, .data = worker};
        if (ucx_shared_start_codex(shared, callbacks, &error))
            need_tree(worker);
        if (error || !ucx_shared_await_codex(shared, &error))
            give_up(worker, UCX_REASON_CODEX, error->message);
        g_hash_table_foreach(worker->pins, apply_pin, shared->session->catalog);
    }
    /* A command of ours would fail as if by its own fault. */
    if (order->kind != UCX_ORDER_PLAN && (ucx_unit_has_check(unit) || unit->setup))
        ucx_session_await_probe(shared->session);
    worker->needs_sandbox |= !g_str_equal(unit->sandbox, "danger-full-access");
    check_sandbox(worker);
}

static void pin(Worker *worker, const char *lane, const char *model)
{
    if (!g_str_equal(lane, model) && g_hash_table_insert(worker->pins, g_strdup(lane), g_strdup(model)))
        ucx_shared_tell(&worker->shared,
                        &(UcxEvent){.event = UCX_EVENT_MODEL_RESOLVED, .text = (char *)lane, .model = (char *)model});
}

static void answer_plan(Worker *worker, const UcxOrder *order, const UcxUnit *unit, const UcxPlan *plan)
{
    const UcxChoice *first = &g_array_index(plan->choices, UcxChoice, 0);
    if (!unit->model && !unit->profile)
        pin(worker, UCX_DEFAULT_LANE, plan->asked);
    pin(worker, plan->asked, first->model);
    send_up(worker, &(UcxOrder){.kind = UCX_ORDER_PLANNED,
                                .id = order->id,
                                .text = plan->source,
                                .model = first->model,
                                .effort = first->effort});
}

static gboolean continues(gpointer id G_GNUC_UNUSED, gpointer task, gpointer thread)
{
    return g_strcmp0(ucx_task_thread(task), thread) == 0;
}

static gboolean check_workspace(const UcxSession *session, const UcxUnit *unit, gboolean only_planned, GError **error)
{
    if (session->bwrap || g_str_equal(unit->sandbox, "danger-full-access"))
        return TRUE;
    if (unit->ports && !unit->network)
        return ucx_fail(error, UCX_EXIT_USAGE,
                        "only a view can pass ports on, and this run has copies (%s); grant network instead",
                        session->why);
    g_auto(GStrv) links = ucx_guarded_links(unit->cwd, "");
    return !*links || only_planned || !ucx_unit_writes(unit) || ucx_unit_isolated(unit) ||
           ucx_fail(error, UCX_EXIT_USAGE,
                    "%s is a link, so Codex's sandbox starts no command in place; leave out --shared", *links);
}

static gboolean check_source(const UcxLimits *limits, const char *field, const char *copy, GError **error)
{
    g_autofree char *name = g_strconcat(copy, UCX_INPUT_SOURCE, NULL), *source = ucx_file_get("/", name, NULL);
    return !source || ucx_limits_may_read(limits, source) ||
           ucx_fail(error, UCX_EXIT_USAGE, "%s: %s is withheld from workers", field, source);
}

static gboolean check_limits(const UcxLimits *limits, const UcxUnit *unit, GError **error)
{
    if (unit->context && !check_source(limits, "context", unit->context, error))
        return FALSE;
    UCX_EACH_STRING (image, unit->image)
        if (!check_source(limits, "image", image, error))
            return FALSE;
    return !unit->prompt || !ucx_unit_writes(unit) || ucx_limits_may_edit(limits, unit->cwd) ||
           ucx_fail(error, UCX_EXIT_USAGE,
                    "your rules for Claude Code or Codex bar edits in %s; use --sandbox read-only", unit->cwd);
}

static gboolean read_unit(Worker *worker, const UcxOrder *order, UcxUnit *unit, UcxPlan *plan, GError **error)
{
    unit->cwd = g_strdup(worker->shared.run->cwd);
    if (!ucx_settings_apply(unit, order->fields, UCX_USE_FIELD, UCX_FROM_UNIT, error) ||
        !ucx_defaults_check_rights(unit, worker->shared.granted, error))
        return FALSE;
    if (unit->thread && g_hash_table_find(worker->tasks, continues, unit->thread)) {
        ucx_fail(error, UCX_EXIT_USAGE, "another unit is continuing thread %s; use after, or -j 1", unit->thread);
        return FALSE;
    }
    need_codex(worker, order, unit);
    const UcxSession *session = worker->shared.session;
    if (!check_workspace(session, unit, order->kind == UCX_ORDER_PLAN || order->kind == UCX_ORDER_LAND, error) ||
        !check_limits(session->limits, unit, error) || !ucx_models_plan(plan, worker->shared.session, unit, error))
        return FALSE;
    UcxReason reason;
    GError *cause = NULL;
    if ((order->kind == UCX_ORDER_PLAN || order->kind == UCX_ORDER_UNIT) &&
        !ucx_models_check_login(plan, session, &reason, &cause))
        give_up(worker, reason, cause->message);
    return TRUE;
}

static UcxUnit *read_checks(const cJSON *fields, const UcxCodexConfig **profile, gpointer worker, GError **error)
{
    g_autoptr(UcxUnit) unit = ucx_settings_new();
    g_auto(UcxPlan) plan = {0};
    if (!read_unit(worker, &(UcxOrder){.kind = UCX_ORDER_LAND, .fields = (cJSON *)fields}, unit, &plan, error))
        return NULL;
    *profile = plan.profile;
    return g_steal_pointer(&unit);
}

static void start(Worker *worker, UcxOrder *order)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(UcxUnit) unit = ucx_settings_new();
    g_auto(UcxPlan) plan = {0};
    gboolean read = read_unit(worker, order, unit, &plan, &error);
    if (order->kind == UCX_ORDER_PLAN && read) {
        answer_plan(worker, order, unit, &plan);
    } else if (order->kind == UCX_ORDER_PLAN) {
        send_up(worker, &(UcxOrder){.kind = UCX_ORDER_PLANNED, .id = order->id, .error = error->message});
    } else if (!read) {
        UcxResult result = {
            .id = order->id, .status = UCX_STATUS_FAILED, .reason = UCX_REASON_INVALID, .error = error->message};
        report(&result, UCX_PROSPECT_NONE, worker);
    } else {
        need_tree(worker);
        if (ucx_unit_writes(unit))
            ucx_tree_drift_writing(&worker->drift);
        char *id = g_strdup(order->id);
        g_hash_table_insert(worker->tasks, id,
                            ucx_task_start(&worker->shared, order, g_steal_pointer(&unit), &plan, report, worker));
    }
}

static void cancel_task(gpointer id G_GNUC_UNUSED, gpointer task, gpointer order)
{
    ucx_task_cancel(task, order);
}

static void cancel(Worker *worker, const UcxOrder *order, UcxTask *task)
{
    if (task)
        ucx_task_cancel(task, order);
    if (!order->id)
        g_hash_table_foreach(worker->tasks, cancel_task, (gpointer)order);
    if (!order->id && !order->gentle)
        ucx_queue_cancel(worker->queue);
}

static void on_line(const char *line, gsize length, gpointer data)
{
    Worker *worker = data;
    g_autoptr(cJSON) json = ucx_json_parse(line, length, NULL);
    g_auto(UcxOrder) order = {0};
    ucx_order_read(&order, json);
    UcxTask *task = order.id ? g_hash_table_lookup(worker->tasks, order.id) : NULL;
    if (order.kind == UCX_ORDER_END) {
        worker->ending = TRUE;
    } else if (order.kind == UCX_ORDER_CANCEL) {
        cancel(worker, &order, task);
    } else if (order.kind == UCX_ORDER_FLUSH) {
        ucx_queue_flush(worker->queue, &order);
    } else if (order.kind == UCX_ORDER_PIN && order.id && order.model) {
        g_hash_table_insert(worker->pins, g_steal_pointer(&order.id), g_steal_pointer(&order.model));
    } else if (order.kind == UCX_ORDER_CONTINUE && task) {
        ucx_task_continue(task);
    } else if (order.kind == UCX_ORDER_STEER && order.text) {
        gboolean heard = task && ucx_task_steer(task, order.text);
        ucx_shared_tell(&worker->shared, &(UcxEvent){.event = UCX_EVENT_UNIT_STEERED,
                                                     .id = order.id,
                                                     .text = order.text,
                                                     .status = heard ? UCX_STATUS_OK : UCX_STATUS_FAILED});
    } else if (order.kind == UCX_ORDER_LAND && order.id && order.dir) {
        need_tree(worker);
        if (!order.look)
            ucx_tree_drift_writing(&worker->drift);
        ucx_queue_add(worker->queue, &order);
    } else if (order.id && !task && (order.dir || order.kind == UCX_ORDER_PLAN)) {
        start(worker, &order);
    }
}

/* Whoever signals a whole process tree signals ucx-batch too, which tells us what to do. */
static gboolean ignore(gpointer data G_GNUC_UNUSED)
{
    return G_SOURCE_CONTINUE;
}

int ucx_serve(const UcxSettings *run, const char *run_dir, GError **error)
{
    g_autoptr(UcxSettings) granted = ucx_defaults_load(error);
    g_autoptr(GHashTable) tasks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) pins = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Worker worker = {.shared = {.run = run, .granted = granted, .run_dir = run_dir}, .tasks = tasks, .pins = pins};
    if (!granted)
        return UCX_EXIT_USAGE;
    g_autofree char *lock_path = g_build_filename(run_dir, UCX_WORKER_LOCK, NULL);
    G_GNUC_UNUSED g_auto(UcxFd) lock = ucx_file_lock(lock_path, LOCK_EX);
    ucx_os_adopt_orphans();
    g_unix_signal_add(SIGINT, ignore, NULL);
    g_unix_signal_add(SIGTERM, ignore, NULL);
    worker.shared.up = ucx_writer_new(STDOUT_FILENO, on_parent_gone, &worker);
    g_autoptr(GError) cause = NULL;
    if (ucx_shared_open(&worker.shared, &cause)) {
        worker.queue = ucx_queue_new(&(UcxQueueSpec){&worker.shared, read_checks, report, &worker});
        UcxReader *reader = ucx_reader_new(STDIN_FILENO, on_line, on_parent_gone, &worker);
        while (!is_done(&worker))
            g_main_context_iteration(NULL, TRUE);
        ucx_reader_free(reader);
        need_tree(&worker); /* a resume that reused everything still says whether it has changed */
        ucx_tree_drift_finish(&worker.drift);
        ucx_shared_close(&worker.shared);
        ucx_queue_free(worker.queue);
        ucx_os_kill_orphans();
    } else {
        send_up(&worker, &(UcxOrder){.kind = UCX_ORDER_FATAL, .reason = UCX_REASON_INVALID, .error = cause->message});
    }
    ucx_writer_flush(worker.shared.up, -1);
    ucx_writer_free(worker.shared.up);
    return cause ? UCX_EXIT_FAILED : UCX_EXIT_OK;
}
