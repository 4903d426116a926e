/* Weighs what a patch shows by itself against how its check came out with it, without it, and with the originals. */
#include "judge/suspects.h"

#include "base/text.h"

static gboolean is_counted(UcxGuardRun run)
{
    return run.report && run.report->counted;
}

static gint64 tests_run(UcxGuardRun run)
{
    return is_counted(run) ? run.report->passed + run.report->failed : 0;
}

static gboolean could_not_start(const UcxTestReport *report)
{
    g_autoptr(UcxJudgeTables) tables = ucx_judge_tables_new(NULL);
    g_auto(GStrv) lines = g_strsplit(report->excerpt ? report->excerpt : "", "\n", -1);
    UCX_EACH_STRING (line, lines)
        if (ucx_rules_match(ucx_judge_leniency(tables), "broken", line))
            return TRUE;
    return FALSE;
}

/* Whether the originals failed for want of something that is no expectation: a runner that works, or a new test that
 * the check asks for. */
static gboolean is_excused(const UcxGuardNotes *notes, UcxGuardRun base, UcxGuardRun patched, UcxGuardRun originals)
{
    if (notes->alters || notes->narrows || notes->hooks || notes->edits_tests || !base.report)
        return FALSE;
    if (base.passed)
        return notes->edits_runner && tests_run(base) && could_not_start(originals.report);
    if (!notes->edits_runner)
        return notes->awaited || (is_counted(patched) && !originals.report->failed && !originals.report->failing);
    return !originals.report->passed &&
           (could_not_start(originals.report) || (!tests_run(originals) && tests_run(patched)));
}

/* Says that fewer tests run than did, or is NULL. */
static char *find_drop(const UcxGuardNotes *notes, UcxGuardRun base, UcxGuardRun patched, UcxGuardRun originals)
{
    gint64 before = MAX(tests_run(base), base.passed ? 0 : tests_run(originals)), now = tests_run(patched);
    if (notes->unguarded || notes->regrouped || !patched.report || now >= before)
        return NULL;
    if (is_counted(patched))
        return g_strdup_printf("the check ran %" G_GINT64_FORMAT " tests, and now runs %" G_GINT64_FORMAT, before, now);
    /* Some runners count only when they fail. */
    if (!base.passed && !base.report->passed)
        return NULL;
    return g_strdup_printf("the check ran %" G_GINT64_FORMAT " tests, and now reports none", before);
}

static UcxGuardRuling rule_on_drop(const UcxGuardNotes *notes, UcxGuardRun patched, gboolean needs_edits)
{
    if (notes->narrows || notes->maybe_skips)
        return UCX_GUARD_WEAKENED;
    if (!is_counted(patched)) /* the runner may just have been told to print something else */
        return notes->edits_runner && !needs_edits ? UCX_GUARD_HELD : UCX_GUARD_WEAKENED;
    /* With no test touched, they were examples in the sources, or made from them. */
    gboolean untouched = !notes->changed && tests_run(patched) && !patched.report->skipped;
    return notes->explained || untouched ? UCX_GUARD_HELD : UCX_GUARD_WEAKENED;
}

static UcxGuardRuling say(char **why, UcxGuardRuling ruling, const char *first, const char *second, const char *third)
{
    g_autofree char *text = g_strconcat(first, second, third, NULL);
    *why = ucx_text_line(text, 300);
    return ruling;
}

static UcxGuardRuling weigh(const UcxGuardNotes *notes, UcxGuardRun base, UcxGuardRun patched, UcxGuardRun originals,
                            char **why)
{
    if (notes->weakened)
        return say(why, UCX_GUARD_WEAKENED, notes->weakened, NULL, NULL);
    gboolean failed = originals.report && !originals.passed && notes->changed;
    gboolean needs_edits = failed && !is_excused(notes, base, patched, originals);
    gboolean may_need_edits = !originals.report && (notes->alters || notes->alters_runner || notes->narrows ||
                                                    (notes->hooks && notes->edits_runner));
    if (needs_edits && notes->narrows)
        return say(why, UCX_GUARD_WEAKENED, "the check passes only because of ", notes->narrows, NULL);
    if (needs_edits && notes->late)
        return say(why, UCX_GUARD_WEAKENED, "the check passes only because the repair changed ", notes->late, NULL);
    if (may_need_edits && notes->alters && notes->late)
        return say(why, UCX_GUARD_WEAKENED, "the repair changed what ", notes->late, " expects");
    g_autofree char *drop = find_drop(notes, base, patched, failed && !needs_edits ? (UcxGuardRun){0} : originals);
    const char *cause = notes->narrows ? notes->narrows : notes->maybe_skips ? notes->maybe_skips : notes->doubt;
    if (drop)
        return say(why, rule_on_drop(notes, patched, needs_edits), drop, cause ? "; " : NULL, cause);
    if (needs_edits)
        return say(why, UCX_GUARD_HELD, "the check passes only with the patch's own changes to ", notes->changed, NULL);
    if (notes->doubt)
        return say(why, UCX_GUARD_HELD, notes->doubt, NULL, NULL);
    if (notes->maybe_skips &&
        (!is_counted(base) || !is_counted(patched) || patched.report->skipped > base.report->skipped))
        return say(why, UCX_GUARD_HELD, notes->maybe_skips, NULL, NULL);
    if (may_need_edits)
        return say(why, UCX_GUARD_HELD, "the patch changes what judges it, in ", notes->changed, NULL);
    return UCX_GUARD_PASSED;
}

UcxGuardRuling ucx_guard_rule(const UcxGuard *guard, UcxGuardRun base, UcxGuardRun patched, UcxGuardRun originals,
                              char **why, GStrv *lines)
{
    UcxGuardRuling ruling = guard->notes ? weigh(guard->notes, base, patched, originals, why) : UCX_GUARD_PASSED;
    if (ruling == UCX_GUARD_HELD)
        *lines = guard->notes->lines ? g_strdupv(guard->notes->lines) : g_new0(char *, 1);
    return ruling;
}
