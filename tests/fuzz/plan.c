/* A plan in Markdown, from its bytes to units that a run would let in. */
#include "input/plan.h"
#include "fuzz.h"
#include "settings/unit.h"

static void on_unit(const cJSON *fields, const char *problem, guint line, gpointer ids)
{
    g_assert_true(!fields != !problem);
    g_assert_cmpuint(line, >, 0);
    if (!fields)
        return;
    const char *id = ucx_json_string(fields, "id");
    UCX_EACH_JSON (earlier, ucx_json_get(fields, "after"))
        g_assert_true(g_hash_table_contains(ids, earlier->valuestring));
    g_assert_true(ucx_unit_id_is_valid(id));
    g_assert_true(g_hash_table_add(ids, g_strdup(id)));
    g_assert_true(g_utf8_validate(ucx_json_string(fields, "prompt"), -1, NULL));
    fuzz_assert_prints(fields);
}

void fuzz(char *text, gsize length)
{
    g_autoptr(GHashTable) ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    ucx_plan_read(text, length, "plan.md", length % (UCX_PLAN_WRITTEN + 1), NULL, on_unit, ids);
}
