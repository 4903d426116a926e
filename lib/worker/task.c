/* A unit's life, as one state machine:
 *
 *   LOCK -> PREPARE -> [SETUP -> SEAL] -> [ATTACH] -> TURN <-> PARKED
 *                  ^                                   |
 *                  +-- RESET <-- (repair, or escalate) v
 *                        ^------------------------- CAPTURE -> [QUEUED -> LAY -> [SETUP -> SEAL] -> CHECK] -> FINISH
 *
 * Each state starts one thing, and that thing's callback picks the next. ATTACH starts the worker's view, and DETACH
 * ends it before an escalation and before FINISH. PREPARE, SEAL, CAPTURE, LAY, RESET and FINISH block, so they run on
 * another thread, while the main loop touches nothing of the task but `cancel` and `executor`. TRY runs a command of
 * ours after a turn in which none was seen to start. */
#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"
#include "tree/land.h"
#include "worker/causes.h"
#include "worker/task_state.h"

enum { MAX_CAUSE = 240 };

void ucx_task_fail(UcxTask *task, UcxReason reason, const char *message)
{
    ucx_task_set_failure(task, reason, message);
    ucx_task_enter(task, UCX_TASK_FINISH);
}

/* Finishes the task if the last step failed or it is cancelled. A gentle cancel spares one that has its answer. */
gboolean ucx_task_ends_here(UcxTask *task, gboolean has_answer)
{
    if (task->error)
        ucx_task_take_error(task);
    else if (task->cancel.kind && !(task->cancel.gentle && has_answer))
        ucx_result_fail(&task->result, task->result.attempts ? task->cancel.status : UCX_STATUS_SKIPPED,
                        task->cancel.reason, task->cancel.error);
    else
        return FALSE;
    ucx_task_enter(task, UCX_TASK_FINISH);
    return TRUE;
}

/* ---- Before the first turn ---- */

/* To wait here would be to keep a slot of the machine that the one whom we wait for may need. */
static void give_way(UcxTask *task)
{
    task->prospect = UCX_PROSPECT_BUSY;
    task->result.status = UCX_STATUS_SKIPPED;
    ucx_task_enter(task, UCX_TASK_FINISH);
}

static void take_tree_lock(UcxTask *task)
{
    const UcxUnit *unit = task->unit;
    gboolean needed = ucx_unit_writes(unit) && !ucx_unit_isolated(unit);
    if (needed)
        task->tree_lock =
            ucx_tree_lock_try(ucx_tree_state(task->shared->tree), unit->cwd, ucx_unit_runs_alone(unit), &task->error);
    if (needed && !task->tree_lock && !task->error) {
        give_way(task);
    } else if (!ucx_task_ends_here(task, FALSE)) {
        ucx_task_enter(task, UCX_TASK_PREPARE);
    }
}

static void capture(gpointer data)
{
    UcxTask *task = data;
    /* A worktree that was begun afresh and got no answer does not replace the whole attempt before it. */
    gboolean outdone = !task->tree_lock && !task->answered && (task->choice > 0 || task->order.rebase);
    if (task->workdir->workspace && !outdone)
        ucx_workspace_capture(task->workdir->workspace, &task->changes, &task->error);
}

static void prepare(gpointer data)
{
    UcxTask *task = data;

    task->workdir = ucx_workdir_open(task->shared, task->unit, task->plan.profile, &task->order, &task->error);
    if (task->workdir && task->order.again && task->tree_lock)
        capture(task);
}

/* The workspace is as the next turn or check is to find it, but for `setup`. */
static void on_laid(gpointer data)
{
    UcxTask *task = data;
    if (ucx_task_ends_here(task, task->checking))
        return;
    if (task->workdir->workspace && ucx_workspace_needs_setup(task->workdir->workspace))
        ucx_task_enter(task, UCX_TASK_SETUP);
    else if (task->checking)
        ucx_task_enter(task, UCX_TASK_CHECK);
    else if (task->order.kind == UCX_ORDER_CHECK)
        ucx_task_enter(task, UCX_TASK_QUEUED);
    else
        ucx_task_enter(task, task->shared->session->bwrap && !task->executor ? UCX_TASK_ATTACH : UCX_TASK_TURN);
}

/* Nothing of it is to run a moment longer. */
void ucx_task_halt(UcxTask *task, const char *why)
{
    if (task->executor)
        ucx_executor_stop(task->executor);
    ucx_task_cancel(task,
                    &(UcxOrder){.status = UCX_STATUS_FAILED, .reason = UCX_REASON_PROTECTED, .error = (char *)why});
}

