#include "review/review.h"

#include "base/embedded.h"
#include "base/text.h"
#include "review/excerpt.h"
#include "review/finding.h"

#include <string.h>

enum { MAX_LENS_ID = 32, HASH_DIGITS = 10 };

typedef struct Review Review;

typedef struct {
    Review *review;
    guint number;        /* from 1; 0 if it is the only one */
    char *opening;       /* the diff, first in each of its prompts so that the model's cache can serve it */
    guint finders;       /* still at work */
    GPtrArray *answered; /* the ids of those that passed */
    GPtrArray *found;    /* the findings that they raised */
} Part;

typedef struct {
    Part *part;
    char *lens;
} Finder;

typedef struct {
    Review *review;
    UcxFinding *finding;
} Verifier;

struct Review {
    UcxReviewSpec spec;
    UcxDispatch *dispatch;
    UcxReviewFunc on_done;
    gpointer data;
    GKeyFile *levels, *lenses;
    char *target, *hash; /* of the evidence */
    GPtrArray *parts, *finders, *verifiers;
    GPtrArray *candidates; /* of UcxFinding */
    GHashTable *by_hash;   /* the same */
    GPtrArray *verified;   /* the ids of the verifiers that passed */
    GStrv summaries;       /* by part */
    GPtrArray *degraded;
    guint pending, dropped;
    char *error;
    gboolean over;
};

static void free_part(gpointer data)
{
    Part *part = data;
    g_free(part->opening);
    g_ptr_array_unref(part->answered);
    g_ptr_array_unref(part->found);
    g_free(part);
}

static void free_finder(gpointer data)
{
    g_free(((Finder *)data)->lens);
    g_free(data);
}

static void free_review(gpointer data)
{
    Review *review = data;
    g_key_file_unref(review->levels);
    g_key_file_unref(review->lenses);
    g_free(review->target);
    g_free(review->hash);
    g_ptr_array_unref(review->parts);
    g_ptr_array_unref(review->finders);
    g_ptr_array_unref(review->verifiers);
    g_ptr_array_unref(review->candidates);
    g_hash_table_unref(review->by_hash);
    g_ptr_array_unref(review->verified);
    g_strfreev(review->summaries);
    g_ptr_array_unref(review->degraded);
    g_free(review->error);
    g_free(review);
}

static int level_number(const Review *review, const char *key)
{
    return g_key_file_get_integer(review->levels, review->spec.level, key, NULL);
}

/* `phase` also names its effort among the level's keys. */
static cJSON *new_unit(const Review *review, const char *phase, const char *name, const char *schema,
                       const char *prompt)
{
    cJSON *unit = ucx_dispatch_unit(NULL, "", name, prompt);
    g_autofree char *effort = g_key_file_get_string(review->levels, review->spec.level, phase, NULL);
    ucx_json_add_string(unit, "label", name);
    ucx_json_add_string(unit, "phase", phase);
    ucx_json_add_string(unit, "sandbox", "read-only");
    ucx_json_add_string(unit, "schema", ucx_embedded_text(schema));
    ucx_json_add_string(unit, "effort", review->spec.own_effort ? NULL : effort);
    return unit;
}

static void send_unit(Review *review, const cJSON *unit, UcxAnswerFunc on_answer, gpointer data)
{
    review->pending++;
    ucx_dispatch_send(review->dispatch, unit, on_answer, data);
}

/* Takes `message`. */
static void note_error(Review *review, char *message)
{
    if (!review->error)
        review->error = g_strdup(message);
    g_ptr_array_add(review->degraded, message);
}

static GPtrArray *survivors_of(const Review *review)
{
    GPtrArray *survivors = g_ptr_array_new();
    for (guint i = 0; i < review->candidates->len; i++)
        if (((UcxFinding *)review->candidates->pdata[i])->verdict != UCX_VERDICT_REFUTED)
            g_ptr_array_add(survivors, review->candidates->pdata[i]);
    ucx_findings_sort(survivors);
    return survivors;
}

/* Sorted, since a resumed run must send the same whatever order the answers come in. */
static cJSON *as_needs(GPtrArray *ids)
{
    g_ptr_array_sort(ids, ucx_list_order);
    return cJSON_CreateStringArray((const char *const *)ids->pdata, (int)ids->len);
}

static GPtrArray *lenses_used(const Review *review)
{
    GPtrArray *lenses = g_ptr_array_new();
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < review->finders->len; i++)
        if (g_hash_table_add(listed, ((Finder *)review->finders->pdata[i])->lens))
            g_ptr_array_add(lenses, ((Finder *)review->finders->pdata[i])->lens);
    g_ptr_array_sort(lenses, ucx_list_order);
    g_ptr_array_add(lenses, NULL);
    return lenses;
}

