/* Puts a task's patch and checkpoint on disk: after each turn, and now and then during one, in case we are killed. */
#include "base/file.h"
#include "worker/task_state.h"

/* Saving during a turn takes at most a twentieth of it. */
enum { LEAST_PAUSE_SECONDS = 5, PAUSE_FACTOR = 20 };

typedef struct {
    UcxTask *task;
    UcxCheckpoint point;
    gint64 began;
} Saving;

#define PASSED "passed.patch"

static const char *folder_of(const UcxTask *task)
{
    return task->draft ? task->draft : task->order.dir;
}

void ucx_task_begin_draft(UcxTask *task)
{
    task->draft = g_build_filename(task->order.dir, UCX_DRAFT, NULL);
    ucx_dir_make(task->draft, NULL);
    if (task->workdir->workspace)
        ucx_workspace_keep_in(task->workdir->workspace, task->draft);
}

gboolean ucx_task_publish(UcxTask *task)
{
    const char *dir = task->order.dir;
    gsize length;
    g_autofree char *passed = task->order.rework ? ucx_file_get(dir, UCX_FILE_PATCH, &length) : NULL;
    if ((passed && !ucx_file_put(dir, PASSED, passed, length, UCX_WRITE_DURABLE, &task->error)) ||
        !ucx_checkpoint_publish(task->draft, dir, &task->error) || !ucx_dir_remove(task->draft, &task->error))
        return FALSE;
    g_clear_pointer(&task->draft, g_free);
    if (task->workdir && task->workdir->workspace)
        ucx_workspace_keep_in(task->workdir->workspace, dir);
    return TRUE;
}

static void note_progress(UcxTask *task)
{
    UcxCheckpoint *point = &task->point;
    point->to = ucx_file_size(task->order.dir, UCX_FILE_EVENTS);
    point->choice = task->choice;
    g_free(point->model);
    point->model = g_strdup(g_array_index(task->plan.choices, UcxChoice, 0).model);
}

void ucx_task_capture(gpointer data)
{
    UcxTask *task = data;
    UcxCheckpoint *point = &task->point;
    UcxWorkspace *workspace = task->workdir->workspace;
    gboolean captured = !workspace || ucx_workspace_capture(workspace, &task->changes, &task->error);
    task->forbidden =
        task->signs.barred || ucx_checks_forbids(task->unit, task->shared->session->limits, task->changes.own);
    if (!captured)
        return;
    /* However it ends, a direct unit's edits land without being judged. */
    if (ucx_unit_direct(task->unit) && ucx_unit_has_check(task->unit))
        task->tainted |= ucx_case_weakens(task->unit, task->shared->tree, task->changes.edits);
    note_progress(task);
    if (point->answer && !point->judged) {
        point->first = g_strdupv(task->changes.own);
        point->judged = TRUE;
    }
    g_auto(UcxFailure) markers = {0};
    if (ucx_checkpoint_save(point, folder_of(task), &task->error) && task->draft && point->answer &&
        !task->order.rework && (!point->clashed || ucx_checks_markers(task->changes.edits, &markers)))
        ucx_task_publish(task);
}

/* The next command may have begun, so the files can be ahead of the events, but never behind them. */
static void save(gpointer data)
{
    Saving *saving = data;
    UcxWorkspace *workspace = saving->task->workdir->workspace;
    g_auto(UcxChangedFiles) changes = {0};
    if (!workspace || ucx_workspace_capture(workspace, &changes, NULL))
        ucx_checkpoint_save(&saving->point, folder_of(saving->task), NULL);
}

static void on_saved(gpointer data)
{
    g_autofree Saving *saving = data;
    UcxTask *task = saving->task;
    gint64 now = g_get_monotonic_time();
    ucx_checkpoint_clear(&saving->point);
    task->saving = FALSE;
    task->save_at = now + MAX(LEAST_PAUSE_SECONDS * G_TIME_SPAN_SECOND, PAUSE_FACTOR * (now - saving->began));
    if (task->state == UCX_TASK_SAVING)
        ucx_task_enter(task, task->next);
}

void ucx_task_save_meanwhile(UcxTask *task)
{
    gint64 now = g_get_monotonic_time();
    if (task->saving || task->state != UCX_TASK_TURN ||
        now < MAX(task->save_at, task->began + LEAST_PAUSE_SECONDS * G_TIME_SPAN_SECOND))
        return;
    Saving *saving = g_new(Saving, 1);
    *saving = (Saving){.task = task, .began = now};
    note_progress(task);
    ucx_checkpoint_copy(&saving->point, &task->point);
    task->saving = TRUE;
    ucx_shared_offload(task->shared, save, on_saved, saving);
}
