/* A trial's scores as Markdown or JSON lines. scores.c measures them. */
#include "doctor/scores.h"

#include "base/text.h"

#include <stdio.h>
#include <sys/utsname.h>

static const UcxMember members[] = {
    UCX_MEMBER(UcxScore, lane, TEXT),   UCX_MEMBER(UcxScore, instructions, TEXT),
    UCX_MEMBER(UcxScore, model, TEXT),  UCX_MEMBER(UcxScore, effort, TEXT),
    UCX_MEMBER(UcxScore, tasks, INT),   UCX_MEMBER(UcxScore, passed, INT),
    UCX_MEMBER(UcxScore, failed, LIST), UCX_MEMBER_OF(UcxScore, usage, STRUCT, ucx_usage_members),
    UCX_MEMBER(UcxScore, ms, INT),      UCX_MEMBERS_END,
};

void ucx_score_clear(gpointer row)
{
    ucx_record_clear(members, row);
}

static gint64 judged(const UcxScore *row)
{
    return row->passed + (row->failed ? g_strv_length(row->failed) : 0);
}

static void print_figures(const UcxScore *row, gint64 count)
{
    const UcxUsage *usage = &row->usage;
    if (!count && !usage->input) {
        fputs(" not run | - | - | - | - |", stdout);
        return;
    }
    g_autofree char *input = ucx_text_count(usage->input), *output = ucx_text_count(usage->output);
    g_autofree char *time = ucx_text_duration(row->ms);
    printf(" %d/%d | %s | %d%% | %s | %s |", (int)row->passed, (int)count, input,
           (int)(100 * usage->cached / MAX(usage->input, 1)), output, time);
}

static void print_row(const UcxScore *row)
{
    g_autofree char *failed = row->failed ? g_strjoinv(", ", row->failed) : g_strdup("");
    g_autofree char *model = g_strjoin(" ", row->model ? row->model : "-", row->effort, NULL);
    g_autofree char *shown = ucx_text_printable(model);
    printf("| %s | %s | %s |", row->lane, row->instructions, shown);
    print_figures(row, judged(row));
    printf(" %s |\n", failed);
}

/* The sum of every lane that has the instructions of `like`. */
static void print_total(const GArray *rows, const UcxScore *like)
{
    UcxScore sum = {0};
    gint64 count = 0;
    for (guint i = 0; i < rows->len; i++) {
        const UcxScore *row = &g_array_index(rows, UcxScore, i);
        if (!g_str_equal(row->instructions, like->instructions))
            continue;
        count += judged(row);
        sum.passed += row->passed;
        sum.ms += row->ms;
        ucx_usage_add(&sum.usage, &row->usage);
    }
    printf("| **all** | %s | |", like->instructions);
    print_figures(&sum, count);
    puts(" |");
}

static void print_markdown(const UcxScores *scores)
{
    const UcxScore *rows = &g_array_index(scores->rows, UcxScore, 0);
    struct utsname host = {0};
    uname(&host);
    printf("Trial of ultracodex " UCX_VERSION " on Codex %s, %s %s\n\n", scores->codex, host.sysname, host.machine);
    puts("| Lane | Instructions | Model | Passed | Input | Cached | Output | Time | Failed |\n"
         "|---|---|---|---|---|---|---|---|---|");
    gint64 spent = 0, left = 0;
    for (guint i = 0; i < scores->rows->len; i++) {
        print_row(&rows[i]);
        spent += rows[i].usage.input + rows[i].usage.output;
        left += rows[i].tasks - judged(&rows[i]);
    }
    for (guint i = 0; i < scores->rows->len && g_str_equal(rows[i].lane, rows[0].lane); i++)
        print_total(scores->rows, &rows[i]);
    g_autofree char *used = ucx_text_count(spent), *budget = ucx_text_count(scores->budget);
    printf("\nOne try at each of %d tasks. `lean` is our contract alone; `codex` adds Codex's own instructions.\n"
           "Run %s spent %s of a budget of %s tokens.\n",
           (int)rows[0].tasks, scores->run, used, budget);
    if (left)
        printf("Incomplete: %d tries were not judged (%s), so the rows do not compare.\n", (int)left,
               scores->cut_by ? scores->cut_by : "stopped");
}

void ucx_scores_print(const UcxScores *scores, gboolean brief)
{
    if (brief) {
        print_markdown(scores);
        return;
    }
    for (guint i = 0; i < scores->rows->len; i++) {
        g_autoptr(cJSON) record = ucx_record_new("trial");
        ucx_json_add_string(record, "run", scores->run);
        ucx_json_print_line(ucx_record_write(members, &g_array_index(scores->rows, UcxScore, i), record));
    }
}