static void conclude(Review *review, const cJSON *groups)
{
    g_autoptr(GPtrArray) survivors = survivors_of(review), lenses = lenses_used(review);
    g_autoptr(GPtrArray) findings = ucx_findings_merge(survivors, groups);
    if (!review->error && review->dropped && findings->len == 0)
        review->error =
            g_strdup_printf("no finding is left, but %u had a bad citation and went unchecked", review->dropped);
    g_autofree char *joined = g_strjoinv(" ", review->summaries), *summary = ucx_text_line(joined, 1000);
    g_ptr_array_sort(review->degraded, ucx_list_order);
    g_ptr_array_add(review->degraded, NULL);
    review->over = TRUE;
    review->on_done(&(UcxReviewOutcome){.findings = findings,
                                        .error = review->error,
                                        .degraded = (GStrv)review->degraded->pdata,
                                        .summary = summary,
                                        .lenses = (GStrv)lenses->pdata,
                                        .candidates = review->candidates->len + review->dropped,
                                        .refuted = review->candidates->len - survivors->len},
                    review->data);
}

static void on_merged(const UcxResult *result, const cJSON *answer, gpointer data)
{
    Review *review = data;
    if (!answer)
        note_error(review, ucx_dispatch_failure(result));
    conclude(review, ucx_json_get(answer, "groups"));
}

/* Counts a unit as dealt with. After the last, what is left is merged. */
static void settle(Review *review)
{
    if (--review->pending > 0 || review->over)
        return;
    g_autoptr(GPtrArray) survivors = survivors_of(review);
    if (survivors->len < 2) {
        conclude(review, NULL);
        return;
    }
    g_autofree char *list = ucx_findings_list(survivors);
    g_autofree char *prompt = ucx_text_fill(ucx_embedded_text("review/merge.md"), "findings", list, NULL);
    g_autoptr(cJSON) unit = new_unit(review, "merge", "merge", "review/merge.json", prompt);
    ucx_json_set(unit, "needs", as_needs(review->verified));
    send_unit(review, unit, on_merged, review);
}

static void on_verdict(const UcxResult *result, const cJSON *answer, gpointer data)
{
    const Verifier *verifier = data;
    Review *review = verifier->review;
    if (review->over)
        return;
    if (answer) {
        UcxFinding judged = {0};
        ucx_record_read(ucx_finding_members, &judged, answer);
        verifier->finding->verdict = judged.verdict;
        verifier->finding->severity = judged.severity;
        verifier->finding->evidence = g_steal_pointer(&judged.evidence);
        ucx_record_clear(ucx_finding_members, &judged);
        g_ptr_array_add(review->verified, g_strdup(result->id));
    } else {
        note_error(review, ucx_dispatch_failure(result));
    }
    settle(review);
}

/* A candidate is known by its prompt, so one that two finders raise in the same words is verified once. */
static UcxFinding *verify(const Finder *finder, const UcxFileDiff *change, const cJSON *candidate)
{
    Review *review = finder->part->review;
    gint64 line = ucx_json_int(candidate, "line");
    const char *summary = ucx_json_string(candidate, "summary"),
               *scenario = ucx_json_string(candidate, "failure_scenario");
    g_autofree char *place = g_strdup_printf("%s:%" G_GINT64_FORMAT, change->path, line);
    g_autofree char *near = ucx_excerpt_near(change, line);
    g_autofree char *prompt = ucx_text_fill(ucx_embedded_text("review/verify.md"), "target", review->target, "diff",
                                            near, "place", place, "summary", summary, "scenario", scenario, NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, prompt, -1);
    UcxFinding *finding = g_hash_table_lookup(review->by_hash, hash);
    if (finding && strcmp(finder->lens, finding->lens) < 0) {
        g_free(finding->lens);
        finding->lens = g_strdup(finder->lens);
    }
    if (finding)
        return finding;
    finding = g_new(UcxFinding, 1);
    *finding = (UcxFinding){.severity = UCX_SEVERITY_P2,
                            .file = g_strdup(change->path),
                            .line = line,
                            .summary = g_strdup(summary),
                            .failure_scenario = g_strdup(scenario),
                            .verdict = UCX_VERDICT_UNVERIFIED,
                            .lens = g_strdup(finder->lens)};
    g_autofree char *name = g_strdup_printf("verify.%.*s", HASH_DIGITS, hash);
    g_ptr_array_add(review->candidates, finding);
    g_hash_table_insert(review->by_hash, g_steal_pointer(&hash), finding);
    Verifier *verifier = g_memdup2(&(Verifier){review, finding}, sizeof *verifier);
    g_ptr_array_add(review->verifiers, verifier);
    g_autoptr(cJSON) unit = new_unit(review, "verify", name, "review/verify.json", prompt);
    ucx_json_set(unit, "label", cJSON_CreateString(place));
    /* Which finder came first may differ on resume; the verdict holds for as long as the change is the same. */
    ucx_json_set(unit, "key", cJSON_CreateString(review->hash));
    send_unit(review, unit, on_verdict, verifier);
    return finding;
}