static void on_guard_lifted(const char *path, gpointer data)
{
    g_autofree char *why =
        g_strconcat("stopped, as ", ucx_path_below(path, ((UcxTask *)data)->unit->cwd),
                    " was removed or replaced, which lifts its guard; look at it, then resume", NULL);
    ucx_task_halt(data, why);
}

static void on_prepared(gpointer data)
{
    UcxTask *task = data;
    g_autofree char *warning = ucx_pool_take_warning(task->shared->pool);
    if (warning)
        ucx_shared_tell(task->shared, &(UcxEvent){.event = UCX_EVENT_LOG, .text = warning});
    /* A tree that cannot be isolated is no fault of this unit's. */
    if (!task->workdir && g_error_matches(task->error, UCX_ERROR, UCX_EXIT_USAGE))
        ucx_result_fail(&task->result, UCX_STATUS_SKIPPED, UCX_REASON_INVALID, task->error->message);
    if (g_error_matches(task->error, UCX_TREE_ERROR, UCX_TREE_CROWDED)) {
        g_clear_error(&task->error);
        give_way(task);
    } else if (task->changes.own && !task->error) {
        ucx_task_fail(task, UCX_REASON_CODEX,
                      "Codex or the worker died after it had changed files in place; look at them, then resume");
    } else {
        gboolean exposed =
            task->tree_lock || (task->workdir && !task->workdir->workspace && !task->shared->session->bwrap);
        if (exposed && task->workdir && !g_str_equal(task->unit->sandbox, "danger-full-access"))
            task->sentry = ucx_sentry_new(task->shared->session->limits, task->unit->cwd,
                                          task->tree_lock ? task->order.dir : NULL, on_guard_lifted, task);
        on_laid(task);
    }
}

static void seal(gpointer data)
{
    UcxTask *task = data;
    if (ucx_workspace_did_setup(task->workdir->workspace, &task->error))
        ucx_workdir_refresh(task->workdir);
}

/* ---- Checks ---- */

/* Repairs, escalates or gives up. */
static void mend(UcxTask *task)
{
    UcxFailure *failure = &task->failure;
    ucx_checks_blame_network(task->unit, &task->signs, failure);
    UcxEvent event = {.reason = failure->reason, .text = failure->error};
    UcxCure cure = task->order.kind == UCX_ORDER_UNIT && !task->cancel.kind ? failure->cure : UCX_CURE_NONE;
    if (cure == UCX_CURE_REPAIR && task->repairs < task->unit->repair) {
        task->repairs++;
        event.event = UCX_EVENT_UNIT_REPAIRING;
    } else if (cure != UCX_CURE_NONE && task->choice + 1 < task->plan.choices->len) {
        task->choice++;
        task->repairs = 0;
        task->answered = FALSE;
        g_clear_pointer(&task->thread, ucx_thread_free);
        event.event = UCX_EVENT_UNIT_ESCALATED;
    } else {
        ucx_task_enter(task, UCX_TASK_FINISH);
        return;
    }
    ucx_task_tell(task, event);
    ucx_task_enter(task, UCX_TASK_RESET);
}

static void reset(gpointer data)
{
    UcxTask *task = data;
    UcxWorkspace *workspace = task->workdir->workspace;
    if (workspace && ucx_workspace_forget(workspace, &task->error) && !task->thread)
        ucx_workspace_rewind(workspace, &task->error);
    ucx_workdir_refresh(task->workdir);
}

static void on_captured(gpointer data)
{
    UcxTask *task = data;
    const UcxLimits *limits = task->shared->session->limits;
    task->result.shared = task->tree_lock && ucx_tree_lock_was_shared(task->tree_lock);
    task->forbidden = task->signs.barred || ucx_checks_forbids(task->unit, limits, task->changes.own);
    if (ucx_task_ends_here(task, !task->failure.reason))
        return;
    if (task->failure.reason) {
        ucx_task_enter(task, UCX_TASK_FINISH);
        return;
    }
    /* Of a command that its own sandbox could not be built for, Codex tells the model alone. */
    if (!task->shared->session->bwrap && task->signs.replies > 1 && !task->signs.started && !task->signs.tried) {
        ucx_task_enter(task, UCX_TASK_TRY);
        return;
    }
    g_clear_pointer(&task->result.value, cJSON_Delete);
    if (!ucx_checks_turn(&task->signs, &task->failure) ||
        !ucx_checks_answer(task->unit, task->schema, task->answer, &task->result.value, &task->failure) ||
        !ucx_checks_files(task->unit, limits, task->changes.own, &task->failure))
        mend(task);
    else
        ucx_task_enter(task, task->unit->verify ? UCX_TASK_QUEUED : UCX_TASK_FINISH);
}

