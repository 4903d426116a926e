/* A step graph or a panel on the first line, and a template after it that draws on the same JSON. */
#include "fuzz.h"
#include "steps/graph.h"
#include "steps/template.h"

static char *resolve(GStrv parts, gpointer value, GError **error)
{
    return ucx_template_show_at(value, parts, error);
}

void fuzz(char *text, gsize length G_GNUC_UNUSED)
{
    const char *template = fuzz_split(text);
    g_autoptr(cJSON) json = ucx_json_parse(text, -1, NULL);
    if (!json || !g_utf8_validate(template, -1, NULL))
        return;
    g_autoptr(GError) steps_error = NULL, panel_error = NULL, error = NULL;
    g_autoptr(UcxGraph) steps = ucx_graph_from_steps(json, NULL, &steps_error);
    g_autoptr(UcxGraph) panel = ucx_graph_from_panel(json, NULL, &panel_error);
    g_autofree char *rendered = ucx_template_render(template, resolve, json, &error);
    g_assert_true(!steps != !steps_error && !panel != !panel_error);
    g_assert_true(rendered ? g_utf8_validate(rendered, -1, NULL) : error != NULL);
}
