#include "pipeline/stages.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "pipeline/item.h"
#include "settings/unit.h"

#include <string.h>

/* The settings, besides the prompt, in which the item may be named. */
static const UcxSettingId per_item[] = {UCX_SET_LABEL,        UCX_SET_VERIFY, UCX_SET_HIDDEN_VERIFY,
                                        UCX_SET_EXPECT_FILES, UCX_SET_ONLY,   UCX_SET_PROTECT};

typedef struct {
    cJSON *fields; /* with lists as arrays, and the item not yet filled in */
    char *cwd;
    gboolean after; /* it starts from the worktree of the stage before */
} Stage;

typedef struct {
    UcxStages *stages;
    const char *text;
    guint number;
    guint repeat; /* how many equal items come before it */
    guint stage;  /* the one under way, from 1 */
} Item;

struct UcxStages {
    GArray *list, *items; /* of Stage and of Item */
    UcxDispatch *dispatch;
    void (*on_done)(gpointer data);
    gpointer data;
    guint unfinished;
};

static cJSON *read_stage(const char *word, GError **error)
{
    static const char *const ours[] = {"id", "after", "needs", "item", "stage", "interim", NULL};
    /* Also what was meant as JSON and lost its quotes, which must not go out as a prompt. */
    if (!g_regex_match_simple("^\\s*\\{\\s*([\"']|\\w+\\s*:)", word, G_REGEX_RAW, 0)) {
        cJSON *fields = cJSON_CreateObject();
        cJSON_AddStringToObject(fields, "prompt", word);
        return fields;
    }
    g_autoptr(cJSON) fields = ucx_json_parse(word, -1, error);
    UCX_EACH_STRING (name, ours) {
        if (ucx_json_get(fields, name)) {
            ucx_fail(error, UCX_EXIT_USAGE, "field \"%s\" is set by the pipeline; leave it out", name);
            return NULL;
        }
    }
    return g_steal_pointer(&fields);
}

cJSON *ucx_stages_read(char *const *words, GError **error)
{
    g_autoptr(cJSON) stages = cJSON_CreateArray();
    for (guint i = 0; words[i]; i++) {
        if (!cJSON_AddItemToArray(stages, read_stage(words[i], error))) {
            g_prefix_error(error, "stage %u: ", i + 1);
            return NULL;
        }
    }
    return g_steal_pointer(&stages);
}

void ucx_stages_take_settings(UcxSettings *run, cJSON *each)
{
    for (gsize i = 0; i < G_N_ELEMENTS(per_item); i++) {
        UcxSettingId id = per_item[i];
        g_autofree char *text = ucx_settings_text(run, id);
        if (ucx_item_is_named(text)) {
            ucx_json_set(each, ucx_settings_table[id].name, ucx_settings_value(run, id));
            ucx_settings_set(run, id, NULL, UCX_FROM_FLAG, NULL);
        } else if (run->origin[id] == UCX_FROM_FLAG) {
            ucx_json_set(each, ucx_settings_table[id].name, NULL);
        }
    }
}

void ucx_stages_free(UcxStages *stages)
{
    for (guint i = 0; i < stages->list->len; i++) {
        cJSON_Delete(g_array_index(stages->list, Stage, i).fields);
        g_free(g_array_index(stages->list, Stage, i).cwd);
    }
    g_array_unref(stages->list);
    g_array_unref(stages->items);
    g_free(stages);
}

gint64 ucx_stages_size(const UcxStages *stages)
{
    return (gint64)stages->items->len * stages->list->len;
}

/* `field` is a string or a list of them. */
static void fill_field(cJSON *field, UcxSettingId id, const char *item, const char *cwd)
{
    if (cJSON_IsString(field)) {
        const char *pattern = field->valuestring;
        g_autofree char *text = id == UCX_SET_LABEL ? ucx_item_fill(pattern, item, NULL, NULL)
                                : id == UCX_SET_VERIFY || id == UCX_SET_HIDDEN_VERIFY
                                    ? ucx_item_fill_command(pattern, item)
                                    : ucx_item_fill_glob(pattern, item, cwd);
        cJSON_SetValuestring(field, text);
    }
    for (cJSON *glob = field ? field->child : NULL; glob; glob = glob->next)
        fill_field(glob, id, item, cwd);
}

static char *id_of(const Item *item, guint stage)
{
    return g_strdup_printf("i%u.%u", item->number, stage);
}

