#include "worker/checks.h"

#include "base/embedded.h"
#include "base/glob.h"
#include "base/paths.h"
#include "base/text.h"
#include "tree/land.h"

#include <string.h>

enum { MAX_LINE = 240, CANNOT_RUN = 126, NOT_FOUND = 127 };

void ucx_failure_clear(UcxFailure *failure)
{
    g_free(failure->error);
    g_free(failure->output);
    *failure = (UcxFailure){0};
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
    if (g_regex_match_simple("^(BLOCKED\\b|Blocked[*_`]*:)", opening, 0, 0)) {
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
           (!path || g_str_has_prefix(path, ".claude/") || g_str_equal(path, ".mcp.json"));
}

static gboolean any_matches(const char *glob, GPtrArray *paths)
{
    for (guint i = 0; i < paths->len; i++)
        if (ucx_glob_match(glob, paths->pdata[i]))
            return TRUE;
    return FALSE;
}

gboolean ucx_checks_files(const UcxUnit *unit, const char *root, char *const *files, UcxFailure *failure)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free), forbidden = g_ptr_array_new();
    UCX_EACH_STRING (file, files) {
        g_autofree char *absolute = g_build_filename(root, file, NULL);
        const char *inside = ucx_path_below(absolute, unit->cwd);
        if (out_of_reach(unit, inside))
            continue;
        char *path = g_strdup(inside ? inside : absolute);
        g_ptr_array_add(paths, path);
        if (ucx_land_forbids(file) || ucx_glob_any(unit->protect, path) ||
            (unit->only && !(inside && ucx_glob_any(unit->only, path))))
            g_ptr_array_add(forbidden, path);
    }
    if (ucx_unit_expects_any(unit) && !paths->len)
        return fail(failure, UCX_REASON_NO_FILES, UCX_CURE_REPAIR, "no file was changed");
    UCX_EACH_STRING (glob, ucx_unit_expects_any(unit) ? NULL : unit->expect_files)
        if (!any_matches(glob, paths))
            return fail(failure, UCX_REASON_NO_FILES, UCX_CURE_REPAIR, "no file matching %s was changed", glob);
    if (!forbidden->len)
        return TRUE;
    g_ptr_array_add(forbidden, NULL);
    g_autofree char *list = g_strjoinv(", ", (GStrv)forbidden->pdata), *shown = ucx_text_line(list, 4 * MAX_LINE);
    return fail(failure, UCX_REASON_PROTECTED, UCX_CURE_REPAIR, "changed what must stay as it was: %s", shown);
}

static GRegex *pattern(GKeyFile *table, const char *group, const char *key)
{
    g_autofree char *text = g_key_file_get_value(table, group, key, NULL);
    return g_regex_new(text, G_REGEX_CASELESS, 0, NULL);
}

static char *without_colours(const char *output)
{
    g_autoptr(GRegex) colour = g_regex_new("\\e\\[[0-9;?]*[A-Za-z]", 0, 0, NULL);
    return g_regex_replace_literal(colour, output, -1, 0, "", 0, NULL);
}

/* The first line that `wanted` matches and `noise` does not, or NULL; `wanted` NULL asks for the last line. */
static char *pick_line(const char *output, const GRegex *wanted, const GRegex *noise)
{
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    const char *picked = NULL;
    for (GStrv line = lines; *line && !(wanted && picked); line++) {
        g_autofree char *start = ucx_text_cut(g_strchomp(*line), 4 * MAX_LINE);
        if (*start && (!wanted || (g_regex_match(wanted, start, 0, NULL) && !g_regex_match(noise, start, 0, NULL))))
            picked = *line;
    }
    return picked ? ucx_text_line(picked, MAX_LINE) : NULL;
}

static char *error_line(GKeyFile *table, const char *head, const char *tail)
{
    g_autoptr(GRegex) cause = pattern(table, "lines", "cause"), noise = pattern(table, "lines", "noise");
    char *line = pick_line(head, cause, noise);
    line = line ? line : pick_line(tail, cause, noise);
    return line ? line : pick_line(tail, NULL, NULL);
}

/* What to do about a check that the sandbox stopped; NULL if it did not. */
static const char *refusal_cure(GKeyFile *table, const UcxUnit *unit, const char *output)
{
    g_autoptr(GRegex) writing = pattern(table, "refusals", "writable"), network = pattern(table, "refusals", "network");
    if (g_str_equal(unit->sandbox, "danger-full-access"))
        return NULL;
    if (g_regex_match(writing, output, 0, NULL))
        return ucx_unit_writes(unit) ? "the sandbox refused a write; the setting writable can allow it"
                                     : "the sandbox refused a write; the setting sandbox is read-only";
    if (!unit->network && g_regex_match(network, output, 0, NULL))
        return "the sandbox refused the network; the setting network can allow it";
    return NULL;
}

gboolean ucx_checks_command(const UcxUnit *unit, const char *what, const UcxCommandEnd *end, UcxFailure *failure)
{
    if (end->timed_out) {
        g_autofree char *limit = ucx_text_duration(unit->verify_timeout);
        return fail(failure, UCX_REASON_VERIFY, UCX_CURE_NONE, "%s ran longer than %s; raise verify_timeout", what,
                    limit);
    }
    if (end->refusal)
        return fail(failure, UCX_REASON_VERIFY, UCX_CURE_NONE, "%s could not start: %s", what, end->refusal);
    if (end->code == 0)
        return TRUE;
    g_autoptr(GKeyFile) table = ucx_embedded_table("worker/failures.ini");
    g_autofree char *head = without_colours(end->head), *tail = without_colours(end->tail);
    g_autofree char *line = error_line(table, head, tail);
    const char *cure = refusal_cure(table, unit, tail);
    if (cure)
        return fail(failure, UCX_REASON_VERIFY, UCX_CURE_NONE, "%s: %s", cure, line);
    if (end->code == CANNOT_RUN || end->code == NOT_FOUND)
        return fail(failure, UCX_REASON_VERIFY, UCX_CURE_NONE, "%s could not start (mend the setting %s, or PATH): %s",
                    what, what, line ? line : "no such command");
    if (line)
        fail(failure, UCX_REASON_VERIFY, UCX_CURE_REPAIR, "%s", line);
    else
        fail(failure, UCX_REASON_VERIFY, UCX_CURE_REPAIR, "%s exited with %d", what, end->code);
    failure->output = g_steal_pointer(&tail);
    return FALSE;
}
