#include "worker/checks.h"

#include "base/embedded.h"
#include "base/error.h"
#include "base/glob.h"
#include "base/guarded.h"
#include "base/paths.h"
#include "base/text.h"
#include "tree/land.h"
#include "worker/causes.h"
#include "worker/prompt.h"

#include <string.h>

enum { MAX_LINE = 240, MOST_NAMED = 5, MAX_NAME = 100, OUT_OF_TIME = -1, CANNOT_RUN = 126, NOT_FOUND = 127 };

void ucx_failure_clear(UcxFailure *failure)
{
    g_free(failure->error);
    g_free(failure->output);
    g_free(failure->told);
    *failure = (UcxFailure){0};
}

void ucx_failure_copy(UcxFailure *to, const UcxFailure *from)
{
    *to = (UcxFailure){from->reason,           from->cure,           g_strdup(from->error),
                       g_strdup(from->output), g_strdup(from->told), from->stuck};
}

UcxReason ucx_checks_reason(const GError *error)
{
    if (error->domain == UCX_TREE_ERROR && error->code != UCX_TREE_CROWDED)
        return error->code == UCX_TREE_PROTECTED ? UCX_REASON_PROTECTED : UCX_REASON_CONFLICT;
    return g_error_matches(error, UCX_ERROR, UCX_EXIT_USAGE) ? UCX_REASON_INVALID : UCX_REASON_SYSTEM;
}

static G_GNUC_PRINTF(4, 5) gboolean fail(UcxFailure *failure, UcxReason reason, UcxCure cure, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    *failure = (UcxFailure){.reason = reason, .cure = cure, .error = g_strdup_vprintf(format, args)};
    va_end(args);
    return FALSE;
}

static gboolean asks_for_verdict(const UcxUnit *unit)
{
    g_autoptr(cJSON) verdict = ucx_json_parse(ucx_embedded_text("schema/verdict.json"), -1, NULL);
    g_autofree char *text = ucx_json_print(verdict);
    return g_str_equal(text, unit->schema);
}

gboolean ucx_checks_answer(const UcxUnit *unit, const UcxSchema *schema, const char *answer, cJSON **value,
                           UcxFailure *failure)
{
    g_autofree char *opening = ucx_text_line(answer + strspn(answer, " \t\r\n*_#>`"), MAX_LINE);
    if (g_regex_match_simple("^(BLOCKED|Blocked)[*_`]*:", opening, 0, 0)) {
        const char *why = opening + strlen("BLOCKED");
        why += strspn(why, ":*_` -");
        return fail(failure, UCX_REASON_BLOCKED, UCX_CURE_ESCALATE, "%s", *why ? why : "the worker gave no reason");
    }
    if (!schema)
        return TRUE;
    g_autoptr(GError) error = NULL;
    if (!(*value = ucx_schema_read_answer(schema, answer, &error)))
        return fail(failure, UCX_REASON_SCHEMA, UCX_CURE_REPAIR, "the answer does not fit the schema: %s",
                    error->message);
    if (asks_for_verdict(unit) && !ucx_json_bool(*value, "passed"))
        return fail(failure, UCX_REASON_VERDICT, UCX_CURE_NONE, "%s", ucx_json_string(*value, "summary"));
    return TRUE;
}

/* Whether the sandbox kept the worker from `path`, given from its directory, so that someone else changed it. */
static gboolean out_of_reach(const UcxUnit *unit, const char *path)
{
    return !ucx_unit_isolated(unit) && !g_str_equal(unit->sandbox, "danger-full-access") &&
           (!path || ucx_guarded_part(path) == path);
}

static gboolean any_matches(const char *glob, GPtrArray *paths)
{
    for (guint i = 0; i < paths->len; i++)
        if (ucx_glob_match(glob, paths->pdata[i]))
            return TRUE;
    return FALSE;
}

static gboolean names_veil(const UcxUnit *unit, const UcxLimits *limits, const char *glob)
{
    for (guint i = 0; i < limits->veils->len; i++) {
        const char *path = ucx_path_below(((UcxVeil *)limits->veils->pdata[i])->path, unit->cwd);
        if (path && ucx_glob_match(glob, path))
            return TRUE;
    }
    return FALSE;
}

/* Adds each that is the unit's own doing to `paths`, as globs name it, and to `forbidden` if it was not to change it.
 */
static void sort_files(const UcxUnit *unit, const UcxLimits *limits, char *const *files, GPtrArray *paths,
                       GPtrArray *forbidden)
{
    gboolean confined = !g_str_equal(unit->sandbox, "danger-full-access");
    UCX_EACH_STRING (file, files) {
        g_autofree char *absolute = g_build_filename(limits->root, file, NULL);
        const char *inside = ucx_path_below(absolute, unit->cwd);
        if (out_of_reach(unit, inside))
            continue;
        char *path = g_strdup(inside ? inside : absolute);
        g_ptr_array_add(paths, path);
        if (ucx_land_forbids(file) || !ucx_limits_may_edit(limits, absolute) || (confined && !inside) ||
            ucx_glob_any(unit->protect, path) || (unit->only && !(inside && ucx_glob_any(unit->only, path))))
            g_ptr_array_add(forbidden, path);
    }
}