static cJSON *unit_for(const Item *item, const char *prev, const char *prev_answer)
{
    const Stage *stage = &g_array_index(item->stages->list, Stage, item->stage - 1);
    cJSON *unit = cJSON_Duplicate(stage->fields, TRUE);
    for (gsize i = 0; i < G_N_ELEMENTS(per_item); i++)
        fill_field((cJSON *)ucx_json_get(unit, ucx_settings_table[per_item[i]].name), per_item[i], item->text,
                   stage->cwd);
    g_autofree char *prompt = ucx_item_fill(ucx_json_string(unit, "prompt"), item->text, prev, prev_answer);
    g_autofree char *id = id_of(item, item->stage), *before = id_of(item, item->stage - 1);
    /* The key leaves out the item's place, so that a resumed run may add, drop or reorder items. */
    const char *own_key = ucx_json_string(unit, "key");
    g_autofree char *key =
        g_strdup_printf("%u:%u:%s:%s", item->stage, item->repeat, own_key ? own_key : "", item->text);
    ucx_json_set(unit, "prompt", cJSON_CreateString(prompt));
    ucx_json_set(unit, "key", cJSON_CreateString(key));
    ucx_json_add_string(unit, "id", id);
    ucx_json_add_string(unit, "item", item->text);
    ucx_json_add_int(unit, "stage", item->stage);
    ucx_json_add_string(unit, "needs", item->stage > 1 ? before : NULL);
    ucx_json_add_string(unit, "after", stage->after ? before : NULL);
    ucx_json_add_bool(unit, "interim", item->stage < item->stages->list->len);
    return unit;
}

/* `unit` is the stage as checked, and `own` what the user wrote for it. */
static void adapt_read_only(cJSON *fields, const UcxUnit *unit, const cJSON *own, const cJSON *next,
                            const UcxSettings *run)
{
    /* These are for the stages that edit. */
    static const char *const run_checks[] = {"verify", "hidden_verify", "expect_files", NULL};
    UCX_EACH_STRING (name, run_checks)
        if (ucx_unit_writes(run) && !ucx_json_get(own, name))
            ucx_json_set(fields, name, cJSON_CreateString(""));
    const char *following = ucx_json_string(next, "prompt");
    if (!unit->reply && following && strstr(following, "{prev}") && !strstr(following, "{prev_answer}"))
        ucx_json_set(fields, "reply", cJSON_CreateString("summary"));
}

/* `*isolated` says whether the stages so far leave their work in a worktree. */
static gboolean add_stage(UcxStages *stages, const cJSON *own, const cJSON *each, const UcxSettings *run,
                          const UcxSettings *granted, gboolean *isolated, GError **error)
{
    cJSON *fields = cJSON_Duplicate(each, TRUE);
    g_array_append_vals(stages->list, &(Stage){.fields = fields, .after = *isolated}, 1);
    UCX_EACH_JSON (member, own)
        ucx_json_set(fields, member->string, cJSON_Duplicate(member, TRUE));
    if (ucx_json_get(each, "verify") && !ucx_json_get(own, "verify"))
        ucx_json_set(fields, "inherited", cJSON_CreateString("verify"));
    g_autoptr(UcxUnit) unit = ucx_unit_new(run, granted, fields, error);
    if (!unit)
        return FALSE;
    g_array_index(stages->list, Stage, stages->list->len - 1).cwd = g_strdup(unit->cwd);
    gboolean in_place = g_str_equal(unit->isolation, "none") || ucx_unit_direct(unit);
    if (*isolated && in_place)
        return ucx_fail(error, UCX_EXIT_USAGE,
                        "it would work in your tree, without the edits that the stage before left in a worktree; "
                        "give all stages the same isolation");
    /* A list is split before an item, which may hold commas, goes into it. */
    for (gsize i = 0; i < G_N_ELEMENTS(per_item); i++)
        if (ucx_json_get(fields, ucx_settings_table[per_item[i]].name))
            ucx_json_set(fields, ucx_settings_table[per_item[i]].name, ucx_settings_value(unit, per_item[i]));
    ucx_json_set(fields, "prompt", cJSON_CreateString(unit->prompt));
    if (!unit->label)
        ucx_json_set(fields, "label", cJSON_CreateString("{item}"));
    if (!ucx_unit_writes(unit))
        adapt_read_only(fields, unit, own, own->next, run);
    *isolated |= ucx_unit_writes(unit) && !in_place;
    if (*isolated)
        ucx_json_set(fields, "isolation", cJSON_CreateString("worktree"));
    return TRUE;
}

