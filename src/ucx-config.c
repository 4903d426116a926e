/* ucx-config: shows and changes the saved defaults. */
#include "base/embedded.h"
#include "base/error.h"
#include "base/record.h"
#include "base/text.h"
#include "settings/cli.h"
#include "settings/defaults.h"
#include "settings/defaults_edit.h"

#include <stdio.h>
#include <string.h>

enum { SHOWN_BYTES = 200 };

static void show_one(const UcxSettings *settings, UcxSettingId id, gboolean json)
{
    const char *name = ucx_settings_table[id].name, *origin = ucx_origin_name(settings->origin[id]);
    g_autofree char *variable = ucx_setting_variable(id), *text = ucx_settings_text(settings, id);
    if (!json) {
        g_autofree char *shown = ucx_text_line(*text ? text : "-", SHOWN_BYTES);
        printf("%-16s %-20s %s\n", name, shown, origin);
        return;
    }
    g_autoptr(cJSON) record = ucx_record_new("setting");
    ucx_json_add_string(record, "name", name);
    ucx_json_set(record, "value", ucx_settings_value(settings, id));
    ucx_json_add_string(record, "source", origin);
    ucx_json_add_string(record, "variable", variable);
    ucx_json_add_string(record, "help", ucx_settings_table[id].help);
    ucx_json_print_line(record);
}

static gboolean show(const UcxCli *cli, GError **error)
{
    g_autoptr(UcxSettings) settings = ucx_defaults_load(error);
    if (!settings)
        return FALSE;
    g_autofree char *path = ucx_defaults_path();
    if (!ucx_cli_switch(cli, "json"))
        printf("# %s\n", path);
    for (UcxSettingId id = 0; id < UCX_SETTING_COUNT; id++)
        if (ucx_settings_table[id].uses & UCX_USE_SAVED)
            show_one(settings, id, ucx_cli_switch(cli, "json"));
    return TRUE;
}

static gboolean get(const UcxCli *cli, GError **error)
{
    int id = ucx_defaults_find(cli->args[1], error);
    g_autoptr(UcxSettings) settings = id >= 0 ? ucx_defaults_load(error) : NULL;
    if (!settings)
        return FALSE;
    g_autofree char *text = ucx_settings_text(settings, id);
    if (ucx_cli_switch(cli, "json"))
        show_one(settings, id, TRUE);
    else
        puts(text);
    return TRUE;
}

static gboolean set(const UcxCli *cli, GError **error)
{
    g_auto(GStrv) pair = cli->count == 3 ? g_strdupv(cli->args + 1) : g_strsplit(cli->args[1], "=", 2);
    if (g_strv_length(pair) != 2)
        return ucx_fail(error, UCX_EXIT_USAGE, "set needs a key and a value, as in: ucx-config set model cheap");
    if (!ucx_saving_set(pair[0], pair[1], error))
        return FALSE;
    g_autofree char *variable = ucx_setting_variable(ucx_defaults_find(pair[0], NULL));
    if (g_getenv(variable))
        ucx_warn("saved, but %s is set in the environment, which wins", variable);
    return TRUE;
}

static gboolean unset(const UcxCli *cli, GError **error)
{
    return ucx_saving_unset(cli->args[1], error);
}

static gboolean import(const UcxCli *cli, GError **error)
{
    return ucx_saving_import(cli->args[1], error);
}

static gboolean profile(const UcxCli *cli G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    fputs(ucx_embedded_text("codex/ultracodex.config.toml"), stdout);
    return TRUE;
}

static const struct {
    const char *name;
    guint least, most; /* words, with the verb */
    gboolean (*act)(const UcxCli *cli, GError **error);
} verbs[] = {
    {"show", 0, 1, show},   {"get", 2, 2, get},       {"set", 2, 3, set},
    {"unset", 2, 2, unset}, {"import", 2, 2, import}, {"profile", 1, 1, profile},
};

static int run(const UcxCli *cli, GError **error)
{
    const char *verb = cli->count ? cli->args[0] : "show";
    for (gsize i = 0; i < G_N_ELEMENTS(verbs); i++)
        if (g_str_equal(verb, verbs[i].name) && cli->count >= verbs[i].least && cli->count <= verbs[i].most)
            return verbs[i].act(cli, error) ? UCX_EXIT_OK : UCX_EXIT_FAILED;
    return ucx_cli_usage(cli);
}

static const UcxOption options[] = {
    {"json", 0, NULL, "print a JSON line for each setting, with its variable and help"},
    {NULL, 0, NULL, NULL},
};

static const UcxProgram program = {
    .name = "ucx-config",
    .summary = "show and change the saved defaults",
    .usage = "[show]\nget KEY\nset KEY VALUE\nunset KEY\nimport FILE\nprofile",
    .description = "A key is a setting's name (verify_timeout), its flag (verify-timeout) or its variable\n"
                   "(ULTRACODEX_VERIFY_TIMEOUT). A flag beats the environment, which beats a saved default.\n"
                   "\n"
                   "import adds the valid lines of another file of defaults, except for keys that are saved already.\n"
                   "profile prints an optional Codex profile for workers.",
    .example = "ucx-config set model cheap\nucx-config profile > ~/.codex/ultracodex.config.toml",
    .verbs = "show|get|set|unset|import|profile",
    .options = options,
    .run = run,
};

int main(int argc, char **argv)
{
    return ucx_main(&program, argc, argv);
}
