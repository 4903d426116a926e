/* A unit's life, as one state machine:
 *
 *   LOCK -> PREPARE -> [SETUP -> SEAL] -> [RECALL] -> [BASE -> RESET] -> [ATTACH] -> TURN <-> PARKED
 *                                                                |  ^                  |
 *                                  (an earlier attempt answered) |  +--- RESET      CAPTURE -> [TRY]
 *                                                                |         ^           v
 *                                                                +---------|-------> JUDGE -> [CHECK...] -> FINISH
 *                                                                          +-- (repair, or escalate) --+
 *
 * Each state starts one thing, and that thing's callback picks the next. RECALL takes up an earlier attempt. BASE and
 * CHECK are trials, as proof.h asks for them. ATTACH starts the worker's view, and DETACH ends it before an escalation,
 * and all that still runs before FINISH. SAVING waits for a checkpoint that was begun during the turn. TRY runs a
 * command of ours after a turn in which none was seen to start. PREPARE, SEAL, RECALL, CAPTURE, JUDGE, RESET and FINISH
 * block, so they run on another thread, while the main loop touches nothing of the task but `cancel`, `unheard`,
 * `executor` and `ahead`. A bare check goes from SEAL to CHECK. */
#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"
#include "tree/land.h"
#include "worker/causes.h"
#include "worker/task_state.h"
#include "worker/unit_files.h"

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

static UcxTaskState way_to_turn(const UcxTask *task)
{
    return task->shared->session->bwrap && !task->executor ? UCX_TASK_ATTACH : UCX_TASK_TURN;
}

static void on_looked_ahead(UcxOutcome *outcome, GError *error, gpointer data)
{
    UcxTask *task = data;
    task->ahead = NULL;
    g_clear_pointer(&outcome, ucx_outcome_unref);
    g_clear_error(&error);
    if (task->state == UCX_TASK_DETACH && !task->executor)
        ucx_task_enter(task, task->next);
}

/* A further view costs little, so there the base is tried beside the first turn, for its outcome to be remembered by
 * the time that it is needed. Known failures are part of the prompt. */
static gboolean waits_for_base(UcxTask *task)
{
    if (task->result.attempts || !ucx_case_needs_base(&task->proof, &task->step))
        return FALSE;
    if (!task->shared->session->bwrap || task->unit->known_failures)
        return TRUE;
    task->ahead = ucx_task_try(task, NULL, on_looked_ahead);
    return FALSE;
}

