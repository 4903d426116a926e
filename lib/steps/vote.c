#include "steps/vote.h"

#include "base/embedded.h"
#include "base/text.h"
#include "steps/template.h"

typedef struct Vote Vote;

typedef struct {
    Vote *vote;
    cJSON *finding;
    gint64 upheld, failed;
} Ballot;

struct Vote {
    UcxDispatch *dispatch;
    UcxVoteFunc on_done;
    gpointer data;
    Ballot *ballots;
    guint count;
    gint64 skeptics, pending;
    cJSON *findings, *units;
    char *error;
};

static void free_vote(gpointer data)
{
    Vote *vote = data;
    cJSON_Delete(vote->findings);
    cJSON_Delete(vote->units);
    g_free(vote->ballots);
    g_free(vote->error);
    g_free(vote);
}

static void conclude(Vote *vote)
{
    g_autoptr(cJSON) survivors = cJSON_CreateArray(), places = cJSON_CreateArray();
    UcxVoteOutcome outcome = {survivors, places, vote->count, 0, vote->error, vote->units};
    for (guint i = 0; i < vote->count; i++) {
        const Ballot *ballot = &vote->ballots[i];
        if (2 * ballot->upheld >= vote->skeptics) {
            cJSON_AddItemReferenceToArray(survivors, ballot->finding);
            cJSON_AddItemToArray(places, cJSON_CreateNumber(i));
        } else if (2 * (ballot->upheld + ballot->failed) >= vote->skeptics) {
            outcome.undecided++;
        }
    }
    vote->on_done(&outcome, vote->data);
    ucx_dispatch_drop(vote->dispatch, vote);
}

static void on_verdict(const UcxResult *result, const cJSON *answer, gpointer data)
{
    Ballot *ballot = data;
    Vote *vote = ballot->vote;
    ballot->upheld += cJSON_IsFalse(ucx_json_get(answer, "refuted"));
    ballot->failed += !answer;
    if (!answer && !vote->error)
        vote->error = ucx_dispatch_failure(result);
    if (--vote->pending == 0)
        conclude(vote);
}

static void send_skeptics(Vote *vote, const UcxVoteSpec *spec, guint place, const char *finding)
{
    const char *label = ucx_json_string(spec->fields, "label");
    guint lenses = spec->lenses ? g_strv_length(spec->lenses) : 0;
    g_autofree char *context =
        spec->context && *spec->context ? g_strdup_printf("Context:\n%s\n\n", spec->context) : NULL;
    for (guint i = 0; i < vote->skeptics; i++) {
        g_autofree char *lens = lenses ? g_strdup_printf("Your lens: %s\n", spec->lenses[i % lenses]) : NULL;
        g_autofree char *prompt = ucx_text_fill(ucx_embedded_text("steps/skeptic.md"), "context", context, "finding",
                                                finding, "lens", lens, NULL);
        g_autofree char *name = g_strdup_printf("%s.%u.%u", spec->name, place, i);
        g_autofree char *numbered = g_strdup_printf("%s#%u.%u", label ? label : spec->name, place, i);
        g_autoptr(cJSON) unit = ucx_dispatch_unit(spec->fields, spec->prefix, name, prompt);
        ucx_json_set(unit, "label", cJSON_CreateString(numbered));
        ucx_json_set(unit, "schema", cJSON_CreateString(ucx_embedded_text("steps/refutation.json")));
        ucx_dispatch_default(unit, "sandbox", "read-only");
        cJSON_AddItemToArray(vote->units, cJSON_CreateString(ucx_json_string(unit, "id")));
        ucx_dispatch_send(vote->dispatch, unit, on_verdict, &vote->ballots[place]);
    }
}

static cJSON *as_array(const cJSON *findings)
{
    if (cJSON_IsArray(findings))
        return cJSON_Duplicate(findings, TRUE);
    cJSON *array = cJSON_CreateArray();
    if (findings && !cJSON_IsNull(findings))
        cJSON_AddItemToArray(array, cJSON_Duplicate(findings, TRUE));
    return array;
}

void ucx_vote_run(const UcxVoteSpec *spec, UcxDispatch *dispatch, UcxVoteFunc on_done, gpointer data)
{
    Vote *vote = g_new(Vote, 1);
    *vote = (Vote){.dispatch = dispatch,
                   .on_done = on_done,
                   .data = data,
                   .skeptics = spec->skeptics,
                   .findings = as_array(spec->findings),
                   .units = cJSON_CreateArray()};
    vote->count = cJSON_GetArraySize(vote->findings);
    vote->ballots = g_new0(Ballot, vote->count);
    vote->pending = vote->count * vote->skeptics;
    ucx_dispatch_adopt(dispatch, vote, free_vote);
    guint place = 0;
    for (cJSON *finding = vote->findings->child; finding; finding = finding->next, place++) {
        g_autofree char *shown = spec->descriptions ? g_strdup(spec->descriptions[place]) : ucx_template_show(finding);
        vote->ballots[place] = (Ballot){.vote = vote, .finding = finding};
        send_skeptics(vote, spec, place, shown);
    }
    if (vote->pending == 0)
        conclude(vote);
}
