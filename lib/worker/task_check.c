/* What a task makes of an answer: the checks that need no command, and the trials of those that do. */
#include "worker/task_state.h"

static gboolean judge_turn(UcxTask *task)
{
    return ucx_checks_turn(&task->signs, &task->failure);
}

static gboolean judge_answer(UcxTask *task)
{
    g_clear_pointer(&task->result.value, cJSON_Delete);
    return ucx_checks_answer(task->unit, task->schema, task->answer, &task->result.value, &task->failure);
}

static gboolean judge_markers(UcxTask *task)
{
    return !task->point.clashed || ucx_checks_markers(task->changes.edits, &task->failure);
}

static gboolean judge_files(UcxTask *task)
{
    return ucx_checks_files(task->unit, task->shared->session->limits, task->changes.own, &task->failure);
}

static gboolean judge_rework(UcxTask *task)
{
    const UcxCheckpoint *point = &task->point;
    return !point->gate || !task->changes.edits || g_strcmp0(point->gate, task->unit->verify) == 0 ||
           ucx_case_guard_rework(task->unit, task->shared->tree, task->changes.edits, point->settled, point->gate,
                                 &task->result, &task->failure);
}

static gboolean judge_tests(UcxTask *task)
{
    const UcxCheckpoint *point = &task->point;
    char *const *first = point->first ? point->first : (char *[]){NULL};
    return !ucx_unit_has_check(task->unit) || ucx_case_open(&task->proof, task->workdir, task->changes.edits,
                                                            point->judged ? first : NULL, &task->failure, &task->error);
}

void ucx_task_judge(gpointer data)
{
    UcxTask *task = data;
    static gboolean (*const judges[])(UcxTask *) = {judge_turn,  judge_answer, judge_markers,
                                                    judge_files, judge_rework, judge_tests};
    if (task->order.kind == UCX_ORDER_CHECK)
        ucx_case_open(&task->proof, task->workdir, NULL, NULL, NULL, NULL);
    for (gsize i = 0; task->order.kind == UCX_ORDER_UNIT && i < G_N_ELEMENTS(judges) && judges[i](task); i++)
        continue;
}

/* Whether a failure now would be paid for with a turn. */
static gboolean may_mend(const UcxTask *task)
{
    return task->order.kind == UCX_ORDER_UNIT &&
           (task->repairs < task->unit->repair || task->choice + 1 < task->plan.choices->len);
}

UcxTrial *ucx_task_try(UcxTask *task, UcxWorkdir *workdir, UcxTrialFunc on_end)
{
    const UcxCaseStep *step = &task->step;
    const char *tree = ucx_trial_tree_names[step->tree];
    gboolean bare = task->order.kind == UCX_ORDER_CHECK;
    g_autofree char *log =
        g_strconcat(task->order.dir, "/", step->tree == UCX_ON_PATCH ? "" : tree, step->tree == UCX_ON_PATCH ? "" : ".",
                    step->hidden ? UCX_FILE_HIDDEN : UCX_FILE_VERIFY, NULL);
    /* A copy would keep for the worker what a hidden check had built or logged. */
    gboolean apart = step->hidden && !task->shared->session->bwrap && task->proof.files[step->tree];
    gboolean doubts = step->tree == UCX_ON_PATCH ? may_mend(task) : step->tree == UCX_ON_ORIGINALS || task->unit->prove;
    return ucx_trial_start(&(UcxTrialSpec){.shared = task->shared,
                                           .unit = task->unit,
                                           .profile = task->workdir->place.profile,
                                           .workdir = apart ? NULL : workdir,
                                           .files = task->proof.files[step->tree],
                                           .hidden = step->hidden,
                                           .id = task->order.id,
                                           .tree = task->order.baseline ? "base"
                                                   : bare               ? "today"
                                                                        : tree,
                                           .log = log,
                                           .before = task->proof.outcomes[step->hidden][UCX_ON_BASE],
                                           .doubts = doubts,
                                           .anew = task->order.anew,
                                           .on_end = on_end,
                                           .data = task});
}

/* The run's first check is for knowing whether to start at all. */
static void weigh_baseline(UcxTask *task)
{
    const UcxOutcome *outcome = task->proof.outcomes[FALSE][UCX_ON_PATCH];
    if (!outcome->report.all_named || outcome->failure.stuck)
        g_clear_pointer(&task->result.failing, g_strfreev);
    else if (task->unit->known_failures)
        ucx_failure_clear(&task->failure);
}

gboolean ucx_task_needs_trial(UcxTask *task)
{
    if (ucx_case_needs_more(&task->proof, &task->step, &task->result, &task->failure))
        return TRUE;
    if (task->order.baseline)
        weigh_baseline(task);
    if (task->failure.reason == UCX_REASON_VERIFY)
        ucx_checks_blame_ignored(&task->changes, &task->failure);
    return FALSE;
}
