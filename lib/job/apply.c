#include "job/apply.h"

#include "base/error.h"
#include "base/lines.h"
#include "base/paths.h"
#include "base/text.h"
#include "store/journal.h"
#include "store/runs.h"
#include "tree/land.h"
#include "tree/origin.h"

#include <stdio.h>
#include <string.h>

enum { FILES_SHOWN = 10, MAX_ERROR_BYTES = 500 };

/* A unit's change: kept in `dir`, or else carried as `patch`. */
typedef struct {
    char *run, *id, *dir;
    GString *patch;
    gboolean passed, interim;
    gboolean superseded; /* the unit was run again */
    gint64 order;
    UcxStanding standing;
    UcxTree *tree; /* that its `dir` lands in; NULL if that cannot be opened */
} Candidate;

typedef struct {
    const UcxApply *apply;
    GPtrArray *candidates;
    GHashTable *trees; /* by root */
    UcxTree *here;     /* the one around the user, once it is needed */
    UcxLander lander;
    guint printed;
    int exit;
} Job;

static void free_candidate(gpointer data)
{
    Candidate *candidate = data;
    g_free(candidate->run);
    g_free(candidate->id);
    g_free(candidate->dir);
    if (candidate->patch)
        g_string_free(candidate->patch, TRUE);
    ucx_standing_clear(&candidate->standing);
    g_free(candidate);
}

static Job new_job(const UcxApply *apply)
{
    return (Job){.apply = apply,
                 .candidates = g_ptr_array_new_with_free_func(free_candidate),
                 .trees = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)ucx_tree_free),
                 .lander = {.dry_run = apply->dry_run}};
}

static void clear_job(Job *job)
{
    g_ptr_array_unref(job->candidates);
    g_hash_table_unref(job->trees);
    ucx_lander_clear(&job->lander);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, clear_job)

static Candidate *add_candidate(Job *job, const char *run, const char *id)
{
    Candidate candidate = {.run = g_strdup(run), .id = g_strdup(id), .order = job->candidates->len};
    g_ptr_array_add(job->candidates, g_memdup2(&candidate, sizeof candidate));
    return job->candidates->pdata[job->candidates->len - 1];
}

static UcxTree *tree_at(Job *job, const char *dir, GError **error)
{
    UcxTree *tree = g_hash_table_lookup(job->trees, dir);
    if (!tree && (tree = ucx_tree_open(dir, error)))
        g_hash_table_insert(job->trees, g_strdup(dir), tree);
    return tree;
}

typedef struct {
    char *run, *id, *status, *reason, *error, *redo;
    GStrv files;
    gint64 changed;
    gboolean dry_run;
} Line;

static void print_text(const Line *line)
{
    g_autoptr(GString) text = g_string_new(NULL);
    gboolean acted = line->changed > 0;
    g_string_printf(text, "%s %s%s", line->id, line->dry_run && acted ? "would be " : "", line->status);
    if (line->error)
        g_string_append_printf(text, ": %s", line->error);
    gint64 shown = 0;
    UCX_EACH_STRING (file, line->files)
        g_string_append_printf(text, "%s%s", shown++ ? ", " : ": ", file);
    if (line->changed > shown)
        g_string_append_printf(text, " and %d more", (int)(line->changed - shown));
    if (line->redo)
        g_string_append_printf(text, "; to redo: ucx-apply %s %s", line->run, line->id);
    g_autofree char *safe = ucx_text_line(text->str, G_MAXINT);
    puts(safe);
}

static void print_line(Job *job, const Candidate *candidate, Line line)
{
    static const UcxMember members[] = {
        UCX_MEMBER(Line, run, TEXT),     UCX_MEMBER(Line, id, TEXT),
        UCX_MEMBER(Line, status, TEXT),  UCX_MEMBER(Line, reason, TEXT),
        UCX_MEMBER(Line, error, TEXT),   UCX_MEMBER(Line, files, LIST),
        UCX_MEMBER(Line, changed, INT),  UCX_MEMBER(Line, redo, TEXT),
        UCX_MEMBER(Line, dry_run, BOOL), UCX_MEMBERS_END,
    };
    line.run = candidate->run;
    line.id = candidate->id;
    line.dry_run = job->apply->dry_run;
    job->printed++;
    job->exit |= line.error ? UCX_EXIT_FAILED : UCX_EXIT_OK;
    if (job->apply->brief) {
        print_text(&line);
        return;
    }
    g_autoptr(cJSON) record = ucx_record_write(members, &line, ucx_record_new("apply"));
    ucx_json_print_line(record);
}

