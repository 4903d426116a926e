#include "store/stats.h"

#include "base/text.h"

static const UcxMember lane_members[] = {
    UCX_MEMBER(UcxLaneSums, tried, INT),
    UCX_MEMBER(UcxLaneSums, passed, INT),
    UCX_MEMBER(UcxLaneSums, first_try, INT),
    UCX_MEMBER(UcxLaneSums, ms, INT),
    UCX_MEMBER_OF(UcxLaneSums, usage, STRUCT, ucx_usage_members),
    UCX_MEMBERS_END,
};

static const UcxMember members[] = {
    UCX_MEMBER(UcxStats, runs, INT),
    UCX_MEMBER(UcxStats, ms, INT),
    UCX_MEMBER(UcxStats, ok, INT),
    UCX_MEMBER(UcxStats, failed, INT),
    UCX_MEMBER(UcxStats, skipped, INT),
    UCX_MEMBER(UcxStats, cancelled, INT),
    UCX_MEMBER(UcxStats, reused, INT),
    UCX_MEMBER(UcxStats, first_try, INT),
    UCX_MEMBER(UcxStats, escalated, INT),
    UCX_MEMBER(UcxStats, fixed, INT),
    UCX_MEMBER(UcxStats, tested, INT),
    UCX_MEMBER(UcxStats, unbroken, INT),
    UCX_MEMBER(UcxStats, flaky, INT),
    UCX_MEMBER(UcxStats, held, INT),
    UCX_MEMBER(UcxStats, unproved, INT),
    UCX_MEMBER(UcxStats, false_claims, INT),
    UCX_MEMBER(UcxStats, weakened, INT),
    UCX_MEMBER(UcxStats, sent, INT),
    UCX_MEMBER(UcxStats, returned, INT),
    UCX_MEMBER(UcxStats, stayed, INT),
    UCX_MEMBER_OF(UcxStats, usage, STRUCT, ucx_usage_members),
    UCX_MEMBER_OF(UcxStats, useful, STRUCT, ucx_usage_members),
    UCX_MEMBER(UcxStats, damaged, INT),
    UCX_MEMBER(UcxStats, damage, LIST),
    UCX_MEMBERS_END,
};

static void lane_free(gpointer data)
{
    UcxLaneSums *lane = data;
    g_free(lane->model);
    g_free(lane->effort);
    g_free(lane);
}

void ucx_stats_clear(UcxStats *sums)
{
    g_clear_pointer(&sums->lanes, g_ptr_array_unref);
    g_strfreev(sums->damage);
    *sums = (UcxStats){0};
}

UcxLaneSums *ucx_stats_lane(UcxStats *sums, const char *model, const char *effort)
{
    model = model ? model : "";
    effort = effort ? effort : "";
    if (!sums->lanes)
        sums->lanes = g_ptr_array_new_with_free_func(lane_free);
    for (guint i = 0; i < sums->lanes->len; i++) {
        UcxLaneSums *lane = sums->lanes->pdata[i];
        if (g_str_equal(lane->model, model) && g_str_equal(lane->effort, effort))
            return lane;
    }
    UcxLaneSums *lane = g_new(UcxLaneSums, 1);
    *lane = (UcxLaneSums){.model = g_strdup(model), .effort = g_strdup(effort)};
    g_ptr_array_add(sums->lanes, lane);
    return lane;
}

static gboolean is_unproved(UcxReason reason, const char *error)
{
    return reason == UCX_REASON_TESTS && error && g_str_has_prefix(error, UCX_ERROR_UNPROVED);
}

/* A check that never ran has said nothing against the worker. */
static gboolean is_unstarted(const UcxResult *result)
{
    return result->reason == UCX_REASON_VERIFY && result->error &&
           g_regex_match_simple("^(hidden check: )?\\w*verify" UCX_ERROR_UNSTARTED, result->error, 0, 0);
}

void ucx_stats_count_claim(UcxStats *sums, UcxReason reason, const char *error)
{
    gboolean weakened = reason == UCX_REASON_TESTS && !is_unproved(reason, error);
    sums->weakened += weakened;
    sums->false_claims +=
        weakened || reason == UCX_REASON_VERIFY || reason == UCX_REASON_NO_FILES || reason == UCX_REASON_PROTECTED;
}

