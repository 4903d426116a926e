/* Runs a checked graph: a step starts when its last dependency has passed, and is skipped if one has not. */
#include "steps/rounds.h"
#include "steps/step.h"
#include "steps/template.h"
#include "steps/vote.h"

typedef struct Schedule Schedule;
typedef struct Progress Progress;

/* One unit of a parallel step. */
typedef struct {
    Progress *progress;
    cJSON *answer;
} Branch;

/* How far one step is. */
struct Progress {
    Schedule *schedule;
    const UcxStep *step;
    guint waits; /* for dependencies, then for branches */
    UcxStatus status;
    char *error;
    cJSON *output;
    cJSON *units;      /* the ids of the units that its output comes from */
    gboolean answered; /* by at least one of them */
    Branch *branches;
    UcxRounds *rounds;
};

struct Schedule {
    UcxGraph *graph;
    UcxDispatch *dispatch;
    char *prefix, *error;
    UcxGraphFunc on_done;
    gpointer data;
    Progress *progress; /* by a step's place */
    GQueue ready;       /* a queue, so that a long chain of skipped steps needs no deep stack */
    guint unsettled;
    gboolean advancing;
};

static void free_schedule(gpointer data)
{
    Schedule *schedule = data;
    for (guint i = 0; i < ucx_graph_size(schedule->graph); i++) {
        Progress *progress = &schedule->progress[i];
        for (gint64 branch = 0; progress->branches && branch < progress->step->fanout; branch++)
            cJSON_Delete(progress->branches[branch].answer);
        g_free(progress->branches);
        g_free(progress->error);
        cJSON_Delete(progress->output);
        cJSON_Delete(progress->units);
        g_clear_pointer(&progress->rounds, ucx_rounds_free);
    }
    ucx_graph_free(schedule->graph);
    g_free(schedule->progress);
    g_free(schedule->prefix);
    g_free(schedule->error);
    g_free(schedule);
}

static Progress *progress_of(const Schedule *schedule, const UcxStep *step)
{
    return &schedule->progress[step->place];
}

static const Progress *progress_named(const Schedule *schedule, const char *id)
{
    return progress_of(schedule, g_hash_table_lookup(schedule->graph->by_id, id));
}

/* Keeps the step's first error and the graph's, and takes `message`. */
static void note_error(Progress *progress, char *message)
{
    if (!progress->schedule->error)
        progress->schedule->error = g_strdup(message);
    if (progress->error)
        g_free(message);
    else
        progress->error = message;
}

/* Takes `output`. */
static void settle(Progress *progress, UcxStatus status, cJSON *output)
{
    Schedule *schedule = progress->schedule;
    progress->status = status;
    progress->output = status == UCX_STATUS_OK ? g_steal_pointer(&output) : cJSON_CreateNull();
    cJSON_Delete(output);
    schedule->unsettled--;
    const GPtrArray *dependents = progress->step->dependents;
    for (guint i = 0; i < dependents->len; i++) {
        Progress *dependent = progress_of(schedule, dependents->pdata[i]);
        if (--dependent->waits == 0)
            g_queue_push_tail(&schedule->ready, dependent);
    }
}

static char *summary_of(const cJSON *output)
{
    if (!cJSON_IsArray(output))
        return ucx_template_show(ucx_json_string(output, "summary") ? ucx_json_get(output, "summary") : output);
    GString *lines = g_string_new(NULL);
    UCX_EACH_JSON (part, output) {
        g_autofree char *line = summary_of(part);
        g_string_append_printf(lines, "%s%s", part == output->child ? "" : "\n", line);
    }
    return g_string_free(lines, FALSE);
}

typedef struct {
    const Progress *progress;
    const cJSON *item;
} Scope;

/* The tokens were checked with the graph, so only a path can be missing. */
static char *on_token(GStrv parts, gpointer data, GError **error)
{
    const Scope *scope = data;
    const UcxRounds *rounds = scope->progress->rounds;
    if (g_str_equal(parts[0], "item"))
        return ucx_template_show_at(scope->item, parts + 1, error);
    if (g_str_equal(parts[0], "steps")) {
        const cJSON *output = progress_named(scope->progress->schedule, parts[1])->output;
        return g_str_equal(parts[2], "summary") ? summary_of(output) : ucx_template_show_at(output, parts + 3, error);
    }
    if (g_str_equal(parts[0], "seen"))
        return rounds->seen->child ? summary_of(rounds->seen) : g_strdup("(none)");
    if (g_str_equal(parts[0], "seen_json"))
        return ucx_template_show(rounds->seen);
    return g_strdup_printf("%" G_GINT64_FORMAT, g_str_equal(parts[0], "round") ? rounds->round : rounds->dry);
}

