#include "worker/proof.h"

#include "base/paths.h"
#include "base/text.h"
#include "worker/prompt.h"

enum { CANNOT_RUN = 126 };

const char *const ucx_trial_tree_names[] = {"base", "patch", "originals", "tests-alone"};

void ucx_case_forget(UcxCase *proof, UcxTrialTree from)
{
    ucx_guard_clear(&proof->guard);
    for (UcxTrialTree tree = from; tree < UCX_ON_COUNT; tree++) {
        ucx_listing_clear(&proof->files[tree]);
        for (int hidden = FALSE; hidden <= TRUE; hidden++)
            g_clear_pointer(&proof->outcomes[hidden][tree], ucx_outcome_unref);
    }
}

static const char *command_of(const UcxCase *proof, gboolean hidden)
{
    return hidden ? proof->unit->hidden_verify : proof->unit->verify;
}

static gboolean add_tree(UcxCase *proof, UcxTrialTree tree, UcxTree *users, const UcxChange *change, GError **error)
{
    const UcxListing *base = proof->files[UCX_ON_BASE];
    return !change || !base || (proof->files[tree] = ucx_merge_into(users, base, change, UCX_MERGE_LOOSE, error));
}

static void weakened(UcxFailure *failure, const char *why)
{
    *failure = (UcxFailure){.reason = UCX_REASON_TESTS,
                            .cure = UCX_CURE_REPAIR,
                            .error = g_strdup(why),
                            .output = ucx_prompt_sentence("weakened")};
}

static void hold(UcxResult *result, UcxFailure *failure, char *why)
{
    *failure = (UcxFailure){.reason = UCX_REASON_TESTS, .error = g_strconcat("held: ", why, NULL)};
    if (result->held && *result->held)
        return;
    g_strfreev(result->held);
    result->held = g_strdupv((char *[]){why, NULL});
}

/* The unit gives what `spec` lacks. */
static void read_guard(UcxGuard *guard, const UcxUnit *unit, const UcxTree *tree, UcxGuardSpec spec)
{
    const char *below = ucx_path_below(unit->cwd, ucx_tree_root(tree));
    g_autofree char *folder = g_strconcat(below ? below : "", below && *below ? "/" : "", NULL);
    char *own[] = {unit->verify ? unit->verify : unit->hidden_verify, unit->verify ? unit->hidden_verify : NULL, NULL};
    spec.folder = folder;
    spec.commands = spec.commands ? spec.commands : own;
    spec.allowed = ucx_unit_expects_any(unit) ? NULL : unit->expect_files;
    spec.allows_all = unit->edits_tests;
    ucx_guard_read(guard, &spec);
}

gboolean ucx_case_weakens(const UcxUnit *unit, const UcxTree *tree, const UcxChange *change)
{
    g_auto(UcxGuard) guard = {0};
    read_guard(&guard, unit, tree, (UcxGuardSpec){.change = change});
    return guard.weakened != NULL;
}

gboolean ucx_case_guard_rework(const UcxUnit *unit, const UcxTree *tree, const UcxChange *change, char *const *settled,
                               char *gate, UcxResult *result, UcxFailure *failure)
{
    g_autoptr(UcxChange) since = ucx_change_new();
    for (guint i = 0; i < change->len; i++) {
        const UcxEdit *edit = change->pdata[i];
        if (!ucx_list_has(settled, edit->path))
            ucx_change_add(since, edit->path, &edit->before, &edit->after);
    }
    g_auto(UcxGuard) guard = {0};
    read_guard(&guard, unit, tree, (UcxGuardSpec){.change = since, .commands = (char *[]){gate, NULL}});
    g_autofree char *why = g_strdup(guard.weakened);
    UcxGuardRun untried = {0}, passed = {TRUE, &(UcxTestReport){0}};
    UcxGuardRuling ruling =
        why ? UCX_GUARD_WEAKENED : ucx_guard_rule(&guard, untried, passed, untried, &why, &result->held);
    if (ruling == UCX_GUARD_WEAKENED)
        weakened(failure, why);
    else if (ruling == UCX_GUARD_HELD)
        hold(result, failure, why);
    return ruling == UCX_GUARD_PASSED;
}

