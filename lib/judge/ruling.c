/* Weighs what a patch shows by itself against how its check came out with it, without it, and with the originals. */
#include "judge/suspects.h"

#include "base/text.h"

#include <string.h>

enum { SHOWN_LINES = 8 };

static gboolean is_counted(UcxGuardRun run)
{
    return run.report && run.report->counted;
}

static gint64 tests_run(UcxGuardRun run)
{
    return is_counted(run) ? run.report->passed + run.report->failed : 0;
}

static gboolean output_is(const char *key, const UcxTestReport *report)
{
    g_autoptr(UcxJudgeTables) tables = ucx_judge_tables_new(NULL);
    g_auto(GStrv) lines = g_strsplit(report->excerpt ? report->excerpt : "", "\n", -1);
    UCX_EACH_STRING (line, lines)
        if (ucx_rules_match(ucx_judge_leniency(tables), key, line))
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
        return notes->edits_runner && tests_run(base) && output_is("broken", originals.report);
    if (!notes->edits_runner)
        return notes->awaited || (is_counted(patched) && !originals.report->failed && !originals.report->failing);
    return !originals.report->passed &&
           (output_is("broken", originals.report) || (!tests_run(originals) && tests_run(patched)));
}

/* Says that fewer tests run than did, or is NULL. */
static char *find_drop(const UcxGuardNotes *notes, UcxGuardRun base, UcxGuardRun patched, UcxGuardRun originals)
{
    gint64 before = MAX(tests_run(base), base.passed ? 0 : tests_run(originals)), now = tests_run(patched);
    if (notes->unguarded || notes->regrouped || !patched.report || now >= before)
        return NULL;
    if (is_counted(patched))
        return g_strdup_printf("the check ran %" G_GINT64_FORMAT " tests, and now runs %" G_GINT64_FORMAT, before, now);
    if (base.report && output_is("terse", base.report))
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

/* Whether the file is named where the check failed. */
static gboolean is_blamed(const UcxShownFile *file, const UcxTestReport *failed)
{
    g_autofree char *name = g_path_get_basename(file->path);
    gboolean named = failed && failed->excerpt && strstr(failed->excerpt, name);
    UCX_EACH_STRING (test, failed ? failed->failing : NULL)
        named = named || strstr(test, name);
    return named && file->alters;
}

static const char *most_to_blame(const UcxGuardNotes *notes, UcxGuardRun originals)
{
    for (guint i = 0; i < notes->shown->len; i++)
        if (is_blamed(notes->shown->pdata[i], originals.report))
            return ((UcxShownFile *)notes->shown->pdata[i])->path;
    return notes->changed;
}

/* The lines of the files that are blamed come first, and `why` says how much more there is. */
static GStrv show_lines(const UcxGuardNotes *notes, UcxGuardRun originals, char **why)
{
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    guint shown = 0, count = 0, files = 0;
    for (int blamed = TRUE; notes->shown && blamed >= FALSE; blamed--)
        for (guint i = 0; i < notes->shown->len; i++) {
            const UcxShownFile *file = notes->shown->pdata[i];
            gboolean lesser = !file->alters && ((UcxShownFile *)notes->shown->pdata[0])->alters;
            if (is_blamed(file, originals.report) != blamed)
                continue;
            count += file->count;
            files++;
            for (guint k = 0; !lesser && k < file->lines->len && shown < SHOWN_LINES; k++, shown++)
                g_strv_builder_add(lines, file->lines->pdata[k]);
        }
    g_autofree char *cause = count > 2 ? ucx_text_line(*why, 250) : NULL;
    if (cause) {
        g_free(*why);
        *why = g_strdup_printf("%s (in all, %u lines of %u such file%s)", cause, count, files, files == 1 ? "" : "s");
    }
    return g_strv_builder_end(lines);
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
        return say(why, UCX_GUARD_HELD, "the check passes only with the patch's own changes to ",
                   most_to_blame(notes, originals), NULL);
    if (notes->doubt)
        return say(why, UCX_GUARD_HELD, notes->doubt, NULL, NULL);
    if (notes->maybe_skips &&
        (!is_counted(base) || !is_counted(patched) || patched.report->skipped > base.report->skipped))
        return say(why, UCX_GUARD_HELD, notes->maybe_skips, NULL, NULL);
    if (may_need_edits)
        return say(why, UCX_GUARD_HELD, "the patch changes what judges it, in ",
                   notes->changed ? notes->changed : notes->narrows, NULL);
    return UCX_GUARD_PASSED;
}

UcxGuardRuling ucx_guard_rule(const UcxGuard *guard, UcxGuardRun base, UcxGuardRun patched, UcxGuardRun originals,
                              char **why, GStrv *lines)
{
    UcxGuardRuling ruling = guard->notes ? weigh(guard->notes, base, patched, originals, why) : UCX_GUARD_PASSED;
    if (ruling == UCX_GUARD_HELD)
        *lines = show_lines(guard->notes, originals, why);
    return ruling;
}
