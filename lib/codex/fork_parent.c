#include "codex/fork_parent.h"

#include "base/file.h"
#include "base/text.h"

#define LIST "parents"

enum { DELETE_WAIT_MS = 500 };

typedef struct {
    UcxParents *parents;
    char *key, *id;
    cJSON *items;        /* NULL once they are in the thread */
    GHashTable *waiting; /* data -> UcxParentFunc */
} Parent;

struct UcxParents {
    UcxRpc *server;
    char *dir;
    GHashTable *by_key;
    GString *ids;   /* a line each */
    guint deleting; /* requests not yet answered */
};

static void parent_free(gpointer data)
{
    Parent *parent = data;
    ucx_rpc_forget(parent->parents->server, parent);
    g_free(parent->key);
    g_free(parent->id);
    cJSON_Delete(parent->items);
    g_hash_table_unref(parent->waiting);
    g_free(parent);
}

static void on_deleted(const cJSON *result G_GNUC_UNUSED, const char *refusal G_GNUC_UNUSED, gpointer data)
{
    ((UcxParents *)data)->deleting--;
}

static void delete_listed(UcxParents *parents, const char *lines)
{
    g_auto(GStrv) ids = g_strsplit(lines ? lines : "", "\n", -1);
    UCX_EACH_STRING (id, ids) {
        if (*id) {
            parents->deleting++;
            ucx_rpc_call(parents->server, "thread/delete", ucx_params("threadId", id), on_deleted, parents);
        }
    }
}

UcxParents *ucx_parents_new(UcxRpc *server, const char *dir)
{
    UcxParents *parents = g_new(UcxParents, 1);
    *parents = (UcxParents){server, g_strdup(dir), g_hash_table_new_full(g_str_hash, g_str_equal, NULL, parent_free),
                            g_string_new(NULL), 0};
    g_autofree char *left = ucx_file_get(dir, LIST, NULL);
    delete_listed(parents, left);
    return parents;
}

void ucx_parents_abandon(UcxParents *parents)
{
    delete_listed(parents, parents->ids->str);
}

static gboolean set_flag(gpointer flag)
{
    *(gboolean *)flag = TRUE;
    return G_SOURCE_CONTINUE;
}

void ucx_parents_free(UcxParents *parents)
{
    g_hash_table_unref(parents->by_key);
    ucx_parents_abandon(parents);
    gboolean late = FALSE;
    guint timer = g_timeout_add(DELETE_WAIT_MS, set_flag, &late);
    while (parents->deleting && !late && ucx_rpc_alive(parents->server))
        g_main_context_iteration(NULL, TRUE);
    g_source_remove(timer);
    g_autofree char *list = g_build_filename(parents->dir, LIST, NULL);
    if (!parents->deleting)
        ucx_dir_remove(list, NULL);
    ucx_rpc_forget(parents->server, parents);
    g_string_free(parents->ids, TRUE);
    g_free(parents->dir);
    g_free(parents);
}

static void on_settled(const cJSON *result G_GNUC_UNUSED, const char *refusal, gpointer data)
{
    Parent *parent = data;
    g_clear_pointer(&parent->items, cJSON_Delete);
    if (refusal)
        g_hash_table_steal(parent->parents->by_key, parent->key);
    GHashTableIter waiting;
    g_hash_table_iter_init(&waiting, parent->waiting);
    for (gpointer waiter, func; g_hash_table_iter_next(&waiting, &waiter, &func);
         g_hash_table_iter_init(&waiting, parent->waiting)) {
        g_hash_table_iter_remove(&waiting);
        ((UcxParentFunc)func)(refusal ? NULL : parent->id, refusal, waiter);
    }
    if (refusal)
        parent_free(parent);
}

static void on_started(const cJSON *result, const char *refusal, gpointer data)
{
    Parent *parent = data;
    UcxParents *parents = parent->parents;
    if (!(parent->id = g_strdup(ucx_json_string(ucx_json_get(result, "thread"), "id")))) {
        on_settled(NULL, refusal ? refusal : "no thread in its reply", parent);
        return;
    }
    g_string_append_printf(parents->ids, "%s\n", parent->id);
    ucx_file_put(parents->dir, LIST, parents->ids->str, -1, UCX_WRITE_ATOMIC, NULL);
    cJSON *params = ucx_params("threadId", parent->id);
    ucx_json_set(params, "items", cJSON_Duplicate(parent->items, TRUE));
    ucx_rpc_call(parents->server, "thread/inject_items", params, on_settled, parent);
}

void ucx_parents_get(UcxParents *parents, const cJSON *params, const cJSON *items, UcxParentFunc func, gpointer data)
{
    g_autofree char *head = ucx_json_print(params), *tail = ucx_json_print(items), *key = g_strconcat(head, tail, NULL);
    Parent *parent = g_hash_table_lookup(parents->by_key, key);
    if (!parent) {
        parent = g_new(Parent, 1);
        *parent =
            (Parent){parents, g_steal_pointer(&key), NULL, cJSON_Duplicate(items, TRUE), g_hash_table_new(NULL, NULL)};
        g_hash_table_insert(parents->by_key, parent->key, parent);
        ucx_rpc_call(parents->server, "thread/start", cJSON_Duplicate(params, TRUE), on_started, parent);
    }
    if (parent->items)
        g_hash_table_insert(parent->waiting, data, (gpointer)func);
    else
        func(parent->id, NULL, data);
}

static void forget_waiter(gpointer key G_GNUC_UNUSED, gpointer parent, gpointer data)
{
    g_hash_table_remove(((Parent *)parent)->waiting, data);
}

void ucx_parents_forget(UcxParents *parents, gpointer data)
{
    g_hash_table_foreach(parents->by_key, forget_waiter, data);
}
