/* A task's turns, and the view that their commands run in. */
#include "base/file.h"
#include "base/text.h"
#include "worker/prompt.h"
#include "worker/task_state.h"
#include "worker/unit_files.h"

static const UcxChoice *choice_of(const UcxTask *task)
{
    return &g_array_index(task->plan.choices, UcxChoice, task->choice);
}

void ucx_task_tell(UcxTask *task, UcxEvent event)
{
    event.id = task->order.id;
    event.model = choice_of(task)->model;
    event.effort = choice_of(task)->effort;
    ucx_shared_tell(task->shared, &event);
}

/* ---- The worker's view ---- */

static void on_attached(gpointer data)
{
    if (!ucx_task_ends_here(data, FALSE))
        ucx_task_enter(data, UCX_TASK_TURN);
}

/* Codex would go on with the turn, and pay for commands that cannot run. */
static void on_detached(const char *fault, gpointer data)
{
    UcxTask *task = data;
    task->executor = NULL;
    if (task->state == UCX_TASK_DETACH) {
        ucx_task_enter(task, task->next);
    } else if (task->state == UCX_TASK_ATTACH) {
        task->prospect = UCX_PROSPECT_RETRY;
        if (!ucx_task_ends_here(task, FALSE))
            ucx_task_fail(task, UCX_REASON_CODEX, fault);
    } else if (task->state == UCX_TASK_TURN && fault && !task->failure.reason) {
        ucx_task_set_failure(task, UCX_REASON_CODEX, fault);
        task->adrift = TRUE;
        ucx_thread_interrupt(task->thread);
    }
}

void ucx_task_attach(UcxTask *task)
{
    g_autoptr(UcxMounts) mounts = ucx_workdir_mounts(task->workdir);
    task->executor = ucx_executor_start(&task->workdir->place, mounts, on_attached, on_detached, task);
}

/* ---- Turns ---- */

static void on_usage(const UcxUsage *usage, gpointer data)
{
    UcxTask *task = data;
    task->signs.replies++;
    ucx_usage_add(&task->result.usage, usage);
    ucx_task_tell(task, (UcxEvent){.event = UCX_EVENT_UNIT_USAGE, .usage = *usage});
}

static void on_item(const cJSON *item, gpointer data)
{
    UcxTask *task = data;
    ucx_unit_files_item(task->order.dir, item);
    ucx_checks_note(&task->signs, task->shared->session->limits, item);
    g_autofree char *why =
        task->signs.barred
            ? g_strconcat("stopped, as it ran a command that Codex's rules allow and Claude Code's do not: ",
                          task->signs.barred, NULL)
            : NULL;
    if (why)
        ucx_task_halt(task, why);
}

static void on_fault(UcxTask *task, const UcxFault *fault)
{
    gboolean waits =
        fault->reason == UCX_REASON_RATE_LIMIT || fault->reason == UCX_REASON_QUOTA || fault->reason == UCX_REASON_AUTH;
    if (waits && !task->cancel.kind) {
        ucx_task_enter(task, UCX_TASK_PARKED);
        ucx_task_tell(
            task, (UcxEvent){.event = fault->reason == UCX_REASON_RATE_LIMIT ? UCX_EVENT_RATE_LIMIT : UCX_EVENT_QUOTA,
                             .reason = fault->reason,
                             .text = fault->message,
                             .resets_at = fault->resets_at});
        return;
    }
    if (fault->reason == UCX_REASON_MODEL)
        g_hash_table_insert(task->shared->refused, g_strdup(choice_of(task)->model), g_strdup(fault->message));
    task->prospect = fault->passing ? UCX_PROSPECT_RETRY : UCX_PROSPECT_NONE;
    ucx_task_set_failure(task, fault->reason, fault->message);
    ucx_task_enter(task, UCX_TASK_CAPTURE);
}

