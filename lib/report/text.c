/* A report for a person: tables with bars, in 80 columns unless a model's name is long. */
#include "report/report.h"

#include "base/text.h"
#include "settings/prices.h"

#include <math.h>
#include <string.h>

enum { BAR_CELLS = 24, LANE_BAR_CELLS = 8, MAX_NAME = 48, MAX_PLACE = 400 };

#define BOLD "1"
#define RED "31"
#define GREEN "32"
#define YELLOW "33"
#define MAGENTA "35"
#define CYAN "36"

typedef struct {
    const UcxReport *report;
    GString *out;
    gboolean colour;
    GPtrArray *scratch; /* the strings that were made for the text */
} Page;

static const char *hold(Page *page, char *text)
{
    g_ptr_array_add(page->scratch, text);
    return text;
}

static const char *count(Page *page, gint64 number)
{
    return hold(page, ucx_text_count(number));
}

static const char *money(Page *page, double amount)
{
    return hold(page, g_strdup_printf(fabs(amount) < 0.1 ? "%.4f" : "%.2f", amount));
}

static const char *bytes(Page *page, gint64 size)
{
    return hold(page, g_format_size(MAX(size, 0)));
}

static const char *counted(Page *page, gint64 number, const char *noun)
{
    return hold(page, g_strdup_printf("%" G_GINT64_FORMAT " %s%s", number, noun, number == 1 ? "" : "s"));
}

static const char *styled(Page *page, const char *style, const char *text)
{
    return page->colour ? hold(page, g_strdup_printf("\033[%sm%s\033[0m", style, text)) : text;
}

static double share(gint64 part, gint64 whole)
{
    return whole > 0 ? CLAMP((double)part / whole, 0, 1) : 0;
}

/* Only all is 100%, and only none is 0%. */
static int percent(gint64 part, gint64 whole)
{
    int rounded = (int)lround(100 * share(part, whole));
    return part > 0 && part < whole ? CLAMP(rounded, 1, 99) : rounded;
}

static const char *bar(Page *page, double filled, int cells, const char *style)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    GString *text = g_string_new(NULL);
    for (int left = ceil(filled * cells * 8); left > 0; left -= 8)
        g_string_append(text, eighths[MIN(left, 8)]);
    return styled(page, style, hold(page, g_string_free(text, FALSE)));
}

static void heading(Page *page, const char *text)
{
    g_string_append_printf(page->out, "\n%s\n", styled(page, BOLD, text));
}

static void bar_row(Page *page, const char *name, gint64 part, gint64 whole, const char *style)
{
    g_string_append_printf(page->out, "  %-28s %7" G_GINT64_FORMAT " %4d%%%s%s\n", name, part, percent(part, whole),
                           part ? "  " : "", bar(page, share(part, whole), BAR_CELLS, style));
}

static const char *reason_name(Page *page, UcxReason reason)
{
    static const char *const meanings[UCX_REASON_COUNT] = {
        [UCX_REASON_TESTS] = "see the next table", [UCX_REASON_SYSTEM] = "disk or machine"};
    const char *words = meanings[reason];
    return hold(page, g_strconcat("  ", reason ? ucx_reason_names[reason] : "unknown", words ? ": " : "", words, NULL));
}

static void show_outcomes(Page *page, gint64 units)
{
    const UcxStats *sums = &page->report->sums;
    gboolean of_results = page->report->of_results;
    heading(page, "Outcomes");
    bar_row(page, "passed at first try", sums->first_try, units, GREEN);
    bar_row(page, of_results ? "after repair or escalation" : "after repair",
            sums->ok - sums->first_try - sums->escalated, units, YELLOW);
    if (!of_results || sums->escalated)
        bar_row(page, "after escalation", sums->escalated, units, MAGENTA);
    bar_row(page, "failed", sums->failed, units, RED);
    for (UcxReason reason = 0; reason < UCX_REASON_COUNT; reason++)
        if (sums->reasons[reason])
            bar_row(page, reason_name(page, reason), sums->reasons[reason], units, RED);
    if (sums->skipped)
        bar_row(page, "skipped", sums->skipped, units, CYAN);
    if (sums->cancelled)
        bar_row(page, "cancelled", sums->cancelled, units, CYAN);
}

static void count_row(Page *page, gint64 number, const char *words)
{
    if (number)
        g_string_append_printf(page->out, "  %7" G_GINT64_FORMAT "  %s\n", number, words);
}

