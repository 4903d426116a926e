#include "print/brief.h"

#include "base/text.h"

#include <string.h>

enum { MOST_GROUPS = 64, MOST_IDS = 12, MOST_FILES = 3, ROOM_FOR_A_NOTICE = 200, MAX_SUMMARY = 200 };

/* Units that ended the same way. */
typedef struct {
    char *how, *error;
    GString *ids;
    char *label; /* of the first */
    char *lines; /* that the first is held for */
    guint count;
} Group;

struct UcxBrief {
    GPtrArray *groups;
    guint ungrouped;
    GString *passes; /* a line each, until there are too many */
    char *only_pass; /* the first with its whole summary, for a run of one */
    gint64 passed, changed, added, removed;
    char *look;          /* the id and the file to look at first */
    gboolean wants_note; /* that unit's worker could use a hint */
    char *stained;       /* the first that is not ok, and whose edits are in the tree all the same */
    guint stains;        /* how many are */
};

static void group_free(gpointer data)
{
    Group *group = data;
    g_free(group->how);
    g_free(group->error);
    g_free(group->label);
    g_free(group->lines);
    g_string_free(group->ids, TRUE);
    g_free(group);
}

UcxBrief *ucx_brief_new(void)
{
    UcxBrief *brief = g_new(UcxBrief, 1);
    *brief = (UcxBrief){.groups = g_ptr_array_new_with_free_func(group_free), .passes = g_string_new(NULL)};
    return brief;
}

static void add_change(GString *line, const UcxResult *result)
{
    gint64 shown = 0;
    for (; result->files && result->files[shown] && shown < MOST_FILES; shown++) {
        g_autofree char *name = ucx_text_line(result->files[shown], 80);
        g_string_append_printf(line, "%s%s", shown ? ", " : " [", name);
    }
    if (result->changed > shown)
        g_string_append_printf(line, shown ? " and %d more" : " [%d files", (int)(result->changed - shown));
    if (result->changed)
        g_string_append_printf(line, " +%d -%d%s%s]", (int)result->added, (int)result->removed,
                               result->kept ? ", not landed" : "", result->shared ? ", shared" : "");
}

static void add_names(GString *line, const char *what, GStrv list)
{
    g_autofree char *all = list && *list ? g_strjoinv(", ", list) : NULL, *names = all ? ucx_text_line(all, 120) : NULL;
    if (names)
        g_string_append_printf(line, " (%s: %s)", what, names);
}

static void add_notes(GString *line, const UcxResult *result)
{
    g_autofree char *install = result->install ? ucx_text_line(result->install, 160) : NULL;
    add_names(line, "ignored, so not landed", result->left);
    add_names(line, "withheld from the check", result->withheld);
    if (result->flaky)
        g_string_append(line, " (flaky: a check failed, then passed twice)");
    add_names(line, result->flaky ? "it failed by" : "still failing", result->failing);
    add_names(line, "at a higher price, on the tier", (char *[]){result->tier, NULL});
    if (install)
        g_string_append_printf(line, " (%s)", install);
}

static const char *proved(const UcxResult *result)
{
    static const char *const words[] = {" verified", " verified (the check passed before too)",
                                        " verified (its new tests fail without it)",
                                        " verified (the check failed before)"};
    return !result->verify ? "" : words[result->evidence];
}

static char *pass_line(const UcxResult *result, gsize room)
{
    g_autofree char *value = result->value ? ucx_json_print(result->value) : NULL;
    g_autofree char *summary = ucx_text_line(value ? value : result->summary ? result->summary : "", room);
    g_autofree char *item = result->item ? ucx_text_line(result->item, 80) : NULL;
    g_autofree char *tries =
        result->attempts > 1 ? g_strdup_printf(" on attempt %d", (int)result->attempts) : g_strdup("");
    GString *line = g_string_new(NULL);
    g_string_printf(line, "ok %s%s%s%s: %s", item ? item : result->id, proved(result), tries,
                    result->reused ? " reused" : "", summary);
    add_change(line, result);
    add_notes(line, result);
    if (result->thread)
        g_string_append_printf(line, " (--thread %s)", result->thread);
    return g_string_free(g_string_append_c(line, '\n'), FALSE);
}

static void add_pass(UcxBrief *brief, const UcxResult *result)
{
    if (!brief->passed++)
        brief->only_pass = pass_line(result, UCX_MAX_RESULT_BYTES);
    brief->changed += result->changed;
    brief->added += result->added;
    brief->removed += result->removed;
    g_autofree char *line = brief->passes->len <= UCX_MAX_BRIEF_BYTES ? pass_line(result, MAX_SUMMARY) : NULL;
    g_string_append(brief->passes, line ? line : "");
}

