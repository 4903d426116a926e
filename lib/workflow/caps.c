#include "workflow/caps.h"

#include "base/error.h"
#include "workflow/agent_options.h"

#include <string.h>

struct UcxCaps {
    UcxBatchClient *front;
    const UcxSettings *run;
    UcxDispatch *dispatch;
    gint64 budget, spent, sent, named;
    gboolean counts_input, closed;
    GHashTable *ids;      /* those that agents have */
    GHashTable *queued;   /* the ids of units that were sent and have not started */
    GHashTable *contents; /* the digest of a unit -> how many like it were sent */
    gboolean edited;      /* a unit has changed the tree in this attempt */
    GQueue refusals;      /* of UcxResult */
    guint refusing;
};

static void free_refusal(gpointer result)
{
    ucx_result_clear(result);
    g_free(result);
}

gboolean ucx_caps_settle(UcxCaps *gate)
{
    for (UcxResult *result; (result = g_queue_pop_head(&gate->refusals)); free_refusal(result))
        ucx_caps_result(gate, result);
    return gate->sent > 0;
}

static gboolean deliver_refusals(gpointer data)
{
    UcxCaps *gate = data;
    ucx_caps_settle(gate);
    gate->refusing = 0;
    return G_SOURCE_REMOVE;
}

static void refuse(UcxCaps *gate, const cJSON *fields, UcxReason reason, const GError *error)
{
    UcxResult *result = g_new0(UcxResult, 1);
    result->id = g_strdup(ucx_json_string(fields, "id"));
    ucx_result_fail(result, UCX_STATUS_SKIPPED, reason, error->message);
    g_queue_push_tail(&gate->refusals, result);
    if (!gate->refusing)
        gate->refusing = g_idle_add_full(G_PRIORITY_DEFAULT, deliver_refusals, gate, NULL);
}

static gboolean is_spent(const UcxCaps *gate)
{
    return gate->budget && gate->spent >= gate->budget;
}

static gboolean check_room(const UcxCaps *gate, GError **error)
{
    if (is_spent(gate))
        return ucx_fail(error, UCX_EXIT_FAILED, "the budget of %" G_GINT64_FORMAT " tokens is spent; raise --%s",
                        gate->budget, gate->counts_input ? "budget-tokens" : "budget");
    if (gate->run->max_units && gate->sent >= gate->run->max_units)
        return ucx_fail(error, UCX_EXIT_FAILED, "the run has had its %" G_GINT64_FORMAT " agents; raise --max-units",
                        gate->run->max_units);
    return TRUE;
}

/* Resume matches by content, so equal units are numbered: the third gets the answer that the third had. */
static void number_repeat(UcxCaps *gate, cJSON *fields, const UcxUnit *unit)
{
    g_autoptr(cJSON) content = ucx_settings_to_json(unit, UCX_USE_ANSWER, UCX_FROM_UNIT);
    ucx_json_set(content, "after", ucx_json_from_list(unit->after));
    ucx_json_set(content, "needs", ucx_json_from_list(unit->needs));
    g_autofree char *text = ucx_json_print(content);
    char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    guint earlier = GPOINTER_TO_UINT(g_hash_table_lookup(gate->contents, digest));
    g_hash_table_insert(gate->contents, digest, GUINT_TO_POINTER(earlier + 1));
    g_autofree char *key = g_strdup_printf("%s#%u", unit->key ? unit->key : "", earlier + 1);
    if (earlier)
        ucx_json_set(fields, "key", cJSON_CreateString(key));
}