static void show_evidence(Page *page)
{
    const UcxStats *sums = &page->report->sums;
    heading(page, "What the checks proved");
    count_row(page, sums->fixed, "fixed: the check failed before, and passes now");
    count_row(page, sums->tested, "tested: its new tests fail without the rest of the patch");
    count_row(page, sums->unbroken, "unbroken: the check passed before too");
    count_row(page, sums->ok - sums->fixed - sums->tested - sums->unbroken,
              "passed with no check, or none to compare with");
    count_row(page, sums->flaky, "flaky: a check failed, then passed twice");
    count_row(page, sums->held, "held: it passes only with its own changes to tests");
    count_row(page, sums->unproved, "unproved: it failed --prove");
    count_row(page, sums->weakened, "weakened: a turn deleted, skipped or loosened tests, and was refused");
}

static const char *lane_name(Page *page, const UcxLaneSums *lane)
{
    g_autofree char *name = g_strconcat(*lane->model ? lane->model : "unknown", " ", lane->effort, NULL);
    return hold(page, ucx_text_line(name, MAX_NAME));
}

static int name_width(Page *page, const UcxStats *sums)
{
    glong width = strlen("model and effort");
    for (guint i = 0; i < ucx_stats_lane_count(sums); i++) {
        glong length = g_utf8_strlen(lane_name(page, sums->lanes->pdata[i]), -1);
        width = MAX(width, length);
    }
    return width;
}

/* Starts a row of a table of models. */
static void name_cell(Page *page, const char *name, int width)
{
    g_string_append_printf(page->out, "  %s%*s", name, width - (int)g_utf8_strlen(name, -1), "");
}

static void token_heads(Page *page)
{
    g_string_append_printf(page->out, " %7s %7s %7s %4s %7s%s", "fresh", "written", "cached", "hit", "output",
                           page->report->prices ? "     cost" : "");
}

static void token_cells(Page *page, const UcxUsage *usage, const double *cost)
{
    g_string_append_printf(page->out, " %7s %7s %7s %3.0f%% %7s", count(page, usage->input - usage->cached),
                           count(page, usage->written), count(page, usage->cached),
                           100 * share(usage->cached, usage->input), count(page, usage->output));
    if (page->report->prices)
        g_string_append_printf(page->out, " %8s", cost ? money(page, *cost) : "no price");
}

static void lane_tokens(Page *page, const UcxLaneSums *lane)
{
    double cost;
    token_cells(page, &lane->usage,
                ucx_prices_cost(page->report->prices, lane->model, &lane->usage, &cost) ? &cost : NULL);
}

static void show_lanes(Page *page)
{
    const UcxStats *sums = &page->report->sums;
    int width = name_width(page, sums);
    heading(page, "Lanes");
    name_cell(page, "model and effort", width);
    g_string_append_printf(page->out, " %7s %7s %12s %7s\n", "tried", "1st try", "tokens/pass", "passed");
    for (guint i = 0; i < sums->lanes->len; i++) {
        const UcxLaneSums *lane = sums->lanes->pdata[i];
        double passed = share(lane->passed, lane->tried);
        name_cell(page, lane_name(page, lane), width);
        g_string_append_printf(
            page->out, " %7" G_GINT64_FORMAT " %6d%% %12s %6d%%%s%s\n", lane->tried,
            percent(lane->first_try, lane->tried), lane->passed ? count(page, ucx_report_per_pass(lane)) : "-",
            percent(lane->passed, lane->tried), lane->passed ? "  " : "", bar(page, passed, LANE_BAR_CELLS, GREEN));
    }
    heading(page, "Workers' tokens");
    name_cell(page, "model and effort", width);
    token_heads(page);
    g_string_append_printf(page->out, " %9s\n", "time");
    gint64 ms = 0;
    for (guint i = 0; i < sums->lanes->len; i++) {
        const UcxLaneSums *lane = sums->lanes->pdata[i];
        name_cell(page, lane_name(page, lane), width);
        lane_tokens(page, lane);
        g_string_append_printf(page->out, " %9s\n", hold(page, ucx_text_duration(lane->ms)));
        ms += lane->ms;
    }
    if (sums->lanes->len < 2)
        return;
    double cost;
    name_cell(page, "all", width);
    token_cells(page, &sums->usage, ucx_report_cost(page->report, sums, &cost) ? &cost : NULL);
    g_string_append_printf(page->out, " %9s\n", hold(page, ucx_text_duration(ms)));
}

