/* A task's turns, and the view that their commands run in. */
#include "base/file.h"
#include "base/text.h"
#include "worker/history.h"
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

void ucx_task_tell_state(UcxTask *task)
{
    const char *check = task->step.hidden ? "the hidden check" : task->unit->verify;
    switch (task->state) {
    case UCX_TASK_SETUP:
        ucx_activity_step(task->activity, "setting up:", task->unit->setup);
        break;
    case UCX_TASK_BASE:
        ucx_activity_step(task->activity, "checking the base:", check);
        break;
    case UCX_TASK_CHECK:
        ucx_activity_step(task->activity, "checking:", check);
        break;
    case UCX_TASK_TURN:
        ucx_activity_step(task->activity, UCX_ACTIVITY_MODEL, NULL);
        break;
    case UCX_TASK_PARKED:
        ucx_activity_step(task->activity, "waiting for a limit to lift", NULL);
        break;
    case UCX_TASK_CAPTURE:
    case UCX_TASK_TRY:
    case UCX_TASK_JUDGE:
        ucx_activity_step(task->activity, "looking at what changed", NULL);
        break;
    case UCX_TASK_DETACH:
    case UCX_TASK_FINISH:
        ucx_activity_step(task->activity, "cleaning up", NULL);
        break;
    default:
        ucx_activity_step(task->activity, "preparing its workspace", NULL);
    }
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
    ucx_workdir_brief(task->workdir, choice_of(task)->profile);
    task->executor = ucx_executor_start(&task->workdir->place, mounts, on_attached, on_detached, task);
}

/* ---- Turns ---- */

/* `text` may be NULL. */
static void add_paragraph(GString *whole, const char *text)
{
    if (text && *text)
        g_string_append_printf(whole, "%s%s", whole->len ? "\n\n" : "", text);
}

static void on_activity(const cJSON *item, gpointer data)
{
    UcxTask *task = data;
    if (g_strcmp0(ucx_json_string(item, "type"), "commandExecution") == 0 && ucx_json_string(item, "id"))
        ucx_json_set(task->unfinished, ucx_json_string(item, "id"), cJSON_Duplicate(item, TRUE));
    if (item)
        ucx_activity_item_started(task->activity, item, task->workdir->place.cwd);
    if (task->silence)
        ucx_timer_renew(task->silence);
}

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
    ucx_activity_item_ended(task->activity, item);
    if (ucx_json_string(item, "id"))
        ucx_json_set(task->unfinished, ucx_json_string(item, "id"), NULL);
    ucx_checks_note(&task->signs, task->shared->session->limits, item);
    g_autofree char *why =
        task->signs.barred
            ? g_strconcat("stopped, as it ran a command that Codex's rules allow and Claude Code's do not: ",
                          task->signs.barred, NULL)
            : NULL;
    if (why)
        ucx_task_halt(task, why);
    else if (!task->unfinished->child && (ucx_json_string(item, "command") || ucx_json_get(item, "changes")))
        ucx_task_save_meanwhile(task);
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
        g_hash_table_insert(task->shared->refused, ucx_models_key(choice_of(task), task->shared->session),
                            g_strdup(fault->message));
    task->prospect = fault->passing ? UCX_PROSPECT_RETRY : UCX_PROSPECT_NONE;
    ucx_task_set_failure(task, fault->reason, fault->message);
    if (fault->beyond_model || ucx_models_next_is_elsewhere(&task->plan, task->shared->session, task->choice))
        task->failure.cure = UCX_CURE_ESCALATE;
    ucx_task_enter(task, UCX_TASK_CAPTURE);
}