static void print_failure(Job *job, const Candidate *candidate, const GError *error)
{
    g_autofree char *message = ucx_text_line(error->message, MAX_ERROR_BYTES);
    char *reason = error->domain != UCX_TREE_ERROR     ? "invalid"
                   : error->code == UCX_TREE_PROTECTED ? "protected"
                                                       : "conflict";
    print_line(job, candidate, (Line){.status = "failed", .reason = reason, .error = message});
}

/* Every file of an in-place unit is listed, as some may be others' work. */
static void print_success(Job *job, const Candidate *candidate)
{
    const UcxApply *apply = job->apply;
    GStrv files = job->lander.files;
    gboolean in_place = candidate->standing.in_place;
    guint count = files ? g_strv_length(files) : 0,
          shown = in_place || apply->dry_run ? count : MIN(count, FILES_SHOWN);
    g_autofree char **some = g_new0(char *, shown + 1);
    for (guint i = 0; i < shown; i++)
        some[i] = files[i];
    g_autofree char *redo = count && in_place && apply->undo && !apply->dry_run
                                ? g_build_filename(candidate->dir, UCX_FILE_REDO, NULL)
                                : NULL;
    char *status = !count ? "unchanged" : apply->undo ? "undone" : "landed";
    print_line(job, candidate, (Line){.status = status, .files = count ? some : NULL, .changed = count, .redo = redo});
}

static void explain_no_tree(Job *job, const char *root, GError **error)
{
    const UcxTree *tree = g_file_test(root, G_FILE_TEST_IS_DIR) ? tree_at(job, root, error) : NULL;
    if (tree)
        ucx_fail(error, UCX_EXIT_FAILED, "%s is now part of the repository %s", root, ucx_tree_root(tree));
    else if (!*error)
        ucx_fail(error, UCX_EXIT_FAILED, "%s is gone; if it has moved, name its new place with -C DIR", root);
}

static void carry_out(Job *job, const Candidate *candidate, gboolean named)
{
    g_autoptr(GError) error = NULL;
    job->lander.anywhere = job->apply->force;
    if (candidate->patch)
        ucx_lander_patch(&job->lander, job->here, candidate->patch, job->apply->undo, &error);
    else if (candidate->tree)
        (job->apply->undo ? ucx_lander_undo : ucx_lander_land)(&job->lander, candidate->tree, candidate->dir, &error);
    else
        explain_no_tree(job, candidate->standing.root, &error);
    if (error)
        print_failure(job, candidate, error);
    else if (named || job->lander.files || job->apply->undo || !candidate->standing.landed)
        print_success(job, candidate);
}

static const Candidate *carrier_of(const Job *job, const Candidate *candidate)
{
    for (guint i = 0; i < job->candidates->len; i++) {
        const Candidate *other = job->candidates->pdata[i];
        if (g_strcmp0(other->dir, candidate->standing.carrier) == 0)
            return other;
    }
    return candidate;
}

static void undo(Job *job, const Candidate *candidate, gboolean named)
{
    const UcxStanding *standing = &candidate->standing;
    g_autofree char *why_not = NULL;
    if (standing->carrier) {
        const char *carrier = carrier_of(job, candidate)->id;
        if (!named || ucx_list_has(job->apply->units, carrier))
            return;
        why_not = g_strdup_printf("it landed as part of %s; undo that", carrier);
    } else if (standing->in_place && standing->landed && !named) {
        why_not = g_strdup_printf("it ran in place, so its patch may hold others' edits too; see them with: ucx-apply "
                                  "--undo --dry-run %s %s",
                                  candidate->run, candidate->id);
    }
    if (why_not)
        print_line(job, candidate, (Line){.status = "skipped", .error = why_not});
    else if (standing->landed || (standing->root && !candidate->tree) ||
             (candidate->patch && (named || (candidate->passed && !candidate->interim))))
        carry_out(job, candidate, named);
    else if (named && !candidate->superseded)
        print_line(job, candidate, (Line){.status = "unchanged"});
}

static void land(Job *job, const Candidate *candidate, gboolean named)
{
    if (candidate->superseded || (!named && (!candidate->passed || candidate->interim)))
        return;
    if (candidate->patch || candidate->standing.root)
        carry_out(job, candidate, named);
    else if (named)
        print_line(job, candidate, (Line){.status = "unchanged"});
}

