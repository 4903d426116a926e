/* A round takes one group at a time:
 *
 *   MERGE with today's tree -> each CHECK [-> the same on today's tree alone] -> LAND
 *                                    +-- fails: two groups of half the size, or a culprit
 *
 * MERGE and LAND run on another thread. */
#include "worker/queue.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "tree/change_file.h"
#include "tree/internal.h"
#include "tree/land.h"
#include "worker/checkpoint.h"
#include "worker/tree_lock.h"
#include "worker/trial.h"
#include "worker/unit_files.h"

#include <errno.h>
#include <sys/file.h>

/* A user who keeps typing must not keep the work out for ever. */
enum { MOST_RECHECKS = 2, MAX_COMMAND = 80 };

/* The checks of one unit, or of several that have the same. */
typedef struct {
    char *fields;
    UcxUnit *unit;
    const UcxCodexConfig *profile;
    gboolean standing; /* they hold for every group, not only for one with their unit */
} Gate;

typedef struct {
    UcxOrder order;
    UcxResult result;
    UcxProspect prospect;
    const Gate *gate; /* may be NULL */
    gboolean fixes;   /* its checks may well fail without it */
    gboolean later;   /* it conflicts with another of its group, which may yet not land */
    GError *error;
} Candidate;

struct UcxQueue {
    UcxQueueSpec spec;
    GPtrArray *added, *gates;
    GQueue groups; /* of GPtrArray of Candidate */
    UcxTreeLock *tree_lock;
    int lock; /* against the queues of other runs */
    gboolean cancelled;

    /* The group in hand. */
    GPtrArray *group;
    UcxListing *edited; /* the files that it changes, which count even if they are ignored */
    UcxListing *today, *merged;
    gboolean checked, stale;
    guint rechecks, ran;
    guint step; /* a gate's index, twice, and one more for its hidden check */
    UcxOutcome *with, *without;
    UcxTrial *trial;
    GError *error;
};

static void gate_free(gpointer data)
{
    Gate *gate = data;
    g_free(gate->fields);
    ucx_settings_free(gate->unit);
    g_free(gate);
}

static void candidate_free(Candidate *candidate)
{
    ucx_order_clear(&candidate->order);
    ucx_result_clear(&candidate->result);
    g_clear_error(&candidate->error);
    g_free(candidate);
}

static Candidate *member(const UcxQueue *queue, guint index)
{
    return index < queue->group->len ? queue->group->pdata[index] : NULL;
}

/* A result that we could not land for a fault of our own stays a pass on disk, for a resume to land. */
static void answer(UcxQueue *queue, Candidate *candidate)
{
    UcxResult *result = &candidate->result;
    if (candidate->error) {
        ucx_result_fail(result, UCX_STATUS_FAILED, ucx_checks_reason(candidate->error), candidate->error->message);
        if (g_error_matches(candidate->error, UCX_TREE_ERROR, UCX_TREE_CONFLICT))
            candidate->prospect = UCX_PROSPECT_REWORK;
    }
    if (result->status == UCX_STATUS_FAILED && result->reason != UCX_REASON_SYSTEM &&
        result->reason != UCX_REASON_INVALID)
        ucx_unit_files_save(result, NULL, NULL);
    queue->spec.on_result(result, candidate->prospect, queue->spec.data);
    candidate_free(candidate);
}

static void answer_all(UcxQueue *queue, GPtrArray *group, UcxProspect prospect)
{
    for (guint i = 0; i < group->len; i++) {
        Candidate *candidate = group->pdata[i];
        candidate->prospect = prospect;
        if (queue->error && !prospect && !candidate->error)
            candidate->error = g_error_copy(queue->error);
        answer(queue, candidate);
    }
    g_ptr_array_set_size(group, 0);
}

/* ---- Landing ---- */

static void start_group(UcxQueue *queue);

static void next_group(UcxQueue *queue)
{
    gboolean crowded = g_error_matches(queue->error, UCX_TREE_ERROR, UCX_TREE_CROWDED);
    if (queue->group)
        answer_all(queue, queue->group, crowded ? UCX_PROSPECT_BUSY : UCX_PROSPECT_NONE);
    g_clear_error(&queue->error);
    g_clear_pointer(&queue->group, g_ptr_array_unref);
    queue->rechecks = 0;
    if ((queue->group = g_queue_pop_head(&queue->groups))) {
        start_group(queue);
        return;
    }
    ucx_listing_clear(&queue->today);
    ucx_listing_clear(&queue->merged);
    ucx_listing_clear(&queue->edited);
    g_ptr_array_set_size(queue->gates, 0);
    g_clear_pointer(&queue->tree_lock, ucx_tree_lock_free);
    ucx_fd_clear(&queue->lock);
    queue->cancelled = FALSE;
}

