/* Tells how a graph came out, as short text. */
#include "base/text.h"
#include "flow/graph.h"
#include "flow/template.h"

enum { BRIEF_FAILURES_BYTES = 1500, BRIEF_LINE_BYTES = 200 };

/* An answer as text, without the members that are empty. */
static void describe(GString *text, const cJSON *output)
{
    if (cJSON_IsArray(output)) {
        UCX_EACH_JSON (item, output) {
            g_autofree char *shown = cJSON_IsString(item) ? g_strdup(item->valuestring) : ucx_json_print(item);
            g_string_append_printf(text, "- %s\n", shown);
        }
    } else if (cJSON_IsObject(output)) {
        UCX_EACH_JSON (member, output) {
            if (cJSON_IsArray(member) && !member->child)
                continue;
            g_string_append_printf(text, "%s:%c", member->string, member->child ? '\n' : ' ');
            describe(text, member);
        }
    } else {
        g_autofree char *shown = ucx_template_show(output);
        g_string_append_printf(text, "%s\n", g_strchomp(shown));
    }
}

char *ucx_graph_brief(const UcxGraphOutcome *outcome)
{
    g_autoptr(GString) text = g_string_new(NULL);
    UCX_EACH_JSON (step, outcome->steps) {
        const char *error = ucx_json_string(step, "error"), *status = ucx_json_string(step, "status");
        g_autofree char *line =
            error && text->len < BRIEF_FAILURES_BYTES ? ucx_text_line(error, BRIEF_LINE_BYTES) : NULL;
        if (line)
            g_string_append_printf(text, "%s %s\n", g_str_equal(status, "ok") ? "partial" : status, line);
    }
    const cJSON *output = outcome->value->child;
    UCX_EACH_JSON (step, outcome->steps) {
        if (ucx_json_bool(step, "final") && !cJSON_IsNull(output)) {
            g_string_append_printf(text, "## %s\n", ucx_json_string(step, "label"));
            describe(text, output);
        }
        output = output->next;
    }
    return ucx_text_printable(text->str);
}