static gboolean check_names(const Job *job, GError **error)
{
    const UcxApply *apply = job->apply;
    if (apply->force && !apply->units[0])
        return ucx_fail(error, UCX_EXIT_USAGE, "--force needs the units by name");
    UCX_EACH_STRING (id, apply->units) {
        gboolean found = FALSE;
        for (guint i = 0; i < job->candidates->len; i++) {
            const Candidate *candidate = job->candidates->pdata[i];
            if (!g_str_equal(candidate->id, id))
                continue;
            found = TRUE;
            if (!candidate->passed && !candidate->superseded && !apply->undo && !apply->force)
                return ucx_fail(error, UCX_EXIT_USAGE, "unit %s did not pass; add --force to land it anyway", id);
        }
        if (!found)
            return ucx_fail(error, UCX_EXIT_USAGE, "there is no unit \"%s\"; see: ucx-job result", id);
    }
    return TRUE;
}

static int compare(gint64 a, gint64 b)
{
    return (a > b) - (a < b);
}

/* Changes land in the order in which their units ended, and are undone in the reverse of that in which they landed. */
static int in_order(gconstpointer left, gconstpointer right, gpointer data)
{
    const Candidate *a = *(Candidate *const *)left, *b = *(Candidate *const *)right;
    if (!((const UcxApply *)data)->undo)
        return compare(a->order, b->order);
    int by_time = compare(b->standing.landed, a->standing.landed);
    return by_time ? by_time : compare(b->order, a->order);
}

static int finish(Job *job, GError **error)
{
    const UcxApply *apply = job->apply;
    if (!check_names(job, error))
        return UCX_EXIT_USAGE;
    for (guint i = 0; i < job->candidates->len; i++) {
        Candidate *candidate = job->candidates->pdata[i];
        if (candidate->tree)
            ucx_lander_look(&job->lander, candidate->tree, candidate->dir, &candidate->standing);
    }
    g_ptr_array_sort_with_data(job->candidates, in_order, (gpointer)apply);
    for (guint i = 0; i < job->candidates->len; i++) {
        const Candidate *candidate = job->candidates->pdata[i];
        gboolean named = ucx_list_has(apply->units, candidate->id);
        if (named || !apply->units[0])
            (apply->undo ? undo : land)(job, candidate, named);
    }
    if (apply->brief && !job->printed)
        puts(apply->undo ? "nothing to undo" : "nothing to land");
    return job->exit;
}

typedef struct {
    Job *job;
    const char *dir;
    GHashTable *by_number, *by_id; /* the latter has each id's latest */
    gint64 events;
} Reading;

/* A unit that was only kept from landing where it was not meant to has passed. */
static gboolean has_passed(const UcxResult *result)
{
    return result->status == UCX_STATUS_OK ||
           (result->reason == UCX_REASON_CONFLICT && ucx_origin_refused(result->error));
}

/* A unit counts from its start, since a crash may come between its landing and its result. */
static gboolean on_event(const UcxEvent *event, G_GNUC_UNUSED const char *line, gpointer data)
{
    Reading *reading = data;
    if (!event || !event->id || (event->event != UCX_EVENT_UNIT_STARTED && event->event != UCX_EVENT_UNIT_ENDED))
        return TRUE;
    Candidate *candidate = g_hash_table_lookup(reading->by_number, GSIZE_TO_POINTER(event->n));
    if (!candidate) {
        candidate = add_candidate(reading->job, ucx_runs_id(reading->dir), NULL);
        candidate->dir = ucx_runs_unit_dir(reading->dir, event->n);
        g_hash_table_insert(reading->by_number, GSIZE_TO_POINTER(event->n), candidate);
    }
    g_free(candidate->id);
    candidate->id = g_strdup(event->id);
    candidate->passed = has_passed(&event->result);
    candidate->interim = event->result.interim;
    candidate->order = event->result.reused ? candidate->order : reading->events++;
    g_hash_table_insert(reading->by_id, g_strdup(event->id), candidate);
    return TRUE;
}