static void on_tried(const UcxCommandEnd *end, gpointer data)
{
    UcxTask *task = data;
    task->command = NULL;
    task->signs.tried = TRUE;
    if (end->code != 0 && !task->signs.stillborn)
        task->signs.stillborn = ucx_text_line(end->refusal ? end->refusal : end->tail, MAX_CAUSE);
    on_captured(task);
}

static void lay_check(gpointer data)
{
    UcxTask *task = data;
    if (task->workdir->workspace)
        ucx_workspace_ready_check(task->workdir->workspace, &task->error);
    ucx_workdir_refresh(task->workdir);
}

/* Checks that share the host's network can take each other's ports. */
static gboolean is_to_run_alone(const UcxTask *task)
{
    return task->unit->network && !task->alone && task->failure.output && ucx_causes_port_clash(task->failure.output);
}

static void on_command_end(const UcxCommandEnd *end, gpointer data)
{
    UcxTask *task = data;
    gboolean is_setup = task->state == UCX_TASK_SETUP;
    task->command = NULL;
    if (task->sentry)
        ucx_sentry_look(task->sentry);
    if (ucx_task_ends_here(task, TRUE))
        return;
    gboolean passed = ucx_checks_command(task->workdir, is_setup ? "setup" : "verify", end, &task->failure);
    if (task->checking && !(passed && is_setup)) {
        g_free(task->result.verify);
        task->result.verify = g_strdup(passed ? "pass" : "fail");
    }
    g_strfreev(task->result.withheld);
    task->result.withheld = ucx_causes_all_withheld(task->workdir, end->tail, passed);
    if (passed && !is_setup && task->order.baseline)
        g_hash_table_add(task->shared->green, g_strdup(task->unit->verify));
    if (!passed && is_setup) {
        g_autofree char *error = task->failure.error;
        task->failure.error = g_strconcat("setup failed: ", error, NULL);
        task->failure.reason = task->checking ? UCX_REASON_VERIFY : UCX_REASON_INVALID;
    }
    if (passed) {
        ucx_task_enter(task, is_setup ? UCX_TASK_SEAL : UCX_TASK_FINISH);
    } else if (!task->checking) {
        ucx_task_enter(task, UCX_TASK_FINISH);
    } else if (is_to_run_alone(task)) {
        task->alone = TRUE;
        ucx_failure_clear(&task->failure);
        ucx_task_enter(task, UCX_TASK_QUEUED);
    } else {
        ucx_checks_blame_ignored(&task->changes, &task->failure);
        mend(task);
    }
}

static void run_command(UcxTask *task, const char *command)
{
    g_autofree char *log = g_build_filename(task->order.dir, UCX_FILE_VERIFY, NULL);
    g_autofree char *text = ucx_workdir_command(task->workdir, command);
    g_autoptr(UcxMounts) mounts = ucx_workdir_mounts(task->workdir);
    task->command =
        ucx_command_run(&task->workdir->place, mounts, text, task->unit->verify_timeout, log, on_command_end, task);
}

static void on_turn_to_check(gpointer data)
{
    ((UcxTask *)data)->checking = TRUE;
    ucx_task_enter(data, UCX_TASK_LAY);
}

/* ---- The end ---- */

static void on_finished(gpointer data)
{
    g_autofree UcxTask *task = data;
    ucx_task_abandon(task);
    task->on_end(&task->result, task->prospect, task->data);
    ucx_order_clear(&task->order);
    ucx_order_clear(&task->cancel);
    g_clear_pointer(&task->unit, ucx_settings_free);
    g_clear_pointer(&task->schema, ucx_schema_free);
    ucx_plan_clear(&task->plan);
    ucx_changed_files_clear(&task->changes);
    ucx_failure_clear(&task->failure);
    ucx_result_clear(&task->result);
    g_free(task->signs.stillborn);
    g_free(task->answer);
}