static void on_turn_end(const UcxTurnEnd *end, gpointer data)
{
    UcxTask *task = data;
    g_clear_pointer(&task->limit, ucx_timer_free);
    g_clear_pointer(&task->silence, ucx_timer_free);
    add_paragraph(task->unheard, end->unheard);
    /* Codex reports no end of a command that the turn was cut off in, and that is the one to know of. */
    while (task->unfinished->child) {
        if (!end->answer)
            ucx_unit_files_item(task->order.dir, task->unfinished->child);
        cJSON_DeleteItemFromArray(task->unfinished, 0);
    }
    if (!task->point.thread && (task->unit->keep_thread || task->unit->thread))
        task->point.thread = g_strdup(ucx_thread_id(task->thread));
    if (task->sentry)
        ucx_sentry_look(task->sentry);
    if (!task->result.tier)
        task->result.tier = g_strdup(end->tier);
    if (end->fault) {
        on_fault(task, end->fault);
        return;
    }
    if (end->answer && !task->adrift) {
        ucx_failure_clear(&task->failure);
        g_free(task->answer);
        task->answer = ucx_workdir_outward(task->workdir, end->answer);
        task->point.answer = g_strdup(task->answer);
        g_free(task->model);
        task->model = g_strdup(end->model);
        task->answered = TRUE;
    } else if (!task->failure.reason) {
        ucx_task_set_failure(task, UCX_REASON_CODEX, "the turn was interrupted");
    }
    ucx_task_enter(task, UCX_TASK_CAPTURE);
}

static void time_out(UcxTask *task, const char *pattern, gint64 ms)
{
    g_autofree char *limit = ucx_text_duration(ms), *message = ucx_text_fill(pattern, "limit", limit, NULL);
    ucx_task_set_failure(task, UCX_REASON_TIMEOUT, message);
    ucx_thread_interrupt(task->thread);
}

static void on_timeout(gpointer task)
{
    time_out(task, "no answer within {limit}; resume to go on, raise timeout, or split the task",
             ((UcxTask *)task)->unit->timeout);
}

static void on_silence(gpointer task)
{
    time_out(task, "no activity for {limit}; resume to go on, or raise silence", ((UcxTask *)task)->unit->silence);
}

/* What the user says makes the next answer a first one again: it may be the leave to change a test. */
static void take_news(UcxTask *task, GString *text)
{
    gboolean noted = ucx_task_has_new_note(task);
    add_paragraph(text, noted ? task->unit->note : NULL);
    add_paragraph(text, task->unheard->str);
    if (noted || task->unheard->len) {
        g_clear_pointer(&task->point.first, g_strfreev);
        task->point.judged = FALSE;
    }
    g_string_truncate(task->unheard, 0);
    g_free(task->point.note);
    task->point.note = g_strdup(task->unit->note);
}

static void say(UcxTask *task, GString *text)
{
    const UcxUnit *unit = task->unit;
    gboolean given =
        unit->origin[UCX_SET_TIMEOUT] != UCX_FROM_BUILT_IN && unit->origin[UCX_SET_SILENCE] == UCX_FROM_BUILT_IN;
    take_news(task, text);
    task->state = UCX_TASK_TURN;
    task->asking = NULL;
    ucx_failure_clear(&task->failure);
    task->limit = ucx_timer_new(unit->timeout, on_timeout, task);
    task->silence = ucx_timer_new(given ? 0 : unit->silence, on_silence, task);
    ucx_thread_turn(task->thread, text->str, task->schema ? ucx_schema_wire(task->schema) : NULL);
}

gboolean ucx_task_has_new_note(const UcxTask *task)
{
    return task->unit->note && g_strcmp0(task->unit->note, task->point.note) != 0;
}

static char *prompt_of(const UcxTask *task, gboolean goes_on)
{
    const UcxOutcome *base = task->proof.outcomes[FALSE][UCX_ON_BASE];
    gboolean finds_edits = task->order.earlier_dir || (task->changes.own && (task->tree_lock || !task->afresh));
    return ucx_prompt_task(task->unit,
                           &(UcxPromptFacts){.schema = task->schema,
                                             .known = base && task->unit->known_failures && base->report.all_named
                                                          ? base->report.failing
                                                          : NULL,
                                             .finds_edits = finds_edits && !goes_on,
                                             .no_note = goes_on && ucx_task_has_new_note(task)});
}

void ucx_task_save_prompt(const UcxTask *task)
{
    g_autofree char *context = ucx_prompt_context(task->unit), *asked = prompt_of(task, FALSE);
    g_autoptr(GString) text = g_string_new(context);
    add_paragraph(text, asked);
    ucx_file_put(task->order.dir, UCX_FILE_PROMPT, text->str, -1, UCX_WRITE_ATOMIC, NULL);
}