/* A unit's tree is the one that it ran on: where that was, or around `cwd` if it has moved there. */
static gboolean find_tree(Job *job, Candidate *candidate, const char *cwd, GError **error)
{
    ucx_standing_load(&candidate->standing, candidate->dir);
    const char *root = candidate->standing.root;
    if (!root)
        return TRUE;
    if (!job->here && (cwd || ucx_origin_has_left(candidate->dir, root)))
        job->here = tree_at(job, cwd ? cwd : ".", cwd ? error : NULL);
    if (job->here && ucx_origin_is_of(job->here, candidate->dir, root, cwd != NULL)) {
        candidate->tree = job->here;
        return TRUE;
    }
    if (cwd)
        return job->here &&
               ucx_fail(error, UCX_EXIT_USAGE,
                        "-C is for result lines and for a tree that has moved; this run's is still at %s", root);
    UcxTree *tree = tree_at(job, root, NULL);
    candidate->tree = tree && g_str_equal(ucx_tree_root(tree), root) ? tree : NULL;
    return TRUE;
}

int ucx_apply_run(const UcxApply *apply, const char *run_dir, const char *cwd, GError **error)
{
    g_auto(Job) job = new_job(apply);
    g_autoptr(GHashTable) by_number = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_id = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!ucx_journal_read(run_dir, &(gint64){0}, on_event, &(Reading){&job, run_dir, by_number, by_id, 0}, error))
        return UCX_EXIT_USAGE;
    for (guint i = 0; i < job.candidates->len; i++) {
        Candidate *candidate = job.candidates->pdata[i];
        candidate->superseded = g_hash_table_lookup(by_id, candidate->id) != candidate;
        if (!find_tree(&job, candidate, cwd, error))
            return UCX_EXIT_USAGE;
    }
    return finish(&job, error);
}

typedef struct {
    Job *job;
    guint line;
    GError *error; /* the first */
} Input;

static GString *patch_of(const cJSON *json)
{
    const char *text = ucx_json_string(json, "patch"), *encoded = ucx_json_string(json, "patch_base64");
    if (text || !encoded)
        return text ? g_string_new(text) : NULL;
    gsize length;
    g_autofree guchar *bytes = g_base64_decode(encoded, &length);
    return g_string_new_len((const char *)bytes, length);
}

/* A line's `dir` is used only if it is one of ours, and of this very tree. */
static gboolean add_result(Job *job, const cJSON *json, const UcxResult *result, GError **error)
{
    Candidate *candidate = add_candidate(job, result->run ? result->run : "", result->id ? result->id : "");
    candidate->passed = has_passed(result);
    candidate->interim = result->interim;
    g_autofree char *runs = ucx_path_state("runs", NULL), *dir = ucx_path_real(result->dir ? result->dir : "/", NULL);
    if (ucx_path_below(dir, runs))
        ucx_standing_load(&candidate->standing, dir);
    if (candidate->standing.root && ucx_origin_is_of(job->here, dir, candidate->standing.root, FALSE)) {
        candidate->tree = job->here;
        candidate->dir = g_steal_pointer(&dir);
        return TRUE;
    }
    ucx_standing_clear(&candidate->standing);
    candidate->patch = patch_of(json);
    return candidate->patch || !result->changed || !candidate->passed ||
           ucx_fail(error, UCX_EXIT_USAGE, "the result is of another tree and has no patch; print it with --full");
}

static void on_line(const char *line, gsize length, gpointer data)
{
    Input *input = data;
    input->line++;
    if (input->error || !line[strspn(line, " \t\r")])
        return;
    g_autofree char *text = ucx_text_decode(line, length, "the line", &input->error);
    g_autoptr(cJSON) json = text ? ucx_json_parse(text, -1, &input->error) : NULL;
    g_auto(UcxResult) result = {0};
    if (json && ucx_result_read(&result, json))
        add_result(input->job, json, &result, &input->error);
    else if (json)
        ucx_fail(&input->error, UCX_EXIT_USAGE, "not a result; give the lines that ucx-batch --full prints, or a RUN");
    g_prefix_error(&input->error, "stdin:%u: ", input->line);
}

int ucx_apply_lines(const UcxApply *apply, const char *cwd, GError **error)
{
    g_auto(Job) job = new_job(apply);
    Input input = {.job = &job};
    job.here = tree_at(&job, cwd, error);
    if (!job.here)
        return UCX_EXIT_USAGE;
    gboolean read = ucx_lines_of_file("-", on_line, &input, error);
    g_autoptr(GError) bad_line = input.error;
    if (read && bad_line)
        return ucx_fail(error, UCX_EXIT_USAGE, "%s", bad_line->message);
    return read ? finish(&job, error) : UCX_EXIT_USAGE;
}
