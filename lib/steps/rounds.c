#include "steps/rounds.h"

#include "base/text.h"

#include <string.h>

UcxRounds *ucx_rounds_new(gint64 dry_rounds, gint64 max_rounds, gboolean dedupe)
{
    UcxRounds *rounds = g_new(UcxRounds, 1);
    *rounds = (UcxRounds){.dry_rounds = dry_rounds,
                          .max_rounds = max_rounds,
                          .dedupe = dedupe,
                          .seen = cJSON_CreateArray(),
                          .index = g_hash_table_new(g_str_hash, g_str_equal)};
    return rounds;
}

void ucx_rounds_free(UcxRounds *rounds)
{
    g_hash_table_unref(rounds->index);
    cJSON_Delete(rounds->seen);
    g_free(rounds);
}

gboolean ucx_rounds_more(const UcxRounds *rounds)
{
    return rounds->round < rounds->max_rounds && rounds->dry < rounds->dry_rounds;
}

void ucx_rounds_count(UcxRounds *rounds, gboolean dry)
{
    rounds->round++;
    rounds->dry = dry ? rounds->dry + 1 : 0;
}

const cJSON *ucx_rounds_items(const cJSON *answer)
{
    static const char *const names[] = {"findings", "claims", "sources", NULL};
    UCX_EACH_STRING (name, names)
        if (cJSON_IsArray(ucx_json_get(answer, name)))
            return ucx_json_get(answer, name);
    return NULL;
}

/* A place is all that there is to a source, but many findings or claims can share one. */
char *ucx_rounds_key(const cJSON *item, const cJSON *items)
{
    static const char *const ids[] = {"id", "key", NULL};
    static const char *const places[] = {"id", "key", "url", "href", "link", "source", "path", "file", NULL};
    if (cJSON_IsString(item))
        return ucx_text_line(item->valuestring, G_MAXINT);
    UCX_EACH_STRING (name, items && g_strcmp0(items->string, "sources") == 0 ? places : ids) {
        const cJSON *member = ucx_json_get(item, name);
        g_autofree char *key = cJSON_IsString(member) || cJSON_IsNumber(member) ? ucx_rounds_key(member, NULL) : NULL;
        if (key && *key)
            return g_steal_pointer(&key);
    }
    return ucx_json_canonical(item);
}

gboolean ucx_rounds_see(UcxRounds *rounds, const char *key)
{
    if (g_hash_table_contains(rounds->index, key))
        return FALSE;
    cJSON *kept = cJSON_CreateString(key);
    cJSON_AddItemToArray(rounds->seen, kept);
    return g_hash_table_add(rounds->index, kept->valuestring);
}

static gboolean says_nothing(const cJSON *answer)
{
    if (cJSON_IsString(answer))
        return !answer->valuestring[strspn(answer->valuestring, " \t\r\n")];
    return !answer || cJSON_IsNull(answer) || (cJSON_IsArray(answer) && !answer->child);
}

gboolean ucx_rounds_is_dry(UcxRounds *rounds, const cJSON *answer)
{
    const cJSON *findings = ucx_json_get(answer, "findings"), *items = ucx_rounds_items(answer);
    if (says_nothing(answer) || (cJSON_IsArray(findings) && !findings->child))
        return TRUE;
    gboolean any_new = FALSE;
    UCX_EACH_JSON (item, items) {
        g_autofree char *key = ucx_rounds_key(item, items);
        any_new |= ucx_rounds_see(rounds, key);
    }
    return rounds->dedupe && items && !any_new;
}
