/*   NAME -> [ASLEEP] -> QUEUED -> LAY -> [SETUP -> READ] -> RUN -> READ -> [CLOSE]
 *                          ^----------- (a doubt, or a port clash) --+
 *
 * ASLEEP waits for another trial of the same check and files. NAME, LAY, READ and CLOSE run on another thread. */
#include "worker/trial.h"

#include "base/file.h"
#include "base/text.h"
#include "worker/causes.h"

#include <string.h>
#include <unistd.h>

enum { PASSES_OF_A_FLAKE = 2, MAX_COMMAND = 200 };

struct UcxTrial {
    UcxTrialSpec spec;
    enum { BLOCKED, ASLEEP, QUEUED, RUNNING } state;
    char *key, *log, *again; /* the last is the log of a run that a doubt asked for */
    UcxWorkdir *workdir;
    UcxCommand *command;
    UcxCommandEnd end; /* it owns the texts */
    UcxOutcome *outcome, *latest;
    GError *error;
    gint64 began;
    guint passes; /* since it failed */
    gboolean stopped, leads, alone, sets_up;
};

static void outcome_clear(gpointer data)
{
    UcxOutcome *outcome = data;
    ucx_test_report_clear(&outcome->report);
    ucx_failure_clear(&outcome->failure);
    g_strfreev(outcome->flakes);
    g_strfreev(outcome->withheld);
    g_free(outcome->log);
}

void ucx_outcome_unref(gpointer outcome)
{
    g_rc_box_release_full(outcome, outcome_clear);
}

gint64 ucx_outcome_failures(const UcxOutcome *outcome)
{
    const UcxTestReport *report = &outcome->report;
    return report->counted ? report->failed : report->failing ? g_strv_length(report->failing) : 0;
}

/* A pipe can swallow the runner's exit code, and so can the code under test. */
static gboolean is_belied(const UcxOutcome *outcome, const UcxOutcome *before)
{
    gint64 failures = ucx_outcome_failures(outcome);
    return failures && before && failures + !before->passed > ucx_outcome_failures(before);
}

gboolean ucx_outcome_is_good(const UcxOutcome *outcome, const UcxOutcome *before, gboolean tolerant)
{
    return (outcome->passed && !is_belied(outcome, before)) ||
           (tolerant && before && !outcome->failure.stuck && ucx_runners_no_worse(&outcome->report, &before->report));
}

static gboolean relink(const char *from, const char *to)
{
    unlink(to);
    return link(from, to) == 0;
}

void ucx_outcome_show(const UcxOutcome *outcome, const char *path)
{
    gsize length;
    g_autofree char *text =
        outcome->log && !relink(outcome->log, path) ? ucx_file_get("/", outcome->log, &length) : NULL;
    if (text)
        ucx_file_put("/", path, text, length, UCX_WRITE_ATOMIC, NULL);
}

static const char *command_of(const UcxTrial *trial)
{
    return trial->spec.hidden ? trial->spec.unit->hidden_verify : trial->spec.unit->verify;
}

static gboolean is_good(const UcxTrial *trial, const UcxOutcome *outcome)
{
    return ucx_outcome_is_good(outcome, trial->spec.before, trial->spec.unit->known_failures);
}

static gboolean is_in_doubt(const UcxTrial *trial)
{
    const UcxOutcome *outcome = trial->outcome;
    return trial->spec.doubts && !outcome->doubted && !outcome->flaky && outcome->failure.cure == UCX_CURE_REPAIR &&
           !is_good(trial, outcome);
}

/* ---- The end ---- */

static void on_named(gpointer data);

static void deliver(gpointer data)
{
    g_autofree UcxTrial *trial = data;
    if (trial->stopped || trial->error)
        g_clear_pointer(&trial->outcome, ucx_outcome_unref);
    else
        ucx_outcome_show(trial->outcome, trial->log);
    unlink(trial->again);
    ucx_listing_clear(&trial->spec.files);
    g_free(trial->key);
    g_free(trial->log);
    g_free(trial->again);
    trial->spec.on_end(trial->outcome, trial->error, trial->spec.data);
}

static void close_workdir(gpointer data)
{
    g_clear_pointer(&((UcxTrial *)data)->workdir, ucx_workdir_close);
}

static void finish(UcxTrial *trial)
{
    UcxShared *shared = trial->spec.shared;
    trial->state = BLOCKED;
    if (trial->leads) {
        GQueue *sleepers = g_hash_table_lookup(shared->trials, trial->key);
        g_hash_table_remove(shared->trials, trial->key);
        for (UcxTrial *sleeper; (sleeper = g_queue_pop_head(sleepers));) {
            sleeper->state = BLOCKED;
            ucx_shared_offload(shared, NULL, on_named, sleeper);
        }
        g_queue_free(sleepers);
    }
    if (trial->workdir && !trial->spec.workdir)
        ucx_shared_offload(shared, close_workdir, deliver, trial);
    else
        deliver(trial);
}

