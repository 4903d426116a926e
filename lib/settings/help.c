#include "settings/help.h"

#include "base/embedded.h"
#include "base/text.h"
#include "settings/flags.h"

#include <string.h>

/* A list of at most SHORT_LIST flags has no topics. */
enum { HELP_COLUMN = 28, SHORT_LIST = 24 };

static const char *const headings[UCX_TOPIC_COUNT] = {
    [UCX_TOPIC_COMMON] = "Options",
    [UCX_TOPIC_TASK] = "The task",
    [UCX_TOPIC_CHECKS] = "Checks",
    [UCX_TOPIC_MODEL] = "Models and repair",
    [UCX_TOPIC_FILES] = "Isolation and landing",
    [UCX_TOPIC_RIGHTS] = "Rights",
    [UCX_TOPIC_LIMITS] = "Limits and retries",
    [UCX_TOPIC_OUTPUT] = "Output",
    [UCX_TOPIC_ALIASES] = "Other spellings",
};

static UcxTopic topic_of(const UcxFlag *flag)
{
    return flag->alias         ? UCX_TOPIC_ALIASES
           : flag->setting < 0 ? UCX_TOPIC_COMMON
                               : ucx_settings_table[flag->setting].topic;
}

static int by_topic(gconstpointer a, gconstpointer b)
{
    return (int)topic_of(a) - (int)topic_of(b);
}

/* The heading that goes before that flag, or NULL. */
static const char *heading_at(GArray *flags, guint index)
{
    const UcxFlag *flag = &g_array_index(flags, UcxFlag, index);
    if (index == 0)
        return headings[UCX_TOPIC_COMMON];
    return flags->len > SHORT_LIST && by_topic(flag, flag - 1) != 0 ? headings[topic_of(flag)] : NULL;
}

static gboolean on_by_default(const UcxFlag *flag)
{
    return !flag->argument && flag->setting >= 0 && !flag->alias && *ucx_settings_table[flag->setting].built_in == '1';
}

/* -j, --max N */
static char *synopsis(const UcxFlag *flag)
{
    const char letter[] = {'-', flag->letter, ',', ' ', '\0'};
    const char *argument = flag->alias && flag->alias->after ? "N" : flag->argument;
    return g_strconcat(flag->letter ? letter : "", on_by_default(flag) ? "--[no-]" : "--", flag->name,
                       argument ? " " : NULL, argument, NULL);
}

static char *explanation(const UcxFlag *flag)
{
    if (flag->setting < 0)
        return g_strdup(flag->help);
    const UcxSetting *setting = &ucx_settings_table[flag->setting];
    if (flag->alias) {
        g_autofree char *name = ucx_setting_flag(setting->name);
        const char *value = flag->alias->before;
        if (value && setting->type == UCX_TYPE_BOOL)
            return g_strdup_printf("the same as --%s%s", *value == '0' ? "no-" : "", name);
        return g_strconcat("the same as --", name, flag->alias->after ? ", in milliseconds" : "", value ? " " : NULL,
                           value, NULL);
    }
    if (setting->uses & UCX_USE_RIGHT)
        return g_strconcat(flag->help, ", within what the user has granted", NULL);
    if (!flag->argument || !*setting->built_in || g_str_equal(setting->built_in, "0"))
        return g_strdup(flag->help);
    return g_strdup_printf("%s (default: %s)", flag->help, setting->built_in);
}

static void add_lines(GString *out, const char *before, const char *lines)
{
    g_auto(GStrv) split = g_strsplit(lines, "\n", -1);
    UCX_EACH_STRING (line, split)
        g_string_append_printf(out, "%s%s\n", before, line);
}

static void add_usage(GString *out, const UcxProgram *program)
{
    g_autofree char *command = g_strdup_printf("  %s ", program->name);
    g_string_append_printf(out, "%s - %s\n\nUsage:\n", program->name, program->summary);
    add_lines(out, command, program->usage);
    g_string_append(out, "\nExample:\n");
    add_lines(out, "  ", program->example);
}

static void add_help(GString *out, const UcxProgram *program, GArray *flags)
{
    add_usage(out, program);
    if (program->description)
        g_string_append_printf(out, "\n%s\n", program->description);
    for (guint i = 0; i < flags->len; i++) {
        const UcxFlag *flag = &g_array_index(flags, UcxFlag, i);
        g_autofree char *left = synopsis(flag), *right = explanation(flag);
        if (heading_at(flags, i))
            g_string_append_printf(out, "\n%s:\n", heading_at(flags, i));
        if (strlen(left) >= HELP_COLUMN)
            g_string_append_printf(out, "  %s\n  %*s%s\n", left, HELP_COLUMN, "", right);
        else
            g_string_append_printf(out, "  %-*s%s\n", HELP_COLUMN, left, right);
    }
}

/* Adds a request, then `text` as lines that roff takes literally. */
static void add_roff(GString *out, const char *request, const char *text)
{
    g_autoptr(GString) escaped = g_string_new(text);
    g_string_replace(escaped, "\\", "\\e", 0);
    g_string_replace(escaped, "-", "\\-", 0);
    g_string_replace(escaped, "'", "\\(aq", 0);
    g_string_append(out, request);
    add_lines(out, "\\&", escaped->str);
}