/* Opens a thread for the present choice. Unless that has the task already, `text` gets it. */
static void open_thread(UcxTask *task, GString *text)
{
    const UcxUnit *unit = task->unit;
    UcxCheckpoint *point = &task->point;
    gboolean forks = !task->order.lone && !unit->keep_thread && !unit->thread && !unit->review;
    /* Another model is better off without the reasoning that failed. */
    gboolean outdone =
        task->answered && g_strcmp0(point->model, g_array_index(task->plan.choices, UcxChoice, 0).model) != 0;
    g_autofree char *earlier = point->to > point->from && !outdone ? prompt_of(task, TRUE) : NULL;
    g_autofree char *opening = earlier ? ucx_workdir_inward(task->workdir, earlier) : NULL;
    g_autoptr(cJSON) history = opening ? ucx_history_read(task->order.dir, point, opening) : NULL;
    if (!history) {
        g_autofree char *asked = prompt_of(task, FALSE), *inward = ucx_workdir_inward(task->workdir, asked);
        g_string_append(text, inward);
        g_free(point->note);
        point->note = g_strdup(unit->note);
        point->from = ucx_file_size(task->order.dir, UCX_FILE_EVENTS);
        if (!task->afresh)
            ucx_task_save_prompt(task);
    }
    const char *kept = point->thread && !forks ? point->thread : unit->thread;
    cJSON_Delete(task->history);
    task->history = kept ? NULL : g_steal_pointer(&history);
    ucx_workdir_brief(task->workdir, choice_of(task)->profile);
    task->thread = ucx_thread_new(&(UcxThreadSpec){.place = &task->workdir->place,
                                                   .choice = choice_of(task),
                                                   .parents = forks ? task->shared->parents : NULL,
                                                   .resume = kept,
                                                   .on_usage = on_usage,
                                                   .on_item = on_item,
                                                   .on_end = on_turn_end,
                                                   .data = task,
                                                   .history = task->history,
                                                   .on_activity = on_activity});
    if (!task->result.attempts)
        ucx_task_tell(task, (UcxEvent){.event = UCX_EVENT_UNIT_STARTED, .source = task->plan.source});
}

static const char *refusal_of(const UcxTask *task)
{
    g_autofree char *key = ucx_models_key(choice_of(task), task->shared->session);
    return g_hash_table_lookup(task->shared->refused, key);
}

void ucx_task_start_turn(UcxTask *task)
{
    const UcxFailure *failure = &task->failure;
    while (!task->thread && refusal_of(task) && task->choice + 1 < task->plan.choices->len)
        task->choice++;
    const char *refusal = task->parked ? NULL : refusal_of(task);
    if (refusal) {
        ucx_result_fail(&task->result, task->result.attempts ? UCX_STATUS_FAILED : UCX_STATUS_SKIPPED, UCX_REASON_MODEL,
                        refusal);
        ucx_task_enter(task, UCX_TASK_FINISH);
        return;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    if (!task->thread)
        open_thread(task, text);
    const char *key = task->asking ? task->asking : text->len ? "escalate" : "repair";
    g_autofree char *about =
        failure->reason ? ucx_prompt_failure(key, failure->told ? failure->told : failure->error, failure->output)
        : !text->len && (task->parked || !task->answered) ? ucx_prompt_sentence("continue")
                                                          : NULL;
    add_paragraph(text, about);
    if (!task->parked) {
        task->result.attempts++;
        g_free(task->signs.stillborn);
        task->signs = (UcxTurnSigns){0};
        ucx_checks_forget(&task->result);
    }
    task->parked = FALSE;
    say(task, text);
}

gboolean ucx_task_steer(UcxTask *task, const char *text)
{
    gboolean ending =
        task->state == UCX_TASK_FINISH || (task->state == UCX_TASK_DETACH && task->next == UCX_TASK_FINISH);
    if (ending || task->cancel.kind || task->order.kind != UCX_ORDER_UNIT || task->unit->review)
        return FALSE;
    if (task->state != UCX_TASK_TURN) {
        add_paragraph(task->unheard, text);
        return TRUE;
    }
    g_clear_pointer(&task->point.first, g_strfreev);
    task->point.judged = FALSE;
    ucx_thread_steer(task->thread, text);
    return TRUE;
}