void ucx_stats_count(UcxStats *sums, UcxLaneSums *lane, const UcxResult *result, gboolean first_try)
{
    gboolean ok = result->status == UCX_STATUS_OK, failed = result->status == UCX_STATUS_FAILED;
    sums->ok += ok;
    sums->first_try += ok && first_try;
    sums->failed += failed;
    sums->reasons[result->reason] += failed;
    sums->skipped += result->status == UCX_STATUS_SKIPPED;
    sums->cancelled += result->status == UCX_STATUS_CANCELLED;
    sums->fixed += ok && result->evidence == UCX_EVIDENCE_FIXED;
    sums->tested += ok && result->evidence == UCX_EVIDENCE_TESTED;
    sums->unbroken += ok && result->evidence == UCX_EVIDENCE_UNBROKEN;
    sums->flaky += ok && result->flaky;
    sums->held += failed && result->held;
    sums->unproved += failed && is_unproved(result->reason, result->error);
    if (!lane)
        return;
    lane->tried += ok || failed;
    lane->passed += ok;
    lane->first_try += ok && first_try;
    if (failed && !result->held && !is_unstarted(result))
        ucx_stats_count_claim(sums, result->reason, result->error);
}

static void name_damage(UcxStats *sums, const char *place)
{
    if (!sums->damage)
        sums->damage = g_new0(char *, 1);
    guint count = g_strv_length(sums->damage);
    if (count >= UCX_MAX_DAMAGE_NAMED || ucx_list_has(sums->damage, place))
        return;
    sums->damage = g_renew(char *, sums->damage, count + 2);
    sums->damage[count] = g_strdup(place);
    sums->damage[count + 1] = NULL;
}

void ucx_stats_damage(UcxStats *sums, const char *name, gint64 line)
{
    g_autofree char *place = line ? g_strdup_printf("%s:%" G_GINT64_FORMAT, name, line) : g_strdup(name);
    sums->damaged++;
    name_damage(sums, place);
}

static void add_members(const UcxMember *table, void *sum, const void *more)
{
    for (const UcxMember *member = table; member->name; member++) {
        if (member->type == UCX_MEMBER_INT)
            G_STRUCT_MEMBER(gint64, sum, member->offset) += G_STRUCT_MEMBER(gint64, more, member->offset);
        else if (member->type == UCX_MEMBER_STRUCT)
            add_members(member->detail, G_STRUCT_MEMBER_P(sum, member->offset),
                        G_STRUCT_MEMBER_P(more, member->offset));
    }
}

void ucx_stats_add(UcxStats *sums, const UcxStats *more)
{
    add_members(members, sums, more);
    for (UcxReason reason = 0; reason < UCX_REASON_COUNT; reason++)
        sums->reasons[reason] += more->reasons[reason];
    for (guint i = 0; i < ucx_stats_lane_count(more); i++) {
        const UcxLaneSums *lane = more->lanes->pdata[i];
        add_members(lane_members, ucx_stats_lane(sums, lane->model, lane->effort), lane);
    }
    UCX_EACH_STRING (place, more->damage)
        name_damage(sums, place);
}

void ucx_stats_write(const UcxStats *sums, cJSON *object)
{
    ucx_record_write(members, sums, object);
    cJSON *reasons = cJSON_AddObjectToObject(object, "reasons"), *lanes = cJSON_AddArrayToObject(object, "lanes");
    for (UcxReason reason = 0; reason < UCX_REASON_COUNT; reason++)
        ucx_json_add_int(reasons, ucx_reason_names[reason], sums->reasons[reason]);
    for (guint i = 0; i < ucx_stats_lane_count(sums); i++) {
        const UcxLaneSums *lane = sums->lanes->pdata[i];
        cJSON *item = cJSON_CreateObject();
        ucx_json_add_string(item, "model", lane->model);
        ucx_json_add_string(item, "effort", lane->effort);
        cJSON_AddItemToArray(lanes, ucx_record_write(lane_members, lane, item));
    }
}

void ucx_stats_read(UcxStats *sums, const cJSON *object)
{
    ucx_record_read(members, sums, object);
    const cJSON *reasons = ucx_json_get(object, "reasons");
    for (UcxReason reason = 0; reason < UCX_REASON_COUNT; reason++)
        sums->reasons[reason] = ucx_json_int(reasons, ucx_reason_names[reason]);
    UCX_EACH_JSON (item, ucx_json_get(object, "lanes")) {
        UcxLaneSums *lane = ucx_stats_lane(sums, ucx_json_string(item, "model"), ucx_json_string(item, "effort"));
        ucx_record_read(lane_members, lane, item);
    }
}
