#include "doctor/wiring.h"

#include "base/paths.h"
#include "hook/hold.h"

#include <string.h>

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
    g_free(wiring->held_by);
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

static void read_layer(UcxWiring *wiring, const UcxClaudeLayer *layer)
{
    gboolean in_plugin = layer->level == UCX_LEVEL_PLUGIN;
    if (!in_plugin && ucx_json_get(layer->json, "disableAllHooks")) {
        g_free(wiring->disabled_in);
        wiring->disabled_in = ucx_json_bool(layer->json, "disableAllHooks") ? g_strdup(layer->file) : NULL;
    }
    UcxWire source = {
        .file = layer->file, .plugin = in_plugin ? layer->base : NULL, .project = layer->level == UCX_LEVEL_PROJECT};
    UCX_EACH_JSON (event, ucx_json_get(layer->json, "hooks"))
        UCX_EACH_JSON (group, event)
            add_wires(wiring, event, group, &source);
}

static char *our_plugin(const UcxClaudeSettings *settings)
{
    for (guint i = settings->plugins->len; i-- > 0;) {
        g_autoptr(cJSON) manifest = ucx_json_load(settings->plugins->pdata[i], ".claude-plugin/plugin.json");
        if (!g_strcmp0(ucx_json_string(manifest, "name"), "ultracodex"))
            return g_strdup(settings->plugins->pdata[i]);
    }
    return NULL;
}

UcxWiring *ucx_wiring_read(void)
{
    g_autoptr(UcxClaudeSettings) settings = ucx_claude_settings_read();
    ucx_claude_settings_add_plugins(settings);
    UcxWiring *wiring = g_new0(UcxWiring, 1);
    wiring->wires = g_ptr_array_new_with_free_func(wire_free);
    wiring->plugin = our_plugin(settings);
    wiring->unreadable = g_strdup(settings->unreadable);
    for (guint i = 0; i < settings->layers->len; i++) {
        const UcxClaudeLayer *layer = settings->layers->pdata[i];
        if (layer->level != UCX_LEVEL_SESSION)
            read_layer(wiring, layer);
    }
    const char *file;
    if (ucx_hold_in_settings(settings, "general-purpose", FALSE, &file))
        wiring->held_by = g_strdup(file);
    return wiring;
}

gboolean ucx_wire_matches(const UcxWire *wire, const char *tool)
{
    return ucx_claude_matcher_takes(wire->matcher, tool);
}
