/* A round takes one group at a time:
 *
 *   MERGE with today's tree -> each CHECK [-> the same on today's tree alone] -> LAND
 *                                    +-- fails: two groups of half the size, or a culprit
 *
 * MERGE and LAND run on another thread. */
#include "base/error.h"
#include "base/file.h"
#include "tree/change_file.h"
#include "tree/internal.h"
#include "tree/land.h"
#include "worker/queue_state.h"
#include "worker/unit_files.h"

#include <errno.h>
#include <sys/file.h>

/* A user who keeps typing must not keep the work out for ever. */
enum { MOST_RECHECKS = 2 };

static void gate_free(gpointer data)
{
    UcxGate *gate = data;
    g_free(gate->fields);
    ucx_settings_free(gate->unit);
    g_free(gate);
}

static void candidate_free(UcxCandidate *candidate)
{
    ucx_order_clear(&candidate->order);
    ucx_result_clear(&candidate->result);
    g_clear_error(&candidate->error);
    g_free(candidate);
}

UcxCandidate *ucx_queue_member(const UcxQueue *queue, guint index)
{
    return index < queue->group->len ? queue->group->pdata[index] : NULL;
}

/* A result that we could not land for a fault of our own stays a pass on disk, for a resume to land. */
void ucx_queue_answer(UcxQueue *queue, UcxCandidate *candidate)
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
        UcxCandidate *candidate = group->pdata[i];
        candidate->prospect = prospect;
        if (queue->error && !prospect && !candidate->error)
            candidate->error = g_error_copy(queue->error);
        ucx_queue_answer(queue, candidate);
    }
    g_ptr_array_set_size(group, 0);
}

/* ---- Landing ---- */

static void start_group(UcxQueue *queue);

/* The suspects together, and then with each left out in turn. Failing that, each answers for itself. */
static GPtrArray *next_suspects(UcxQueue *queue)
{
    GPtrArray *suspects = queue->suspects, *group = suspects->len ? g_ptr_array_new() : NULL;
    guint staying = queue->left_out > 0;
    queue->tentative = suspects->len > staying + 1 && queue->left_out++ <= suspects->len;
    while (queue->tentative && suspects->len > staying)
        g_ptr_array_add(group, g_ptr_array_steal_index(suspects, staying));
    if (group && !queue->tentative) {
        g_ptr_array_add(group, g_ptr_array_steal_index(suspects, 0));
        ((UcxCandidate *)group->pdata[0])->cleared = TRUE;
    }
    return group;
}

static void next_group(UcxQueue *queue)
{
    gboolean crowded = g_error_matches(queue->error, UCX_TREE_ERROR, UCX_TREE_CROWDED);
    if (queue->group)
        answer_all(queue, queue->group, crowded ? UCX_PROSPECT_BUSY : UCX_PROSPECT_NONE);
    g_clear_error(&queue->error);
    g_clear_pointer(&queue->group, g_ptr_array_unref);
    queue->rechecks = 0;
    queue->tentative = FALSE;
    if ((queue->group = queue->groups.length ? g_queue_pop_head(&queue->groups) : next_suspects(queue))) {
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
    queue->left_out = 0;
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
    UcxCandidate *candidate;
    for (guint i = 0; (candidate = ucx_queue_member(queue, i)); i++) {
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
    const UcxCandidate *candidate;
    for (guint i = 0; (candidate = ucx_queue_member(queue, i)); i++)
        if (candidate->result.applied && candidate->gate && candidate->order.upheld)
            candidate->gate->standing = TRUE;
    queue->rechecks++;
    (queue->stale ? start_group : next_group)(queue);
}

void ucx_queue_checked(UcxQueue *queue, gboolean held)
{
    queue->stale = queue->ran != queue->spec.shared->ran && queue->rechecks < MOST_RECHECKS;
    if (held)
        ucx_shared_offload(queue->spec.shared, land, on_landed, queue);
    else
        next_group(queue);
}

/* ---- Merging ---- */

static void merge_one(UcxQueue *queue, UcxCandidate *candidate, const UcxChange *change)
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
    for (guint i = 0; ucx_queue_member(queue, i); i++) {
        UcxChange *change =
            ucx_land_pending(tree, ucx_queue_member(queue, i)->order.dir, &ucx_queue_member(queue, i)->error);
        g_ptr_array_add(changes, change ? change : ucx_change_new());
        note_edited(queue, changes->pdata[i]);
    }
    if (!(queue->today = ucx_tree_list(tree, &(UcxScan){.known = queue->edited}, &queue->error)))
        return;
    ucx_listing_set(&queue->merged, queue->today);
    for (guint i = 0; ucx_queue_member(queue, i); i++)
        merge_one(queue, ucx_queue_member(queue, i), changes->pdata[i]);
}

static void on_merged(gpointer data)
{
    UcxQueue *queue = data;
    g_autoptr(GPtrArray) all = queue->group, later = g_ptr_array_new();
    queue->group = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        UcxCandidate *candidate = all->pdata[i];
        if (candidate->error)
            ucx_queue_answer(queue, candidate);
        else
            g_ptr_array_add(candidate->later && !queue->error ? later : queue->group, candidate);
    }
    if (later->len)
        g_queue_push_tail(&queue->groups, g_steal_pointer(&later));
    (queue->group->len ? ucx_queue_check : next_group)(queue);
}

