#include "worker/activity.h"

#include "base/paths.h"
#include "base/text.h"

enum { FLURRY_MS = 2000, MAX_TEXT = 160, MOST_OPEN = 16 };

/* An item that has started and not ended. A command may run on behind later ones. */
typedef struct {
    char *id, *text;
} Item;

struct UcxActivity {
    UcxShared *shared;
    const char *id;
    char *step, *told;
    char *edit;     /* the latest item, if it was one: it is over too soon to be told while it lasts */
    GQueue open;    /* of Item, the latest first */
    gint64 pending; /* since when something has been waiting to be told, on the monotonic clock */
    guint timer;
};

static void item_free(gpointer data)
{
    Item *item = data;
    g_free(item->id);
    g_free(item->text);
    g_free(item);
}

UcxActivity *ucx_activity_new(UcxShared *shared, const char *id)
{
    return g_memdup2(&(UcxActivity){.shared = shared, .id = id}, sizeof(UcxActivity));
}

void ucx_activity_free(UcxActivity *activity)
{
    g_clear_handle_id(&activity->timer, g_source_remove);
    g_queue_clear_full(&activity->open, item_free);
    g_free(activity->step);
    g_free(activity->edit);
    g_free(activity->told);
    g_free(activity);
}

static gboolean tell(gpointer data)
{
    UcxActivity *activity = data;
    g_autofree char *idle = g_strjoin(", after ", activity->step, activity->edit, NULL);
    const char *text = activity->open.head ? ((Item *)activity->open.head->data)->text : idle;
    activity->timer = 0;
    if (g_strcmp0(text, activity->told) == 0)
        return G_SOURCE_REMOVE;
    g_free(activity->told);
    activity->told = g_strdup(text);
    ucx_shared_tell(activity->shared,
                    &(UcxEvent){.event = UCX_EVENT_UNIT_ACTIVITY, .id = (char *)activity->id, .text = activity->told});
    return G_SOURCE_REMOVE;
}

static void on_change(UcxActivity *activity)
{
    gint64 now = g_get_monotonic_time() / G_TIME_SPAN_MILLISECOND;
    if (!activity->timer)
        activity->pending = now;
    if (now - activity->pending >= FLURRY_MS)
        return;
    g_clear_handle_id(&activity->timer, g_source_remove);
    activity->timer = g_timeout_add(UCX_ACTIVITY_SETTLE_MS, tell, activity);
}

static char *phrase(const char *verb, const char *object)
{
    g_autofree char *whole = g_strjoin(" ", verb, object, NULL);
    return ucx_text_line(whole, MAX_TEXT);
}

void ucx_activity_step(UcxActivity *activity, const char *verb, const char *object)
{
    g_queue_clear_full(&activity->open, item_free);
    g_clear_pointer(&activity->edit, g_free);
    g_free(activity->step);
    activity->step = phrase(verb, object);
    on_change(activity);
}

static char *describe_edit(const cJSON *changes, const char *cwd)
{
    const char *path = ucx_json_string(cJSON_GetArrayItem(changes, 0), "path");
    const char *inside = path ? ucx_path_below(path, cwd) : "files";
    int others = cJSON_GetArraySize(changes) - 1;
    g_autofree char *more = others > 0 ? g_strdup_printf("and %d more", others) : NULL;
    g_autofree char *files = g_strjoin(" ", inside ? inside : path, more, NULL);
    return phrase("editing", files);
}

/* NULL for an item that says nothing of the worker. */
static char *describe(const cJSON *item, const char *cwd)
{
    const char *type = ucx_json_string(item, "type");
    if (g_strcmp0(type, "commandExecution") == 0) {
        g_autofree char *script = ucx_text_script(ucx_json_string(item, "command"));
        return phrase("running", script);
    }
    if (g_strcmp0(type, "fileChange") == 0)
        return describe_edit(ucx_json_get(item, "changes"), cwd);
    if (g_strcmp0(type, "webSearch") == 0)
        return phrase("searching the web", ucx_json_string(item, "query"));
    if (ucx_json_string(item, "tool"))
        return phrase("calling", ucx_json_string(item, "tool"));
    return g_strcmp0(type, "contextCompaction") == 0 ? g_strdup("compacting its context") : NULL;
}

void ucx_activity_item_started(UcxActivity *activity, const cJSON *item, const char *cwd)
{
    char *text = describe(item, cwd);
    if (!text)
        return;
    g_free(activity->edit);
    activity->edit = ucx_json_get(item, "changes") ? g_strdup(text) : NULL;
    g_queue_push_head(&activity->open, g_memdup2(&(Item){g_strdup(ucx_json_string(item, "id")), text}, sizeof(Item)));
    if (activity->open.length > MOST_OPEN)
        item_free(g_queue_pop_tail(&activity->open));
    on_change(activity);
}

void ucx_activity_item_ended(UcxActivity *activity, const cJSON *item)
{
    for (GList *link = activity->open.head; link; link = link->next) {
        if (g_strcmp0(((Item *)link->data)->id, ucx_json_string(item, "id")) != 0)
            continue;
        item_free(link->data);
        g_queue_delete_link(&activity->open, link);
        on_change(activity);
        return;
    }
}
