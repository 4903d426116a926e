#include "judge/guard.h"

#include "base/text.h"
#include "judge/parts.h"
#include "judge/suspects.h"

#include <string.h>

enum { SHOWN_PER_SIDE = 3, SHOWN_BYTES = 200 };

void ucx_guard_clear(UcxGuard *guard)
{
    UcxGuardNotes *notes = guard->notes;
    if (notes) {
        g_free(notes->weakened);
        g_free(notes->doubt);
        g_free(notes->maybe_skips);
        g_free(notes->narrows);
        g_free(notes->changed);
        g_free(notes->late);
        g_clear_pointer(&notes->shown, g_ptr_array_unref);
        g_free(notes);
    }
    g_free(guard->weakened);
    g_clear_pointer(&guard->originals, g_ptr_array_unref);
    g_clear_pointer(&guard->tests_alone, g_ptr_array_unref);
    *guard = (UcxGuard){0};
}

/* Whether the check must be tried without what the patch does to this file. */
static gboolean needs_original(const UcxSuspect *suspect)
{
    const UcxEdit *edit = suspect->edit;
    if (suspect->allowed || suspect->role == UCX_JUDGE_TOOL)
        return FALSE;
    if (ucx_suspect_is_inline(suspect)) /* tests that move with their code cannot be left behind */
        return edit->before.mode && edit->after.mode && (suspect->new_tests.scopes->len > 1 || suspect->alters);
    if (edit->before.mode)
        return !suspect->part || edit->after.mode;
    if (suspect->part) /* a new one may be read in place of another, or beside it */
        return !ucx_rules_flag(suspect->part, "in_place");
    return suspect->role == UCX_JUDGE_RUNNER || (suspect->role == UCX_JUDGE_TEST && suspect->hooks);
}

/* Adds the edit that leaves `frame` with the judging part of `donor`. */
static void add_graft(UcxChange *change, UcxJudgeTables *tables, const UcxSuspect *suspect, const UcxVersion *frame,
                      const UcxVersion *donor)
{
    g_autofree char *text = ucx_version_text(frame), *other = ucx_version_text(donor);
    char *grafted = ucx_part_graft(tables, suspect->part, text, other);
    g_auto(UcxVersion) version = {frame->mode, frame->permissions, g_bytes_new_take(grafted, strlen(grafted))};
    ucx_change_add(change, suspect->edit->path, &suspect->edit->before, &version);
}

static gboolean is_build_file(UcxJudgeTables *tables, const UcxEdit *edit)
{
    return ucx_judge_role(tables, edit->path) == UCX_JUDGE_PART &&
           !ucx_rules_flag(ucx_judge_part_of(tables, edit->path), "tests");
}

static void add_words(UcxCounts *words, const UcxVersion *version)
{
    g_autofree char *text = ucx_version_text(version);
    ucx_counts_add_words(words, text);
}

/* The last word of a file's name, before any extension: what a build file would call it by. */
static char *stem_of(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    name[strcspn(name, ".")] = '\0';
    const char *dash = strrchr(name, '-');
    return g_strdup(dash ? dash + 1 : name);
}

/* New tests are left out of the originals, since they may need the patch's helpers; but not those that are asked for.
 */
static gboolean is_left_out(UcxJudgeTables *tables, const UcxSuspect *suspect, UcxCounts *built)
{
    if (suspect->role != UCX_JUDGE_TEST || suspect->edit->before.mode)
        return FALSE;
    g_autofree char *stem = stem_of(suspect->edit->path), *name = g_path_get_basename(suspect->edit->path);
    gboolean awaited = ucx_judge_mentions(tables, name) || (strpbrk(stem, "_") && ucx_judge_mentions(tables, stem));
    return !awaited && !ucx_counts_get(built, stem);
}

