/* Checks units and lets them into a run. */
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "batch/internal.h"
#include "store/runs.h"

char *ucx_run_free_id(const UcxRun *run, const char *wanted)
{
    char *id = g_strdup(wanted);
    for (int suffix = 2; g_hash_table_contains(run->entries, id); suffix++) {
        g_free(id);
        id = g_strdup_printf("%s.%d", wanted, suffix);
    }
    return id;
}

UcxEntry *ucx_entry_new(UcxRun *run, UcxOrderKind kind, const char *id)
{
    g_autofree char *numbered = g_strdup_printf("u%d", (int)run->arrived);
    UcxEntry *entry = g_new(UcxEntry, 1);
    *entry = (UcxEntry){.run = run, .id = ucx_run_free_id(run, id ? id : numbered), .kind = kind, .slot = -1};
    g_hash_table_insert(run->entries, entry->id, entry);
    run->counts[UCX_ENTRY_NEW]++;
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

void ucx_forecast_free(UcxForecast *forecast)
{
    ucx_order_clear(&forecast->answer);
    g_free(forecast->id);
    g_free(forecast->fields);
    g_free(forecast->where);
    g_free(forecast);
}

gboolean ucx_entry_stands_apart(const UcxEntry *entry)
{
    return entry->isolated && !entry->direct;
}

gboolean ucx_entry_must_wait(const UcxEntry *entry)
{
    for (const GSList *link = entry->after; link; link = link->next)
        if (((UcxEntry *)link->data)->state != UCX_ENTRY_DONE)
            return TRUE;
    return FALSE;
}

/* Settles what depends on the run and on the units that it follows, whose changes it must find and may carry. */
static void choose_isolation(const UcxRun *run, UcxUnit *unit, const GSList *after)
{
    gboolean is_auto = g_str_equal(unit->isolation, "auto"), follows = FALSE, held_back = FALSE;
    for (; after; after = after->next) {
        const UcxEntry *earlier = after->data;
        follows |= ucx_entry_stands_apart(earlier);
        held_back |= ucx_entry_stands_apart(earlier) && !earlier->lands && !earlier->interim;
    }
    if (is_auto || (follows && unit->origin[UCX_SET_ISOLATION] != UCX_FROM_UNIT))
        ucx_settings_set(unit, UCX_SET_ISOLATION,
                         follows || (ucx_unit_writes(unit) && !run->in_place) ? "worktree"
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
        choose_isolation(entry->run, unit, entry->after);
    return unit;
}

static gboolean add_predecessor(const UcxRun *run, GString *follows, const char *field, const char *id, GError **error)
{
    const UcxEntry *earlier = g_hash_table_lookup(run->entries, id);
    if (!earlier)
        return ucx_fail(error, UCX_EXIT_USAGE, "field \"%s\": no earlier unit has the id \"%.64s\"", field, id);
    g_string_append_printf(follows, "%s %d,", field, (int)earlier->n);
    return TRUE;
}

/* Names the executions that the unit builds on, so that it runs again whenever one of them does. */
static char *predecessors(const UcxRun *run, const UcxUnit *unit, GError **error)
{
    g_autoptr(GString) follows = g_string_new(NULL);
    UCX_EACH_STRING (id, unit->after)
        if (!add_predecessor(run, follows, "after", id, error))
            return NULL;
    UCX_EACH_STRING (id, unit->needs)
        if (!add_predecessor(run, follows, "needs", id, error))
            return NULL;
    return g_strdup(follows->str);
}

static UcxForecast *forecast_for(UcxRun *run, const UcxUnit *unit, const char *where)
{
    static const UcxSettingId deciding[] = {UCX_SET_MODEL,   UCX_SET_EFFORT,   UCX_SET_TIER,
                                            UCX_SET_PROFILE, UCX_SET_ESCALATE, UCX_SET_MCP,
                                            UCX_SET_SANDBOX, UCX_SET_PORTS,    UCX_SET_NETWORK};
    g_autofree char *key = ucx_unit_some(unit, deciding, G_N_ELEMENTS(deciding));
    UcxForecast *forecast = g_hash_table_lookup(run->forecasts, key);
    if (!forecast) {
        forecast = g_new(UcxForecast, 1);
        *forecast = (UcxForecast){.id = g_strdup_printf(":%u", g_hash_table_size(run->forecasts)),
                                  .fields = g_steal_pointer(&key),
                                  .where = g_strdup(where)};
        g_hash_table_insert(run->forecasts, forecast->fields, forecast);
        run->unknown++;
        ucx_worker_pipe_ask(run, forecast);
    }
    return forecast;
}

gboolean ucx_entry_is_called(const UcxEntry *entry, const char *name)
{
    return g_str_equal(entry->id, name) || g_strcmp0(entry->label, name) == 0 || g_strcmp0(entry->item, name) == 0;
}

static gboolean is_forced(const UcxRun *run, const UcxEntry *entry)
{
    UCX_EACH_STRING (name, run->settings->force)
        if (ucx_entry_is_called(entry, name))
            return TRUE;
    return FALSE;
}

/* ucx-apply may have landed or undone its change since. What the user took out stays out. */
static void adopt(UcxEntry *entry, UcxResult *earlier)
{
    g_autofree char *dir = ucx_runs_unit_dir(entry->run->dir, entry->n);
    entry->isolated = earlier->kept || earlier->applied;
    if (entry->isolated && ucx_file_size(dir, UCX_FILE_REDO)) {
        entry->lands = earlier->applied = FALSE;
        earlier->kept = TRUE;
    } else if (entry->isolated && ucx_file_size(dir, UCX_FILE_LANDED)) {
        earlier->applied = TRUE;
        earlier->kept = FALSE;
    }
    entry->looks = earlier->applied;
    entry->earlier = g_memdup2(earlier, sizeof *earlier);
}

/* Gives the entry an earlier execution to stand for it, or a directory of its own. */
static void match(UcxRun *run, UcxEntry *entry, gboolean fresh)
{
    UcxResult earlier = {0};
    gint64 n = entry->hash ? ucx_reuse_take(run->reuse, entry->hash, entry->id, &earlier) : 0;
    entry->reused = n && !fresh && !is_forced(run, entry);
    entry->forced = entry->reused ? 0 : n;
    entry->edited = entry->hash && !n ? ucx_reuse_edited(run->reuse, entry->hash, entry->id) : 0;
    entry->prior =
        entry->hash && !n && !fresh && !is_forced(run, entry) ? ucx_reuse_prior(run->reuse, entry->hash, entry->id) : 0;
    entry->n = entry->reused ? n : ++run->last_n;
    if (entry->reused)
        adopt(entry, &earlier);
    else
        ucx_result_clear(&earlier);
}

static void describe(UcxEntry *entry, const UcxUnit *unit)
{
    entry->label = ucx_unit_label(unit);
    entry->phase = unit->phase ? ucx_text_line(unit->phase, UCX_MAX_PHASE) : NULL;
    entry->item = g_strdup(unit->item);
    entry->needs = g_strdupv(unit->needs);
    entry->stage = unit->stage;
    entry->interim = unit->interim;
    entry->lands = unit->apply && !unit->interim;
    entry->writes = ucx_unit_writes(unit);
    entry->isolated = ucx_unit_isolated(unit);
    entry->direct = ucx_unit_direct(unit);
    entry->alone = ucx_unit_runs_alone(unit);
    entry->has_own_cwd = unit->origin[UCX_SET_CWD] == UCX_FROM_UNIT;
    entry->repairs = unit->repair;
    g_autofree char *checks = ucx_unit_has_check(unit) && entry->kind == UCX_ORDER_UNIT ? ucx_unit_checks(unit) : NULL;
    entry->checks = checks ? g_ref_string_new_intern(checks) : NULL;
    entry->run->checked |= checks && entry->writes;
    entry->inherits_verify = unit->verify && unit->origin[UCX_SET_VERIFY] != UCX_FROM_UNIT;
}

UcxEntry *ucx_entry_from(UcxRun *run, UcxOrderKind kind, const cJSON *fields, const char *where, GError **error)
{
    g_autoptr(cJSON) own = cJSON_Duplicate(fields, TRUE);
    g_autoptr(UcxUnit) unit = ucx_unit_new(run->settings, run->granted, own, error);
    g_autofree char *follows = unit ? predecessors(run, unit, error) : NULL;
    if (!follows)
        return NULL;
    if (unit->id && g_hash_table_contains(run->entries, unit->id)) {
        ucx_fail(error, UCX_EXIT_USAGE, "field \"id\": an earlier unit is already called \"%s\"", unit->id);
        return NULL;
    }
    /* What a unit's files said when it came in is what counts, for the worker and for a resume. */
    if (unit->context && unit->origin[UCX_SET_CONTEXT] == UCX_FROM_UNIT) {
        g_autofree char *copy = ucx_runs_keep(run->dir, unit->context, run->granted->readable, error);
        if (!copy || !ucx_settings_set(unit, UCX_SET_CONTEXT, copy, UCX_FROM_UNIT, error))
            return NULL;
        ucx_json_set(own, "context", cJSON_CreateString(copy));
    }
    if (unit->image && unit->origin[UCX_SET_IMAGE] == UCX_FROM_UNIT) {
        if (!ucx_runs_keep_images(run->dir, unit->image, run->granted->readable, error))
            return NULL;
        ucx_json_set(own, "image", ucx_settings_value(unit, UCX_SET_IMAGE));
    }
    if (unit->origin[UCX_SET_SCHEMA] == UCX_FROM_UNIT)
        ucx_json_set(own, "schema", ucx_settings_value(unit, UCX_SET_SCHEMA));
    UcxEntry *entry = ucx_entry_new(run, kind, unit->id);
    ucx_json_set(own, "id", cJSON_CreateString(entry->id));
    UCX_EACH_STRING (id, unit->after)
        if (!g_slist_find(entry->after, g_hash_table_lookup(run->entries, id)))
            entry->after = g_slist_append(entry->after, g_hash_table_lookup(run->entries, id));
    choose_isolation(run, unit, entry->after);
    describe(entry, unit);
    entry->hash = kind == UCX_ORDER_UNIT ? ucx_reuse_hash(run->reuse, run->settings->cwd, unit, follows) : NULL;
    match(run, entry, unit->fresh);
    if (run->releases && ucx_reuse_was_held(run->reuse, entry->prior))
        ucx_json_set(own, "edits_tests", cJSON_CreateTrue());
    entry->fields = ucx_json_print(own);
    if (!entry->reused && kind == UCX_ORDER_UNIT) {
        entry->forecast = forecast_for(run, unit, where);
        run->verified += entry->inherits_verify;
    }
    return entry;
}

void ucx_entry_announce(UcxEntry *entry)
{
    if (entry->forced)
        ucx_run_record_unit(entry, (UcxEvent){.event = UCX_EVENT_UNIT_FORCED, .n = entry->forced});
    ucx_run_count_in_phase(entry->run, entry->phase, 1);
    g_autofree char **after = g_new0(char *, g_slist_length(entry->after) + 2);
    char **next = after;
    for (const GSList *link = entry->after; link; link = link->next)
        *next++ = ((UcxEntry *)link->data)->id;
    ucx_run_record_unit(entry, (UcxEvent){.event = UCX_EVENT_UNIT_QUEUED,
                                          .label = entry->label,
                                          .phase = entry->phase,
                                          .after = after[0],
                                          .also_after = after[1] ? after + 1 : NULL,
                                          .needs = entry->needs,
                                          .hash = entry->hash});
}

void ucx_entry_let_in(UcxEntry *entry)
{
    UcxRun *run = entry->run;
    gint64 most = run->settings->max_units;
    ucx_entry_announce(entry);
    if (entry->looks)
        ucx_landing_queue_uphold(entry);
    if (entry->reused && (entry->looks || (entry->earlier->kept && entry->lands)))
        entry->kind = UCX_ORDER_LAND;
    if (!entry->own && ++run->admitted > most && most) {
        g_autofree char *message = g_strdup_printf("the run has its %d units; raise --max-units", (int)most);
        ucx_entry_give_up(entry, UCX_STATUS_SKIPPED, UCX_REASON_BUDGET, message);
    } else if (entry->reused && entry->kind == UCX_ORDER_UNIT && !run->settings->dry_run) {
        ucx_entry_settle(entry, entry->earlier);
    } else if (ucx_entry_must_wait(entry)) {
        for (const GSList *link = entry->after; link; link = link->next) {
            UcxEntry *earlier = link->data;
            run->landing.due |= earlier->state == UCX_ENTRY_PASSED;
            earlier->followers = g_slist_prepend(earlier->followers, entry);
        }
        ucx_entry_move(entry, UCX_ENTRY_FOLLOWING);
    } else {
        ucx_entry_move(entry, UCX_ENTRY_READY);
    }
}

UcxEntry *ucx_run_take(UcxRun *run, UcxOrderKind kind, const cJSON *fields, const char *problem, const char *where)
{
    g_autoptr(GError) error = NULL;
    run->arrived++;
    UcxEntry *entry = fields ? ucx_entry_from(run, kind, fields, where, &error) : NULL;
    if (entry)
        return entry;
    const char *id = ucx_json_string(fields, "id");
    entry = ucx_entry_new(run, kind, id && *id && ucx_unit_id_is_valid(id) ? id : NULL);
    entry->n = ++run->last_n;
    entry->item = g_strdup(ucx_json_string(fields, "item"));
    entry->stage = ucx_json_int(fields, "stage");
    ucx_entry_announce(entry);
    g_autofree char *message =
        g_strconcat(where ? where : "", where ? ": " : "", error ? error->message : problem, NULL);
    ucx_entry_give_up(entry, UCX_STATUS_FAILED, UCX_REASON_INVALID, message);
    return NULL;
}