gboolean ucx_checks_forbids(const UcxUnit *unit, const UcxLimits *limits, char *const *files)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free), forbidden = g_ptr_array_new();
    sort_files(unit, limits, files, paths, forbidden);
    return forbidden->len > 0;
}

gboolean ucx_checks_files(const UcxUnit *unit, const UcxLimits *limits, char *const *files, UcxFailure *failure)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free), forbidden = g_ptr_array_new();
    sort_files(unit, limits, files, paths, forbidden);
    if (ucx_unit_expects_any(unit) && !paths->len)
        return fail(failure, UCX_REASON_NO_FILES, UCX_CURE_REPAIR, "no file was changed");
    UCX_EACH_STRING (glob, ucx_unit_expects_any(unit) ? NULL : unit->expect_files)
        if (!any_matches(glob, paths))
            return fail(failure, UCX_REASON_NO_FILES, UCX_CURE_REPAIR,
                        names_veil(unit, limits, glob)
                            ? "no edit of %s can land: one must keep each withheld value under its name, and is not "
                              "possible with --shared; the setting readable lifts that"
                            : "no file matching %s was changed",
                        glob);
    if (!forbidden->len)
        return TRUE;
    g_ptr_array_add(forbidden, NULL);
    g_autofree char *list = g_strjoinv(", ", (GStrv)forbidden->pdata), *shown = ucx_text_line(list, 4 * MAX_LINE);
    return fail(failure, UCX_REASON_PROTECTED, UCX_CURE_REPAIR, "changed what must stay as it was: %s", shown);
}

static guint count_markers(const UcxVersion *version)
{
    gsize length;
    const char *text = ucx_version_data(version, &length), *end = text + length;
    guint count = 0;
    for (const char *line = text; line && end - line > 8;
         line = (line = memchr(line, '\n', end - line)) ? line + 1 : NULL)
        count +=
            memcmp(line, "<<<<<<< ", 8) == 0 || memcmp(line, "||||||| ", 8) == 0 || memcmp(line, ">>>>>>> ", 8) == 0;
    return count;
}

gboolean ucx_checks_markers(const UcxChange *change, UcxFailure *failure)
{
    for (guint i = 0; change && i < change->len; i++) {
        const UcxEdit *edit = change->pdata[i];
        if (count_markers(&edit->after) > count_markers(&edit->before))
            return fail(failure, UCX_REASON_CONFLICT, UCX_CURE_REPAIR,
                        "conflicts with other edits to %s, where the markers were left", edit->path);
    }
    return TRUE;
}

static void blame_exit(const UcxWorkdir *workdir, const char *what, const UcxCommandEnd *end, const char *cause,
                       gboolean passed_before, UcxFailure *failure)
{
    g_autoptr(GRegex) colour = g_regex_new("\\e\\[[0-9;?]*[A-Za-z]", 0, 0, NULL);
    g_autofree char *tail = g_regex_replace_literal(colour, end->tail, -1, 0, "", 0, NULL);
    g_autofree char *refusal = ucx_causes_refusal(workdir, tail, passed_before);
    g_autofree char *withheld = passed_before ? NULL : ucx_causes_withheld(workdir, tail);
    if (refusal || withheld) {
        fail(failure, UCX_REASON_VERIFY, refusal ? UCX_CURE_NONE : UCX_CURE_REPAIR, "%s: %s",
             refusal ? refusal : withheld, cause ? cause : "");
    } else if (end->code == CANNOT_RUN || end->code == NOT_FOUND) {
        g_autofree char *cure = g_strdup_printf(" (mend the setting %s, or PATH)", what);
        fail(failure, UCX_REASON_VERIFY, UCX_CURE_NONE, "%s" UCX_ERROR_UNSTARTED "%s: %s", what,
             passed_before ? "" : cure, cause ? cause : "no such command");
        failure->stuck = end->code;
    } else if (cause) {
        fail(failure, UCX_REASON_VERIFY, UCX_CURE_REPAIR, "%s", cause);
    } else {
        fail(failure, UCX_REASON_VERIFY, UCX_CURE_REPAIR, "%s exited with %d", what, end->code);
    }
}

