#include "store/status.h"

#include "base/error.h"
#include "base/file.h"
#include "store/journal.h"
#include "store/runs.h"

/* Any number of units can wait to land. They are listed only while the list is shorter than this. */
enum { ROOM_FOR_QUEUE = 16 };

const UcxMember ucx_status_members[] = {
    UCX_MEMBER(UcxRunStatus, run, TEXT),
    UCX_MEMBER_OF(UcxRunStatus, status, ENUM, ucx_status_names),
    UCX_MEMBER(UcxRunStatus, error, TEXT),
    UCX_MEMBER(UcxRunStatus, exit, INT),
    UCX_MEMBER(UcxRunStatus, resets_at, INT),
    UCX_MEMBER(UcxRunStatus, program, TEXT),
    UCX_MEMBER(UcxRunStatus, cwd, TEXT),
    UCX_MEMBER(UcxRunStatus, session, TEXT),
    UCX_MEMBER(UcxRunStatus, pid, INT),
    UCX_MEMBER(UcxRunStatus, phase, TEXT),
    UCX_MEMBER(UcxRunStatus, started, INT),
    UCX_MEMBER(UcxRunStatus, ms, INT),
    UCX_MEMBER(UcxRunStatus, units, INT),
    UCX_MEMBER(UcxRunStatus, running, INT),
    UCX_MEMBER(UcxRunStatus, ok, INT),
    UCX_MEMBER(UcxRunStatus, failed, INT),
    UCX_MEMBER(UcxRunStatus, skipped, INT),
    UCX_MEMBER(UcxRunStatus, cancelled, INT),
    UCX_MEMBER(UcxRunStatus, reused, INT),
    UCX_MEMBER(UcxRunStatus, interim, INT),
    UCX_MEMBER(UcxRunStatus, kept, INT),
    UCX_MEMBER(UcxRunStatus, held, INT),
    UCX_MEMBER(UcxRunStatus, tree_changed, BOOL),
    UCX_MEMBER(UcxRunStatus, checked, TEXT),
    UCX_MEMBER_OF(UcxRunStatus, usage, STRUCT, ucx_usage_members),
    UCX_MEMBER(UcxRunStatus, quota_used, INT),
    UCX_MEMBER(UcxRunStatus, model, TEXT),
    UCX_MEMBER(UcxRunStatus, source, TEXT),
    UCX_MEMBER(UcxRunStatus, activity, JSON),
    UCX_MEMBER(UcxRunStatus, latest, INT),
    UCX_MEMBER(UcxRunStatus, attempt, INT),
    UCX_MEMBER(UcxRunStatus, offset, INT),
    UCX_MEMBERS_END,
};

void ucx_status_clear(UcxRunStatus *tally)
{
    ucx_record_clear(ucx_status_members, tally);
}

static void replace(char **text, const char *with)
{
    g_free(*text);
    *text = g_strdup(with);
}

static void begin(UcxRunStatus *tally, const UcxEvent *event)
{
    UcxRunStatus next = {
        .run = g_strdup(event->run),
        .program = g_strdup(event->program),
        .cwd = g_strdup(event->cwd),
        .session = g_strdup(event->session ? event->session : tally->session),
        .status = UCX_STATUS_RUNNING,
        .pid = event->pid,
        .started = tally->started ? tally->started : event->t,
        .ms = tally->ms,
        .usage = tally->usage,
        .latest = event->t,
        .attempt = tally->offset,
    };
    ucx_status_clear(tally);
    *tally = next;
}

static void count(UcxRunStatus *tally, const UcxResult *result)
{
    tally->ok += result->status == UCX_STATUS_OK;
    tally->failed += result->status == UCX_STATUS_FAILED;
    tally->skipped += result->status == UCX_STATUS_SKIPPED;
    tally->cancelled += result->status == UCX_STATUS_CANCELLED;
    tally->held += result->held != NULL;
    tally->reused += result->reused;
    tally->interim += result->interim;
    tally->kept += result->status == UCX_STATUS_OK && result->kept && !result->interim;
}

gboolean ucx_status_activity(const UcxEvent *event, const char **text)
{
    switch (event->event) {
    case UCX_EVENT_UNIT_ACTIVITY:
        *text = event->text;
        break;
    case UCX_EVENT_UNIT_STARTED:
        *text = UCX_ACTIVITY_MODEL;
        break;
    case UCX_EVENT_UNIT_PASSED:
        *text = UCX_ACTIVITY_QUEUE;
        break;
    case UCX_EVENT_UNIT_RETRYING:
    case UCX_EVENT_UNIT_ENDED:
        *text = NULL;
        break;
    default:
        return FALSE;
    }
    return event->id != NULL;
}

gboolean ucx_status_is_of_queue(const UcxEvent *event)
{
    return event->event == UCX_EVENT_UNIT_PASSED || g_strcmp0(event->source, "queue") == 0;
}

/* Those at work come before those in the queue, which a status that is cut short can best spare. */
static void add_activity(cJSON *all, const char *id, const char *text, gboolean queued)
{
    cJSON *row = cJSON_CreateObject();
    ucx_json_add_string(row, "id", id);
    ucx_json_add_string(row, "text", text);
    ucx_json_add_bool(row, "queued", queued);
    cJSON_AddItemToArray(all, row);
    for (cJSON *other = all->child, *next; !queued && other != row; other = next) {
        next = other->next;
        if (ucx_json_get(other, "queued"))
            cJSON_AddItemToArray(all, cJSON_DetachItemViaPointer(all, other));
    }
}