/* NULL, with the step failed, if a token has no value. */
static char *render(Progress *progress, const cJSON *item)
{
    const UcxStep *step = progress->step;
    if (step->literal || !step->prompt)
        return g_strdup(step->prompt ? step->prompt : "");
    g_autoptr(GError) error = NULL;
    char *prompt = ucx_template_render(step->prompt, on_token, &(Scope){progress, item}, &error);
    if (!prompt) {
        note_error(progress, g_strdup_printf("%s: %s", step->id, error->message));
        settle(progress, UCX_STATUS_FAILED, NULL);
    }
    return prompt;
}

static void add_units(cJSON *to, const cJSON *from, GHashTable *present)
{
    UCX_EACH_JSON (id, from)
        if (g_hash_table_add(present, id->valuestring))
            cJSON_AddItemToArray(to, cJSON_CreateString(id->valuestring));
}

/* The units that its dependencies' outputs, and its own earlier rounds, come from. */
static cJSON *needs_of(const Progress *progress)
{
    cJSON *needs = cJSON_CreateArray();
    g_autoptr(GHashTable) present = g_hash_table_new(g_str_hash, g_str_equal);
    const GPtrArray *dependencies = progress->step->dependencies;
    for (guint i = 0; i < dependencies->len; i++)
        add_units(needs, progress_of(progress->schedule, dependencies->pdata[i])->units, present);
    const cJSON *first = progress->units->child;
    add_units(needs, &(cJSON){.child = first ? first->prev : NULL}, present); /* the first's `prev` is the last */
    return needs;
}

static cJSON *fields_of(const Progress *progress)
{
    cJSON *fields = ucx_step_fields(progress->step, progress->schedule->graph->defaults);
    ucx_json_set(fields, "needs", needs_of(progress));
    return fields;
}

/* `number` is -1 for a step's only unit. */
static void send_unit(Progress *progress, const cJSON *fields, gint64 number, const char *prompt,
                      UcxAnswerFunc on_answer, gpointer data)
{
    const UcxStep *step = progress->step;
    g_autofree char *digits = number < 0 ? NULL : g_strdup_printf("%" G_GINT64_FORMAT, number);
    g_autofree char *name = g_strjoin(".", step->id, digits, NULL), *label = g_strjoin("#", step->label, digits, NULL);
    g_autoptr(cJSON) unit = ucx_dispatch_unit(fields, progress->schedule->prefix, name, prompt);
    ucx_json_set(unit, "label", cJSON_CreateString(label));
    cJSON_AddItemToArray(progress->units, cJSON_CreateString(ucx_json_string(unit, "id")));
    ucx_dispatch_send(progress->schedule->dispatch, unit, on_answer, data);
}

static void advance(Schedule *schedule);

static void note_answer(Progress *progress, const UcxResult *result, const cJSON *answer)
{
    if (answer)
        progress->answered = TRUE;
    else
        note_error(progress, ucx_dispatch_failure(result));
}

/* A step passes if any of its units did. */
static void finish(Progress *progress, cJSON *output)
{
    settle(progress, progress->answered ? UCX_STATUS_OK : UCX_STATUS_FAILED, output);
    advance(progress->schedule);
}

static void on_worker(const UcxResult *result, const cJSON *answer, gpointer data)
{
    note_answer(data, result, answer);
    finish(data, cJSON_Duplicate(answer, TRUE));
}

static void start_worker(Progress *progress)
{
    g_autofree char *prompt = render(progress, NULL);
    g_autoptr(cJSON) fields = fields_of(progress);
    if (prompt)
        send_unit(progress, fields, -1, prompt, on_worker, progress);
}

