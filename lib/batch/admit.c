#include "batch/admit.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "batch/entry.h"
#include "batch/states.h"
#include "store/runs.h"

static gboolean add_predecessor(const UcxRun *run, GString *follows, const char *field, const char *id, GError **error)
{
    const UcxEntry *earlier = ucx_entry_find(run, id);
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
    entry->n = entry->reused ? n : ++run->input.last_n;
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
    entry->run->input.checked |= checks && entry->writes;
    entry->inherits_verify = unit->verify && unit->origin[UCX_SET_VERIFY] != UCX_FROM_UNIT;
}

UcxEntry *ucx_admit(UcxRun *run, UcxOrderKind kind, const cJSON *fields, const char *where, GError **error)
{
    g_autoptr(cJSON) own = cJSON_Duplicate(fields, TRUE);
    g_autoptr(UcxUnit) unit = ucx_unit_new(run->settings, run->granted, own, error);
    g_autofree char *follows = unit ? predecessors(run, unit, error) : NULL;
    if (!follows)
        return NULL;
    if (ucx_entry_find(run, unit->id)) {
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
        if (!g_slist_find(entry->after, ucx_entry_find(run, id)))
            entry->after = g_slist_append(entry->after, ucx_entry_find(run, id));
    ucx_entry_choose_isolation(entry, unit);
    describe(entry, unit);
    entry->hash = kind == UCX_ORDER_UNIT ? ucx_reuse_hash(run->reuse, run->settings->cwd, unit, follows) : NULL;
    match(run, entry, unit->fresh);
    if (run->releases && ucx_reuse_was_held(run->reuse, entry->prior))
        ucx_json_set(own, "edits_tests", cJSON_CreateTrue());
    entry->fields = ucx_json_print(own);
    if (!entry->reused && kind == UCX_ORDER_UNIT) {
        entry->forecast = ucx_forecasts_for(run->forecasts, unit, where);
        run->input.verified += entry->inherits_verify;
    }
    return entry;
}

UcxEntry *ucx_admit_line(UcxRun *run, UcxOrderKind kind, const cJSON *fields, const char *problem, const char *where)
{
    g_autoptr(GError) error = NULL;
    run->input.arrived++;
    UcxEntry *entry = fields ? ucx_admit(run, kind, fields, where, &error) : NULL;
    if (entry)
        return entry;
    const char *id = ucx_json_string(fields, "id");
    entry = ucx_entry_new(run, kind, id && *id && ucx_unit_id_is_valid(id) ? id : NULL);
    entry->n = ++run->input.last_n;
    entry->item = g_strdup(ucx_json_string(fields, "item"));
    entry->stage = ucx_json_int(fields, "stage");
    ucx_entry_announce(entry);
    g_autofree char *message =
        g_strconcat(where ? where : "", where ? ": " : "", error ? error->message : problem, NULL);
    ucx_states_give_up(entry, UCX_STATUS_FAILED, UCX_REASON_INVALID, message);
    return NULL;
}