gboolean ucx_case_open(UcxCase *proof, const UcxWorkdir *workdir, const UcxChange *change, char *const *first,
                       UcxFailure *failure, GError **error)
{
    UcxTree *tree = workdir->shared->tree;
    proof->files[UCX_ON_PATCH] = workdir->workspace ? ucx_workspace_after(workdir->workspace) : NULL;
    if (!change || !ucx_unit_writes(proof->unit))
        return TRUE;
    read_guard(&proof->guard, proof->unit, tree, (UcxGuardSpec){.change = change, .first = first});
    if (proof->guard.weakened)
        weakened(failure, proof->guard.weakened);
    return !proof->guard.weakened && add_tree(proof, UCX_ON_ORIGINALS, tree, proof->guard.originals, error) &&
           add_tree(proof, UCX_ON_TESTS_ALONE, tree, proof->guard.tests_alone, error);
}

/* The patch is checked wherever it is; another tree only if there is one. */
static gboolean needs(const UcxCase *proof, gboolean hidden, UcxTrialTree tree, UcxCaseStep *step)
{
    *step = (UcxCaseStep){hidden, tree};
    return command_of(proof, hidden) && !proof->outcomes[hidden][tree] && (tree == UCX_ON_PATCH || proof->files[tree]);
}

gboolean ucx_case_needs_base(const UcxCase *proof, UcxCaseStep *step)
{
    return needs(proof, FALSE, UCX_ON_BASE, step) || needs(proof, TRUE, UCX_ON_BASE, step);
}

static gboolean is_good(const UcxCase *proof, gboolean hidden, UcxTrialTree tree)
{
    UcxOutcome *const *outcomes = proof->outcomes[hidden];
    return ucx_outcome_is_good(outcomes[tree], outcomes[UCX_ON_BASE], proof->unit->known_failures);
}

static void describe(const UcxOutcome *outcome, gboolean good, UcxResult *result)
{
    g_free(result->verify);
    result->verify = g_strdup(good ? "pass" : "fail");
    result->flaky |= outcome->flaky;
    if (!result->withheld)
        result->withheld = g_strdupv(outcome->withheld);
    if (!good || !result->failing)
        ucx_checks_name_tests(result, outcome->flaky ? outcome->flakes : outcome->report.failing);
}

/* A check that cannot start, or hangs, is the worker's to mend only if it did not do just that before. */
static void blame(const UcxCase *proof, gboolean hidden, UcxFailure *failure)
{
    const UcxOutcome *base = proof->outcomes[hidden][UCX_ON_BASE], *now = proof->outcomes[hidden][UCX_ON_PATCH];
    ucx_failure_copy(failure, &now->failure);
    if (failure->stuck && (base ? base->failure.stuck != failure->stuck : failure->stuck == CANNOT_RUN))
        failure->cure = UCX_CURE_REPAIR;
    if (proof->unit->known_failures && base)
        ucx_checks_blame_new(&now->report, &base->report, failure);
}

static UcxGuardRun run_on(const UcxCase *proof, gboolean hidden, UcxTrialTree tree)
{
    const UcxOutcome *outcome = proof->outcomes[hidden][tree];
    if (!outcome)
        return (UcxGuardRun){0};
    gboolean passed = tree == UCX_ON_BASE ? outcome->passed : is_good(proof, hidden, tree);
    /* A test that was known to fail may not be mended by changing it. */
    UCX_EACH_STRING (test, tree == UCX_ON_ORIGINALS ? outcome->report.failing : NULL)
        passed &= ucx_list_has(proof->outcomes[hidden][UCX_ON_PATCH]->report.failing, test);
    return (UcxGuardRun){passed, &outcome->report};
}