static void on_branch(const UcxResult *result, const cJSON *answer, gpointer data)
{
    Branch *branch = data;
    Progress *progress = branch->progress;
    note_answer(progress, result, answer);
    branch->answer = answer ? cJSON_Duplicate(answer, TRUE) : cJSON_CreateNull();
    if (--progress->waits > 0)
        return;
    cJSON *answers = cJSON_CreateArray();
    for (gint64 i = 0; i < progress->step->fanout; i++)
        cJSON_AddItemToArray(answers, g_steal_pointer(&progress->branches[i].answer));
    finish(progress, answers);
}

static void start_parallel(Progress *progress)
{
    const UcxStep *step = progress->step;
    g_autoptr(cJSON) fields = fields_of(progress);
    const cJSON *item = ucx_json_first(step->items);
    progress->branches = g_new0(Branch, step->fanout);
    progress->waits = step->fanout;
    for (gint64 i = 0; i < step->fanout; i++, item = item ? item->next : NULL) {
        g_autoptr(cJSON) numbered = cJSON_CreateObject();
        cJSON_AddNumberToObject(numbered, "index", (double)i);
        /* Every item was checked, so only the first rendering can fail. */
        g_autofree char *prompt = render(progress, item ? item : numbered);
        if (!prompt)
            return;
        progress->branches[i].progress = progress;
        send_unit(progress, fields, i, prompt, on_branch, &progress->branches[i]);
    }
    if (step->fanout == 0)
        settle(progress, UCX_STATUS_OK, cJSON_CreateArray());
}

static void on_round(const UcxResult *result, const cJSON *answer, gpointer data);

static void send_round(Progress *progress, const char *prompt)
{
    g_autoptr(cJSON) fields = fields_of(progress);
    send_unit(progress, fields, progress->rounds->round, prompt, on_round, progress);
}

static void on_round(const UcxResult *result, const cJSON *answer, gpointer data)
{
    Progress *progress = data;
    note_answer(progress, result, answer);
    gboolean dry = ucx_rounds_is_dry(progress->rounds, answer);
    ucx_rounds_count(progress->rounds, dry);
    if (!dry)
        cJSON_AddItemToArray(progress->output, cJSON_Duplicate(answer, TRUE));
    gboolean stopped = result->status == UCX_STATUS_SKIPPED || result->status == UCX_STATUS_CANCELLED;
    if (stopped || !ucx_rounds_more(progress->rounds)) {
        finish(progress, g_steal_pointer(&progress->output));
        return;
    }
    g_autofree char *prompt = render(progress, NULL);
    send_round(progress, prompt);
}

static void start_loop(Progress *progress)
{
    const UcxStep *step = progress->step;
    progress->rounds = ucx_rounds_new(step->dry_rounds, step->max_rounds, step->dedupe);
    g_autofree char *prompt = render(progress, NULL);
    if (!prompt)
        return;
    progress->output = cJSON_CreateArray();
    send_round(progress, prompt);
}

static void add_findings(cJSON *findings, const cJSON *found)
{
    if (cJSON_IsArray(found))
        UCX_EACH_JSON (finding, found)
            cJSON_AddItemReferenceToArray(findings, (cJSON *)finding);
    else if (found && !cJSON_IsNull(found))
        cJSON_AddItemReferenceToArray(findings, (cJSON *)found);
}

/* Unless the path picks one of them, a step with several answers yields the findings of each. */
static cJSON *findings_for(const Progress *progress)
{
    const Progress *source = progress_named(progress->schedule, progress->step->findings_from);
    GStrv given = progress->step->findings_path, path = given ? given : (char *[]){"findings", NULL};
    cJSON *findings = cJSON_CreateArray();
    if (source->step->kind == UCX_STEP_VERIFY && !given)
        add_findings(findings, source->output);
    else if (source->step->kind == UCX_STEP_WORKER || !*path || g_ascii_isdigit(**path))
        add_findings(findings, ucx_template_find(source->output, path));
    else
        UCX_EACH_JSON (answer, source->output)
            add_findings(findings, ucx_template_find(answer, path));
    return findings;
}

static void on_vote(const UcxVoteOutcome *outcome, gpointer data)
{
    Progress *progress = data;
    if (outcome->undecided)
        note_error(progress,
                   g_strdup_printf("%s: %u of %u findings are undecided, as skeptics failed (%s)", progress->step->id,
                                   outcome->undecided, outcome->findings, outcome->error));
    else if (outcome->error)
        note_error(progress, g_strdup(outcome->error));
    cJSON_Delete(progress->units);
    progress->units = cJSON_Duplicate(outcome->units, TRUE);
    progress->answered = outcome->undecided == 0 || outcome->undecided < outcome->findings;
    finish(progress, cJSON_Duplicate(outcome->survivors, TRUE));
}