static void add_man(GString *out, const UcxProgram *program, GArray *flags)
{
    g_autofree char *title = g_ascii_strup(program->name, -1), *command = g_strconcat(program->name, " ", NULL);
    g_autoptr(GString) usage = g_string_new(NULL);
    add_lines(usage, command, program->usage);
    g_string_append_printf(out,
                           ".TH %s 1 \"\" \"ultracodex %s\" \"ultracodex manual\"\n.nh\n.ad l\n.SH NAME\n%s \\- %s\n",
                           title, UCX_VERSION, program->name, program->summary);
    add_roff(out, ".SH SYNOPSIS\n.nf\n", g_strchomp(usage->str));
    g_string_append(out, ".fi\n");
    g_auto(GStrv) paragraphs = g_strsplit(program->description ? program->description : "", "\n\n", -1);
    UCX_EACH_STRING (paragraph, paragraphs) {
        gboolean aligned = strstr(paragraph, "  ") != NULL; /* a table keeps its lines; prose is filled anew */
        g_string_append(out, paragraph == *paragraphs ? ".SH DESCRIPTION\n" : ".PP\n");
        add_roff(out, aligned ? ".nf\n" : "", paragraph);
        g_string_append(out, aligned ? ".fi\n" : "");
    }
    g_string_append(out, ".SH OPTIONS\n");
    for (guint i = 0; i < flags->len; i++) {
        const UcxFlag *flag = &g_array_index(flags, UcxFlag, i);
        g_autofree char *left = synopsis(flag), *right = explanation(flag);
        if (i > 0 && heading_at(flags, i))
            g_string_append_printf(out, ".SS %s\n", heading_at(flags, i));
        add_roff(out, ".TP\n.B\n", left);
        add_roff(out, "", right);
    }
    add_roff(out, ".SH EXAMPLES\n.nf\n", program->example);
    g_string_append_printf(out, ".fi\n%s", ucx_embedded_text("settings/manual.roff"));
}

static char *words_of(const char *choices)
{
    return g_strdelimit(g_strdup(choices ? choices : ""), "|", ' ');
}

static void add_bash(GString *out, const UcxProgram *program, GArray *flags)
{
    g_autoptr(GString) names = g_string_new(NULL);
    g_autofree char *function = g_strdelimit(g_strconcat("_", program->name, NULL), "-", '_');
    g_autofree char *verbs = words_of(program->verbs);
    g_string_append_printf(out, "%s() {\n    local words=\n    [[ $COMP_CWORD == 1 ]] && words='%s'\n    case $3 in\n",
                           function, verbs);
    for (guint i = 0; i < flags->len; i++) {
        const UcxFlag *flag = &g_array_index(flags, UcxFlag, i);
        g_autofree char *choices = words_of(flag->argument);
        g_string_append_printf(names, " --%s%s", on_by_default(flag) ? "no-" : "", flag->name);
        if (ucx_flag_has_choices(flag))
            g_string_append_printf(out, "    --%s) words='%s' ;;\n", flag->name, choices);
    }
    g_string_append_printf(out,
                           "    esac\n    [[ $2 == -* ]] && words='%s'\n"
                           "    COMPREPLY=($(compgen -W \"$words\" -- \"$2\"))\n}\ncomplete -o default -F %s %s\n",
                           names->str, function, program->name);
}

static void add_zsh(GString *out, const UcxProgram *program, GArray *flags)
{
    g_string_append_printf(out, "#compdef %s\n_arguments -S", program->name);
    for (guint i = 0; i < flags->len; i++) {
        const UcxFlag *flag = &g_array_index(flags, UcxFlag, i);
        g_autofree char *help = g_strdelimit(explanation(flag), "[]", ' '), *choices = words_of(flag->argument);
        g_autofree char *values = ucx_flag_has_choices(flag) ? g_strdup_printf(":value:(%s)", choices)
                                                             : g_strdup(flag->argument ? ":value:_files" : "");
        g_autofree char *spec = g_strdup_printf("[%s]%s", help, values), *quoted = g_shell_quote(spec);
        g_string_append_printf(out, " \\\n  --%s%s%s%s", on_by_default(flag) ? "no-" : "", flag->name,
                               flag->argument ? "=" : "", quoted);
        if (flag->letter)
            g_string_append_printf(out, " -%c%s%s", flag->letter, flag->argument ? "+" : "", quoted);
    }
    g_autofree char *verbs = words_of(program->verbs);
    if (*verbs)
        g_string_append_printf(out, " \\\n  '1:verb:(%s)'", verbs);
    g_string_append(out, " \\\n  '*:file:_files'\n");
}

char *ucx_help(const UcxProgram *program, const char *format)
{
    GString *out = g_string_new(NULL);
    g_autoptr(GArray) flags = ucx_flags_of(program);
    for (guint i = flags->len; i-- > 0;)
        if (!g_array_index(flags, UcxFlag, i).help)
            g_array_remove_index(flags, i);
    if (flags->len > SHORT_LIST)
        g_array_sort(flags, by_topic);
    if (g_str_equal(format, "help")) {
        add_help(out, program, flags);
    } else if (g_str_equal(format, "man")) {
        add_man(out, program, flags);
    } else if (g_str_equal(format, "bash")) {
        add_bash(out, program, flags);
    } else if (g_str_equal(format, "zsh")) {
        add_zsh(out, program, flags);
    } else {
        add_usage(out, program);
        g_string_append_printf(out, "\nSee: %s --help\n", program->name);
    }
    return g_string_free(out, FALSE);
}