static void show_claude(Page *page)
{
    const UcxStats *claude = &page->report->claude;
    int width = name_width(page, claude);
    heading(page, "Claude's own tokens, measured from its transcript");
    name_cell(page, "model and role", width);
    token_heads(page);
    g_string_append_printf(page->out, " %9s\n", "replies");
    for (guint i = 0; i < ucx_stats_lane_count(claude); i++) {
        const UcxLaneSums *lane = claude->lanes->pdata[i];
        name_cell(page, lane_name(page, lane), width);
        lane_tokens(page, lane);
        g_string_append_printf(page->out, " %9" G_GINT64_FORMAT "\n", lane->tried);
    }
}

static void show_routes(Page *page)
{
    const gint64 *routes = page->report->routes;
    gint64 all = 0;
    for (UcxRoute route = 0; route < UCX_ROUTE_COUNT; route++)
        all += routes[route];
    if (!all)
        return;
    heading(page, "Subagents that Claude asked for");
    for (UcxRoute route = UCX_ROUTE_KEPT; route < UCX_ROUTE_COUNT; route++)
        bar_row(page, ucx_route_names[route], routes[route], all, CYAN);
    static const char *const causes[UCX_HOLD_COUNT] = {[UCX_HOLD_HOOK] = "kept by a hook of yours",
                                                       [UCX_HOLD_RULE] = "kept by a rule of yours",
                                                       [UCX_HOLD_AGENT] = "kept by its own file",
                                                       [UCX_HOLD_SETTINGS] = "kept by unreadable settings",
                                                       [UCX_HOLD_NEEDS] = "kept for what no worker has"};
    for (UcxHold hold = UCX_HOLD_HOOK; hold < UCX_HOLD_COUNT; hold++)
        if (page->report->holds[hold])
            bar_row(page, causes[hold], page->report->holds[hold], all, CYAN);
}

static void show_payoff(Page *page)
{
    const UcxStats *sums = &page->report->sums;
    const UcxSaving *saving = &page->report->saving;
    gint64 saved = saving->work - saving->overhead;
    heading(page, "Payoff");
    g_string_append_printf(page->out, "  %s caught\n", counted(page, sums->false_claims, "false claim"));
    if (page->report->of_results)
        g_string_append_printf(page->out, "  %s returned\n", bytes(page, sums->returned));
    else
        g_string_append_printf(page->out, "  %s stayed on disk, %s returned\n", bytes(page, sums->stayed),
                               bytes(page, sums->returned));
    g_string_append_printf(page->out, "  estimate: %s of Claude's tokens %s (%s of work, less %s to delegate it)\n",
                           styled(page, saved < 0 ? RED : GREEN, count(page, ABS(saved))), saved < 0 ? "lost" : "saved",
                           count(page, saving->work), count(page, saving->overhead));
    if (saving->priced)
        g_string_append_printf(page->out, "  estimate: %s %s at your prices, after the workers' cost\n",
                               money(page, fabs(saving->money)), saving->money < 0 ? "lost" : "saved");
    g_autofree char *unpriced = ucx_report_unpriced(page->report);
    if (unpriced)
        g_string_append_printf(page->out, "  %s\n", hold(page, ucx_text_line(unpriced, MAX_PLACE)));
}

static void show_damage(Page *page)
{
    const UcxStats *sums = &page->report->sums;
    heading(page, hold(page, g_strconcat(counted(page, sums->damaged, "damaged line"), ", left out", NULL)));
    UCX_EACH_STRING (place, sums->damage)
        g_string_append_printf(page->out, "  %s\n", hold(page, ucx_text_line(place, MAX_PLACE)));
}

char *ucx_report_to_text(const UcxReport *report, gboolean colour)
{
    const UcxStats *sums = &report->sums;
    g_autoptr(GPtrArray) scratch = g_ptr_array_new_with_free_func(g_free);
    Page page = {report, g_string_new(NULL), colour, scratch};
    gint64 units = sums->ok + sums->failed + sums->skipped + sums->cancelled;
    g_string_append_printf(page.out, "%s, %s", counted(&page, sums->runs, "run"), counted(&page, units, "unit"));
    if (sums->reused)
        g_string_append_printf(page.out, ", %s reused", counted(&page, sums->reused, "result"));
    if (sums->ms)
        g_string_append_printf(page.out, ", %s", hold(&page, ucx_text_duration(sums->ms)));
    g_string_append_c(page.out, '\n');
    if (units)
        show_outcomes(&page, units);
    if (sums->ok || sums->reasons[UCX_REASON_TESTS] || sums->weakened)
        show_evidence(&page);
    if (sums->lanes)
        show_lanes(&page);
    if (report->has_claude)
        show_claude(&page);
    show_routes(&page);
    if (sums->runs)
        show_payoff(&page);
    if (sums->damaged)
        show_damage(&page);
    return g_string_free(page.out, FALSE);
}