/* The workspace is as the worker is to find it, but for `setup`. */
static void on_laid(gpointer data)
{
    UcxTask *task = data;
    if (ucx_task_ends_here(task, task->point.answer && !task->result.attempts))
        return;
    UcxWorkspace *workspace = task->workdir->workspace;
    g_autofree char *unheard = task->recalls ? NULL : g_steal_pointer(&task->point.unheard);
    if (unheard)
        g_string_prepend(g_string_prepend(task->unheard, task->unheard->len ? "\n\n" : ""), unheard);
    if (workspace && ucx_workspace_needs_setup(workspace))
        ucx_task_enter(task, UCX_TASK_SETUP);
    else if (task->recalls)
        ucx_task_enter(task, UCX_TASK_RECALL);
    else if (task->point.answer || task->order.kind == UCX_ORDER_CHECK)
        ucx_task_enter(task, UCX_TASK_JUDGE);
    else
        ucx_task_enter(task, waits_for_base(task) ? UCX_TASK_BASE : way_to_turn(task));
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

static void on_set_up(const UcxCommandEnd *end, gpointer data)
{
    UcxTask *task = data;
    task->command = NULL;
    if (ucx_task_ends_here(task, TRUE))
        return;
    g_auto(UcxTestReport) report = {0};
    g_auto(UcxFailure) failure = {0};
    ucx_runners_read(&report, end->tail, end->code != 0);
    if (ucx_checks_command(task->workdir, "setup", end, &report, FALSE, &failure)) {
        ucx_task_enter(task, UCX_TASK_SEAL);
        return;
    }
    task->result.withheld = ucx_causes_all_withheld(task->workdir, end->tail, FALSE);
    ucx_task_fail(task, UCX_REASON_INVALID, failure.error);
}

static void set_up(UcxTask *task)
{
    g_autofree char *log = g_build_filename(task->order.dir, UCX_FILE_VERIFY, NULL);
    task->command = ucx_workdir_run(task->workdir, task->unit->setup, log, on_set_up, task);
}

/* ---- After a turn ---- */

/* What the user has said since is worth a turn, and may be the very leave to change a test. */
static gboolean has_news(const UcxTask *task)
{
    return !task->cancel.kind && (task->unheard->len || (task->result.held && ucx_task_has_new_note(task)));
}

static void take_another_turn(UcxTask *task)
{
    g_clear_pointer(&task->point.answer, g_free);
    ucx_task_enter(task, UCX_TASK_RESET);
}

static void escalate(UcxTask *task)
{
    task->choice++;
    task->repairs = 0;
    task->answered = FALSE;
    task->afresh = task->rewinds = TRUE;
    g_clear_pointer(&task->thread, ucx_thread_free);
    g_clear_pointer(&task->model, g_free);
    ucx_checkpoint_drop_thread(&task->point, task->order.dir);
    ucx_task_tell(
        task,
        (UcxEvent){.event = UCX_EVENT_UNIT_ESCALATED, .reason = task->failure.reason, .text = task->failure.error});
}

/* After a turn that gave no answer. Why it gave none is nothing to the next model. */
static void finish_or_escalate(UcxTask *task)
{
    if (task->failure.cure != UCX_CURE_ESCALATE || task->choice + 1 == task->plan.choices->len) {
        ucx_task_enter(task, UCX_TASK_FINISH);
        return;
    }
    escalate(task);
    ucx_failure_clear(&task->failure);
    task->prospect = UCX_PROSPECT_NONE;
    take_another_turn(task);
}

/* Finishes, repairs or escalates. */
static void conclude(UcxTask *task)
{
    UcxFailure *failure = &task->failure;
    ucx_checks_blame_network(task->unit, &task->signs, failure);
    task->tainted |= failure->reason == UCX_REASON_TESTS;
    UcxEvent event = {.reason = failure->reason, .text = failure->error};
    UcxCure cure = task->order.kind == UCX_ORDER_UNIT && !task->cancel.kind ? failure->cure : UCX_CURE_NONE;
    if (has_news(task)) {
        if (cure != UCX_CURE_REPAIR)
            ucx_failure_clear(failure);
    } else if (cure == UCX_CURE_REPAIR && task->repairs < task->unit->repair) {
        task->repairs++;
        event.event = UCX_EVENT_UNIT_REPAIRING;
    } else if (cure != UCX_CURE_NONE && task->choice + 1 < task->plan.choices->len) {
        escalate(task);
    } else {
        ucx_task_enter(task, UCX_TASK_FINISH);
        return;
    }
    if (event.event)
        ucx_task_tell(task, event);
    take_another_turn(task);
}

static void reset(gpointer data)
{
    UcxTask *task = data;
    UcxWorkspace *workspace = task->workdir->workspace;
    if (workspace && ucx_workspace_forget(workspace, &task->error) && task->rewinds)
        ucx_workspace_rewind(workspace, &task->error);
    /* An attempt that is begun afresh does not replace the whole one before it until it has an answer. */
    if (task->rewinds && !task->tree_lock && !task->draft) {
        ucx_result_clear(&task->stands);
        ucx_unit_files_changed(&task->stands, &task->changes, ucx_tree_root(task->shared->tree),
                               task->shared->run->cwd);
        task->tainted |= task->forbidden;
        ucx_task_begin_draft(task);
    }
    task->rewinds = FALSE;
    ucx_workdir_refresh(task->workdir);
}

static void on_captured(gpointer data)
{
    UcxTask *task = data;
    task->result.shared = task->tree_lock && ucx_tree_lock_was_shared(task->tree_lock);
    if (task->point.answer && !task->error && !task->signs.tried)
        ucx_task_tell(task, (UcxEvent){.event = UCX_EVENT_UNIT_ANSWERED});
    if (ucx_task_ends_here(task, !task->failure.reason))
        return;
    if (task->failure.reason)
        finish_or_escalate(task);
    /* Of a command that its own sandbox could not be built for, Codex tells the model alone. */
    else if (!task->shared->session->bwrap && task->signs.replies > 1 && !task->signs.started && !task->signs.tried)
        ucx_task_enter(task, UCX_TASK_TRY);
    else
        ucx_task_enter(task, UCX_TASK_JUDGE);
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

static void on_judged(gpointer data)
{
    UcxTask *task = data;
    if (ucx_task_ends_here(task, TRUE))
        return;
    if (!task->failure.reason && ucx_task_needs_trial(task))
        ucx_task_enter(task, UCX_TASK_CHECK);
    else
        conclude(task);
}

static void on_trial_end(UcxOutcome *outcome, GError *error, gpointer data)
{
    UcxTask *task = data;
    task->trial = NULL;
    task->error = error;
    task->proof.outcomes[task->step.hidden][task->step.tree] = outcome;
    if (task->sentry)
        ucx_sentry_look(task->sentry);
    if (task->state == UCX_TASK_CHECK)
        on_judged(task);
    else if (!ucx_task_ends_here(task, FALSE))
        ucx_task_enter(task, ucx_case_needs_base(&task->proof, &task->step) ? UCX_TASK_BASE : UCX_TASK_RESET);
}

/* ---- The end ---- */

static void on_finished(gpointer data)
{
    g_autofree UcxTask *task = data;
    ucx_task_abandon(task);
    ucx_activity_free(task->activity);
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
    g_free(task->model);
    g_free(task->draft);
    ucx_result_clear(&task->stands);
    g_string_free(task->unheard, TRUE);
    cJSON_Delete(task->history);
    cJSON_Delete(task->unfinished);
    ucx_checkpoint_clear(&task->point);
    ucx_case_forget(&task->proof, UCX_ON_BASE);
}

void ucx_task_enter(UcxTask *task, UcxTaskState state)
{
    if (task->saving && (state == UCX_TASK_CAPTURE || state == UCX_TASK_FINISH)) {
        task->next = state;
        state = UCX_TASK_SAVING;
    } else if (state == UCX_TASK_FINISH ? task->executor || task->ahead
                                        : state == UCX_TASK_RESET && task->rewinds && task->executor) {
        task->next = state;
        state = UCX_TASK_DETACH;
    }
    task->state = state;
    ucx_task_tell_state(task);
    switch (state) {
    case UCX_TASK_LOCK:
        take_tree_lock(task);
        break;
    case UCX_TASK_PREPARE:
        ucx_shared_offload(task->shared, ucx_task_prepare, on_prepared, task);
        break;
    case UCX_TASK_SETUP:
        set_up(task);
        break;
    case UCX_TASK_SEAL:
        ucx_shared_offload(task->shared, seal, on_laid, task);
        break;
    case UCX_TASK_RECALL:
        ucx_shared_offload(task->shared, ucx_task_recall, on_laid, task);
        break;
    case UCX_TASK_ATTACH:
        ucx_task_attach(task);
        break;
    case UCX_TASK_TURN:
        ucx_task_start_turn(task);
        break;
    case UCX_TASK_PARKED:
    case UCX_TASK_SAVING:
        break;
    case UCX_TASK_CAPTURE:
        ucx_shared_offload(task->shared, ucx_task_capture, on_captured, task);
        break;
    case UCX_TASK_TRY:
        task->command =
            ucx_command_run(&task->workdir->place, NULL, ":", task->unit->verify_timeout, "/dev/null", on_tried, task);
        break;
    case UCX_TASK_JUDGE:
        ucx_case_forget(&task->proof, UCX_ON_PATCH);
        ucx_shared_offload(task->shared, ucx_task_judge, on_judged, task);
        break;
    case UCX_TASK_BASE:
    case UCX_TASK_CHECK:
        task->trial = ucx_task_try(task, task->workdir, on_trial_end);
        break;
    case UCX_TASK_DETACH:
        if (task->executor)
            ucx_executor_stop(task->executor);
        else
            ucx_trial_stop(task->ahead);
        break;
    case UCX_TASK_RESET:
        ucx_shared_offload(task->shared, reset, on_laid, task);
        break;
    case UCX_TASK_FINISH:
        g_clear_pointer(&task->sentry, ucx_sentry_free);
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
    task->activity = ucx_activity_new(shared, task->order.id);
    task->began = g_get_monotonic_time();
    task->schema = unit->schema ? ucx_schema_new(unit->schema, NULL) : NULL;
    task->unheard = g_string_new(task->order.text);
    task->proof.unit = unit;
    task->unfinished = cJSON_CreateObject();
    task->result.id = g_strdup(task->order.id);
    task->result.dir = g_strdup(task->order.dir);
    ucx_task_enter(task, UCX_TASK_LOCK);
    return task;
}

const char *ucx_task_thread(const UcxTask *task)
{
    return task->unit->thread;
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
    } else if (task->trial && (!cancel->gentle || task->state == UCX_TASK_BASE)) {
        ucx_trial_stop(task->trial);
    } else if (task->command && !cancel->gentle) {
        ucx_command_stop(task->command);
    }
}

void ucx_task_continue(UcxTask *task)
{
    task->parked |= task->state == UCX_TASK_PARKED;
    if (task->state == UCX_TASK_PARKED)
        ucx_task_enter(task, way_to_turn(task));
}

void ucx_task_abandon(UcxTask *task)
{
    if (task->tree_lock)
        g_atomic_int_inc(&task->shared->era);
    g_clear_pointer(&task->tree_lock, ucx_tree_lock_free);
}