static void on_turn_end(const UcxTurnEnd *end, gpointer data)
{
    UcxTask *task = data;
    g_clear_handle_id(&task->timer, g_source_remove);
    if (task->sentry)
        ucx_sentry_look(task->sentry);
    if (end->fault) {
        on_fault(task, end->fault);
        return;
    }
    if (end->answer && !task->adrift) {
        ucx_failure_clear(&task->failure);
        g_free(task->answer);
        task->answer = ucx_workdir_outward(task->workdir, end->answer);
        task->answered = TRUE;
    } else if (!task->failure.reason) {
        ucx_task_set_failure(task, UCX_REASON_CODEX, "the turn was interrupted");
    }
    ucx_task_enter(task, UCX_TASK_CAPTURE);
}

static gboolean on_timeout(gpointer data)
{
    UcxTask *task = data;
    g_autofree char *limit = ucx_text_duration(task->unit->timeout);
    g_autofree char *message = g_strdup_printf("no answer within %s; raise timeout, or split the task", limit);
    task->timer = 0;
    ucx_task_set_failure(task, UCX_REASON_TIMEOUT, message);
    ucx_thread_interrupt(task->thread);
    return G_SOURCE_REMOVE;
}

static void say(UcxTask *task, const char *text)
{
    task->state = UCX_TASK_TURN;
    ucx_failure_clear(&task->failure);
    if (task->unit->timeout)
        task->timer = g_timeout_add(MIN(task->unit->timeout, G_MAXINT), on_timeout, task);
    ucx_thread_turn(task->thread, text, task->schema ? ucx_schema_wire(task->schema) : NULL);
}

/* Opens a thread for the present choice, and returns what to say first. */
static char *open_thread(UcxTask *task)
{
    const UcxUnit *unit = task->unit;
    gboolean forks = !task->order.lone && !unit->keep_thread && !unit->thread && !unit->review;
    task->thread =
        ucx_thread_new(&(UcxThreadSpec){&task->workdir->place, choice_of(task), forks ? task->shared->parents : NULL,
                                        unit->thread, on_usage, on_item, on_turn_end, task, NULL});
    gboolean finds_edits = task->order.earlier_dir || (task->tree_lock && task->changes.own);
    g_autofree char *asked = ucx_prompt_task(unit, task->schema, finds_edits),
                    *text = ucx_workdir_inward(task->workdir, asked);
    if (task->choice > 0)
        return ucx_prompt_escalate(text, task->failure.error, task->failure.output);
    ucx_file_put(task->order.dir, UCX_FILE_PROMPT, asked, -1, UCX_WRITE_ATOMIC, NULL);
    ucx_task_tell(task, (UcxEvent){.event = UCX_EVENT_UNIT_STARTED, .source = task->plan.source});
    return g_steal_pointer(&text);
}

void ucx_task_start_turn(UcxTask *task)
{
    if (task->parked) {
        g_autofree char *text = ucx_prompt_continue();
        task->parked = FALSE;
        say(task, text);
        return;
    }
    const char *refusal = g_hash_table_lookup(task->shared->refused, choice_of(task)->model);
    if (refusal) {
        ucx_result_fail(&task->result, task->result.attempts ? UCX_STATUS_FAILED : UCX_STATUS_SKIPPED, UCX_REASON_MODEL,
                        refusal);
        ucx_task_enter(task, UCX_TASK_FINISH);
        return;
    }
    g_autofree char *text =
        task->thread ? ucx_prompt_repair(task->failure.error, task->failure.output) : open_thread(task);
    task->result.attempts++;
    task->alone = FALSE;
    g_free(task->signs.stillborn);
    task->signs = (UcxTurnSigns){0};
    g_clear_pointer(&task->result.verify, g_free);
    say(task, text);
}

void ucx_task_continue(UcxTask *task)
{
    if (task->state != UCX_TASK_PARKED)
        return;
    task->parked = TRUE;
    ucx_task_enter(task, task->shared->session->bwrap && !task->executor ? UCX_TASK_ATTACH : UCX_TASK_TURN);
}