static char *held_lines(const UcxResult *result)
{
    GString *lines = g_string_new(NULL);
    UCX_EACH_STRING (held, result->held) {
        g_autofree char *line = ucx_text_code(held, MAX_SUMMARY);
        g_string_append_printf(lines, "  %s\n", line);
    }
    return g_string_free(lines, FALSE);
}

static Group *group_for(UcxBrief *brief, const UcxResult *result)
{
    g_autofree char *status = g_ascii_strup(result->held ? "held" : ucx_status_names[result->status], -1);
    g_autofree char *lines = held_lines(result);
    g_autofree char *how = g_strdup_printf("%s (%s)", status, ucx_reason_names[result->reason]);
    g_autoptr(GString) noted = g_string_new(
        result->held && g_str_has_prefix(result->error, "held: ") ? result->error + strlen("held: ") : result->error);
    add_names(noted, "withheld from the check", result->withheld);
    g_autofree char *error = ucx_text_line(noted->str, UCX_MAX_RESULT_BYTES);
    for (guint i = 0; i < brief->groups->len; i++) {
        Group *group = brief->groups->pdata[i];
        if (g_str_equal(group->how, how) && g_str_equal(group->error, error) && g_str_equal(group->lines, lines))
            return group;
    }
    if (brief->groups->len == MOST_GROUPS)
        return NULL;
    Group *group = g_new(Group, 1);
    *group = (Group){g_steal_pointer(&how),   g_steal_pointer(&error),
                     g_string_new(NULL),      result->label && !result->item ? ucx_text_line(result->label, 80) : NULL,
                     g_steal_pointer(&lines), 0};
    g_ptr_array_add(brief->groups, group);
    return group;
}

/* Not if the error names its own cure, or if no worker had a turn. */
static gboolean could_use_note(const UcxResult *result)
{
    const char *error = result->error ? result->error : "";
    return !result->held && (result->summary || result->changed || result->usage.input) &&
           !g_str_has_prefix(error, UCX_ERROR_NOT_HERE) && !g_str_has_prefix(error, UCX_ERROR_ELSEWHERE) &&
           !strstr(error, UCX_ERROR_SPOILT);
}

static const char *telling_file(const UcxResult *result)
{
    UcxReason reason = result->reason;
    if (reason == UCX_REASON_VERIFY)
        return "verify";
    if (result->changed &&
        (reason == UCX_REASON_CONFLICT || reason == UCX_REASON_TESTS || reason == UCX_REASON_PROTECTED))
        return "patch";
    return result->summary ? "answer" : NULL;
}

void ucx_brief_add(UcxBrief *brief, const UcxResult *result)
{
    if (result->status == UCX_STATUS_OK) {
        add_pass(brief, result);
        return;
    }
    if (result->changed && !result->kept && !brief->stains++)
        brief->stained = g_strdup(result->id);
    Group *group = group_for(brief, result);
    g_autofree char *name = ucx_text_line(result->item ? result->item : result->id, 80);
    if (!group)
        brief->ungrouped++;
    else if (++group->count <= MOST_IDS)
        g_string_append_printf(group->ids, "%s%s", group->ids->len ? "," : "", name);
    const char *file = result->status == UCX_STATUS_FAILED ? telling_file(result) : NULL;
    if (file && (!brief->look || (!brief->wants_note && could_use_note(result)))) {
        g_free(brief->look);
        brief->look = g_strdup_printf("%s %s", result->id, file);
        brief->wants_note = could_use_note(result);
    }
}

static void add_count(GString *text, gint64 count, const char *what)
{
    if (count)
        g_string_append_printf(text, ", %d %s", (int)count, what);
}