static void land(gpointer data)
{
    UcxQueue *queue = data;
    UcxShared *shared = queue->spec.shared;
    g_autoptr(UcxListing) now =
        queue->stale ? ucx_tree_list(shared->tree, &(UcxScan){.known = queue->edited}, NULL) : NULL;
    UcxPair pair = UCX_PAIR(queue->today, now);
    if ((queue->stale = now && ucx_pair_next_change(&pair)))
        return;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) landing = g_mutex_locker_new(&shared->landing);
    Candidate *candidate;
    for (guint i = 0; (candidate = member(queue, i)); i++) {
        const char *dir = candidate->order.dir;
        UcxResult *result = &candidate->result;
        if (candidate->error || !result->kept)
            continue;
        result->applied =
            candidate->order.look
                ? ucx_land_is_in_tree(shared->tree, dir)
                : ucx_shared_land(shared, dir, queue->checked ? UCX_MERGE_CHECKED : UCX_MERGE_PLAIN, &candidate->error);
        result->kept = !result->applied;
    }
}

static void on_landed(gpointer data)
{
    UcxQueue *queue = data;
    queue->rechecks++;
    (queue->stale ? start_group : next_group)(queue);
}

/* ---- Checking ---- */

static const Gate *gate_of(const UcxQueue *queue)
{
    return queue->gates->pdata[queue->step / 2];
}

static const char *command_of(const UcxQueue *queue)
{
    return queue->step % 2 ? gate_of(queue)->unit->hidden_verify : gate_of(queue)->unit->verify;
}

/* Whether the gate is that of one in the group; with `fixing`, of one that it may well fail without. */
static gboolean is_owned(const UcxQueue *queue, const Gate *gate, gboolean fixing)
{
    const Candidate *candidate;
    for (guint i = 0; (candidate = member(queue, i)); i++)
        if (candidate->gate == gate && (candidate->fixes || !fixing))
            return TRUE;
    return FALSE;
}