gboolean ucx_checks_command(const UcxWorkdir *workdir, const char *what, const UcxCommandEnd *end,
                            const UcxTestReport *report, gboolean passed_before, UcxFailure *failure)
{
    if (end->timed_out) {
        g_autofree char *limit = ucx_text_duration(workdir->place.unit->verify_timeout);
        fail(failure, UCX_REASON_VERIFY, UCX_CURE_NONE, "%s ran longer than %s%s", what, limit,
             passed_before ? ", which it did not without the change; else raise verify_timeout"
                           : "; raise verify_timeout");
        failure->stuck = OUT_OF_TIME;
    } else if (end->refusal) {
        fail(failure, UCX_REASON_VERIFY, UCX_CURE_NONE, "%s" UCX_ERROR_UNSTARTED ": %s", what, end->refusal);
    } else if (end->code != 0) {
        blame_exit(workdir, what, end, report->cause, passed_before, failure);
    } else {
        return TRUE;
    }
    failure->output =
        end->timed_out ? ucx_text_tail(end->tail, 8 * MAX_LINE) : g_strdup(report->excerpt ? report->excerpt : "");
    if (g_str_equal(what, "setup")) {
        g_autofree char *error = failure->error;
        failure->error = g_strconcat("setup failed: ", error, NULL);
    }
    return FALSE;
}

void ucx_checks_blame_new(const UcxTestReport *now, const UcxTestReport *before, UcxFailure *failure)
{
    if (!before->all_named || !now->all_named)
        return;
    g_autoptr(GString) names = g_string_new(NULL);
    UCX_EACH_STRING (name, now->failing)
        if (names->len < MAX_LINE && !ucx_list_has(before->failing, name))
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", name);
    g_free(failure->error);
    failure->error = names->len ? g_strconcat("tests fail that did not before: ", names->str, NULL)
                                : g_strdup("tests that ran before are gone or skipped");
}

void ucx_checks_conceal(UcxFailure *failure)
{
    g_autofree char *error = failure->error;
    failure->error = g_strconcat(UCX_HIDDEN_FAILED, error, NULL);
    failure->told = ucx_prompt_sentence("hidden");
    g_clear_pointer(&failure->output, g_free);
}

void ucx_checks_forget(UcxResult *result)
{
    g_clear_pointer(&result->verify, g_free);
    g_clear_pointer(&result->withheld, g_strfreev);
    g_clear_pointer(&result->failing, g_strfreev);
    g_clear_pointer(&result->held, g_strfreev);
    result->evidence = UCX_EVIDENCE_NONE;
    result->flaky = FALSE;
}

void ucx_checks_name_tests(UcxResult *result, char *const *tests)
{
    g_strfreev(result->failing);
    result->failing = tests && *tests ? g_new0(char *, MOST_NAMED + 1) : NULL;
    for (guint i = 0; result->failing && i < MOST_NAMED && tests[i]; i++)
        result->failing[i] = ucx_text_line(tests[i], MAX_NAME);
}

void ucx_checks_note(UcxTurnSigns *signs, const UcxLimits *limits, const cJSON *item)
{
    const char *status = ucx_json_string(item, "status"), *output = ucx_json_string(item, "aggregatedOutput");
    if (g_strcmp0(ucx_json_string(item, "type"), "commandExecution") != 0 || g_strcmp0(status, "declined") == 0)
        return;
    if (!signs->barred && ucx_json_string(item, "command"))
        signs->barred = ucx_claude_rules_bar_command(limits->claude, ucx_json_string(item, "command"));
    g_autofree char *tail = g_strcmp0(status, "failed") == 0 ? ucx_text_tail(output, 4 << 10) : NULL;
    gboolean stillborn =
        tail && g_regex_match_simple(
                    "\\A(bwrap: |sandbox-exec: |Failed to create unified exec|error building bubblewrap)", tail, 0, 0);
    signs->started += !stillborn;
    if (stillborn && !signs->stillborn)
        signs->stillborn = ucx_text_line(tail, MAX_LINE);
    signs->download |= tail && ucx_causes_download(tail);
}

gboolean ucx_checks_turn(const UcxTurnSigns *signs, UcxFailure *failure)
{
    return signs->started || !signs->stillborn ||
           fail(failure, UCX_REASON_CODEX, UCX_CURE_NONE, "none of its commands could start; run ucx-doctor: %s",
                signs->stillborn);
}

void ucx_checks_blame_network(const UcxUnit *unit, const UcxTurnSigns *signs, UcxFailure *failure)
{
    if (!signs->download || unit->network || failure->cure == UCX_CURE_NONE || failure->reason == UCX_REASON_SCHEMA ||
        failure->reason == UCX_REASON_PROTECTED || failure->reason == UCX_REASON_TESTS ||
        failure->reason == UCX_REASON_CONFLICT)
        return;
    g_autofree char *error = failure->error;
    failure->error = g_strconcat(
        "the worker needed a download; install that yourself, or the setting network can allow it: ", error, NULL);
    failure->cure = UCX_CURE_NONE;
}

void ucx_checks_blame_ignored(const UcxChangedFiles *changes, UcxFailure *failure)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (int i = 0; i < 2; i++)
        UCX_EACH_STRING (path, i ? changes->folders : changes->dropped)
            if (names->len < 2 * MAX_LINE)
                g_string_append_printf(names, "%s%s", names->len ? ", " : "", path);
    if (!names->len || !failure->output)
        return;
    g_autofree char *output = failure->output, *note = ucx_prompt_ignored(names->str);
    failure->output = g_strconcat(g_strchomp(output), "\n", note, NULL);
}