static void take_candidate(const Finder *finder, const char *finder_id, const cJSON *candidate)
{
    Review *review = finder->part->review;
    g_autoptr(GError) error = NULL;
    const UcxFileDiff *change = ucx_excerpt_cited(review->spec.evidence, ucx_json_string(candidate, "file"),
                                                  ucx_json_int(candidate, "line"), &error);
    if (change) {
        UcxFinding *finding = verify(finder, change, candidate);
        if (!g_ptr_array_find(finder->part->found, finding, NULL))
            g_ptr_array_add(finder->part->found, finding);
        return;
    }
    review->dropped++;
    g_ptr_array_add(review->degraded, g_strdup_printf("%s: bad citation: %s", finder_id, error->message));
    if (review->spec.lenient)
        return;
    g_free(review->error);
    review->error = g_strdup_printf(
        "%s: bad citation: %s; give ucx-review --resume either --ref-policy lenient to drop it, or --force %s",
        finder_id, error->message, finder_id);
    conclude(review, NULL);
}

static char *name_in(const Part *part, const char *name)
{
    return part->number ? g_strdup_printf("p%u.%s", part->number, name) : g_strdup(name);
}

static void on_found(const UcxResult *result, const cJSON *answer, gpointer data);

/* `task` says what to look for, and the unit takes `needs`. */
static void send_finder(Part *part, const char *phase, const char *lens, const char *task, cJSON *needs)
{
    Review *review = part->review;
    Finder *finder = g_memdup2(&(Finder){part, g_strdup(lens)}, sizeof *finder);
    g_ptr_array_add(review->finders, finder);
    g_autofree char *most = g_strdup_printf("%d", level_number(review, "candidates"));
    g_autofree char *prompt =
        ucx_text_fill(ucx_embedded_text("review/find.md"), "change", part->opening, "task", task, "most", most, NULL);
    g_autofree char *own = g_str_equal(phase, "find") ? g_strconcat("find.", lens, NULL) : g_strdup(phase);
    g_autofree char *name = name_in(part, own);
    g_autoptr(cJSON) unit = new_unit(review, phase, name, "review/find.json", prompt);
    ucx_json_set(unit, "needs", needs);
    send_unit(review, unit, on_found, finder);
}

static void send_sweep(Part *part)
{
    ucx_findings_sort(part->found);
    g_autofree char *list = ucx_findings_list(part->found);
    g_autofree char *task =
        ucx_text_fill(ucx_embedded_text("review/sweep.md"), "findings", *list ? list : "(none)", NULL);
    send_finder(part, "sweep", "sweep", task, as_needs(part->answered));
}

static void on_found(const UcxResult *result, const cJSON *answer, gpointer data)
{
    const Finder *finder = data;
    Part *part = finder->part;
    Review *review = part->review;
    UCX_EACH_JSON (candidate, ucx_json_get(answer, "candidates"))
        if (!review->over)
            take_candidate(finder, result->id, candidate);
    if (review->over)
        return;
    if (answer)
        g_ptr_array_add(part->answered, g_strdup(result->id));
    else
        note_error(review, ucx_dispatch_failure(result));
    /* After a failure the review must be resumed, which would pay for the sweep again. */
    if (part->finders && --part->finders == 0 && !review->error &&
        g_key_file_has_key(review->levels, review->spec.level, "sweep", NULL))
        send_sweep(part);
    settle(review);
}

/* Sends a finder unless the part has that lens already, or all that the level allows. */
static void add_lens(Part *part, GHashTable *chosen, const char *given, const char *focus, const char *scope_id)
{
    g_autofree char *lower = g_ascii_strdown(given, (gssize)strnlen(given, MAX_LENS_ID));
    const char *id = *lower ? g_strcanon(lower, G_CSET_a_2_z G_CSET_DIGITS "_-", '-') : "other";
    if ((int)part->finders >= level_number(part->review, "lenses") || !g_hash_table_add(chosen, g_strdup(id)))
        return;
    g_autofree char *standard = g_key_file_get_string(part->review->lenses, "lenses", id, NULL);
    g_autofree char *task = g_strdup_printf("Your lens is %s. %s %s", id, standard ? standard : "", focus);
    part->finders++;
    send_finder(part, "find", id, g_strchomp(task), cJSON_CreateString(scope_id));
}

static const char *focus_of(const cJSON *lenses, const char *id)
{
    UCX_EACH_JSON (lens, lenses)
        if (g_str_equal(ucx_json_string(lens, "id"), id))
            return ucx_json_string(lens, "focus");
    return "";
}

