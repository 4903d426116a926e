/* GOption cannot take -j8, and neither it nor getopt can take a bare --progress or name the nearest flag. */
#include "settings/cli.h"

#include "base/error.h"
#include "base/text.h"
#include "rights/claude_sandbox.h"
#include "settings/defaults.h"
#include "settings/flags.h"
#include "settings/help.h"
#include "settings/parse.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

static const UcxFlag *find(GArray *flags, const char *name, char letter)
{
    for (guint i = 0; i < flags->len; i++) {
        const UcxFlag *flag = &g_array_index(flags, UcxFlag, i);
        if (name ? g_str_equal(flag->name, name) : flag->letter == letter)
            return flag;
    }
    return NULL;
}

/* The switch that `name` turns off: --no-apply for --apply, and --preamble for --no-preamble. */
static const UcxFlag *find_opposite(GArray *flags, const char *name)
{
    g_autofree char *opposite = g_str_has_prefix(name, "no-") ? g_strdup(name + 3) : g_strconcat("no-", name, NULL);
    const UcxFlag *flag = find(flags, opposite, 0);
    return flag && (!flag->argument || (flag->setting >= 0 && *name == 'n')) ? flag : NULL;
}

static gboolean unknown(GArray *flags, const char *word, GError **error)
{
    g_autofree const char **names = g_new0(const char *, flags->len + 1);
    for (guint i = 0, count = 0; i < flags->len; i++)
        if (g_array_index(flags, UcxFlag, i).help)
            names[count++] = g_array_index(flags, UcxFlag, i).name;
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    g_autofree char *hint = ucx_text_suggest(name + strspn(name, "-"), names, "--");
    g_autofree char *shown = ucx_text_line(name, 60);
    return ucx_fail(error, UCX_EXIT_USAGE, "unknown option %s%s", shown,
                    *hint ? hint : " (see --help; put -- before an argument that starts with a dash)");
}

static gboolean record(UcxCli *cli, const UcxFlag *flag, const char *value, GError **error)
{
    if (flag->setting >= 0) {
        const UcxAlias *alias = flag->alias;
        gboolean on = TRUE;
        if (alias && alias->before && ucx_value_bool(value, &on, NULL))
            value = on                                ? alias->before
                    : g_str_equal(alias->before, "0") ? "1"
                    : g_str_equal(alias->before, "1") ? "0"
                                                      : "";
        else if (alias && alias->before)
            return ucx_fail(error, UCX_EXIT_USAGE, "--%s takes no value", flag->name);
        g_autofree char *text = g_strconcat(value, alias && *value ? alias->after : NULL, NULL);
        ucx_json_set(cli->flags, ucx_settings_table[flag->setting].name, cJSON_CreateString(text));
        return TRUE;
    }
    gboolean on = FALSE;
    g_autofree char *chosen = NULL;
    if ((!flag->argument && !ucx_value_bool(value, &on, error)) ||
        (ucx_flag_has_choices(flag) && !(chosen = ucx_value_choice(value, flag->argument, error)))) {
        g_prefix_error(error, "--%s: ", flag->name);
        return FALSE;
    }
    ucx_json_set(cli->own, flag->name, flag->argument ? cJSON_CreateString(value) : cJSON_CreateBool(on));
    return TRUE;
}