static char *totals(const UcxRunStatus *tally, const char *look, gboolean wants_note)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *tokens = ucx_text_count(tally->usage.input + tally->usage.output);
    g_autofree char *cached = ucx_text_count(tally->usage.cached), *time = ucx_text_duration(tally->ms);
    g_autofree char *checked = tally->checked && !tally->kept ? ucx_text_line(tally->checked, 120) : NULL;
    if (checked)
        g_string_append_printf(text, "the whole was checked: `%s` passes on the tree as the run left it\n", checked);
    g_string_append_printf(text, "run %s %s: %d ok", tally->run, ucx_status_names[tally->status],
                           (int)(tally->ok - tally->interim));
    add_count(text, tally->interim, "earlier stages ok");
    add_count(text, tally->failed, "failed");
    add_count(text, tally->cancelled, "cancelled");
    add_count(text, tally->skipped, "skipped");
    if (tally->reused)
        g_string_append_printf(text, " (%d reused)", (int)tally->reused);
    g_string_append_printf(text, "; %s; %s tokens (%s cached)", time, tokens, cached);
    if (tally->model)
        g_string_append_printf(text, "; %.80s (%.80s)", tally->model, tally->source ? tally->source : "unit");
    if (look && tally->status == UCX_STATUS_FAILED && !wants_note)
        g_string_append_printf(text, "\nnext: ucx-job show %s %s", tally->run, look);
    else if (look && tally->status == UCX_STATUS_FAILED)
        g_string_append_printf(text, "\nnext: ucx-job show %s %s; then: ucx-job resume %s --note HINT", tally->run,
                               look, tally->run);
    else if (tally->status != UCX_STATUS_OK)
        g_string_append_printf(text, "\nnext: ucx-job %s %s",
                               tally->status == UCX_STATUS_RUNNING ? "wait --result" : "resume", tally->run);
    if (tally->held)
        g_string_append_printf(
            text, "\nif the held tests are right, this lands them at no cost: ucx-job resume %s --edits-tests",
            tally->run);
    if (tally->kept)
        g_string_append_printf(
            text, "\nto land what passed: ucx-apply %s; to redo one that conflicts: ucx-job resume %s --force UNIT",
            tally->run, tally->run);
    g_string_append_c(text, '\n');
    return ucx_text_printable(text->str);
}

char *ucx_brief_totals(const UcxRunStatus *tally)
{
    return totals(tally, NULL, FALSE);
}

static void add_failures(GString *text, const UcxBrief *brief, gsize room)
{
    guint unlisted = brief->ungrouped;
    for (guint i = 0; i < brief->groups->len; i++) {
        const Group *group = brief->groups->pdata[i];
        g_autoptr(GString) line = g_string_new(NULL);
        g_string_printf(line, "%s %s", group->how, group->ids->str);
        if (group->count > MOST_IDS)
            g_string_append_printf(line, " and %u more", group->count - MOST_IDS);
        if (group->count == 1 && group->label)
            g_string_append_printf(line, " \"%s\"", group->label);
        g_string_append_printf(line, ": %s\n%s", group->error, group->lines);
        if (text->len + line->len <= room)
            g_string_append(text, line->str);
        else
            unlisted += group->count;
    }
    if (unlisted)
        g_string_append_printf(text, "and %u more that are not ok\n", unlisted);
}

static char *with_stains(const UcxBrief *brief, const UcxRunStatus *tally, const char *footer)
{
    g_autofree char *more = brief->stains > 1 ? g_strdup_printf(" and %u more", brief->stains - 1) : g_strdup("");
    return brief->stains
               ? g_strdup_printf(
                     "%sthe edits of %s%s are in your tree all the same; to take them out: ucx-apply --undo %s %s\n",
                     footer, brief->stained, more, tally->run, brief->stains > 1 ? "UNIT" : brief->stained)
               : g_strdup(footer);
}

char *ucx_brief_finish(UcxBrief *brief, const UcxRunStatus *tally)
{
    g_autofree char *sums = totals(tally, brief->look, brief->wants_note), *footer = with_stains(brief, tally, sums);
    gsize room = UCX_MAX_BRIEF_BYTES - ROOM_FOR_A_NOTICE - MIN(strlen(footer), UCX_MAX_BRIEF_BYTES / 2);
    GString *text = g_string_new(NULL);
    add_failures(text, brief, room - ROOM_FOR_A_NOTICE);
    const char *passes = brief->passed == 1 ? brief->only_pass : brief->passes->str;
    if (text->len + strlen(passes) <= room)
        g_string_append(text, passes);
    else
        g_string_append_printf(text, "ok: %d units, which changed %d files (+%d -%d)\n", (int)brief->passed,
                               (int)brief->changed, (int)brief->added, (int)brief->removed);
    g_string_append(text, footer);
    g_ptr_array_unref(brief->groups);
    g_string_free(brief->passes, TRUE);
    g_free(brief->only_pass);
    g_free(brief->look);
    g_free(brief->stained);
    g_free(brief);
    return g_string_free(text, FALSE);
}
