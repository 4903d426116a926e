/* How a task begins: its workdir, and what it takes up from an earlier attempt. */
#include "base/file.h"
#include "tree/change_file.h"
#include "tree/land.h"
#include "tree/origin.h"
#include "worker/prompt.h"
#include "worker/task_state.h"

/* The edits of the attempt in `dir`, as `folder` has them, unless they are in the user's tree. Work for another branch
 * is an error. */
static UcxChange *edits_to_carry(UcxTask *task, const char *dir, const char *folder, const UcxChangeFile *kept)
{
    if (kept->in_place || !task->had_edits || !ucx_unit_isolated(task->unit) ||
        ucx_land_is_in_tree(task->shared->tree, dir))
        return NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(UcxChange) pending = ucx_land_pending(task->shared->tree, dir, &error);
    /* Those words tell ucx-apply that the unit has passed. */
    if (g_error_matches(error, UCX_TREE_ERROR, UCX_TREE_ELSEWHERE) && ucx_origin_refused(task->stands.error))
        task->error = g_steal_pointer(&error);
    else if (g_error_matches(error, UCX_TREE_ERROR, UCX_TREE_ELSEWHERE))
        g_set_error(&task->error, UCX_TREE_ERROR, UCX_TREE_ELSEWHERE,
                    UCX_ERROR_ELSEWHERE ", or before a rebase or the like began; go back and resume, "
                                        "or start afresh with --force %s",
                    task->order.id);
    g_auto(UcxLanding) ignored = {0};
    return ucx_landing_load(&ignored, folder, UCX_FILE_IGNORED) ? ucx_change_compose(ignored.done, kept->own)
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
    g_autofree char *folder = prior ? ucx_checkpoint_folder(prior) : NULL;
    task->recalls = prior && ucx_dir_make(order->dir, &task->error);
    g_autoptr(cJSON) saved = prior ? ucx_json_load(prior, UCX_FILE_RESULT) : NULL;
    ucx_result_read(&task->stands, saved);
    if (task->recalls && ucx_change_file_load(&kept, folder)) {
        task->had_edits = kept.own->len || ucx_file_size(folder, UCX_FILE_IGNORED);
        carry = edits_to_carry(task, prior, folder, &kept);
        task->carries = carry != NULL;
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
    /* The tests of others may well have to follow its work, so an edit of one is held and not refused. */
    g_clear_pointer(&task->point.first, g_strfreev);
    task->point.judged = FALSE;
}

/* The earlier attempt's patch stands until this one has a better. */
static gboolean draft_over_prior(UcxTask *task)
{
    const char *prior = task->order.prior_dir, *dir = task->order.dir;
    ucx_task_begin_draft(task);
    task->tainted = TRUE;
    return g_str_equal(prior, dir) || ucx_file_size(prior, UCX_FILE_LANDED) ||
           ucx_checkpoint_publish(prior, dir, &task->error);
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
    g_autofree char *folder = ucx_checkpoint_folder(task->order.prior_dir);
    gboolean drafts = !task->tree_lock && (task->order.rework || clash || !g_str_equal(folder, task->order.prior_dir));
    if ((drafts && !draft_over_prior(task)) ||
        (workspace && !ucx_workspace_capture(workspace, &task->changes, &task->error)))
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
    if (task->asking && !point->settled)
        point->settled = g_strdupv(task->changes.own);
    task->answered = point->answer != NULL;
    task->repairs =
        task->answered && !task->order.rework && !task->order.again ? -1 : g_strcmp0(task->asking, "setback") == 0;
    if (!task->asking)
        ucx_checkpoint_save(point, task->draft ? task->draft : task->order.dir, &task->error);
    ucx_task_save_prompt(task);
}