static void start_group(UcxQueue *queue)
{
    queue->step = 0;
    queue->ran = queue->spec.shared->ran;
    queue->checked = queue->stale = FALSE;
    for (guint i = 0; i < queue->gates->len && !ucx_queue_member(queue, 0)->order.look; i++)
        queue->checked |= ucx_queue_is_bound(queue, queue->gates->pdata[i]);
    if (queue->cancelled)
        next_group(queue);
    else
        ucx_shared_offload(queue->spec.shared, queue->checked ? merge : land, queue->checked ? on_merged : on_landed,
                           queue);
}

/* ---- A round ---- */

/* NULL if the fields have no check, or set `error`. */
static UcxGate *gate_for(UcxQueue *queue, const cJSON *fields, GError **error)
{
    if (!ucx_json_string(fields, "verify") && !ucx_json_string(fields, "hidden_verify"))
        return NULL;
    g_autofree char *text = ucx_json_print(fields);
    for (guint i = 0; i < queue->gates->len; i++)
        if (g_str_equal(((UcxGate *)queue->gates->pdata[i])->fields, text))
            return queue->gates->pdata[i];
    UcxGate gate = {0};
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
        UcxCandidate *candidate = added->pdata[i];
        candidate->gate = gate_for(queue, candidate->order.fields, &candidate->error);
        if (candidate->error || !candidate->result.kept || candidate->result.status != UCX_STATUS_OK)
            ucx_queue_answer(queue, candidate);
        else
            g_ptr_array_add(candidate->order.look ? looks : rest, candidate);
    }
    UCX_EACH_JSON (fields, rest->len ? flush->value : NULL) {
        UcxGate *gate = gate_for(queue, fields, NULL);
        if (gate)
            gate->standing = TRUE;
    }
    guint known = queue->gates->len;
    UcxGate *whole = rest->len ? gate_for(queue, flush->fields, NULL) : NULL;
    if (whole) {
        whole->whole = queue->gates->len > known;
        whole->standing = TRUE;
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
    UcxCandidate *candidate = g_new(UcxCandidate, 1);
    *candidate = (UcxCandidate){.order = *order};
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
    *queue = (UcxQueue){.spec = *spec,
                        .added = g_ptr_array_new(),
                        .suspects = g_ptr_array_new(),
                        .gates = g_ptr_array_new_with_free_func(gate_free),
                        .lock = -1};
    return queue;
}

void ucx_queue_free(UcxQueue *queue)
{
    answer_all(queue, queue->added, UCX_PROSPECT_NONE);
    g_ptr_array_unref(queue->added);
    g_ptr_array_unref(queue->suspects);
    g_ptr_array_unref(queue->gates);
    g_free(queue);
}
