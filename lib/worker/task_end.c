/* How a task ends: its result, and the landing of its change. */
#include "base/error.h"
#include "base/file.h"
#include "tree/change_file.h"
#include "tree/land.h"
#include "worker/task_state.h"
#include "worker/unit_files.h"

void ucx_task_set_failure(UcxTask *task, UcxReason reason, const char *message)
{
    ucx_failure_clear(&task->failure);
    task->failure = (UcxFailure){.reason = reason, .error = g_strdup(message)};
}

void ucx_task_take_error(UcxTask *task)
{
    g_autoptr(GError) error = g_steal_pointer(&task->error);
    ucx_task_set_failure(task, ucx_checks_reason(error), error->message);
}

static gboolean has_changes(const UcxTask *task)
{
    return task->changes.own || task->changes.ignored;
}

void ucx_task_describe(UcxTask *task)
{
    UcxResult *result = &task->result;
    if (!result->status && task->failure.reason) {
        g_autofree char *error = task->workdir ? ucx_workdir_outward(task->workdir, task->failure.error) : NULL;
        gboolean unmended = task->order.rework && task->failure.reason == UCX_REASON_VERIFY;
        g_autofree char *whole = g_strconcat(unmended ? "it passed alone, but not on today's tree: " : "",
                                             error ? error : task->failure.error, NULL);
        ucx_result_fail(result, UCX_STATUS_FAILED, task->failure.reason, whole);
    }
    result->status = result->status ? result->status : UCX_STATUS_OK;
    result->ms = (g_get_monotonic_time() - task->began) / G_TIME_SPAN_MILLISECOND;
    if (task->order.kind == UCX_ORDER_CHECK)
        return;
    const UcxChoice *choice = &g_array_index(task->plan.choices, UcxChoice, task->choice);
    result->model = g_strdup(task->model ? task->model : choice->model);
    result->effort = g_strdup(choice->effort);
    result->kept = (task->changes.files || task->changes.ignored) && ucx_unit_isolated(task->unit);
    result->thread = g_strdup(task->point.thread);
    ucx_unit_files_summary(result, task->answer ? task->answer : "");
    ucx_unit_files_changed(result, &task->changes, ucx_tree_root(task->shared->tree), task->shared->run->cwd);
    if ((task->tree_lock || ucx_unit_direct(task->unit)) && has_changes(task))
        task->prospect = UCX_PROSPECT_NONE;
}

/* Without the tree_lock, a unit of another run that works in place would take our change for its own. */
static void land(UcxTask *task)
{
    g_autoptr(GMutexLocker) landing = g_mutex_locker_new(&task->shared->landing);
    UcxTreeLock *tree_lock = ucx_tree_lock_try(ucx_tree_state(task->shared->tree), NULL, FALSE, &task->error);
    task->result.applied = tree_lock && ucx_shared_land(task->shared, task->order.dir, UCX_MERGE_PLAIN, &task->error);
    task->result.kept = !task->result.applied;
    task->prospect = tree_lock || task->error ? UCX_PROSPECT_NONE : UCX_PROSPECT_BUSY;
    g_clear_pointer(&tree_lock, ucx_tree_lock_free);
}

/* The edits of a direct unit land however it ended, unless they are what it was not to make. */
static gboolean is_to_land(const UcxTask *task)
{
    const UcxResult *result = &task->result;
    const UcxUnit *unit = task->unit;
    return result->kept && unit->apply && !unit->interim &&
           (result->status == UCX_STATUS_OK ||
            (ucx_unit_direct(unit) && (task->draft || (has_changes(task) && !task->forbidden)) && !task->tainted &&
             !task->carries && result->reason != UCX_REASON_INVALID));
}

static void describe_standing(UcxTask *task)
{
    UcxResult *result = &task->result, *stands = &task->stands;
    g_strfreev(result->files);
    result->files = g_steal_pointer(&stands->files);
    result->changed = stands->changed;
    result->added = stands->added;
    result->removed = stands->removed;
    result->kept = ucx_file_size(result->dir, UCX_FILE_PATCH) > 0;
}

/* Decides which patch is the unit's. A draft that was only cut short stays for a resume to go on from. */
static gboolean settle_patch(UcxTask *task)
{
    const UcxResult *result = &task->result;
    const char *prior = task->order.prior_dir;
    if (task->recalls && task->carries) { /* it ended before it could take them up */
        if (!g_str_equal(prior, result->dir) && !ucx_file_size(prior, UCX_FILE_LANDED) &&
            !ucx_checkpoint_inherit(prior, result->dir, &task->error))
            return FALSE;
    } else if (!task->draft) {
        return TRUE;
    } else if (result->status == UCX_STATUS_OK || result->held) {
        return ucx_task_publish(task);
    } else if (task->point.answer && task->failure.reason) {
        ucx_change_file_remove(task->draft, UCX_FILE_CHECKPOINT);
    }
    describe_standing(task);
    return TRUE;
}

/* A pass is on disk before it lands, so that after a crash it is landed without another turn. */
void ucx_task_finish(gpointer data)
{
    UcxTask *task = data;
    UcxResult *result = &task->result;
    gboolean passed = result->status == UCX_STATUS_OK;
    g_clear_pointer(&task->workdir, ucx_workdir_close);
    if (task->prospect == UCX_PROSPECT_BUSY)
        return;
    gboolean saved =
        settle_patch(task) && ucx_dir_make(result->dir, &task->error) &&
        (!task->unheard->len || ucx_checkpoint_keep_steer(result->dir, task->unheard->str, &task->error)) &&
        ucx_unit_files_save(result, task->answer, &task->error);
    if (saved && passed && task->order.queued && is_to_land(task))
        task->prospect = UCX_PROSPECT_LAND;
    else if (saved && is_to_land(task) &&
             (passed || ucx_file_put(result->dir, UCX_FILE_UNPROVED, "\n", -1, UCX_WRITE_DURABLE, &task->error)))
        land(task);
    if (task->error && (passed || !saved)) {
        if (g_error_matches(task->error, UCX_TREE_ERROR, UCX_TREE_CONFLICT))
            task->prospect = UCX_PROSPECT_REWORK;
        ucx_task_take_error(task);
        ucx_result_fail(result, UCX_STATUS_FAILED, task->failure.reason, task->failure.error);
        if (result->reason != UCX_REASON_SYSTEM)
            ucx_unit_files_save(result, NULL, NULL);
    } else if (task->error) {
        g_autofree char *unproved = g_build_filename(result->dir, UCX_FILE_UNPROVED, NULL);
        ucx_dir_remove(unproved, NULL);
        g_autofree char *both =
            g_strconcat(result->error, "; and its edits did not land: ", task->error->message, NULL);
        ucx_result_fail(result, result->status, result->reason, both);
        g_clear_error(&task->error);
    }
}
