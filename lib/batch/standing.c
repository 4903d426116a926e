#include "batch/standing.h"

enum { MOST_STANDING = 32 };

typedef struct {
    char *checks;
    gconstpointer owner; /* NULL if several have them */
} Upheld;

struct UcxStandingChecks {
    GQueue all; /* of Upheld, the oldest first */
};

static void upheld_free(gpointer data)
{
    g_ref_string_release(((Upheld *)data)->checks);
    g_free(data);
}

UcxStandingChecks *ucx_standing_new(void)
{
    return g_new0(UcxStandingChecks, 1);
}

void ucx_standing_free(UcxStandingChecks *standing)
{
    g_queue_clear_full(&standing->all, upheld_free);
    g_free(standing);
}

void ucx_standing_add(UcxStandingChecks *standing, char *checks, gconstpointer owner)
{
    for (GList *link = standing->all.head; link; link = link->next) {
        Upheld *upheld = link->data;
        if (upheld->checks == checks) {
            upheld->owner = upheld->owner == owner ? owner : NULL;
            return;
        }
    }
    g_queue_push_tail(&standing->all, g_memdup2(&(Upheld){g_ref_string_acquire(checks), owner}, sizeof(Upheld)));
    if (standing->all.length > MOST_STANDING)
        upheld_free(g_queue_pop_head(&standing->all));
}

gboolean ucx_standing_is_empty(const UcxStandingChecks *standing)
{
    return !standing->all.length;
}

void ucx_standing_list(const UcxStandingChecks *standing, cJSON *array)
{
    for (const GList *link = standing->all.head; link; link = link->next)
        cJSON_AddItemToArray(array, ucx_json_parse(((Upheld *)link->data)->checks, -1, NULL));
}

cJSON *ucx_standing_of(const UcxStandingChecks *standing, GHashTable *owners)
{
    cJSON *array = cJSON_CreateArray();
    for (const GList *link = standing->all.head; link; link = link->next)
        if (g_hash_table_contains(owners, ((Upheld *)link->data)->owner))
            cJSON_AddItemToArray(array, cJSON_CreateString(((Upheld *)link->data)->checks));
    return array;
}