void ucx_task_enter(UcxTask *task, UcxTaskState state)
{
    gboolean done_checking =
        task->checking && (state == UCX_TASK_QUEUED || state == UCX_TASK_RESET || state == UCX_TASK_FINISH);
    if (task->executor && (state == UCX_TASK_FINISH || (state == UCX_TASK_RESET && !task->thread))) {
        task->next = state;
        state = UCX_TASK_DETACH;
    }
    task->state = state;
    if (done_checking) {
        task->checking = FALSE;
        ucx_shared_checked(task->shared);
    }
    switch (state) {
    case UCX_TASK_LOCK:
        take_tree_lock(task);
        break;
    case UCX_TASK_PREPARE:
        ucx_shared_offload(task->shared, prepare, on_prepared, task);
        break;
    case UCX_TASK_SETUP:
        run_command(task, task->unit->setup);
        break;
    case UCX_TASK_SEAL:
        ucx_shared_offload(task->shared, seal, on_laid, task);
        break;
    case UCX_TASK_ATTACH:
        ucx_task_attach(task);
        break;
    case UCX_TASK_TURN:
        ucx_task_start_turn(task);
        break;
    case UCX_TASK_PARKED:
        break;
    case UCX_TASK_CAPTURE:
        ucx_shared_offload(task->shared, capture, on_captured, task);
        break;
    case UCX_TASK_TRY:
        task->command =
            ucx_command_run(&task->workdir->place, NULL, ":", task->unit->verify_timeout, "/dev/null", on_tried, task);
        break;
    case UCX_TASK_QUEUED:
        ucx_shared_queue_check(task->shared, task->alone, on_turn_to_check, task);
        break;
    case UCX_TASK_LAY:
        ucx_shared_offload(task->shared, lay_check, on_laid, task);
        break;
    case UCX_TASK_CHECK:
        run_command(task, task->unit->verify);
        break;
    case UCX_TASK_DETACH:
        ucx_executor_stop(task->executor);
        break;
    case UCX_TASK_RESET:
        ucx_shared_offload(task->shared, reset, on_laid, task);
        break;
    case UCX_TASK_FINISH:
        g_clear_pointer(&task->sentry, ucx_sentry_free);
        if (task->unit)
            ucx_task_describe(task);
        g_clear_pointer(&task->thread, ucx_thread_free);
        ucx_shared_offload(task->shared, ucx_task_finish, on_finished, task);
    }
}

UcxTask *ucx_task_start(UcxShared *shared, UcxOrder *order, UcxUnit *unit, UcxPlan *plan, UcxTaskFunc on_end,
                        gpointer data)
{
    UcxTask *task = g_new(UcxTask, 1);
    *task = (UcxTask){.shared = shared, .order = *order, .unit = unit, .plan = *plan, .on_end = on_end, .data = data};
    *order = (UcxOrder){0};
    *plan = (UcxPlan){0};
    task->began = g_get_monotonic_time();
    task->schema = unit && unit->schema ? ucx_schema_new(unit->schema, NULL) : NULL;
    if (!unit) {
        g_autoptr(cJSON) saved = ucx_json_load(task->order.dir, UCX_FILE_RESULT);
        if (!ucx_result_read(&task->result, saved))
            ucx_result_fail(&task->result, UCX_STATUS_FAILED, UCX_REASON_INVALID, "its saved result is gone");
        g_free(task->result.id);
        g_free(task->result.dir);
    }
    task->result.id = g_strdup(task->order.id);
    task->result.dir = g_strdup(task->order.dir);
    ucx_task_enter(task, unit ? UCX_TASK_LOCK : UCX_TASK_FINISH);
    return task;
}

const char *ucx_task_thread(const UcxTask *task)
{
    return task->unit ? task->unit->thread : NULL;
}

void ucx_task_cancel(UcxTask *task, const UcxOrder *cancel)
{
    if (task->cancel.kind && !task->cancel.gentle)
        return;
    ucx_order_clear(&task->cancel);
    task->cancel = (UcxOrder){.kind = UCX_ORDER_CANCEL,
                              .status = cancel->status ? cancel->status : UCX_STATUS_CANCELLED,
                              .reason = cancel->reason,
                              .error = g_strdup(cancel->error ? cancel->error : "cancelled"),
                              .gentle = cancel->gentle};
    if (task->state == UCX_TASK_TURN) {
        ucx_thread_interrupt(task->thread);
    } else if (task->state == UCX_TASK_ATTACH) {
        ucx_executor_stop(task->executor);
    } else if (task->state == UCX_TASK_PARKED) {
        ucx_task_set_failure(task, UCX_REASON_CODEX, "the turn was interrupted");
        ucx_task_enter(task, UCX_TASK_CAPTURE);
    } else if (task->state == UCX_TASK_QUEUED && !cancel->gentle) {
        ucx_shared_unqueue_check(task->shared, task);
        ucx_task_ends_here(task, FALSE);
    } else if (task->command && !cancel->gentle) {
        ucx_command_stop(task->command);
    }
}

void ucx_task_abandon(UcxTask *task)
{
    g_clear_pointer(&task->tree_lock, ucx_tree_lock_free);
}
