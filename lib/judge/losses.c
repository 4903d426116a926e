/* The tests and assertions that a patch loses, over all its files, and whether anything explains the loss. */
#include "judge/suspects.h"

#include "base/text.h"

#include <string.h>

/* A source that shrinks by this many lines has lost some behaviour, whatever its names say. */
enum { FEATURE_LINES = 4 };

/* Tests that are written anew do not take the place of more than this many times their assertions. */
enum { MOST_CONDENSED = 8 };

/* One side of the patch. */
typedef struct {
    UcxCounts *names[UCX_SKIP_ALWAYS + 1]; /* of tests, by how they are skipped */
    UcxCounts *bodies;
    UcxCounts *words; /* of the lines that only this side has */
    int tests, assertions, onlies;
} Side;

static void clear_side(Side *side)
{
    for (gsize i = 0; i < G_N_ELEMENTS(side->names); i++)
        g_hash_table_unref(side->names[i]);
    g_hash_table_unref(side->bodies);
    g_hash_table_unref(side->words);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Side, clear_side)

static Side new_side(void)
{
    return (Side){{ucx_counts_new(), ucx_counts_new(), ucx_counts_new()}, ucx_counts_new(), ucx_counts_new(), 0, 0, 0};
}

static int running(const Side *side, const char *name)
{
    return ucx_counts_get(side->names[UCX_SKIP_NEVER], name) + ucx_counts_get(side->names[UCX_SKIP_MAYBE], name);
}

static void tally(Side *side, const UcxTestOutline *outline, const UcxCode *code, const GPtrArray *own_lines)
{
    for (guint i = 0; i < outline->scopes->len; i++) {
        const UcxTestScope *scope = ucx_outline_scope(outline, i);
        ucx_counts_add(side->bodies, scope->body->str, 1);
        if (scope->name) {
            ucx_counts_add(side->names[scope->skipping], scope->name, 1);
            side->tests += scope->skipping != UCX_SKIP_ALWAYS;
        }
    }
    UCX_EACH_JUDGING (line, code)
        if (ucx_outline_scope(outline, line->scope)->skipping != UCX_SKIP_ALWAYS)
            side->assertions += line->assertions;
    for (guint i = 0; i < own_lines->len; i++)
        ucx_counts_add_words(side->words, ((const UcxCodeLine *)own_lines->pdata[i])->code);
    side->onlies += outline->only_count;
}

static void find_skips(UcxGuardNotes *notes, const UcxSuspect *suspect, const Side *before, const Side *after)
{
    for (guint i = 0; i < suspect->new_tests.scopes->len; i++) {
        const UcxTestScope *test = ucx_outline_scope(&suspect->new_tests, i);
        if (!test->name || !test->skipping ||
            ucx_counts_get(after->names[test->skipping], test->name) <=
                ucx_counts_get(before->names[test->skipping], test->name))
            continue;
        if (test->skipping == UCX_SKIP_ALWAYS && running(after, test->name) < running(before, test->name))
            ucx_suspect_note(&notes->weakened, suspect, test->line, "the test \"%s\" is now skipped", test->name);
        else if (ucx_counts_get(after->names[UCX_SKIP_NEVER], test->name) <
                 ucx_counts_get(before->names[UCX_SKIP_NEVER], test->name))
            ucx_suspect_note(&notes->maybe_skips, suspect, test->line, "the test \"%s\" may now be skipped",
                             test->name);
    }
    if (after->onlies > before->onlies && suspect->new_tests.only_count > suspect->old_tests.only_count)
        ucx_suspect_note(&notes->weakened, suspect, suspect->new_tests.only, "only the tests so marked now run");
}

/* What the patch's lines show as a whole. */
typedef struct {
    char *lost_test, *lost_assertion;
    gboolean removes;  /* lines of tests or fixtures */
    gboolean rewrites; /* it adds assertions, or tests where none was seen to have any */
    gboolean loops;    /* it adds a way to run several cases */
    gboolean moves;    /* it takes a test from one file to another */
    gboolean repeats;  /* a lost test has a twin that stays */
    UcxCounts *values; /* the words in the numbers and strings of the lines that it removes */
} Signs;