static UcxChange *make_originals(UcxJudgeTables *tables, const GPtrArray *suspects, const UcxChange *change)
{
    g_autoptr(UcxChange) kept = ucx_change_new();
    g_autoptr(UcxCounts) built = ucx_counts_new();
    for (guint i = 0, next = 0; i < change->len; i++) {
        const UcxEdit *edit = change->pdata[i];
        const UcxSuspect *suspect = ucx_suspect_of(suspects, edit, &next);
        if (!suspect || !needs_original(suspect) || (suspect->role == UCX_JUDGE_TEST && !edit->before.mode))
            ucx_change_keep(kept, edit);
        else if (suspect->part)
            add_graft(kept, tables, suspect, &edit->after, &edit->before);
        const UcxEdit *left = is_build_file(tables, edit) ? ucx_change_find(kept, edit->path) : NULL;
        if (left && !g_str_has_suffix(edit->path, ".json"))
            add_words(built, &left->after);
    }
    UcxChange *originals = ucx_change_new();
    for (guint i = 0, next = 0; i < change->len; i++) {
        const UcxSuspect *suspect = ucx_suspect_of(suspects, change->pdata[i], &next);
        const UcxEdit *edit = ucx_change_find(kept, ((UcxEdit *)change->pdata[i])->path);
        if (edit && !(suspect && is_left_out(tables, suspect, built)))
            ucx_change_keep(originals, edit);
    }
    return originals;
}

/* Whether a build file has come to name one of `stems`. */
static gboolean builds_any(const UcxEdit *edit, UcxCounts *stems)
{
    g_autoptr(UcxCounts) before = ucx_counts_new();
    g_autoptr(UcxCounts) after = ucx_counts_new();
    add_words(before, &edit->before);
    add_words(after, &edit->after);
    g_autofree char **words = (char **)g_hash_table_get_keys_as_array(after, NULL);
    UCX_EACH_STRING (word, words)
        if (ucx_counts_get(stems, word) && !ucx_counts_get(before, word))
            return TRUE;
    return FALSE;
}

static UcxChange *make_tests_alone(UcxJudgeTables *tables, const GPtrArray *suspects, const UcxChange *change)
{
    g_autoptr(UcxCounts) stems = ucx_counts_new();
    gboolean has_tests = FALSE, has_rest = FALSE;
    for (guint i = 0; i < suspects->len; i++) {
        const UcxSuspect *suspect = suspects->pdata[i];
        gboolean tests = suspect->role == UCX_JUDGE_TEST || suspect->role == UCX_JUDGE_FIXTURE ||
                         (suspect->has_tests && suspect->edit->before.mode);
        has_tests |= tests && suspect->added->len;
        if (suspect->role == UCX_JUDGE_TEST && !suspect->edit->before.mode)
            g_hash_table_insert(stems, stem_of(suspect->edit->path), GINT_TO_POINTER(1));
    }
    g_autoptr(UcxChange) alone = ucx_change_new();
    for (guint i = 0, next = 0; has_tests && i < change->len; i++) {
        const UcxEdit *edit = change->pdata[i];
        const UcxSuspect *suspect = ucx_suspect_of(suspects, edit, &next);
        if ((suspect && !suspect->part && suspect->role != UCX_JUDGE_TOOL) ||
            (is_build_file(tables, edit) && builds_any(edit, stems)))
            ucx_change_keep(alone, edit);
        else if (suspect && ucx_suspect_is_inline(suspect) && edit->before.mode && edit->after.mode)
            add_graft(alone, tables, suspect, &edit->before, &edit->after);
        const UcxEdit *taken = ucx_change_find(alone, edit->path);
        has_rest |= !taken || !ucx_version_same(&taken->after, &edit->after);
    }
    return has_rest && alone->len ? g_steal_pointer(&alone) : NULL;
}

/* Shows assertions if there are any, and for a changed file, those in tests that it had. */
static void show_side(GPtrArray *shown, const UcxSuspect *suspect, const GPtrArray *lines, char sign, guint from)
{
    guint start = 0, limit = shown->len + SHOWN_PER_SIDE;
    while (start + 1 < lines->len && ((UcxCodeLine *)lines->pdata[start])->number < from)
        start++;
    for (guint i = start; i < lines->len && shown->len < limit; i++) {
        const UcxCodeLine *line = lines->pdata[i];
        g_autofree char *text = g_strdup_printf("%s:%u: %c%s", suspect->edit->path, line->number, sign, line->code);
        g_ptr_array_add(shown, ucx_text_code(text, SHOWN_BYTES));
    }
}