/* Takes `outcome`. */
static void remember(UcxTrial *trial, UcxOutcome *outcome)
{
    UcxShared *shared = trial->spec.shared;
    if (trial->key) {
        g_autofree char *name = g_strdup_printf("%u", ++shared->logs),
                        *kept = g_build_filename(shared->checks, name, NULL);
        if (trial->outcome)
            outcome->log = g_strdup(trial->outcome->log);
        else if (ucx_dir_make(shared->checks, NULL))
            ucx_outcome_show(&(UcxOutcome){.log = trial->log}, outcome->log = g_steal_pointer(&kept));
        g_hash_table_insert(shared->outcomes, g_strdup(trial->key), g_rc_box_acquire(outcome));
    }
    g_clear_pointer(&trial->outcome, ucx_outcome_unref);
    trial->outcome = outcome;
}

/* ---- One run ---- */

static void queue(UcxTrial *trial);
static void run_next(UcxTrial *trial);

static const char *log_of(const UcxTrial *trial)
{
    return trial->outcome ? trial->again : trial->log;
}

static void read_output(gpointer data)
{
    UcxTrial *trial = data;
    const UcxCommandEnd *end = &trial->end;
    UcxOutcome *outcome = trial->latest = g_rc_box_new0(UcxOutcome);
    gsize length = 0;
    g_autofree char *bytes = ucx_file_get("/", log_of(trial), &length);
    g_autofree char *output = bytes && length ? g_utf8_make_valid(bytes, length) : g_strdup(end->tail);
    ucx_runners_read(&outcome->report, output, end->code != 0 || end->timed_out);
    const char *what = trial->sets_up ? "setup" : trial->spec.hidden ? "hidden_verify" : "verify";
    gboolean passed_before = trial->spec.before && trial->spec.before->passed;
    outcome->passed = ucx_checks_command(trial->workdir, what, end, &outcome->report, passed_before, &outcome->failure);
    if (outcome->passed && ucx_outcome_failures(outcome)) {
        ucx_test_report_clear(&outcome->report);
        ucx_runners_read(&outcome->report, output, TRUE);
        outcome->failure =
            (UcxFailure){.reason = UCX_REASON_VERIFY,
                         .cure = UCX_CURE_REPAIR,
                         .output = g_strdup(outcome->report.excerpt),
                         .error = g_strconcat(what, " exited with 0, but tests failed: ", outcome->report.cause, NULL)};
    }
    outcome->withheld = ucx_causes_all_withheld(trial->workdir, end->tail, outcome->passed);
    if (trial->sets_up && outcome->passed && ucx_workspace_did_setup(trial->workdir->workspace, &trial->error))
        ucx_workdir_refresh(trial->workdir);
}

static void tell(const UcxTrial *trial, const UcxOutcome *outcome)
{
    g_autofree char *command = ucx_text_line(trial->spec.hidden ? "hidden_verify" : command_of(trial), MAX_COMMAND);
    trial->spec.shared->ran++;
    ucx_shared_tell(trial->spec.shared,
                    &(UcxEvent){.event = UCX_EVENT_CHECK_RAN,
                                .id = (char *)trial->spec.id,
                                .status = outcome->passed ? UCX_STATUS_OK : UCX_STATUS_FAILED,
                                .text = command,
                                .source = (char *)trial->spec.tree,
                                .ms = (g_get_monotonic_time() - trial->began) / G_TIME_SPAN_MILLISECOND});
}

/* Takes the outcome of a run. Returns whether there is to be another. */
static gboolean weigh(UcxTrial *trial, UcxOutcome *outcome)
{
    const char *output = outcome->failure.output;
    /* Checks that share the host's network can take each other's ports. */
    gboolean clashed = trial->spec.unit->network && !trial->alone && output && ucx_causes_port_clash(output);
    if (clashed) {
        trial->alone = TRUE;
    } else if (trial->outcome && !is_good(trial, outcome)) {
        trial->outcome->doubted = TRUE;
    } else if (!trial->outcome || ++trial->passes == PASSES_OF_A_FLAKE) {
        outcome->flaky = trial->outcome != NULL;
        outcome->flakes = trial->outcome ? g_strdupv(trial->outcome->report.failing) : NULL;
        remember(trial, g_rc_box_acquire(outcome));
    }
    ucx_outcome_unref(outcome);
    return clashed || is_in_doubt(trial);
}

static void on_read(gpointer data)
{
    UcxTrial *trial = data;
    UcxOutcome *outcome = g_steal_pointer(&trial->latest);
    g_free((char *)trial->end.refusal);
    g_free((char *)trial->end.tail);
    if (trial->stopped || trial->error || (trial->sets_up && outcome->passed)) {
        ucx_outcome_unref(outcome);
        run_next(trial);
        return;
    }
    tell(trial, outcome);
    ucx_shared_checked(trial->spec.shared);
    if (weigh(trial, outcome))
        queue(trial);
    else
        finish(trial);
}