static void on_scope(const UcxResult *result, const cJSON *answer, gpointer data)
{
    Part *part = data;
    Review *review = part->review;
    if (review->over)
        return;
    if (answer) {
        const cJSON *lenses = ucx_json_get(answer, "lenses");
        char **summary = &review->summaries[MAX(part->number, 1) - 1];
        g_free(*summary);
        *summary = g_strdup(ucx_json_string(answer, "summary"));
        g_autoptr(GHashTable) chosen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        /* Whatever was chosen, someone looks: no change is called clean unread. */
        add_lens(part, chosen, "correctness", focus_of(lenses, "correctness"), result->id);
        UCX_EACH_JSON (lens, lenses)
            add_lens(part, chosen, ucx_json_string(lens, "id"), ucx_json_string(lens, "focus"), result->id);
    } else {
        note_error(review, ucx_dispatch_failure(result));
    }
    settle(review);
}

static char *list_lenses(const Review *review)
{
    GString *list = g_string_new(NULL);
    g_auto(GStrv) ids = g_key_file_get_keys(review->lenses, "lenses", NULL, NULL);
    UCX_EACH_STRING (id, ids) {
        g_autofree char *focus = g_key_file_get_string(review->lenses, "lenses", id, NULL);
        g_string_append_printf(list, "- %s: %s\n", id, focus);
    }
    return g_string_free(list, FALSE);
}

static void start_part(Review *review, guint place, guint count)
{
    const UcxReviewSpec *spec = &review->spec;
    g_autofree char *which =
        count > 1 ? g_strdup_printf("This is part %u of %u of its diff.\n", place + 1, count) : NULL;
    g_autofree char *focus = spec->focus ? g_strdup_printf("The author asks: %s\n", spec->focus) : NULL;
    Part *part = g_new(Part, 1);
    *part = (Part){.review = review,
                   .number = count > 1 ? place + 1 : 0,
                   .opening = ucx_text_fill(ucx_embedded_text("review/change.md"), "target", review->target, "part",
                                            which, "diff", spec->parts[place], "focus", focus, NULL),
                   .answered = g_ptr_array_new_with_free_func(g_free),
                   .found = g_ptr_array_new()};
    g_ptr_array_add(review->parts, part);
    review->summaries[place] = g_strdup("");
    g_autofree char *lenses = list_lenses(review), *most = g_strdup_printf("%d", level_number(review, "lenses"));
    g_autofree char *prompt = ucx_text_fill(ucx_embedded_text("review/scope.md"), "change", part->opening, "lenses",
                                            lenses, "most", most, NULL);
    g_autofree char *name = name_in(part, "scope");
    g_autoptr(cJSON) unit = new_unit(review, "scope", name, "review/scope.json", prompt);
    send_unit(review, unit, on_scope, part);
}

char *ucx_review_target(const UcxEvidence *evidence)
{
    const char *pattern = ucx_embedded_text(evidence->to ? "review/commit.md" : "review/tree.md");
    return g_strchomp(ucx_text_fill(pattern, "root", evidence->root, "from", evidence->from, "to", evidence->to, NULL));
}

gint64 ucx_review_size(const UcxReviewSpec *spec)
{
    g_autoptr(GKeyFile) levels = ucx_embedded_table("review/levels.ini");
    gint64 finders = g_key_file_get_integer(levels, spec->level, "lenses", NULL);
    return g_strv_length(spec->parts) * (1 + finders + g_key_file_has_key(levels, spec->level, "sweep", NULL));
}

void ucx_review_run(const UcxReviewSpec *spec, UcxDispatch *dispatch, UcxReviewFunc on_done, gpointer data)
{
    guint count = g_strv_length(spec->parts);
    Review *review = g_new(Review, 1);
    *review = (Review){.spec = *spec,
                       .dispatch = dispatch,
                       .on_done = on_done,
                       .data = data,
                       .levels = ucx_embedded_table("review/levels.ini"),
                       .lenses = ucx_embedded_table("review/lenses.ini"),
                       .target = ucx_review_target(spec->evidence),
                       .hash = ucx_evidence_hash(spec->evidence),
                       .parts = g_ptr_array_new_with_free_func(free_part),
                       .finders = g_ptr_array_new_with_free_func(free_finder),
                       .verifiers = g_ptr_array_new_with_free_func(g_free),
                       .candidates = g_ptr_array_new_with_free_func((GDestroyNotify)ucx_finding_free),
                       .by_hash = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       .verified = g_ptr_array_new_with_free_func(g_free),
                       .summaries = g_new0(char *, count + 1),
                       .degraded = g_ptr_array_new_with_free_func(g_free)};
    /* Never dropped: units may still answer after a bad citation has ended it. */
    ucx_dispatch_adopt(dispatch, review, free_review);
    for (guint i = 0; i < count; i++)
        start_part(review, i, count);
}