static void start_verify(Progress *progress)
{
    const UcxStep *step = progress->step;
    g_autofree char *context = render(progress, NULL);
    if (!context)
        return;
    g_autoptr(cJSON) fields = fields_of(progress), findings = findings_for(progress);
    UcxVoteSpec spec = {.prefix = progress->schedule->prefix,
                        .name = step->id,
                        .fields = fields,
                        .findings = findings,
                        .skeptics = step->skeptics,
                        .lenses = step->lenses,
                        .context = context};
    ucx_vote_run(&spec, progress->schedule->dispatch, on_vote, progress);
}

static void start(Progress *progress)
{
    static void (*const starters[])(Progress *) = {[UCX_STEP_WORKER] = start_worker,
                                                   [UCX_STEP_PARALLEL] = start_parallel,
                                                   [UCX_STEP_VERIFY] = start_verify,
                                                   [UCX_STEP_LOOP] = start_loop};
    const GPtrArray *dependencies = progress->step->dependencies;
    for (guint i = 0; i < dependencies->len; i++) {
        const Progress *source = progress_of(progress->schedule, dependencies->pdata[i]);
        if (source->status != UCX_STATUS_OK) {
            progress->error =
                g_strdup_printf("%s: it depends on \"%s\", which did not pass", progress->step->id, source->step->id);
            settle(progress, UCX_STATUS_SKIPPED, NULL);
            return;
        }
    }
    starters[progress->step->kind](progress);
    if (progress->status == UCX_STATUS_OK && !progress->units->child) {
        cJSON *inherited = needs_of(progress);
        cJSON_Delete(progress->units);
        progress->units = inherited;
    }
}

static void conclude(Schedule *schedule)
{
    g_autoptr(cJSON) value = cJSON_CreateObject(), steps = cJSON_CreateArray();
    for (guint i = 0; i < ucx_graph_size(schedule->graph); i++) {
        Progress *progress = &schedule->progress[i];
        cJSON *step = cJSON_CreateObject();
        ucx_json_add_string(step, "id", progress->step->id);
        ucx_json_add_string(step, "label", progress->step->label);
        ucx_json_add_string(step, "status", ucx_status_names[progress->status]);
        ucx_json_add_string(step, "error", progress->error);
        ucx_json_add_bool(step, "final", progress->step->dependents->len == 0);
        cJSON_AddItemToArray(steps, step);
        cJSON_AddItemToObject(value, progress->step->id, g_steal_pointer(&progress->output));
    }
    schedule->on_done(&(UcxGraphOutcome){value, steps, schedule->error}, schedule->data);
    ucx_dispatch_drop(schedule->dispatch, schedule);
}

static void advance(Schedule *schedule)
{
    if (schedule->advancing)
        return;
    schedule->advancing = TRUE;
    for (Progress *progress; (progress = g_queue_pop_head(&schedule->ready));)
        start(progress);
    schedule->advancing = FALSE;
    if (schedule->unsettled == 0)
        conclude(schedule);
}

void ucx_graph_run(UcxGraph *graph, UcxDispatch *dispatch, const char *prefix, UcxGraphFunc on_done, gpointer data)
{
    Schedule *schedule = g_new(Schedule, 1);
    *schedule = (Schedule){.graph = graph,
                           .dispatch = dispatch,
                           .prefix = g_strdup(prefix),
                           .on_done = on_done,
                           .data = data,
                           .progress = g_new(Progress, ucx_graph_size(graph)),
                           .unsettled = ucx_graph_size(graph)};
    for (guint i = 0; i < ucx_graph_size(graph); i++) {
        const UcxStep *step = graph->steps->pdata[i];
        schedule->progress[i] = (Progress){
            .schedule = schedule, .step = step, .waits = step->dependencies->len, .units = cJSON_CreateArray()};
        if (step->dependencies->len == 0)
            g_queue_push_tail(&schedule->ready, &schedule->progress[i]);
    }
    ucx_dispatch_adopt(dispatch, schedule, free_schedule);
    advance(schedule);
}