static void blame(UcxQueue *queue, Candidate *candidate, gboolean spoilt)
{
    const UcxOutcome *with = queue->with;
    g_autofree char *command = ucx_text_line(command_of(queue), MAX_COMMAND);
    g_auto(UcxFailure) failure = {0};
    ucx_failure_copy(&failure, &with->failure);
    if (queue->without)
        ucx_checks_blame_new(&with->report, &queue->without->report, &failure);
    g_autofree char *cause = failure.error;
    failure.error =
        g_strdup_printf(spoilt ? "`%s` now fails in your tree without this patch too; mend that, then resume: %s"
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
    point.setback = g_strdup(failure.told ? failure.told : failure.error);
    point.output = g_strdup(failure.output);
    if (!spoilt && (failure.cure || failure.stuck) && ucx_checkpoint_save(&point, result->dir, NULL))
        candidate->prospect = UCX_PROSPECT_REWORK;
    answer(queue, candidate);
}

static void fail_group(UcxQueue *queue, gboolean spoilt)
{
    GPtrArray *group = queue->group;
    if (group->len == 1) {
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

static void go_on(UcxQueue *queue);

static void on_tried(UcxOutcome *outcome, GError *error, gpointer data)
{
    UcxQueue *queue = data;
    queue->trial = NULL;
    queue->error = error;
    *(queue->with || (gate_of(queue)->unit->known_failures && !queue->without) ? &queue->without : &queue->with) =
        outcome;
    go_on(queue);
}

/* A failure of several is not doubted: halving them tells as much. */
static void try(UcxQueue *queue, gboolean merged)
{
    const Gate *gate = gate_of(queue);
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
    const Gate *gate = gate_of(queue);
    const UcxOutcome *with = queue->with, *without = queue->without;
    gboolean owned = is_owned(queue, gate, FALSE), known = gate->unit->known_failures;
    if (!command_of(queue) || !(owned || gate->standing) || (with && with->passed))
        return HOLDS;
    if (with && !known && is_owned(queue, gate, TRUE))
        return BROKEN;
    if (!with || !without) {
        try(queue, !with && (without || !known));
        return UNDECIDED;
    }
    if (ucx_outcome_is_good(with, without))
        return HOLDS;
    return without->passed || without->report.all_named ? BROKEN : owned ? SPOILT : HOLDS;
}

static void go_on(UcxQueue *queue)
{
    Finding finding = HOLDS;
    while (finding == HOLDS && !queue->error && !queue->cancelled && queue->step < 2 * queue->gates->len) {
        if ((finding = weigh(queue)) == UNDECIDED)
            return;
        if (finding != HOLDS)
            fail_group(queue, finding == SPOILT);
        for (guint i = 0; queue->with && queue->with->flaky && member(queue, i); i++)
            member(queue, i)->result.flaky = TRUE;
        g_clear_pointer(&queue->with, ucx_outcome_unref);
        g_clear_pointer(&queue->without, ucx_outcome_unref);
        queue->step++;
    }
    g_clear_pointer(&queue->with, ucx_outcome_unref);
    g_clear_pointer(&queue->without, ucx_outcome_unref);
    queue->stale = queue->ran != queue->spec.shared->ran && queue->rechecks < MOST_RECHECKS;
    if (finding == HOLDS && !queue->error && !queue->cancelled)
        ucx_shared_offload(queue->spec.shared, land, on_landed, queue);
    else
        next_group(queue);
}

/* ---- Merging ---- */

static void merge_one(UcxQueue *queue, Candidate *candidate, const UcxChange *change)
{
    UcxTree *tree = queue->spec.shared->tree;
    g_auto(UcxChangeFile) kept = {0};
    candidate->fixes = candidate->result.evidence == UCX_EVIDENCE_FIXED ||
                       (ucx_change_file_load(&kept, candidate->order.dir) && kept.ancestors[0]);
    g_autoptr(UcxListing) both = ucx_merge_into(tree, queue->merged, change, UCX_MERGE_CHECKED, NULL);
    g_autoptr(UcxListing) alone =
        !both ? ucx_merge_into(tree, queue->today, change, UCX_MERGE_CHECKED, &candidate->error) : NULL;
    candidate->later = alone != NULL;
    if (both)
        ucx_listing_set(&queue->merged, both);
}

static void note_edited(UcxQueue *queue, const UcxChange *change)
{
    g_autoptr(UcxListing) files = ucx_listing_new(), earlier = queue->edited;
    for (guint i = 0; i < change->len; i++) {
        const UcxEdit *edit = change->pdata[i];
        UcxFileEntry *entry =
            edit->before.mode ? ucx_version_store(&edit->before, queue->spec.shared->tree->objects, edit->path, NULL)
                              : NULL;
        if (entry)
            g_ptr_array_add(files, entry);
    }
    queue->edited = ucx_listing_overlay(earlier, files);
}

static void merge(gpointer data)
{
    UcxQueue *queue = data;
    UcxTree *tree = queue->spec.shared->tree;
    g_autoptr(GPtrArray) changes = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    ucx_land_recover(tree);
    ucx_listing_clear(&queue->today);
    ucx_listing_clear(&queue->edited);
    for (guint i = 0; member(queue, i); i++) {
        UcxChange *change = ucx_land_pending(tree, member(queue, i)->order.dir, &member(queue, i)->error);
        g_ptr_array_add(changes, change ? change : ucx_change_new());
        note_edited(queue, changes->pdata[i]);
    }
    if (!(queue->today = ucx_tree_list(tree, &(UcxScan){.known = queue->edited}, &queue->error)))
        return;
    ucx_listing_set(&queue->merged, queue->today);
    for (guint i = 0; member(queue, i); i++)
        merge_one(queue, member(queue, i), changes->pdata[i]);
}

static void on_merged(gpointer data)
{
    UcxQueue *queue = data;
    g_autoptr(GPtrArray) all = queue->group, later = g_ptr_array_new();
    queue->group = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        Candidate *candidate = all->pdata[i];
        if (candidate->error)
            answer(queue, candidate);
        else
            g_ptr_array_add(candidate->later && !queue->error ? later : queue->group, candidate);
    }
    if (later->len)
        g_queue_push_tail(&queue->groups, g_steal_pointer(&later));
    (queue->group->len ? go_on : next_group)(queue);
}

static void start_group(UcxQueue *queue)
{
    queue->step = 0;
    queue->ran = queue->spec.shared->ran;
    queue->checked = queue->stale = FALSE;
    for (guint i = 0; i < queue->gates->len && !member(queue, 0)->order.look; i++)
        queue->checked |= ((Gate *)queue->gates->pdata[i])->standing || is_owned(queue, queue->gates->pdata[i], FALSE);
    if (queue->cancelled)
        next_group(queue);
    else
        ucx_shared_offload(queue->spec.shared, queue->checked ? merge : land, queue->checked ? on_merged : on_landed,
                           queue);
}

/* ---- A round ---- */

/* NULL if the fields have no check, or set `error`. */
static Gate *gate_for(UcxQueue *queue, const cJSON *fields, GError **error)
{
    if (!ucx_json_string(fields, "verify") && !ucx_json_string(fields, "hidden_verify"))
        return NULL;
    g_autofree char *text = ucx_json_print(fields);
    for (guint i = 0; i < queue->gates->len; i++)
        if (g_str_equal(((Gate *)queue->gates->pdata[i])->fields, text))
            return queue->gates->pdata[i];
    Gate gate = {0};
    if (!(gate.unit = queue->spec.read(fields, &gate.profile, queue->spec.data, error)))
        return NULL;
    ucx_settings_set(gate.unit, UCX_SET_ISOLATION, "worktree", UCX_FROM_RUN, NULL);
    gate.fields = g_steal_pointer(&text);
    g_ptr_array_add(queue->gates, g_memdup2(&gate, sizeof gate));
    return queue->gates->pdata[queue->gates->len - 1];
}

static gboolean take_locks(UcxQueue *queue)
{
    const char *state = ucx_tree_state(queue->spec.shared->tree);
    g_autofree char *path = g_build_filename(state, "queue", NULL);
    if ((queue->lock = ucx_file_lock(path, LOCK_EX | LOCK_NB)) < 0 && errno != EWOULDBLOCK)
        ucx_fail_errno(&queue->error, "cannot lock %s", path);
    /* Without this one, a unit of another run that works in place would take our change for its own. */
    return queue->lock >= 0 && (queue->tree_lock = ucx_tree_lock_try(state, NULL, FALSE, &queue->error));
}

void ucx_queue_flush(UcxQueue *queue, const UcxOrder *flush)
{
    g_autoptr(GPtrArray) added = queue->added, looks = g_ptr_array_new(), rest = g_ptr_array_new();
    queue->added = g_ptr_array_new();
    if (!take_locks(queue)) {
        answer_all(queue, added, queue->error ? UCX_PROSPECT_NONE : UCX_PROSPECT_BUSY);
        next_group(queue);
        return;
    }
    for (guint i = 0; i < added->len; i++) {
        Candidate *candidate = added->pdata[i];
        candidate->gate = gate_for(queue, candidate->order.fields, &candidate->error);
        if (candidate->error || !candidate->result.kept)
            answer(queue, candidate);
        else
            g_ptr_array_add(candidate->order.look ? looks : rest, candidate);
    }
    UCX_EACH_JSON (fields, rest->len ? flush->value : NULL) {
        Gate *gate = gate_for(queue, fields, NULL);
        if (gate)
            gate->standing = TRUE;
    }
    if (rest->len && queue->gates->len)
        ucx_shared_tell(queue->spec.shared, &(UcxEvent){.event = UCX_EVENT_QUEUE_STARTED, .units = rest->len});
    if (looks->len)
        g_queue_push_tail(&queue->groups, g_steal_pointer(&looks));
    if (rest->len)
        g_queue_push_tail(&queue->groups, g_steal_pointer(&rest));
    next_group(queue);
}

void ucx_queue_add(UcxQueue *queue, UcxOrder *order)
{
    Candidate *candidate = g_new(Candidate, 1);
    *candidate = (Candidate){.order = *order};
    *order = (UcxOrder){0};
    UcxResult *result = &candidate->result;
    g_autoptr(cJSON) saved = ucx_json_load(candidate->order.dir, UCX_FILE_RESULT);
    if (!ucx_result_read(result, saved))
        ucx_result_fail(result, UCX_STATUS_FAILED, UCX_REASON_INVALID, "its saved result is gone");
    else if (candidate->order.look)
        ucx_result_forgive(result);
    g_free(result->id);
    g_free(result->dir);
    result->id = g_strdup(candidate->order.id);
    result->dir = g_strdup(candidate->order.dir);
    g_ptr_array_add(queue->added, candidate);
}

void ucx_queue_cancel(UcxQueue *queue)
{
    queue->cancelled = queue->group != NULL;
    if (queue->trial)
        ucx_trial_stop(queue->trial);
}

gboolean ucx_queue_is_idle(const UcxQueue *queue)
{
    return !queue->group;
}

UcxQueue *ucx_queue_new(const UcxQueueSpec *spec)
{
    UcxQueue *queue = g_new(UcxQueue, 1);
    *queue = (UcxQueue){
        .spec = *spec, .added = g_ptr_array_new(), .gates = g_ptr_array_new_with_free_func(gate_free), .lock = -1};
    return queue;
}

void ucx_queue_free(UcxQueue *queue)
{
    answer_all(queue, queue->added, UCX_PROSPECT_NONE);
    g_ptr_array_unref(queue->added);
    g_ptr_array_unref(queue->gates);
    g_free(queue);
}
