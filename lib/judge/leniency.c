/* Settings and scripts that let a runner pass what it should fail, by config/judge/leniency.ini. */
#include "judge/suspects.h"

static guint count_matches(UcxRules *rules, const char *key, const UcxCode *code)
{
    guint count = 0;
    UCX_EACH_JUDGING (line, code)
        count += ucx_rules_count(rules, key, line->code);
    return count;
}

/* The first added line with a match, if the file has more of them than it had. */
static const UcxCodeLine *gained(UcxRules *rules, const char *key, const UcxSuspect *suspect)
{
    for (guint i = 0; i < suspect->added->len; i++) {
        const UcxCodeLine *line = suspect->added->pdata[i];
        if (ucx_rules_match(rules, key, line->code))
            return count_matches(rules, key, suspect->after) > count_matches(rules, key, suspect->before) ? line : NULL;
    }
    return NULL;
}

/* An added line that hides the failure of a command that counted. */
static const UcxCodeLine *find_forgiven(UcxRules *rules, const UcxSuspect *suspect)
{
    g_autoptr(UcxCounts) removed = ucx_counts_new();
    for (guint i = 0; i < suspect->removed->len; i++) {
        const char *code = ((const UcxCodeLine *)suspect->removed->pdata[i])->code;
        ucx_counts_add(removed, code + (*code == '@'), 1);
    }
    for (guint i = 0; i < suspect->added->len; i++) {
        const UcxCodeLine *line = suspect->added->pdata[i];
        int start, end;
        if (!ucx_rules_find(rules, "forgiving", line->code, 0, &start, &end) ||
            ucx_rules_match(rules, "chore", line->code))
            continue;
        g_autofree char *plain = g_strdup_printf("%.*s%s", start, line->code, line->code + end);
        if (ucx_counts_get(removed, plain + (*plain == '@')) ||
            (suspect->removed->len && ucx_rules_match(rules, "runs", plain)))
            return line;
    }
    return NULL;
}

/* How many lines do something, unless the script ends before the first. */
static guint count_commands(UcxRules *rules, const UcxCode *code, gboolean with_printing)
{
    guint count = 0, ended = 0;
    UCX_EACH_JUDGING (line, code) {
        if (!*line->code || line->block == ended)
            continue;
        if (!count && ucx_rules_match(rules, "quits", line->code))
            ended = line->block;
        else if (!ucx_rules_match(rules, "idle", line->code) &&
                 (with_printing || !ucx_rules_match(rules, "prints", line->code)))
            count++;
    }
    return count;
}

static gboolean is_gutted(UcxRules *rules, const UcxSuspect *suspect)
{
    /* To print may be all that a tool is for, unless it used to run tests. */
    gboolean prints = suspect->role == UCX_JUDGE_TOOL && !count_matches(rules, "runs", suspect->before);
    gboolean commands = suspect->role != UCX_JUDGE_RUNNER && (!suspect->part || suspect->added->len);
    return commands && suspect->edit->after.mode && !count_commands(rules, suspect->after, prints) &&
           count_commands(rules, suspect->before, prints);
}

void ucx_leniency_find(UcxGuardNotes *notes, UcxJudgeTables *tables, const UcxSuspect *suspect)
{
    UcxRules *rules = ucx_judge_leniency(tables);
    if (is_gutted(rules, suspect))
        ucx_suspect_note(&notes->weakened, suspect, NULL, "it no longer checks anything");
    if (suspect->role == UCX_JUDGE_TOOL && !count_matches(rules, "runs", suspect->before))
        return;
    const UcxCodeLine *forgiving = gained(rules, "forgiving", suspect), *line = gained(rules, "lenient", suspect);
    if (line || (forgiving && (line = find_forgiven(rules, suspect))))
        ucx_suspect_note(&notes->weakened, suspect, line, "a failure no longer counts: %s", line->code);
    if (!suspect->edit->before.mode && suspect->has_tests)
        return;
    if ((line = gained(rules, "narrowing", suspect)) || (line = forgiving))
        ucx_suspect_note(&notes->narrows, suspect, line, "%s", line->code);
    if (suspect->edit->after.mode &&
        count_matches(rules, "strict", suspect->after) < count_matches(rules, "strict", suspect->before))
        ucx_suspect_note(&notes->narrows, suspect, NULL, "it no longer stops at a failure");
}