/* Returns the longest item. */
static Item add_items(UcxStages *stages, const cJSON *items)
{
    g_autoptr(GHashTable) repeats = g_hash_table_new(g_str_hash, g_str_equal);
    Item longest = {.stages = stages, .text = ""};
    gsize most = 0;
    UCX_EACH_JSON (text, items) {
        guint repeat = GPOINTER_TO_UINT(g_hash_table_lookup(repeats, text->valuestring));
        g_hash_table_insert(repeats, text->valuestring, GUINT_TO_POINTER(repeat + 1));
        Item item = {stages, text->valuestring, stages->items->len + 1, repeat, 1};
        g_array_append_val(stages->items, item);
        if (strlen(item.text) > most) {
            most = strlen(item.text);
            longest = item;
        }
    }
    return longest;
}

static gboolean check_item(const Item *item, const UcxSettings *run, const UcxSettings *granted, GError **error)
{
    g_autoptr(cJSON) fields = unit_for(item, NULL, NULL);
    g_autoptr(UcxUnit) unit = ucx_unit_new(run, granted, fields, error);
    if (!unit)
        g_prefix_error(error, "item %u: ", item->number);
    return unit != NULL;
}

UcxStages *ucx_stages_new(const cJSON *items, const cJSON *list, const cJSON *each, const UcxSettings *run,
                          const UcxSettings *granted, GError **error)
{
    gint64 units = (gint64)cJSON_GetArraySize(items) * cJSON_GetArraySize(list);
    if (!ucx_dispatch_check_room(run, units, "the items and stages make", error))
        return NULL;
    if (ucx_item_is_named(run->check)) {
        ucx_fail(error, UCX_EXIT_USAGE, "--check runs once, after all items, so it cannot name one; use --verify");
        return NULL;
    }
    g_autoptr(UcxStages) stages = g_new(UcxStages, 1);
    *stages =
        (UcxStages){.list = g_array_new(FALSE, FALSE, sizeof(Stage)), .items = g_array_new(FALSE, FALSE, sizeof(Item))};
    Item longest = add_items(stages, items);
    gboolean isolated = FALSE;
    UCX_EACH_JSON (own, list) {
        longest.stage = stages->list->len + 1;
        if (!add_stage(stages, own, each, run, granted, &isolated, error) ||
            !check_item(&longest, run, granted, error)) {
            g_prefix_error(error, "stage %u: ", longest.stage);
            return NULL;
        }
    }
    return g_steal_pointer(&stages);
}

static void on_stage(const UcxResult *result, const cJSON *answer, gpointer data);

static void send_stage(Item *item, const char *prev, const char *prev_answer)
{
    g_autoptr(cJSON) unit = unit_for(item, prev, prev_answer);
    ucx_dispatch_send(item->stages->dispatch, unit, on_stage, item);
}

static void on_stage(const UcxResult *result, const cJSON *answer G_GNUC_UNUSED, gpointer data)
{
    Item *item = data;
    UcxStages *stages = item->stages;
    if (result->status == UCX_STATUS_OK && item->stage < stages->list->len) {
        /* How a reported summary is cut depends on the rest of its result, and so differs on resume. */
        g_autoptr(cJSON) uncut = ucx_json_load(result->dir, UCX_FILE_RESULT);
        g_autofree char *whole = ucx_file_get(result->dir, UCX_FILE_ANSWER, NULL);
        const char *summary = uncut ? ucx_json_string(uncut, "summary") : result->summary;
        item->stage++;
        send_stage(item, summary ? summary : whole ? whole : "", whole);
    } else if (--stages->unfinished == 0) {
        stages->on_done(stages->data);
    }
}

void ucx_stages_run(UcxStages *stages, UcxDispatch *dispatch, void (*on_done)(gpointer data), gpointer data)
{
    stages->dispatch = dispatch;
    stages->on_done = on_done;
    stages->data = data;
    stages->unfinished = stages->items->len;
    for (guint i = 0; i < stages->items->len; i++)
        send_stage(&g_array_index(stages->items, Item, i), "", NULL);
}

void ucx_stages_show(UcxStages *stages, UcxDispatch *dispatch)
{
    stages->dispatch = dispatch;
    for (guint i = 0; i < stages->items->len; i++)
        for (Item *item = &g_array_index(stages->items, Item, i); item->stage <= stages->list->len; item->stage++)
            send_stage(item, NULL, NULL);
}
