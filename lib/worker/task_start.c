/* How a task begins: its workdir, and what it takes up from an earlier attempt. */
#include "base/file.h"
#include "tree/change_file.h"
#include "tree/land.h"
#include "worker/prompt.h"
#include "worker/task_state.h"

/* The edits of the attempt in `dir` that are not in the user's tree. Work for another branch is an error. */
static UcxChange *edits_to_carry(UcxTask *task, const char *dir, const UcxChangeFile *kept)
{
    if (kept->in_place || !task->had_edits || !ucx_unit_isolated(task->unit) ||
        ucx_land_is_in_tree(task->shared->tree, dir))
        return NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(UcxChange) pending = ucx_land_pending(task->shared->tree, dir, &error);
    if (g_error_matches(error, UCX_TREE_ERROR, UCX_TREE_ELSEWHERE))
        task->error = g_steal_pointer(&error);
    g_auto(UcxLanding) ignored = {0};
    return ucx_landing_load(&ignored, dir, UCX_FILE_IGNORED) ? ucx_change_compose(ignored.done, kept->own)
                                                             : g_ptr_array_ref(kept->own);
}

/* An attempt that was killed in place has left only a record of where it began. All since then counts as this one's. */
static gboolean inherit_base(UcxTask *task, const char *dir, const UcxChangeFile *kept)
{
    return kept->in_place && task->tree_lock && !ucx_file_size(dir, UCX_FILE_RESULT) &&
           ucx_change_file_save(kept, task->order.dir, &task->error);
}

void ucx_task_prepare(gpointer data)
{
    UcxTask *task = data;
    const UcxOrder *order = &task->order;
    const char *prior = task->unit->review ? NULL : order->prior_dir;
    g_auto(UcxChangeFile) kept = {0};
    g_autoptr(UcxChange) carry = NULL;
    gboolean again = order->again && task->tree_lock;
    task->recalls = prior && ucx_dir_make(order->dir, &task->error) &&
                    (!order->rework || ucx_checkpoint_put_by(order->dir, &task->error));
    if (task->recalls && ucx_change_file_load(&kept, prior)) {
        task->had_edits = kept.own->len || ucx_file_size(prior, UCX_FILE_IGNORED);
        carry = edits_to_carry(task, prior, &kept);
        task->tainted = carry != NULL;
        again = again || inherit_base(task, prior, &kept);
    }
    if (task->error || (task->recalls && !ucx_checkpoint_adopt(&task->point, prior, order->dir, &task->error)))
        return;
    UcxWorkspaceSpec more = {
        .again = again, .carry = carry, .merging = order->queued ? UCX_MERGE_CHECKED : UCX_MERGE_PLAIN};
    task->workdir = ucx_workdir_open(task->shared, task->unit, task->plan.profile, order, more, &task->error);
    UcxWorkspace *workspace = task->workdir ? task->workdir->workspace : NULL;
    if (workspace && ucx_unit_has_check(task->unit) && ucx_unit_writes(task->unit) && order->kind == UCX_ORDER_UNIT)
        task->proof.files[UCX_ON_BASE] = ucx_workspace_before(workspace);
    if (workspace && order->again && task->tree_lock)
        ucx_workspace_capture(workspace, &task->changes, &task->error);
}

/* Has the first turn be about that, whatever had been answered. */
static void send_back(UcxTask *task, UcxReason reason, const char *asking, const char *error, char *output)
{
    ucx_task_set_failure(task, reason, error);
    task->failure.output = output;
    task->asking = asking;
    g_clear_pointer(&task->point.answer, g_free);
    g_clear_pointer(&task->answer, g_free);
}

void ucx_task_recall(gpointer data)
{
    UcxTask *task = data;
    UcxCheckpoint *point = &task->point;
    UcxWorkspace *workspace = task->workdir->workspace;
    const char *clash = workspace ? ucx_workspace_clash(workspace) : NULL;
    task->recalls = FALSE;
    point->clashed |= clash != NULL;
    g_autofree char *setback = g_steal_pointer(&point->setback), *output = g_steal_pointer(&point->output);
    if (workspace && !ucx_workspace_capture(workspace, &task->changes, &task->error))
        return;
    /* The user has since taken its edits out, or made them theirs. */
    if (task->had_edits && !task->changes.own && !task->changes.ignored && !clash && !task->order.rework)
        ucx_checkpoint_drop_thread(point, task->order.dir);
    if (g_strcmp0(point->model, g_array_index(task->plan.choices, UcxChoice, 0).model) == 0)
        task->choice = CLAMP(point->choice, 0, task->plan.choices->len - 1);
    task->answer = g_strdup(point->answer);
    if (clash)
        send_back(task, UCX_REASON_CONFLICT, "clash", clash, ucx_prompt_clashes(task->changes.edits));
    else if (setback && task->order.rework)
        send_back(task, UCX_REASON_VERIFY, "setback", setback, g_steal_pointer(&output));
    task->answered = point->answer != NULL;
    task->repairs =
        task->answered && !task->order.rework && !task->order.again ? -1 : g_strcmp0(task->asking, "setback") == 0;
    ucx_checkpoint_save(point, task->order.dir, &task->error);
    ucx_task_save_prompt(task);
}
