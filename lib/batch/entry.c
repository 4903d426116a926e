#include "batch/entry.h"

#include "base/file.h"

char *ucx_entry_free_id(const UcxRun *run, const char *wanted)
{
    char *id = g_strdup(wanted);
    for (int suffix = 2; g_hash_table_contains(run->entries.by_id, id); suffix++) {
        g_free(id);
        id = g_strdup_printf("%s.%d", wanted, suffix);
    }
    return id;
}

UcxEntry *ucx_entry_new(UcxRun *run, UcxOrderKind kind, const char *id)
{
    g_autofree char *numbered = g_strdup_printf("u%d", (int)run->input.arrived);
    UcxEntry *entry = g_new(UcxEntry, 1);
    *entry = (UcxEntry){.run = run, .id = ucx_entry_free_id(run, id ? id : numbered), .kind = kind, .slot = -1};
    g_hash_table_insert(run->entries.by_id, entry->id, entry);
    run->entries.counts[UCX_ENTRY_NEW]++;
    return entry;
}

static void free_result(UcxResult *result)
{
    ucx_result_clear(result);
    g_free(result);
}

void ucx_entry_shrink(UcxEntry *entry)
{
    char **texts[] = {&entry->fields, &entry->label, &entry->phase, &entry->item, &entry->hash, &entry->told};
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        g_clear_pointer(texts[i], g_free);
    g_clear_pointer(&entry->needs, g_strfreev);
    g_clear_pointer(&entry->followers, g_slist_free);
    g_clear_pointer(&entry->earlier, free_result);
}

void ucx_entry_free(UcxEntry *entry)
{
    ucx_entry_shrink(entry);
    g_clear_handle_id(&entry->timer, g_source_remove);
    ucx_fd_clear(&entry->slot);
    g_clear_pointer(&entry->checks, g_ref_string_release);
    g_slist_free(entry->after);
    g_free(entry->id);
    g_free(entry);
}

UcxEntry *ucx_entry_find(const UcxRun *run, const char *id)
{
    return id ? g_hash_table_lookup(run->entries.by_id, id) : NULL;
}

gboolean ucx_entry_is_called(const UcxEntry *entry, const char *name)
{
    return g_str_equal(entry->id, name) || g_strcmp0(entry->label, name) == 0 || g_strcmp0(entry->item, name) == 0;
}

gboolean ucx_entry_is_working(const UcxEntry *entry)
{
    return entry->state == UCX_ENTRY_RUNNING || entry->state == UCX_ENTRY_PARKED;
}

gboolean ucx_entry_stands_apart(const UcxEntry *entry)
{
    return entry->isolated && !entry->direct;
}

void ucx_entry_choose_isolation(const UcxEntry *entry, UcxUnit *unit)
{
    gboolean is_auto = g_str_equal(unit->isolation, "auto"), follows = FALSE, held_back = FALSE;
    for (const GSList *link = entry->after; link; link = link->next) {
        const UcxEntry *earlier = link->data;
        follows |= ucx_entry_stands_apart(earlier);
        held_back |= ucx_entry_stands_apart(earlier) && !earlier->lands && !earlier->interim;
    }
    if (is_auto || (follows && unit->origin[UCX_SET_ISOLATION] != UCX_FROM_UNIT))
        ucx_settings_set(unit, UCX_SET_ISOLATION,
                         follows || (ucx_unit_writes(unit) && !entry->run->in_place) ? "worktree"
                                                                                     : ucx_unit_lone_isolation(unit),
                         UCX_FROM_RUN, NULL);
    /* A reader has nothing of its own to land, so it does not land what was held back. */
    if (held_back && !ucx_unit_writes(unit) && unit->origin[UCX_SET_APPLY] != UCX_FROM_UNIT)
        ucx_settings_set(unit, UCX_SET_APPLY, "0", UCX_FROM_RUN, NULL);
}

UcxUnit *ucx_entry_unit(const UcxEntry *entry, GError **error)
{
    g_autoptr(cJSON) fields = ucx_json_parse(entry->fields, -1, error);
    UcxUnit *unit = fields ? ucx_unit_new(entry->run->settings, entry->run->granted, fields, error) : NULL;
    if (unit)
        ucx_entry_choose_isolation(entry, unit);
    return unit;
}

void ucx_entry_uphold(const UcxEntry *entry)
{
    if (entry->checks && !entry->direct)
        ucx_standing_add(entry->run->standing, entry->checks, entry);
}

void ucx_entry_record(UcxEntry *entry, UcxEvent event)
{
    entry->waits = NULL;
    entry->spoke |= event.event == UCX_EVENT_UNIT_ACTIVITY;
    event.id = entry->id;
    event.n = event.n ? event.n : entry->n;
    event.running = entry->run->entries.counts[UCX_ENTRY_RUNNING];
    ucx_events_record(entry->run->events, event);
}

void ucx_entry_record_wait(UcxEntry *entry, const char *text)
{
    if (entry->waits != text)
        ucx_entry_record(entry, (UcxEvent){.event = UCX_EVENT_UNIT_ACTIVITY,
                                           .text = (char *)text,
                                           .source = entry->kind == UCX_ORDER_LAND ? "queue" : NULL});
    entry->waits = text;
}

void ucx_entry_announce(UcxEntry *entry)
{
    if (entry->forced)
        ucx_entry_record(entry, (UcxEvent){.event = UCX_EVENT_UNIT_FORCED, .n = entry->forced});
    ucx_events_count_in_phase(entry->run->events, entry->phase, 1);
    g_autofree char **after = g_new0(char *, g_slist_length(entry->after) + 2);
    char **next = after;
    for (const GSList *link = entry->after; link; link = link->next)
        *next++ = ((UcxEntry *)link->data)->id;
    ucx_entry_record(entry, (UcxEvent){.event = UCX_EVENT_UNIT_QUEUED,
                                       .label = entry->label,
                                       .phase = entry->phase,
                                       .after = after[0],
                                       .also_after = after[1] ? after + 1 : NULL,
                                       .needs = entry->needs,
                                       .hash = entry->hash});
}