static void on_command_end(const UcxCommandEnd *end, gpointer data)
{
    UcxTrial *trial = data;
    trial->state = BLOCKED;
    trial->end = (UcxCommandEnd){end->code, end->timed_out, g_strdup(end->refusal), g_strdup(end->tail)};
    ucx_shared_offload(trial->spec.shared, read_output, on_read, trial);
}

static void run_next(UcxTrial *trial)
{
    if (trial->stopped || trial->error) {
        ucx_shared_checked(trial->spec.shared);
        finish(trial);
        return;
    }
    const UcxWorkspace *workspace = trial->workdir->workspace;
    trial->sets_up = workspace && ucx_workspace_needs_setup(workspace);
    trial->state = RUNNING;
    trial->command = ucx_workdir_run(trial->workdir, trial->sets_up ? trial->spec.unit->setup : command_of(trial),
                                     log_of(trial), on_command_end, trial);
}

static void on_laid(gpointer data)
{
    run_next(data);
}

static void lay(gpointer data)
{
    UcxTrial *trial = data;
    const UcxTrialSpec *spec = &trial->spec;
    g_autofree char *dir = g_path_get_dirname(trial->log);
    UcxOrder order = {.kind = UCX_ORDER_CHECK, .dir = dir, .since = 1}; /* any recent walk of the tree will do */
    if (!trial->workdir)
        trial->workdir = ucx_workdir_open(spec->shared, spec->unit, spec->profile, &order,
                                          (UcxWorkspaceSpec){.files = spec->files}, &trial->error);
    if (!trial->workdir)
        return;
    if (trial->workdir->workspace)
        ucx_workspace_ready_check(trial->workdir->workspace, spec->files, &trial->error);
    ucx_workdir_refresh(trial->workdir);
}

static void on_turn(gpointer data)
{
    UcxTrial *trial = data;
    trial->state = BLOCKED;
    trial->began = g_get_monotonic_time();
    ucx_shared_offload(trial->spec.shared, lay, on_laid, trial);
}

static void queue(UcxTrial *trial)
{
    trial->state = QUEUED;
    ucx_shared_queue_check(trial->spec.shared, trial->alone, on_turn, trial);
}

/* ---- The start ---- */

static void add_text(GChecksum *sum, const char *text)
{
    g_checksum_update(sum, (const guchar *)text, strlen(text) + 1);
}

static void name(gpointer data)
{
    UcxTrial *trial = data;
    const UcxListing *files = trial->spec.files;
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    add_text(sum, command_of(trial));
    g_autofree char *conditions = ucx_unit_conditions(trial->spec.unit);
    add_text(sum, conditions);
    for (guint i = 0; i < files->len; i++) {
        const UcxFileEntry *entry = files->pdata[i];
        add_text(sum, entry->path);
        g_checksum_update(sum, (const guchar *)&entry->mode, sizeof entry->mode);
        g_checksum_update(sum, entry->id.id, GIT_OID_RAWSZ);
    }
    trial->key = g_strdup_printf("%d %s", g_atomic_int_get(&trial->spec.shared->era), g_checksum_get_string(sum));
}

static void on_named(gpointer data)
{
    UcxTrial *trial = data;
    UcxShared *shared = trial->spec.shared;
    GQueue *sleepers = trial->key && !trial->stopped ? g_hash_table_lookup(shared->trials, trial->key) : NULL;
    if (sleepers) {
        trial->state = ASLEEP;
        g_queue_push_tail(sleepers, trial);
        return;
    }
    UcxOutcome *known = trial->key && !trial->spec.anew ? g_hash_table_lookup(shared->outcomes, trial->key) : NULL;
    trial->outcome = known ? g_rc_box_acquire(known) : NULL;
    if (trial->stopped || (known && !is_in_doubt(trial))) {
        finish(trial);
        return;
    }
    trial->leads = trial->key != NULL;
    if (trial->leads)
        g_hash_table_insert(shared->trials, trial->key, g_queue_new());
    queue(trial);
}

UcxTrial *ucx_trial_start(const UcxTrialSpec *spec)
{
    UcxTrial *trial = g_new(UcxTrial, 1);
    *trial = (UcxTrial){.spec = *spec,
                        .workdir = spec->workdir,
                        .log = g_strdup(spec->log),
                        .again = g_strconcat(spec->log, ".again", NULL)};
    if (spec->files)
        g_ptr_array_ref(spec->files);
    ucx_shared_offload(spec->shared, spec->files ? name : NULL, on_named, trial);
    return trial;
}

void ucx_trial_stop(UcxTrial *trial)
{
    trial->stopped = TRUE;
    if (trial->state == RUNNING) {
        ucx_command_stop(trial->command);
    } else if (trial->state == ASLEEP) {
        g_queue_remove(g_hash_table_lookup(trial->spec.shared->trials, trial->key), trial);
        finish(trial);
    } else if (trial->state == QUEUED) {
        ucx_shared_unqueue_check(trial->spec.shared, trial);
        finish(trial);
    }
}
