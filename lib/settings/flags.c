#include "settings/flags.h"

#include <string.h>

static const UcxOption common[] = {
    {"help", 'h', NULL, "show this help"},
    {"version", 'v', NULL, "show the version"},
    {"describe", 0, "man|bash|zsh", NULL},
    {NULL, 0, NULL, NULL},
};

static void clear_flag(gpointer flag)
{
    g_free(((UcxFlag *)flag)->name);
}

/* Takes `flag.name`. The first flag of a name stays, and only learns a later one's letter. */
static void add(GArray *flags, UcxFlag flag)
{
    for (guint i = 0; i < flags->len; i++) {
        UcxFlag *earlier = &g_array_index(flags, UcxFlag, i);
        if (g_str_equal(earlier->name, flag.name)) {
            if (flag.letter && earlier->setting == flag.setting)
                earlier->letter = flag.letter;
            g_free(flag.name);
            return;
        }
    }
    g_array_append_val(flags, flag);
}

static void add_own(GArray *flags, const UcxOption *option)
{
    for (; option && option->name; option++)
        add(flags, (UcxFlag){g_strdup(option->name), option->letter, option->argument, option->help, -1, NULL});
}

GArray *ucx_flags_of(const UcxProgram *program)
{
    GArray *flags = g_array_new(FALSE, FALSE, sizeof(UcxFlag));
    g_array_set_clear_func(flags, clear_flag);
    add_own(flags, program->options);
    for (int id = 0; id < UCX_SETTING_COUNT; id++) {
        const UcxSetting *setting = &ucx_settings_table[id];
        if (!(setting->uses & program->settings))
            continue;
        add(flags, (UcxFlag){ucx_setting_flag(setting->name), 0, setting->argument, setting->help, id, NULL});
        for (const UcxAlias *alias = ucx_settings_aliases; alias->name; alias++)
            if ((int)alias->id == id)
                add(flags, (UcxFlag){ucx_setting_flag(alias->name), alias->letter,
                                     alias->before ? NULL : setting->argument, setting->help, id, alias});
    }
    add_own(flags, common);
    return flags;
}

gboolean ucx_flag_has_choices(const UcxFlag *flag)
{
    return flag->argument && strchr(flag->argument, '|') && !flag->argument[strspn(flag->argument, G_CSET_a_2_z "-|")];
}
