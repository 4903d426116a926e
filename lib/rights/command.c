#include "rights/command.h"

#include "base/embedded.h"
#include "base/text.h"
#include "rights/shell.h"

#include <string.h>

/* Wrappers within wrappers multiply the forms. */
enum { MAX_FORM_BYTES = 16 << 20, FORM_OVERHEAD = 256 };

typedef struct {
    GStrv keywords, shells, evaluators, wrappers, with_operand, find_options;
    GStrvBuilder *list;
    gsize bytes;
    guint depth;
    gboolean gave_up;
} Forms;

static void add_script(Forms *forms, const char *script);
static void add_words(Forms *forms, char **words, const GPtrArray *inputs);

static void add(Forms *forms, const char *form)
{
    forms->gave_up |= (forms->bytes += strlen(form) + FORM_OVERHEAD) > MAX_FORM_BYTES;
    if (!forms->gave_up)
        g_strv_builder_add(forms->list, form);
}

static const char *program_name(const char *word)
{
    const char *slash = strrchr(word, '/');
    return slash ? slash + 1 : word;
}

static gboolean is_assignment(const char *word)
{
    const char *end = word;
    while (g_ascii_isalnum(*end) || *end == '_')
        end++;
    return end > word && (end[0] == '=' || (end[0] == '+' && end[1] == '='));
}

static gboolean is_script_option(const char *word)
{
    return word[0] == '-' && (word[1] == '-' ? g_str_equal(word, "--command") : strchr(word, 'c') != NULL);
}

static void add_shell(Forms *forms, char **args, const GPtrArray *inputs)
{
    gboolean scripts = FALSE;
    UCX_EACH_STRING (arg, args) {
        if (scripts)
            add_script(forms, arg);
        scripts |= is_script_option(arg);
    }
    for (guint i = 0; i < inputs->len; i++)
        add_script(forms, inputs->pdata[i]);
}

/* Which options take a value is not known, so the word after one is tried as the command, and so is the next. */
static void add_wrapped(Forms *forms, char **args, guint operands, const GPtrArray *inputs)
{
    for (char **at = args; *at && !forms->gave_up; at++) {
        if (**at == '-' || g_ascii_isdigit(**at) || is_assignment(*at))
            continue;
        if (strpbrk(*at, " \t\n"))
            add_script(forms, *at);
        add_words(forms, at, inputs);
        if ((at == args || *at[-1] != '-') && !operands--)
            return;
    }
}

static void add_inner(Forms *forms, const char *program, char **args, const GPtrArray *inputs)
{
    if (ucx_list_has(forms->shells, program)) {
        add_shell(forms, args, inputs);
    } else if (ucx_list_has(forms->evaluators, program)) {
        while (*args && (**args == '-' || g_ascii_isdigit(**args)))
            args++;
        g_autofree char *script = g_strjoinv(" ", args);
        add_script(forms, script);
    } else if (g_str_equal(program, "find")) {
        for (char **at = args; *at; at++)
            if (ucx_list_has(forms->find_options, *at))
                add_words(forms, at + 1, inputs);
    } else if (g_str_equal(program, "command") && *args && !g_ascii_strcasecmp(*args, "-v")) {
        return;
    } else if (ucx_list_has(forms->wrappers, program) || ucx_list_has(forms->with_operand, program)) {
        add_wrapped(forms, args, ucx_list_has(forms->with_operand, program), inputs);
    }
}

static void add_words(Forms *forms, char **words, const GPtrArray *inputs)
{
    while (*words && (is_assignment(*words) || ucx_list_has(forms->keywords, *words)))
        words += g_str_equal(*words, "function") && words[1] ? 2 : 1;
    forms->gave_up |= forms->depth >= UCX_MAX_SHELL_DEPTH;
    if (!*words || forms->gave_up)
        return;
    const char *program = program_name(*words);
    g_autofree char *line = g_strjoinv(" ", words);
    add(forms, line);
    if (program != *words)
        add(forms, line + (program - *words));
    forms->depth++;
    add_inner(forms, program, words + 1, inputs);
    forms->depth--;
}

static void add_script(Forms *forms, const char *script)
{
    add(forms, script);
    g_autoptr(GPtrArray) commands = forms->gave_up ? NULL : ucx_shell_split(script);
    forms->gave_up |= !commands;
    for (guint i = 0; !forms->gave_up && i < commands->len; i++) {
        UcxShellCommand *command = commands->pdata[i];
        add(forms, command->text);
        g_ptr_array_add(command->words, NULL);
        add_words(forms, (char **)command->words->pdata, command->inputs);
    }
}

/* The script of a command that is `sh -c SCRIPT` and no more, or else the command. */
static char *unwrap(const Forms *forms, const char *command)
{
    g_autoptr(GPtrArray) commands = ucx_shell_split(command);
    const UcxShellCommand *only = commands && commands->len == 1 ? commands->pdata[0] : NULL;
    char **words = only && only->words->len == 3 && !only->inputs->len ? (char **)only->words->pdata : NULL;
    gboolean wrapped = words && ucx_list_has(forms->shells, program_name(words[0])) && is_script_option(words[1]);
    return g_strdup(wrapped ? words[2] : command);
}

GStrv ucx_command_forms(const char *command)
{
    g_autoptr(GKeyFile) table = ucx_embedded_table("rights/commands.ini");
    g_auto(GStrv) keywords = g_key_file_get_string_list(table, "commands", "keywords", NULL, NULL);
    g_auto(GStrv) shells = g_key_file_get_string_list(table, "commands", "shells", NULL, NULL);
    g_auto(GStrv) evaluators = g_key_file_get_string_list(table, "commands", "evaluators", NULL, NULL);
    g_auto(GStrv) wrappers = g_key_file_get_string_list(table, "commands", "wrappers", NULL, NULL);
    g_auto(GStrv) with_operand = g_key_file_get_string_list(table, "commands", "wrappers-with-operand", NULL, NULL);
    g_auto(GStrv) find_options = g_key_file_get_string_list(table, "commands", "find-options", NULL, NULL);
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    Forms forms = {keywords, shells, evaluators, wrappers, with_operand, find_options, .list = list};
    g_autofree char *script = unwrap(&forms, command);
    add_script(&forms, g_strstrip(script));
    return forms.gave_up ? NULL : g_strv_builder_end(list);
}

static gboolean wildcards_match(const char *pattern, const char *text)
{
    const char *after_star = NULL, *retry = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = text;
        } else if (*pattern == *text) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++retry;
        } else {
            return FALSE;
        }
    }
    return !pattern[strspn(pattern, "*")];
}

gboolean ucx_command_matches(const char *pattern, const char *form)
{
    if (!g_str_has_suffix(pattern, ":*") && !g_str_has_suffix(pattern, " *"))
        return wildcards_match(pattern, form);
    g_autofree char *alone = g_strchomp(g_strndup(pattern, strlen(pattern) - 2));
    g_autofree char *with_more = g_strconcat(alone, " *", NULL);
    return wildcards_match(alone, form) || wildcards_match(with_more, form);
}
