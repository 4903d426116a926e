#include "workflow/command.h"

#include "base/error.h"
#include "base/text.h"
#include "launch/launch.h"
#include "print/results.h"
#include "rights/inputs.h"
#include "settings/parse.h"
#include "workflow/engine.h"
#include "workflow/library.h"
#include "workflow/run.h"

#include <stdio.h>
#include <unistd.h>

static UcxScript *open_script(const char *reference, const UcxSettings *settings, GError **error)
{
    g_autoptr(UcxScript) script = *reference == '@' ? ucx_library_find(settings->cwd, reference, error)
                                                    : ucx_script_read(reference, UCX_SCOPE_GIVEN);
    if (script && script->scope == UCX_SCOPE_GIVEN)
        ucx_script_inspect(&script, 1);
    return script && ucx_script_usable(script, error) ? g_steal_pointer(&script) : NULL;
}

static int list(const UcxSettings *settings)
{
    g_autoptr(GPtrArray) scripts = ucx_library_list(settings->cwd);
    for (guint i = 0; i < scripts->len; i++)
        ucx_script_describe(scripts->pdata[i], ucx_results_is_brief(settings));
    return UCX_EXIT_OK;
}

static int show(const char *name, const UcxSettings *settings, GError **error)
{
    g_autoptr(UcxScript) script = ucx_library_find(settings->cwd, name, error);
    if (!script || (!*script->source && !ucx_script_usable(script, error)))
        return FALSE;
    g_autofree char *printable = ucx_text_printable(script->source);
    fputs(isatty(STDOUT_FILENO) ? printable : script->source, stdout);
    return UCX_EXIT_OK;
}

/* Takes `path`, which is NULL after an error. */
static int report(const char *verb, char *path)
{
    if (!path)
        return FALSE;
    g_autofree char *owned = path, *shown = ucx_text_printable(owned);
    printf("%s %s\n", verb, shown);
    return UCX_EXIT_OK;
}

static int save(const UcxCli *cli, const UcxSettings *settings, GError **error)
{
    g_autoptr(UcxScript) script = open_script(cli->args[2], settings, error);
    UcxScope scope = ucx_cli_switch(cli, "user") ? UCX_SCOPE_USER : UCX_SCOPE_PROJECT;
    if (!script || !ucx_library_permit(script, ucx_cli_value(cli, "permission"), TRUE, error))
        return FALSE;
    return report("saved",
                  ucx_library_save(settings->cwd, script, cli->args[1], scope, ucx_cli_switch(cli, "replace"), error));
}

static gboolean read_args(const UcxCli *cli, cJSON **args, GError **error)
{
    const char *text = ucx_cli_value(cli, "args"), *path = ucx_cli_value(cli, "args-file");
    if (text && path)
        return ucx_fail(error, UCX_EXIT_USAGE, "give --args or --args-file, not both");
    g_autofree char *contents = path ? ucx_input_read(path, NULL, error) : NULL;
    if (!text && !contents)
        return !path;
    if (!(*args = ucx_json_parse(text ? text : contents, -1, error)))
        g_prefix_error(error, "%s: ", path ? path : "--args");
    return *args != NULL;
}

/* Whoever has just mended a script expects a resume to run the new text. */
static void warn_if_edited(const UcxScript *kept, const UcxSettings *settings)
{
    if (!g_file_test(kept->file, G_FILE_TEST_IS_REGULAR))
        return;
    g_autoptr(UcxScript) now = ucx_script_read(kept->file, kept->scope);
    g_autofree char *file = ucx_text_quote(kept->file);
    if (!now->fault && !g_str_equal(now->source, kept->source))
        ucx_warn("this runs the script as it was; for its new text: ucx-workflow --resume %s %s", settings->resume,
                 file);
}

static int start(const UcxCli *cli, const char *reference, const UcxSettings *settings, GError **error)
{
    const char *budget = ucx_cli_value(cli, "budget");
    UcxScriptOrder order = {
        .dialect = ucx_cli_value(cli, "dialect"), .budget = -1, .permission = ucx_cli_value(cli, "permission")};
    if (budget && !ucx_value_count(budget, &order.budget, error)) {
        g_prefix_error(error, "--budget: ");
        return FALSE;
    }
    g_autoptr(cJSON) args = NULL, input = NULL;
    g_autoptr(UcxScript) script = NULL;
    if (!read_args(cli, &args, error) || (reference && !(script = open_script(reference, settings, error))) ||
        (settings->resume && !(input = ucx_launch_saved_input(settings, error))))
        return FALSE;
    order.script = script;
    order.args = args;
    g_autoptr(UcxScript) recalled = ucx_script_recall(&order, input);
    if (!script && !recalled)
        return ucx_cli_usage(cli);
    if (recalled && recalled->scope == UCX_SCOPE_GIVEN)
        warn_if_edited(recalled, settings);
    if (ucx_cli_switch(cli, "validate")) {
        ucx_script_describe(order.script, ucx_results_is_brief(settings));
        return UCX_EXIT_OK;
    }
    if (!ucx_library_permit(order.script, order.permission, TRUE, error))
        return FALSE;
    return ucx_script_run(cli, settings, &order, error);
}

int ucx_workflow_call(const UcxCli *cli, GError **error)
{
    static const char *const verbs[] = {"list", "show", "delete", "save", NULL};
    static const guint words[] = {1, 2, 2, 3};
    if (ucx_cli_switch(cli, "engine"))
        return ucx_engine_serve(error) ? UCX_EXIT_OK : FALSE;
    const char *flagged = ucx_cli_value(cli, "script-file");
    int verb = cli->count ? ucx_list_index(verbs, cli->args[0]) : -1;
    if (verb >= 0 ? cli->count != words[verb] : cli->count + (flagged != NULL) > 1)
        return ucx_cli_usage(cli);
    g_autoptr(UcxSettings) settings = ucx_launch_settings(cli->flags, NULL, error);
    if (!settings)
        return FALSE;
    if (verb < 0)
        return start(cli, flagged ? flagged : cli->args[0], settings, error);
    if (g_str_equal(verbs[verb], "list"))
        return list(settings);
    if (g_str_equal(verbs[verb], "show"))
        return show(cli->args[1], settings, error);
    if (g_str_equal(verbs[verb], "save"))
        return save(cli, settings, error);
    return report("deleted", ucx_library_delete(settings->cwd, cli->args[1], error));
}
