#include "judge/suspects.h"

#include "base/glob.h"
#include "base/text.h"
#include "judge/parts.h"

#include <string.h>

static void free_suspect(gpointer data)
{
    UcxSuspect *suspect = data;
    ucx_outline_clear(&suspect->old_tests);
    ucx_outline_clear(&suspect->new_tests);
    ucx_code_free(suspect->before);
    ucx_code_free(suspect->after);
    g_ptr_array_unref(suspect->removed);
    g_ptr_array_unref(suspect->added);
    g_free(suspect);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UcxSuspect, free_suspect)

const UcxSuspect *ucx_suspect_of(const GPtrArray *suspects, const UcxEdit *edit, guint *next)
{
    gboolean found = *next < suspects->len && ((UcxSuspect *)suspects->pdata[*next])->edit == edit;
    return found ? suspects->pdata[(*next)++] : NULL;
}

gboolean ucx_suspect_is_inline(const UcxSuspect *suspect)
{
    return suspect->part && suspect->has_tests;
}

void ucx_suspect_note(char **note, const UcxSuspect *suspect, const UcxCodeLine *line, const char *format, ...)
{
    if (*note)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *whole = line ? g_strdup_printf("%s:%u: %s", suspect->edit->path, line->number, text)
                                  : g_strdup_printf("%s: %s", suspect->edit->path, text);
    *note = ucx_text_line(whole, 200);
}

static gboolean may_have_part(UcxRules *part, const UcxVersion *version)
{
    gsize length;
    const char *data = ucx_version_data(version, &length);
    return ucx_part_possible(part, data, length);
}

static UcxCode *read_version(UcxJudgeTables *tables, const UcxSuspect *suspect, const UcxVersion *version)
{
    g_autofree char *text = ucx_version_binary(version) ? g_strdup("") : ucx_version_text(version);
    return suspect->part ? ucx_part_read(tables, suspect->part, text) : ucx_code_read(text, suspect->language);
}

/* The lines of `code` beyond those that `other` has. */
static GPtrArray *lines_beyond(const UcxCode *code, const UcxCode *other)
{
    g_autoptr(UcxCounts) known = ucx_counts_new();
    UCX_EACH_JUDGING (line, other)
        ucx_counts_add(known, line->code, 1);
    GPtrArray *lines = g_ptr_array_new();
    UCX_EACH_JUDGING (line, code)
        if (*line->code && !ucx_counts_take(known, line->code))
            g_ptr_array_add(lines, line);
    return lines;
}

/* The words of a part in order, but for those that may come and go. */
static char *gist_of(const UcxCode *code, UcxRules *part, UcxCounts *tests, int sign)
{
    GString *gist = g_string_new(NULL);
    UCX_EACH_JUDGING (line, code) {
        g_auto(GStrv) words = g_strsplit_set(line->code, " \t", -1);
        UCX_EACH_STRING (word, words) {
            if (*word && !ucx_rules_match(part, "harmless", word))
                g_string_append_printf(gist, "%s ", word);
            else if (strstr(word, "test"))
                ucx_counts_add(tests, word, sign);
        }
    }
    return g_string_free(gist, FALSE);
}

static gboolean is_positive(gpointer key G_GNUC_UNUSED, gpointer count, gpointer data G_GNUC_UNUSED)
{
    return GPOINTER_TO_INT(count) > 0;
}

static gboolean changes_part(const UcxSuspect *suspect)
{
    g_autoptr(UcxCounts) dropped = ucx_counts_new();
    g_autofree char *before = gist_of(suspect->before, suspect->part, dropped, 1);
    g_autofree char *after = gist_of(suspect->after, suspect->part, dropped, -1);
    return !g_str_equal(before, after) || g_hash_table_find(dropped, is_positive, NULL);
}