/* A hold goes to `held`, since a later check may yet find worse. */
static void rule(const UcxCase *proof, gboolean hidden, UcxResult *result, UcxFailure *failure, UcxFailure *held)
{
    g_autofree char *why = NULL;
    g_auto(GStrv) lines = NULL;
    UcxGuardRuling ruling =
        ucx_guard_rule(&proof->guard, run_on(proof, hidden, UCX_ON_BASE), run_on(proof, hidden, UCX_ON_PATCH),
                       run_on(proof, hidden, UCX_ON_ORIGINALS), &why, &lines);
    if (ruling == UCX_GUARD_WEAKENED) {
        weakened(failure, why);
    } else if (ruling == UCX_GUARD_HELD && !held->reason) {
        result->held = g_steal_pointer(&lines);
        hold(result, held, why);
    }
}

static gboolean is_fixed(const UcxOutcome *base, const UcxOutcome *now)
{
    return (!base->passed && now->passed) || ucx_outcome_failures(now) < ucx_outcome_failures(base);
}

/* What one run of a flaky check showed may have been chance. */
static gboolean needs_evidence(const UcxCase *proof, UcxCaseStep *step, UcxResult *result)
{
    if (!proof->files[UCX_ON_BASE] || result->flaky)
        return FALSE;
    result->evidence = UCX_EVIDENCE_UNBROKEN;
    for (int hidden = FALSE; hidden <= TRUE; hidden++)
        if (command_of(proof, hidden) &&
            is_fixed(proof->outcomes[hidden][UCX_ON_BASE], proof->outcomes[hidden][UCX_ON_PATCH]))
            result->evidence = UCX_EVIDENCE_FIXED;
    gboolean hidden = !proof->unit->verify;
    if (result->evidence == UCX_EVIDENCE_FIXED)
        return FALSE;
    if (proof->outcomes[hidden][UCX_ON_TESTS_ALONE] && !is_good(proof, hidden, UCX_ON_TESTS_ALONE))
        result->evidence = UCX_EVIDENCE_TESTED;
    return needs(proof, hidden, UCX_ON_TESTS_ALONE, step);
}

static void demand_evidence(const UcxCase *proof, UcxResult *result, UcxFailure *failure)
{
    if (!proof->unit->prove || !ucx_unit_writes(proof->unit) || result->evidence > UCX_EVIDENCE_UNBROKEN)
        return;
    *failure = (UcxFailure){
        .reason = UCX_REASON_TESTS,
        .cure = result->evidence ? UCX_CURE_REPAIR : UCX_CURE_NONE,
        .error = g_strdup(result->evidence ? UCX_ERROR_UNPROVED "the check passes without the change too"
                          : result->flaky  ? UCX_ERROR_UNPROVED "the check is flaky"
                                           : UCX_ERROR_UNPROVED "in place, there is no tree without the change"),
        .output = ucx_prompt_sentence("unproved")};
}

gboolean ucx_case_needs_more(const UcxCase *proof, UcxCaseStep *step, UcxResult *result, UcxFailure *failure)
{
    g_auto(UcxFailure) held = {0};
    ucx_checks_forget(result);
    if (ucx_case_needs_base(proof, step))
        return TRUE;
    for (int hidden = FALSE; hidden <= TRUE && !failure->reason; hidden++) {
        if (!command_of(proof, hidden))
            continue;
        if (needs(proof, hidden, UCX_ON_PATCH, step))
            return TRUE;
        gboolean good = is_good(proof, hidden, UCX_ON_PATCH);
        describe(proof->outcomes[hidden][UCX_ON_PATCH], good, result);
        if (good && needs(proof, hidden, UCX_ON_ORIGINALS, step))
            return TRUE;
        if (good)
            rule(proof, hidden, result, failure, &held);
        else
            blame(proof, hidden, failure);
        if (failure->reason && hidden)
            ucx_checks_conceal(failure);
    }
    if (failure->reason)
        g_clear_pointer(&result->held, g_strfreev);
    else
        ucx_failure_copy(failure, &held);
    if (failure->reason)
        return FALSE;
    if (needs_evidence(proof, step, result))
        return TRUE;
    demand_evidence(proof, result, failure);
    return FALSE;
}