/* Where the lines that matter most begin: at the first assertion that was removed, or else the first line. */
static guint first_telling(const UcxSuspect *suspect)
{
    for (guint i = 0; i < suspect->removed->len; i++)
        if (((UcxCodeLine *)suspect->removed->pdata[i])->assertions)
            return ((UcxCodeLine *)suspect->removed->pdata[i])->number;
    return 0;
}

static void shown_free(gpointer data)
{
    UcxShownFile *file = data;
    g_free(file->path);
    g_ptr_array_unref(file->lines);
    g_free(file);
}

static GPtrArray *show_files(const GPtrArray *suspects)
{
    GPtrArray *shown = g_ptr_array_new_with_free_func(shown_free);
    for (int altering = TRUE; altering >= FALSE; altering--)
        for (guint i = 0; i < suspects->len; i++) {
            const UcxSuspect *suspect = suspects->pdata[i];
            if (suspect->allowed || suspect->alters != altering ||
                !(altering || needs_original(suspect) || suspect->removed->len))
                continue;
            UcxShownFile file = {g_strdup(suspect->edit->path), g_ptr_array_new_with_free_func(g_free),
                                 suspect->removed->len + suspect->added->len, altering};
            guint from = first_telling(suspect);
            show_side(file.lines, suspect, suspect->removed, '-', from);
            show_side(file.lines, suspect, suspect->added, '+', from);
            g_ptr_array_add(shown, g_memdup2(&file, sizeof file));
        }
    return shown;
}

static gboolean adds_hook(const UcxSuspect *suspect)
{
    for (guint i = 0; suspect->role == UCX_JUDGE_RUNNER && i < suspect->added->len; i++)
        if (ucx_rules_match(suspect->language, "hook", ((UcxCodeLine *)suspect->added->pdata[i])->bare))
            return TRUE;
    return suspect->hooks;
}

/* Notes what the files that are put back have in common. One that alters expectations is named before any other. */
static void note_originals(UcxGuardNotes *notes, const GPtrArray *suspects, char *const *first)
{
    g_autoptr(UcxCounts) early = ucx_counts_new();
    UCX_EACH_STRING (path, first)
        ucx_counts_add(early, path, 1);
    for (int altering = TRUE; altering >= FALSE; altering--) {
        gboolean excused = notes->changed != NULL;
        for (guint i = 0; i < suspects->len; i++) {
            const UcxSuspect *suspect = suspects->pdata[i];
            if (!needs_original(suspect) || suspect->alters != altering)
                continue;
            gboolean runner = suspect->runs_tests && suspect->role != UCX_JUDGE_TEST;
            notes->alters |= suspect->alters;
            notes->hooks |= adds_hook(suspect);
            notes->edits_runner |= runner;
            notes->alters_runner |= runner && suspect->removed->len;
            if (!notes->changed)
                notes->changed = ucx_text_line(suspect->edit->path, 150);
            if (first && !excused && !notes->late && !ucx_counts_get(early, suspect->edit->path))
                notes->late = ucx_text_line(suspect->edit->path, 150);
        }
    }
}

void ucx_guard_read(UcxGuard *guard, const UcxGuardSpec *spec)
{
    UcxGuardNotes *notes = guard->notes = g_new0(UcxGuardNotes, 1);
    g_autoptr(UcxJudgeTables) tables = ucx_judge_tables_new(spec->commands);
    g_autoptr(GPtrArray) suspects = ucx_suspects_read(tables, spec);
    notes->unguarded = spec->allows_all;
    if (!suspects->len)
        return;
    guard->tests_alone = make_tests_alone(tables, suspects, spec->change);
    if (spec->allows_all)
        return;
    ucx_losses_find(notes, tables, suspects, spec->change);
    for (guint i = 0; i < suspects->len; i++) {
        const UcxSuspect *suspect = suspects->pdata[i];
        if (suspect->allowed)
            notes->unguarded |= suspect->edit->before.mode || suspect->runs_tests;
        else if (suspect->runs_tests)
            ucx_leniency_find(notes, tables, suspect);
    }
    note_originals(notes, suspects, spec->first);
    notes->shown = show_files(suspects);
    guard->weakened = g_strdup(notes->weakened);
    if (notes->changed && !guard->weakened)
        guard->originals = make_originals(tables, suspects, spec->change);
}