static void add_values(UcxCounts *values, const UcxCodeLine *line)
{
    g_autofree char *kept = g_strdup(line->code);
    gboolean in_name = FALSE;
    for (gsize i = 0; kept[i]; i++) {
        gboolean quoted = line->bare[i] != line->code[i];
        in_name = !quoted && (g_ascii_isalpha(kept[i]) || kept[i] == '_' || (in_name && g_ascii_isdigit(kept[i])));
        if (in_name)
            kept[i] = ' ';
    }
    ucx_counts_add_words(values, kept);
}

static void read_removed(Signs *signs, UcxSuspect *suspect, const Side *before, const Side *after)
{
    const UcxTestOutline *outline = &suspect->old_tests;
    g_autofree gboolean *intact = g_new(gboolean, outline->scopes->len);
    for (guint i = 0; i < outline->scopes->len; i++) {
        const UcxTestScope *scope = ucx_outline_scope(outline, i);
        intact[i] = ucx_counts_get(after->bodies, scope->body->str) > 0;
        if (scope->name && running(after, scope->name) < running(before, scope->name) &&
            (!intact[i] || after->tests < before->tests)) {
            ucx_suspect_note(&signs->lost_test, suspect, scope->line, "the test \"%s\" is gone", scope->name);
            signs->repeats |=
                intact[i] && !ucx_counts_get(after->names[UCX_SKIP_ALWAYS], scope->name) &&
                ucx_counts_get(after->bodies, scope->body->str) < ucx_counts_get(before->bodies, scope->body->str) &&
                scope->body->len > 20;
        }
    }
    for (guint i = 0; i < suspect->removed->len; i++) {
        const UcxCodeLine *line = suspect->removed->pdata[i];
        if (intact[line->scope] || (line->heading && !line->assertions) ||
            ucx_rules_match(suspect->language, "import", line->bare))
            continue;
        suspect->alters |= suspect->role != UCX_JUDGE_SCRIPT || line->assertions;
        if (!line->heading)
            add_values(signs->values, line);
        if (line->assertions)
            ucx_suspect_note(&signs->lost_assertion, suspect, line, "an assertion is gone: %s", line->code);
    }
}

static gboolean gives_tests_away(const UcxSuspect *suspect, const Side *before, const Side *after)
{
    g_autoptr(UcxCounts) kept = ucx_counts_new();
    for (guint i = 0; i < suspect->new_tests.scopes->len; i++)
        if (ucx_outline_scope(&suspect->new_tests, i)->name)
            ucx_counts_add(kept, ucx_outline_scope(&suspect->new_tests, i)->name, 1);
    for (guint i = 0; i < suspect->old_tests.scopes->len; i++) {
        const char *name = ucx_outline_scope(&suspect->old_tests, i)->name;
        if (name && !ucx_counts_take(kept, name) && running(after, name) >= MAX(running(before, name), 1))
            return TRUE;
    }
    return FALSE;
}

static void read_added(Signs *signs, UcxGuardNotes *notes, UcxJudgeTables *tables, UcxSuspect *suspect,
                       const Side *before)
{
    const UcxTestOutline *outline = &suspect->new_tests;
    g_autofree gboolean *fresh = g_new0(gboolean, outline->scopes->len);
    for (guint i = 1; i < outline->scopes->len; i++) {
        const UcxTestScope *scope = ucx_outline_scope(outline, i);
        fresh[i] = fresh[scope->parent] || (scope->name && !running(before, scope->name));
        notes->awaited |= fresh[i] && scope->name && ucx_judge_mentions(tables, scope->name);
    }
    for (guint i = 0; i < suspect->added->len; i++) {
        const UcxCodeLine *line = suspect->added->pdata[i];
        gboolean runs = ucx_outline_scope(outline, line->scope)->skipping != UCX_SKIP_ALWAYS;
        signs->rewrites |= runs && (line->assertions || (line->heading && !before->assertions));
        signs->loops |= runs && ucx_rules_match(suspect->language, "cases", line->bare);
        suspect->hooks |= ucx_rules_match(suspect->language, "hook", line->bare);
        if (suspect->edit->before.mode && suspect->role != UCX_JUDGE_SCRIPT && !fresh[line->scope] &&
            line->code[strspn(line->code, ")]};")] && !ucx_rules_match(suspect->language, "import", line->bare) &&
            !ucx_rules_match(suspect->language, "annotation", line->bare))
            notes->edits_tests = TRUE;
    }
}

