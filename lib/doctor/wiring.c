#include "doctor/wiring.h"

#include "base/file.h"
#include "base/json.h"
#include "base/paths.h"

#include <string.h>

#define IN_SKILLS "ultracodex@skills-dir"

static void wire_free(gpointer data)
{
    UcxWire *wire = data;
    g_free(wire->file);
    g_free(wire->event);
    g_free(wire->matcher);
    g_free(wire->command);
    g_free(wire->plugin);
    g_free(wire);
}

void ucx_wiring_free(UcxWiring *wiring)
{
    g_ptr_array_unref(wiring->wires);
    g_free(wiring->plugin);
    g_free(wiring->unreadable);
    g_free(wiring->disabled_in);
    g_free(wiring);
}

static void add_wires(UcxWiring *wiring, const cJSON *event, const cJSON *group, const UcxWire *source)
{
    UCX_EACH_JSON (hook, ucx_json_get(group, "hooks")) {
        const char *command = ucx_json_string(hook, "command");
        gboolean ours = command && strstr(command, "ucx-hook");
        if (!ours && !(command && strstr(command, "skills/ultracodex/")))
            continue;
        UcxWire wire = {
            .file = g_strdup(source->file),
            .event = g_strdup(event->string),
            .matcher = g_strdup(ucx_json_string(group, "matcher")),
            .command = g_strdup(command),
            .plugin = g_strdup(source->plugin),
            .ours = ours,
            .shell = !ucx_json_get(hook, "args"),
            .project = source->project,
        };
        g_ptr_array_add(wiring->wires, g_memdup2(&wire, sizeof wire));
    }
}

/* Adds the file's hooks, and puts its choices of plugins into `enabled`, which may be NULL. */
static void read_file(UcxWiring *wiring, const char *dir, const char *name, UcxWire source, cJSON *enabled)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    g_autoptr(GError) error = NULL;
    g_autofree char *text = g_file_test(path, G_FILE_TEST_EXISTS) ? ucx_file_read_text(path, &error) : NULL;
    g_autoptr(cJSON) json = text && *g_strchomp(text) ? ucx_json_parse(text, -1, &error) : NULL;
    if (error && !wiring->unreadable)
        wiring->unreadable = g_strdup_printf("%s: %s", path, error->message);
    if (ucx_json_get(json, "disableAllHooks")) {
        g_free(wiring->disabled_in);
        wiring->disabled_in = ucx_json_bool(json, "disableAllHooks") ? g_strdup(path) : NULL;
    }
    source.file = path;
    UCX_EACH_JSON (event, ucx_json_get(json, "hooks"))
        UCX_EACH_JSON (group, event)
            add_wires(wiring, event, group, &source);
    UCX_EACH_JSON (choice, enabled ? ucx_json_get(json, "enabledPlugins") : NULL)
        if (choice->string && g_str_has_prefix(choice->string, "ultracodex@"))
            ucx_json_set(enabled, choice->string, cJSON_Duplicate(choice, FALSE));
}

static void read_plugin(UcxWiring *wiring, const char *dir)
{
    if (!dir || !ucx_file_size(dir, ".claude-plugin/plugin.json"))
        return;
    g_free(wiring->plugin);
    wiring->plugin = g_strdup(dir);
    read_file(wiring, dir, "hooks/hooks.json", (UcxWire){.plugin = wiring->plugin}, NULL);
}

UcxWiring *ucx_wiring_read(void)
{
    UcxWiring *wiring = g_new0(UcxWiring, 1);
    wiring->wires = g_ptr_array_new_with_free_func(wire_free);
    g_autofree char *home = ucx_path_claude_home(), *project = ucx_path_real(".claude", NULL);
    g_autoptr(cJSON) enabled = cJSON_CreateObject();
    ucx_json_add_bool(enabled, IN_SKILLS, TRUE);
    read_file(wiring, home, "settings.json", (UcxWire){0}, enabled);
    if (!g_str_equal(home, project))
        read_file(wiring, project, "settings.json", (UcxWire){.project = TRUE}, enabled);
    read_file(wiring, project, "settings.local.json", (UcxWire){.project = TRUE}, enabled);

    g_autofree char *in_skills = g_build_filename(home, "skills/ultracodex", NULL);
    g_autoptr(cJSON) installed = ucx_json_load(home, "plugins/installed_plugins.json");
    UCX_EACH_JSON (choice, enabled) {
        const cJSON *install = ucx_json_first(ucx_json_get(ucx_json_get(installed, "plugins"), choice->string));
        if (cJSON_IsTrue(choice))
            read_plugin(wiring,
                        g_str_equal(choice->string, IN_SKILLS) ? in_skills : ucx_json_string(install, "installPath"));
    }
    return wiring;
}

gboolean ucx_wire_matches(const UcxWire *wire, const char *tool)
{
    if (!wire->matcher || !*wire->matcher || g_str_equal(wire->matcher, "*"))
        return TRUE;
    g_autofree char *pattern = g_strdup_printf("^(%s)$", wire->matcher);
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    return regex && g_regex_match(regex, tool, 0, NULL);
}
