/* Runs the checks of a group in the landing queue, and says whose fault a failure is. */
#include "base/text.h"
#include "worker/checkpoint.h"
#include "worker/queue_state.h"

enum { MAX_COMMAND = 80 };

static const UcxGate *gate_of(const UcxQueue *queue)
{
    return queue->gates->pdata[queue->step / 2];
}

static const char *command_of(const UcxQueue *queue)
{
    return queue->step % 2 ? gate_of(queue)->unit->hidden_verify : gate_of(queue)->unit->verify;
}

/* Whether the gate is that of one in the group; with `fixing`, of one that it may well fail without. */
static gboolean is_owned(const UcxQueue *queue, const UcxGate *gate, gboolean fixing)
{
    const UcxCandidate *candidate;
    for (guint i = 0; (candidate = ucx_queue_member(queue, i)); i++)
        if (candidate->gate == gate && (candidate->fixes || !fixing))
            return TRUE;
    return FALSE;
}

/* A unit may well outdate the check of one that it follows. */
static gboolean is_exempt(const UcxCandidate *candidate, const UcxGate *gate)
{
    UCX_EACH_JSON (fields, candidate->order.value)
        if (g_strcmp0(cJSON_GetStringValue(fields), gate->fields) == 0)
            return TRUE;
    return FALSE;
}

gboolean ucx_queue_is_bound(const UcxQueue *queue, const UcxGate *gate)
{
    const UcxCandidate *candidate;
    for (guint i = 0; (candidate = ucx_queue_member(queue, i)); i++)
        if (candidate->gate == gate || (gate->standing && !is_exempt(candidate, gate)))
            return TRUE;
    return FALSE;
}

static void blame(UcxQueue *queue, UcxCandidate *candidate, gboolean spoilt)
{
    const UcxOutcome *with = queue->with;
    g_autofree char *command = ucx_text_line(command_of(queue), MAX_COMMAND);
    g_auto(UcxFailure) failure = {0};
    ucx_failure_copy(&failure, &with->failure);
    if (queue->without)
        ucx_checks_blame_new(&with->report, &queue->without->report, &failure);
    g_autofree char *cause = failure.error;
    failure.error = g_strdup_printf(spoilt ? "`%s` " UCX_ERROR_SPOILT "; mend that, then resume: %s"
                                           : "it passed alone, but `%s` fails with it on today's tree: %s",
                                    command, cause);
    if (queue->step % 2)
        ucx_checks_conceal(&failure);
    UcxResult *result = &candidate->result;
    g_autofree char *log = g_build_filename(result->dir, queue->step % 2 ? UCX_FILE_HIDDEN : UCX_FILE_VERIFY, NULL);
    ucx_outcome_show(with, log);
    ucx_checks_forget(result);
    ucx_checks_name_tests(result, with->report.failing);
    result->verify = g_strdup("fail");
    ucx_result_fail(result, UCX_STATUS_FAILED, UCX_REASON_VERIFY, failure.error);
    g_auto(UcxCheckpoint) point = {0};
    ucx_checkpoint_load(&point, result->dir);
    g_free(point.setback);
    g_free(point.output);
    g_free(point.gate);
    point.gate = g_strdup(command_of(queue));
    point.setback = g_strdup(failure.told ? failure.told : failure.error);
    point.output = g_strdup(failure.output);
    if (!spoilt && (failure.cure || failure.stuck) && ucx_checkpoint_save(&point, result->dir, NULL))
        candidate->prospect = UCX_PROSPECT_REWORK;
    ucx_queue_answer(queue, candidate);
}

static void fail_group(UcxQueue *queue, gboolean spoilt)
{
    GPtrArray *group = queue->group;
    gboolean doubtful = group->len == 1 && !ucx_queue_member(queue, 0)->cleared;
    if (gate_of(queue)->whole && (queue->tentative || doubtful)) {
        while (group->len)
            g_ptr_array_insert(queue->suspects, 0, g_ptr_array_steal_index(group, group->len - 1));
    } else if (group->len == 1) {
        blame(queue, g_ptr_array_steal_index(group, 0), spoilt);
    } else {
        GPtrArray *halves[] = {g_ptr_array_new(), g_ptr_array_new()};
        for (guint i = 0; i < group->len; i++)
            g_ptr_array_add(halves[i >= group->len / 2], group->pdata[i]);
        g_ptr_array_set_size(group, 0);
        g_queue_push_head(&queue->groups, halves[1]);
        g_queue_push_head(&queue->groups, halves[0]);
    }
}

static void on_tried(UcxOutcome *outcome, GError *error, gpointer data)
{
    UcxQueue *queue = data;
    queue->trial = NULL;
    queue->error = error;
    *(queue->with || (gate_of(queue)->unit->known_failures && !queue->without) ? &queue->without : &queue->with) =
        outcome;
    ucx_queue_check(queue);
}

/* A failure of several is not doubted: halving them tells as much. */
static void try(UcxQueue *queue, gboolean merged)
{
    const UcxGate *gate = gate_of(queue);
    g_autofree char *log = g_build_filename(queue->spec.shared->checks, "queue", UCX_FILE_VERIFY, NULL);
    queue->trial =
        ucx_trial_start(&(UcxTrialSpec){.shared = queue->spec.shared,
                                        .unit = gate->unit,
                                        .profile = gate->profile,
                                        .files = merged ? queue->merged : queue->today,
                                        .hidden = queue->step % 2,
                                        .tree = merged ? "queue" : "today",
                                        .log = log,
                                        .before = merged ? queue->without : NULL,
                                        .doubts = merged ? queue->group->len == 1 : !gate->unit->known_failures,
                                        .on_end = on_tried,
                                        .data = queue});
}

typedef enum { UNDECIDED, HOLDS, BROKEN, SPOILT } Finding;

/* A check that fails without the group too is not held against it, unless it is to make it pass or makes it worse. */
static Finding weigh(UcxQueue *queue)
{
    const UcxGate *gate = gate_of(queue);
    const UcxOutcome *with = queue->with, *without = queue->without;
    gboolean owned = is_owned(queue, gate, FALSE), known = gate->unit->known_failures;
    if (!command_of(queue) || !ucx_queue_is_bound(queue, gate) || (with && !with->failure.reason))
        return HOLDS;
    if (with && !with->passed && !known && is_owned(queue, gate, TRUE))
        return BROKEN;
    if (!with || !without) {
        try(queue, !with && (without || !known));
        return UNDECIDED;
    }
    if (ucx_outcome_is_good(with, without, TRUE))
        return HOLDS;
    return without->passed || without->report.all_named ? BROKEN : owned ? SPOILT : HOLDS;
}

void ucx_queue_check(UcxQueue *queue)
{
    Finding finding = HOLDS;
    while (finding == HOLDS && !queue->error && !queue->cancelled && queue->step < 2 * queue->gates->len) {
        if ((finding = weigh(queue)) == UNDECIDED)
            return;
        if (finding != HOLDS)
            fail_group(queue, finding == SPOILT);
        for (guint i = 0; queue->with && queue->with->flaky && ucx_queue_member(queue, i); i++)
            ucx_queue_member(queue, i)->result.flaky = TRUE;
        g_clear_pointer(&queue->with, ucx_outcome_unref);
        g_clear_pointer(&queue->without, ucx_outcome_unref);
        queue->step++;
    }
    g_clear_pointer(&queue->with, ucx_outcome_unref);
    g_clear_pointer(&queue->without, ucx_outcome_unref);
    ucx_queue_checked(queue, finding == HOLDS && !queue->error && !queue->cancelled);
}
