/* ucx-report: sums up runs and routing. */
#include "base/error.h"
#include "report/report.h"
#include "settings/cli.h"

#include <stdio.h>
#include <unistd.h>

static const UcxOption options[] = {
    {"since", 0, "WHEN", "only the runs active since then: a span (12h, 7d) or a date (2027-01-31)"},
    {"session", 0, "ID", "only this Claude Code session, with Claude's own tokens; an id, a prefix, or current"},
    {"run", 0, "RUN", "only this run; an id or a prefix"},
    {"json", 0, NULL, "print one JSON object"},
    {0},
};

static gboolean choose(UcxQuery *query, const UcxCli *cli, GError **error)
{
    const char *since = ucx_cli_value(cli, "since");
    query->session = ucx_cli_value(cli, "session");
    query->run = ucx_cli_value(cli, "run");
    query->results = cli->args[0];
    if (query->results && (since || query->session || query->run))
        return ucx_fail(error, UCX_EXIT_USAGE, "--since, --session and --run choose among runs; leave out the file");
    if (g_strcmp0(query->session, "current") == 0 && !(query->session = g_getenv("CLAUDE_CODE_SESSION_ID")))
        return ucx_fail(error, UCX_EXIT_USAGE, "--session current works only inside Claude Code; give an id");
    if (query->session && !*query->session)
        return ucx_fail(error, UCX_EXIT_USAGE, "--session needs an id, a prefix, or current");
    return !since || ucx_report_since(since, &query->since, error);
}

static int run(const UcxCli *cli, GError **error)
{
    if (cli->count > 1)
        return ucx_cli_usage(cli);
    g_autoptr(UcxSettings) settings = ucx_cli_settings(cli, error);
    UcxQuery query = {.prices = settings ? settings->prices : NULL, .mode = UCX_TOTALS_CACHE};
    g_autoptr(UcxReport) report = settings && choose(&query, cli, error) ? ucx_report_new(&query, error) : NULL;
    if (!report)
        return FALSE;
    if (query.session && !query.run && !report->has_claude)
        ucx_warn("Claude Code has no transcript of session %s, so its own tokens are not shown", query.session);
    if (ucx_cli_switch(cli, "json")) {
        g_autoptr(cJSON) json = ucx_report_to_json(report);
        ucx_json_print_line(json);
    } else {
        g_autofree char *text = ucx_report_to_text(report, isatty(STDOUT_FILENO) && !g_getenv("NO_COLOR"));
        fputs(text, stdout);
    }
    return UCX_EXIT_OK;
}

int main(int argc, char **argv)
{
    static const UcxProgram program = {
        .name = "ucx-report",
        .summary = "sum up runs and routing",
        .usage = "[--json] [--since WHEN] [--session ID] [--run RUN]\n"
                 "[--json] FILE|-",
        .description = "Says whether delegating pays off and which lane to use, from all runs, pruned ones too, or\n"
                       "from the result lines in FILE. Tokens saved is an estimate. Money appears only if the\n"
                       "prices setting is set.",
        .example = "ucx-report --since 7d\n"
                   "ucx-batch tasks.jsonl | ucx-report -",
        .options = options,
        .run = run,
    };
    return ucx_main(&program, argc, argv);
}
