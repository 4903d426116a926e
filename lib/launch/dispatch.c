#include "launch/dispatch.h"

#include "base/error.h"
#include "base/file.h"
#include "settings/unit.h"

#include <string.h>

enum { MAX_ID = 64, HASH_DIGITS = 16 };

struct UcxDispatch {
    UcxSendFunc send;
    gpointer data;
    GHashTable *waiting; /* a unit's id -> Asker */
    GHashTable *work;    /* work -> how to free it */
};

typedef struct {
    UcxAnswerFunc on_answer;
    gpointer data;
    gboolean wants_json;
} Asker;

UcxDispatch *ucx_dispatch_new(UcxSendFunc send, gpointer data)
{
    UcxDispatch *dispatch = g_new(UcxDispatch, 1);
    *dispatch = (UcxDispatch){.send = send,
                              .data = data,
                              .waiting = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                              .work = g_hash_table_new(NULL, NULL)};
    return dispatch;
}

static void free_adopted(gpointer work, gpointer free_work, gpointer data G_GNUC_UNUSED)
{
    ((GDestroyNotify)free_work)(work);
}

void ucx_dispatch_free(UcxDispatch *dispatch)
{
    g_hash_table_foreach(dispatch->work, free_adopted, NULL);
    g_hash_table_unref(dispatch->work);
    g_hash_table_unref(dispatch->waiting);
    g_free(dispatch);
}

void ucx_dispatch_adopt(UcxDispatch *dispatch, gpointer work, GDestroyNotify free_work)
{
    g_hash_table_insert(dispatch->work, work, (gpointer)free_work);
}

void ucx_dispatch_drop(UcxDispatch *dispatch, gpointer work)
{
    gpointer free_work;
    if (g_hash_table_steal_extended(dispatch->work, work, NULL, &free_work))
        free_adopted(work, free_work, NULL);
}

void ucx_dispatch_send(UcxDispatch *dispatch, const cJSON *fields, UcxAnswerFunc on_answer, gpointer data)
{
    const cJSON *schema = ucx_json_get(fields, "schema");
    Asker asker = {on_answer, data, cJSON_IsObject(schema) || (cJSON_IsString(schema) && *schema->valuestring)};
    g_hash_table_insert(dispatch->waiting, g_strdup(ucx_json_string(fields, "id")), g_memdup2(&asker, sizeof asker));
    dispatch->send(fields, dispatch->data);
}

static cJSON *read_answer(const UcxResult *result, gboolean wants_json)
{
    if (!result->dir)
        return NULL;
    if (wants_json)
        return ucx_json_load(result->dir, UCX_FILE_ANSWER);
    g_autofree char *text = ucx_file_get(result->dir, UCX_FILE_ANSWER, NULL);
    if (!text && result->summary)
        return NULL;
    return cJSON_CreateString(text ? text : "");
}

gboolean ucx_dispatch_result(UcxDispatch *dispatch, const UcxResult *result)
{
    g_autofree gpointer id = NULL, found = NULL;
    if (!result->id || !g_hash_table_steal_extended(dispatch->waiting, result->id, &id, &found))
        return FALSE;
    const Asker *asker = found;
    g_autoptr(cJSON) answer = result->status == UCX_STATUS_OK ? read_answer(result, asker->wants_json) : NULL;
    g_auto(UcxResult) lost = {0};
    if (result->status == UCX_STATUS_OK && !answer) {
        ucx_result_copy(&lost, result);
        ucx_result_fail(&lost, UCX_STATUS_FAILED, UCX_REASON_INVALID,
                        "its answer can no longer be read; rerun it with --resume and --force");
        result = &lost;
    }
    asker->on_answer(result, answer, asker->data);
    return TRUE;
}

cJSON *ucx_dispatch_unit(const cJSON *fields, const char *prefix, const char *name, const char *prompt)
{
    cJSON *unit = fields ? cJSON_Duplicate(fields, TRUE) : cJSON_CreateObject();
    g_autofree char *id = g_strconcat(prefix, name, NULL);
    if (strlen(id) > MAX_ID) {
        g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, id, -1);
        g_strlcpy(id + MAX_ID - HASH_DIGITS, hash, HASH_DIGITS + 1);
    }
    g_autofree char *key = g_strjoin(":", name, ucx_json_string(fields, "key"), NULL);
    ucx_json_set(unit, "id", cJSON_CreateString(id));
    ucx_json_set(unit, "key", cJSON_CreateString(key));
    ucx_json_set(unit, "prompt", cJSON_CreateString(prompt));
    return unit;
}

char *ucx_dispatch_failure(const UcxResult *result)
{
    return g_strdup_printf("%s: %s", result->id, result->error ? result->error : ucx_status_names[result->status]);
}

void ucx_dispatch_default(cJSON *unit, const char *name, const char *value)
{
    if (!ucx_json_get(unit, name))
        cJSON_AddStringToObject(unit, name, value);
}

void ucx_dispatch_spare_reader(cJSON *unit, const UcxSettings *run)
{
    if (!ucx_unit_writes(run) || g_strcmp0(ucx_json_string(unit, "sandbox"), "read-only") != 0)
        return;
    if (run->verify)
        ucx_dispatch_default(unit, "verify", "");
    if (run->hidden_verify)
        ucx_dispatch_default(unit, "hidden_verify", "");
}

gboolean ucx_dispatch_check_room(const UcxSettings *run, gint64 units, const char *what, GError **error)
{
    return !run->max_units || units <= run->max_units ||
           ucx_fail(error, UCX_EXIT_USAGE,
                    "%s %" G_GINT64_FORMAT " units, and the limit is %" G_GINT64_FORMAT "; raise --max-units", what,
                    units, run->max_units);
}