/* Takes the option at `*words`, and its value if that is the next word. */
static gboolean take_option(UcxCli *cli, GArray *flags, char ***words, GError **error)
{
    const char *word = **words, *next = (*words)[1];
    gboolean is_long = word[1] == '-';
    g_autofree char *name = is_long ? g_strndup(word + 2, strcspn(word + 2, "=")) : NULL;
    const char *rest = word + 2 + (name ? strlen(name) : 0), *value = *rest ? rest + (*rest == '=') : NULL;
    const UcxFlag *flag = find(flags, name, word[1]);
    if (!flag && name && !value && (flag = find_opposite(flags, name)))
        return record(cli, flag, flag->setting == UCX_SET_PROGRESS ? "none" : flag->argument ? "" : "0", error);
    if (!flag || (!is_long && value && !flag->argument))
        return unknown(flags, word, error);
    if (value || !flag->argument)
        return record(cli, flag, value ? value : "1", error);
    if (flag->setting == UCX_SET_PROGRESS) {
        g_autofree char *chosen = next ? ucx_value_choice(next, flag->argument, NULL) : NULL;
        if (!chosen)
            return record(cli, flag, "plain", error);
    }
    if (!next)
        return ucx_fail(error, UCX_EXIT_USAGE, "%s needs a value: %s", word, flag->argument);
    ++*words;
    return record(cli, flag, next, error);
}

static gboolean parse(UcxCli *cli, GError **error)
{
    g_autoptr(GArray) flags = ucx_flags_of(cli->program);
    gboolean options_over = FALSE;
    for (char **words = cli->argv + 1; *words; words++) {
        /* "- fix the parser" is a task, not an option. */
        if (options_over || **words != '-' || !(*words)[1] || g_ascii_isspace((*words)[1]))
            cli->args[cli->count++] = *words;
        else if (g_str_equal(*words, "--"))
            options_over = TRUE;
        else if (!take_option(cli, flags, &words, error))
            return FALSE;
    }
    return TRUE;
}

static int answer(const UcxCli *cli, GError **error)
{
    const char *format = ucx_cli_switch(cli, "help") ? "help" : ucx_cli_value(cli, "describe");
    if (!format && !ucx_cli_switch(cli, "version"))
        return cli->program->run(cli, error);
    g_autofree char *text =
        format ? ucx_help(cli->program, format) : g_strdup_printf("%s %s\n", cli->program->name, UCX_VERSION);
    fputs(text, stdout);
    return UCX_EXIT_OK;
}

static void do_nothing(int number G_GNUC_UNUSED)
{
}

int ucx_main(const UcxProgram *program, int argc, char **argv)
{
    g_set_prgname(program->name);
    g_set_application_name(argv[0]);
    /* A closed pipe or a file size limit is then an error from write(). Children would inherit SIG_IGN. */
    signal(SIGPIPE, do_nothing);
    signal(SIGXFSZ, do_nothing);
    g_autofree char **args = g_new0(char *, argc + 1);
    g_autoptr(cJSON) flags = cJSON_CreateObject(), own = cJSON_CreateObject();
    UcxCli cli = {.program = program, .argv = argv, .args = args, .flags = flags, .own = own};
    g_autoptr(GError) error = NULL;
    int code = parse(&cli, &error) ? answer(&cli, &error) : UCX_EXIT_USAGE;
    if (!error)
        return (fflush(stdout) != 0 || ferror(stdout)) && code == UCX_EXIT_OK ? UCX_EXIT_FAILED : code;
    fflush(stdout);
    ucx_claude_sandbox_explain(error);
    ucx_warn("%s", error->message);
    return ucx_error_exit(error);
}

const char *ucx_cli_value(const UcxCli *cli, const char *name)
{
    return ucx_json_string(cli->own, name);
}

gboolean ucx_cli_switch(const UcxCli *cli, const char *name)
{
    return ucx_json_bool(cli->own, name);
}

UcxSettings *ucx_cli_settings(const UcxCli *cli, GError **error)
{
    g_autoptr(UcxSettings) settings = ucx_defaults_load(error);
    if (!settings || !ucx_settings_apply(settings, cli->flags, cli->program->settings, UCX_FROM_FLAG, error))
        return NULL;
    return g_steal_pointer(&settings);
}

int ucx_cli_usage(const UcxCli *cli)
{
    g_autofree char *text = ucx_help(cli->program, "usage");
    fputs(text, stderr);
    return UCX_EXIT_USAGE;
}