static void note_activity(UcxRunStatus *tally, const UcxEvent *event)
{
    const char *text;
    if (!ucx_status_activity(event, &text))
        return;
    if (!cJSON_IsArray(tally->activity)) {
        cJSON_Delete(tally->activity);
        tally->activity = cJSON_CreateArray();
    }
    cJSON *row = tally->activity->child;
    while (row && g_strcmp0(ucx_json_string(row, "id"), event->id) != 0)
        row = row->next;
    cJSON_Delete(cJSON_DetachItemViaPointer(tally->activity, row));
    gboolean queued = ucx_status_is_of_queue(event);
    if (text && (!queued || cJSON_GetArraySize(tally->activity) < ROOM_FOR_QUEUE))
        add_activity(tally->activity, event->id, text, queued);
    if (!tally->activity->child)
        g_clear_pointer(&tally->activity, cJSON_Delete);
}

void ucx_status_add(UcxRunStatus *tally, const UcxEvent *event, gint64 offset)
{
    switch (event->event) {
    case UCX_EVENT_RUN_STARTED:
        begin(tally, event);
        break;
    case UCX_EVENT_RUN_ENDED:
        tally->status = event->status;
        tally->exit = event->exit;
        tally->resets_at = event->resets_at;
        tally->running = 0;
        g_clear_pointer(&tally->activity, cJSON_Delete);
        replace(&tally->error, event->text);
        break;
    case UCX_EVENT_PHASE_STARTED:
        replace(&tally->phase, event->phase);
        break;
    case UCX_EVENT_CHECK_PASSED:
        replace(&tally->checked, event->reason ? NULL : event->text);
        break;
    case UCX_EVENT_TREE_CHANGED:
        tally->tree_changed = TRUE;
        break;
    case UCX_EVENT_UNIT_QUEUED:
        tally->units++;
        break;
    case UCX_EVENT_UNIT_STARTED:
        if (!tally->model) {
            replace(&tally->model, event->model);
            replace(&tally->source, event->source);
        }
        break;
    case UCX_EVENT_UNIT_USAGE:
        ucx_usage_add(&tally->usage, &event->usage);
        break;
    case UCX_EVENT_UNIT_ENDED:
        count(tally, &event->result);
        break;
    default:
        break;
    }
    note_activity(tally, event);
    if (event->quota_used)
        tally->quota_used = event->quota_used;
    if (event->id)
        tally->running = event->running;
    if (tally->latest && event->t > tally->latest) {
        tally->ms += event->t - tally->latest;
        tally->latest = event->t;
    }
    tally->offset = offset;
}

typedef struct {
    UcxRunStatus *tally;
    gint64 offset;
} Reading;

static gboolean add_line(const UcxEvent *event, const char *line G_GNUC_UNUSED, gpointer data)
{
    Reading *reading = data;
    ucx_status_add(reading->tally, event ? event : &(UcxEvent){0}, reading->offset);
    return TRUE;
}

static gboolean catch_up(UcxRunStatus *tally, const char *dir, GError **error)
{
    Reading reading = {tally, tally->offset};
    return ucx_journal_read(dir, &reading.offset, add_line, &reading, error);
}

gboolean ucx_status_load(UcxRunStatus *tally, const char *dir, GError **error)
{
    g_autoptr(cJSON) cached = ucx_json_load(dir, UCX_RUN_STATUS);
    ucx_record_read(ucx_status_members, tally, cached);
    /* A cache can be ahead of a journal that lost its tail in a power cut. */
    if (ucx_json_int(cached, "v") != UCX_FORMAT_VERSION || tally->offset > ucx_file_size(dir, UCX_RUN_JOURNAL))
        ucx_status_clear(tally);
    if (!catch_up(tally, dir, error))
        return FALSE;
    if (!tally->run)
        tally->run = g_strdup(ucx_runs_id(dir));
    if (tally->status && tally->status != UCX_STATUS_RUNNING)
        return TRUE;
    gboolean alive = ucx_runs_alive(dir);
    /* It may have ended between the reading and the look at its lock. */
    if (!alive && !catch_up(tally, dir, error))
        return FALSE;
    if (!tally->status || tally->status == UCX_STATUS_RUNNING)
        tally->status = alive ? UCX_STATUS_RUNNING : UCX_STATUS_LOST;
    if (tally->status == UCX_STATUS_LOST) {
        tally->running = 0;
        g_clear_pointer(&tally->activity, cJSON_Delete);
        tally->exit = UCX_EXIT_FAILED;
    }
    return TRUE;
}

void ucx_status_save(const UcxRunStatus *tally, const char *dir)
{
    g_autoptr(cJSON) json = ucx_record_write(ucx_status_members, tally, ucx_record_new("status"));
    g_autofree char *text = ucx_json_print(json);
    ucx_file_put(dir, UCX_RUN_STATUS, text, -1, UCX_WRITE_ATOMIC, NULL);
}