/* Counts the names in a source's code, outside any tests, and returns how many lines that has. */
static int add_names(UcxCounts *names, const UcxVersion *version, UcxRules *language, const UcxCode *read)
{
    g_autofree char *text = read ? NULL : ucx_version_text(version);
    g_autoptr(UcxCode) own = read ? NULL : ucx_code_read(text, language);
    const UcxCode *code = read ? read : own;
    int lines = 0;
    for (guint i = 0; i < code->count; i++)
        if (*code->lines[i].code && !(read && code->lines[i].block)) {
            ucx_counts_add_words(names, code->lines[i].bare);
            lines++;
        }
    return lines;
}

/* Whether the sources shrink, by much or by a name that the removed lines of tests used. */
static gboolean removes_feature(UcxJudgeTables *tables, const GPtrArray *suspects, const UcxChange *change,
                                UcxCounts *used)
{
    g_autoptr(UcxCounts) before = ucx_counts_new();
    g_autoptr(UcxCounts) after = ucx_counts_new();
    int shrinks = 0;
    for (guint i = 0, next = 0; i < change->len; i++) {
        const UcxEdit *edit = change->pdata[i];
        const UcxSuspect *suspect = ucx_suspect_of(suspects, edit, &next);
        UcxRules *language = ucx_judge_language_of(tables, edit->path);
        if (!language || (suspect && !ucx_suspect_is_inline(suspect)))
            continue;
        shrinks += add_names(before, &edit->before, language, suspect ? suspect->before : NULL) -
                   add_names(after, &edit->after, language, suspect ? suspect->after : NULL);
    }
    g_autofree char **names = (char **)g_hash_table_get_keys_as_array(before, NULL);
    UCX_EACH_STRING (name, names)
        if (shrinks > 0 && strlen(name) > 2 && name[strspn(name, "_0123456789")] && !ucx_counts_get(after, name) &&
            ucx_counts_get(used, name))
            return TRUE;
    return shrinks >= FEATURE_LINES;
}

static gboolean has_all(UcxCounts *words, UcxCounts *wanted)
{
    g_autofree char **list = (char **)g_hash_table_get_keys_as_array(wanted, NULL);
    UCX_EACH_STRING (word, list)
        if (!ucx_counts_get(words, word))
            return FALSE;
    return *list != NULL;
}

void ucx_losses_find(UcxGuardNotes *notes, UcxJudgeTables *tables, const GPtrArray *suspects, const UcxChange *change)
{
    g_auto(Side) before = new_side(), after = new_side();
    g_autoptr(GPtrArray) judged = g_ptr_array_new();
    g_autoptr(UcxCounts) values = ucx_counts_new();
    Signs signs = {.values = values};
    for (guint i = 0; i < suspects->len; i++) {
        UcxSuspect *suspect = suspects->pdata[i];
        if (suspect->allowed && suspect->edit->before.mode)
            continue;
        signs.removes |= suspect->removed->len > 0;
        if (suspect->role == UCX_JUDGE_FIXTURE)
            suspect->alters = suspect->removed->len || (suspect->edit->before.mode && suspect->edit->after.mode);
        if (!suspect->has_tests)
            continue;
        tally(&before, &suspect->old_tests, suspect->before, suspect->removed);
        tally(&after, &suspect->new_tests, suspect->after, suspect->added);
        g_ptr_array_add(judged, suspect);
    }
    for (guint i = 0; i < judged->len; i++) {
        find_skips(notes, judged->pdata[i], &before, &after);
        read_removed(&signs, judged->pdata[i], &before, &after);
        read_added(&signs, notes, tables, judged->pdata[i], &before);
        signs.moves |= gives_tests_away(judged->pdata[i], &before, &after);
    }
    gboolean carried = has_all(after.words, values);
    notes->regrouped = carried && signs.loops && after.assertions > 0;
    notes->explained = signs.moves;
    gboolean condensed = signs.rewrites && after.assertions * MOST_CONDENSED >= before.assertions;
    notes->explained |= signs.removes && (condensed || signs.repeats || notes->regrouped ||
                                          removes_feature(tables, suspects, change, before.words));
    const char *loss = after.tests < before.tests ? signs.lost_test : NULL;
    if (!loss && after.assertions < before.assertions && !(carried && signs.rewrites))
        loss = signs.lost_assertion;
    char **note = notes->explained ? &notes->doubt : &notes->weakened;
    if (loss && !notes->regrouped && !*note)
        *note = g_strdup(loss);
    g_free(signs.lost_test);
    g_free(signs.lost_assertion);
}
