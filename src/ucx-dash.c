/* ucx-dash: shows runs in a browser. */
#include "base/error.h"
#include "dash/dash.h"
#include "dash/page.h"
#include "settings/cli.h"
#include "store/runs.h"

#include <stdio.h>

static const UcxOption options[] = {
    {"url", 0, NULL, "start or reuse the server in the background, print the URL, and return"},
    {"stop", 0, NULL, "end the server"},
    {"export", 0, NULL, "write the run as one self-contained HTML file, and print its name"},
    {"output", 'o', "FILE", "with --export, the file, or - for stdout (default: RUN.html)"},
    {0},
};

/* `dir` is NULL for the page of all runs. */
static void print_url(const char *url, gpointer dir)
{
    printf("%s%s%s\n", url, dir ? "#" : "", dir ? ucx_runs_id(dir) : "");
    fflush(stdout);
}

static gboolean export(const char *dir, const char *output, GError **error)
{
    g_autofree char *path = output ? g_strdup(output) : g_strconcat(ucx_runs_id(dir), ".html", NULL);
    if (!ucx_dash_export(dir, path, error))
        return FALSE;
    if (!g_str_equal(path, "-"))
        puts(path);
    return TRUE;
}

static gboolean show(const UcxCli *cli, char *dir, GError **error)
{
    g_autoptr(UcxSettings) settings = ucx_cli_settings(cli, error);
    if (!settings)
        return FALSE;
    if (!ucx_cli_switch(cli, "url"))
        return ucx_dash_serve(settings, print_url, dir, error);
    g_autofree char *url = ucx_dash_ensure(error);
    if (url)
        print_url(url, dir);
    return url != NULL;
}

static int run(const UcxCli *cli, GError **error)
{
    gboolean exports = ucx_cli_switch(cli, "export"), stops = ucx_cli_switch(cli, "stop");
    const char *output = ucx_cli_value(cli, "output");
    if (cli->count > (stops ? 0 : 1) || exports + stops + ucx_cli_switch(cli, "url") > 1 || (output && !exports))
        return ucx_cli_usage(cli);
    g_autofree char *dir = NULL;
    if ((cli->count || exports) && !(dir = ucx_runs_find(cli->args[0], error)))
        return FALSE;
    gboolean done = stops ? ucx_dash_stop(error) : exports ? export(dir, output, error) : show(cli, dir, error);
    return done ? UCX_EXIT_OK : FALSE;
}

int main(int argc, char **argv)
{
    static const UcxProgram program = {
        .name = "ucx-dash",
        .summary = "show runs in a browser",
        .usage = "[--url] [RUN]\n"
                 "--export [-o FILE] [RUN]\n"
                 "--stop",
        .description = "Serves a live page of all runs on loopback, and prints its URL, which holds a secret token.\n"
                       "It ends once it has had no request and no live run for the time in the ui_idle setting.\n"
                       "RUN is an id or a prefix; --export takes this directory's newest run by default.",
        .example = "ucx-dash --url\n"
                   "ucx-dash --export r7k2m9qx",
        .options = options,
        .run = run,
    };
    return ucx_main(&program, argc, argv);
}