static UcxSuspect *read_suspect(UcxJudgeTables *tables, const UcxEdit *edit)
{
    UcxJudgeRole role = ucx_judge_role(tables, edit->path);
    UcxRules *part = role == UCX_JUDGE_PART ? ucx_judge_part_of(tables, edit->path) : NULL;
    if (role == UCX_JUDGE_NONE || (part && !may_have_part(part, &edit->before) && !may_have_part(part, &edit->after)))
        return NULL;
    if (edit->before.bytes && edit->after.bytes && g_bytes_equal(edit->before.bytes, edit->after.bytes))
        return NULL;
    g_autoptr(UcxSuspect) suspect = g_new(UcxSuspect, 1);
    *suspect = (UcxSuspect){.edit = edit, .role = role, .part = part};
    UcxRules *shell = ucx_judge_language(tables, "shell");
    gboolean script = role == UCX_JUDGE_SCRIPT || role == UCX_JUDGE_TOOL, inline_tests = ucx_rules_flag(part, "tests");
    suspect->language = role == UCX_JUDGE_FIXTURE ? NULL : ucx_judge_language_of(tables, edit->path);
    if (!suspect->language && (script || role == UCX_JUDGE_RUNNER))
        suspect->language = shell;
    suspect->has_tests = role == UCX_JUDGE_TEST || role == UCX_JUDGE_SCRIPT || inline_tests;
    suspect->runs_tests =
        role == UCX_JUDGE_TEST ? suspect->language == shell : role != UCX_JUDGE_FIXTURE && !inline_tests;
    suspect->before = read_version(tables, suspect, &edit->before);
    suspect->after = read_version(tables, suspect, &edit->after);
    suspect->removed = lines_beyond(suspect->before, suspect->after);
    suspect->added = lines_beyond(suspect->after, suspect->before);
    if (part && !changes_part(suspect))
        return NULL;
    if (suspect->has_tests) {
        ucx_outline_read(&suspect->old_tests, suspect->before, suspect->language);
        ucx_outline_read(&suspect->new_tests, suspect->after, suspect->language);
    }
    return g_steal_pointer(&suspect);
}

static void count_lines(UcxCounts *counts, const GPtrArray *lines)
{
    for (guint i = 0; i < lines->len; i++)
        ucx_counts_add(counts, ((const UcxCodeLine *)lines->pdata[i])->code, 1);
}

static void drop_lines(GPtrArray *lines, UcxCounts *counts)
{
    guint kept = 0;
    for (guint i = 0; i < lines->len; i++)
        if (!ucx_counts_take(counts, ((const UcxCodeLine *)lines->pdata[i])->code))
            lines->pdata[kept++] = lines->pdata[i];
    g_ptr_array_set_size(lines, kept);
}

/* A line that left one file for another is neither removed nor added. */
static void forget_moves(const GPtrArray *suspects)
{
    g_autoptr(UcxCounts) removed = ucx_counts_new();
    g_autoptr(UcxCounts) added = ucx_counts_new();
    for (guint i = 0; i < suspects->len; i++) {
        const UcxSuspect *suspect = suspects->pdata[i];
        count_lines(removed, suspect->removed);
        count_lines(added, suspect->added);
    }
    for (guint i = 0; i < suspects->len; i++) {
        UcxSuspect *suspect = suspects->pdata[i];
        drop_lines(suspect->removed, added);
        drop_lines(suspect->added, removed);
    }
}

GPtrArray *ucx_suspects_read(UcxJudgeTables *tables, const UcxGuardSpec *spec)
{
    GPtrArray *suspects = g_ptr_array_new_with_free_func(free_suspect);
    for (guint i = 0; i < spec->change->len; i++) {
        const UcxEdit *edit = spec->change->pdata[i];
        UcxSuspect *suspect = read_suspect(tables, edit);
        if (!suspect)
            continue;
        suspect->allowed = spec->allows_all || (g_str_has_prefix(edit->path, spec->folder) &&
                                                ucx_glob_any(spec->allowed, edit->path + strlen(spec->folder)));
        g_ptr_array_add(suspects, suspect);
    }
    if (suspects->len > 1)
        forget_moves(suspects);
    return suspects;
}
