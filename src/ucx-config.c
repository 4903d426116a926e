/* ucx-config: shows and changes the saved defaults. */
#include "base/embedded.h"
#include "base/error.h"
#include "base/paths.h"
#include "base/record.h"
#include "base/text.h"
#include "config/vet.h"
#include "settings/cli.h"
#include "settings/defaults.h"
#include "settings/defaults_edit.h"
#include "settings/project.h"

#include <stdio.h>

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

static char *project_here(gboolean to_be)
{
    g_autofree char *here = ucx_path_real(".", NULL);
    return ucx_project_path(here, to_be);
}

static gboolean show(const UcxCli *cli, GError **error)
{
    g_autoptr(UcxSettings) settings = ucx_project_defaults(error);
    if (!settings)
        return FALSE;
    g_autofree char *path = ucx_defaults_path(), *project = project_here(FALSE);
    if (!ucx_cli_switch(cli, "json"))
        printf("# %s\n", path);
    if (!ucx_cli_switch(cli, "json") && project)
        printf("# %s\n", project);
    for (UcxSettingId id = 0; id < UCX_SETTING_COUNT; id++)
        if (ucx_settings_table[id].uses & UCX_USE_SAVED)
            show_one(settings, id, ucx_cli_switch(cli, "json"));
    return TRUE;
}

static gboolean get(const UcxCli *cli, GError **error)
{
    int id = ucx_defaults_find(cli->args[1], error);
    g_autoptr(UcxSettings) settings = id >= 0 ? ucx_project_defaults(error) : NULL;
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
    int id = ucx_defaults_find(pair[0], error);
    g_autofree char *project = ucx_cli_switch(cli, "project") ? project_here(TRUE) : NULL;
    if (id < 0 || (!ucx_cli_switch(cli, "force") && !ucx_config_vet(id, pair[1], error)) ||
        !ucx_saving_set(project, pair[0], pair[1], error))
        return FALSE;
    g_autofree char *variable = ucx_setting_variable(id);
    g_autoptr(UcxSettings) settings =
        project || !(ucx_settings_table[id].uses & UCX_USE_PROJECT) ? NULL : ucx_project_defaults(NULL);
    if (settings && settings->origin[id] == UCX_FROM_PROJECT && id != UCX_SET_PROTECT)
        ucx_warn("saved, but this project's %s sets it too, which wins here", UCX_PROJECT_FILE);
    if (g_getenv(variable))
        ucx_warn("saved, but %s is set in the environment, which wins", variable);
    return TRUE;
}

static gboolean unset(const UcxCli *cli, GError **error)
{
    g_autofree char *project = ucx_cli_switch(cli, "project") ? project_here(TRUE) : NULL;
    return ucx_saving_unset(project, cli->args[1], error);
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
            return verbs[i].act(cli, error) ? UCX_EXIT_OK : FALSE;
    return ucx_cli_usage(cli);
}

static const UcxOption options[] = {
    {"json", 0, NULL, "print a JSON line for each setting, with its variable and help"},
    {"project", 0, NULL, "set, unset: change this project's " UCX_PROJECT_FILE},
    {"force", 0, NULL, "set: save a model or an effort that Codex does not list"},
    {NULL, 0, NULL, NULL},
};

static const UcxProgram program = {
    .name = "ucx-config",
    .summary = "show and change the saved defaults",
    .usage = "[show]\nget KEY\nset KEY VALUE\nunset KEY\nimport FILE\nprofile",
    .description = "A key is a setting's name (verify_timeout), its flag (verify-timeout) or its variable\n"
                   "(ULTRACODEX_VERIFY_TIMEOUT). A flag beats the environment, which beats a project's\n"
                   "settings, which beat a saved default.\n"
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