static void admit(const cJSON *asked, gpointer data)
{
    UcxCaps *gate = data;
    if (gate->closed)
        return;
    g_autoptr(GError) error = NULL;
    if (!check_room(gate, &error)) {
        refuse(gate, asked, UCX_REASON_BUDGET, error);
        return;
    }
    g_autoptr(cJSON) fields = cJSON_Duplicate(asked, TRUE);
    g_autoptr(UcxUnit) unit = ucx_agent_confine(fields, gate->run, &error);
    if (!unit) {
        refuse(gate, asked, UCX_REASON_INVALID, error);
        return;
    }
    number_repeat(gate, fields, unit);
    /* An answer from before an edit that has only now been made is about another tree, however equal the prompt. */
    if (gate->edited && gate->run->resume)
        ucx_json_set(fields, "fresh", cJSON_CreateTrue());
    gate->sent++;
    g_hash_table_add(gate->queued, g_strdup(unit->id));
    ucx_batch_client_unit(gate->front, fields);
}

static GHashTable *new_table(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

UcxCaps *ucx_caps_new(UcxBatchClient *front, const UcxSettings *run, gint64 budget)
{
    UcxCaps *gate = g_new(UcxCaps, 1);
    *gate = (UcxCaps){.front = front,
                      .run = run,
                      .dispatch = ucx_dispatch_new(admit, gate),
                      .budget = budget ? budget : run->budget_tokens,
                      .counts_input = !budget && run->budget_tokens,
                      .ids = new_table(),
                      .queued = new_table(),
                      .contents = new_table()};
    return gate;
}

void ucx_caps_free(UcxCaps *gate)
{
    g_clear_handle_id(&gate->refusing, g_source_remove);
    g_queue_clear_full(&gate->refusals, free_refusal);
    ucx_dispatch_free(gate->dispatch);
    g_hash_table_unref(gate->ids);
    g_hash_table_unref(gate->queued);
    g_hash_table_unref(gate->contents);
    g_free(gate);
}

UcxDispatch *ucx_caps_dispatch(const UcxCaps *gate)
{
    return gate->dispatch;
}

gboolean ucx_caps_name(UcxCaps *gate, cJSON *fields, GError **error)
{
    if (!ucx_json_get(fields, "id")) {
        char id[32];
        do
            g_snprintf(id, sizeof id, "u%" G_GINT64_FORMAT, ++gate->named);
        while (g_hash_table_contains(gate->ids, id));
        cJSON_AddStringToObject(fields, "id", id);
    }
    const char *id = ucx_json_string(fields, "id");
    if (!id || !*id || strchr(id, '.'))
        return ucx_fail(error, UCX_EXIT_USAGE, "an agent's id is a string of A-Z a-z 0-9 _ -");
    return g_hash_table_add(gate->ids, g_strdup(id)) ||
           ucx_fail(error, UCX_EXIT_USAGE, "another agent has the id \"%s\"", id);
}

static gboolean cancel_queued(gpointer id, gpointer value G_GNUC_UNUSED, gpointer front)
{
    ucx_batch_client_cancel(front, id);
    return TRUE;
}

void ucx_caps_result(UcxCaps *gate, const UcxResult *result)
{
    if (gate->closed || !result->id)
        return;
    g_hash_table_remove(gate->queued, result->id);
    gate->spent += result->usage.output + (gate->counts_input ? result->usage.input : 0);
    if (is_spent(gate) && !gate->counts_input) /* the run minds its own budget */
        g_hash_table_foreach_remove(gate->queued, cancel_queued, gate->front);
    gate->edited |=
        result->status == UCX_STATUS_OK && result->changed && !result->reused && !result->kept && !result->interim;
    ucx_dispatch_result(gate->dispatch, result);
}

void ucx_caps_event(UcxCaps *gate, const UcxEvent *event)
{
    if (event->event == UCX_EVENT_UNIT_STARTED && event->id)
        g_hash_table_remove(gate->queued, event->id);
}

void ucx_caps_close(UcxCaps *gate)
{
    gate->closed = TRUE;
}

gint64 ucx_caps_budget(const UcxCaps *gate)
{
    return gate->budget;
}

gint64 ucx_caps_spent(const UcxCaps *gate)
{
    return gate->spent;
}
