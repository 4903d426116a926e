#include "rights/claude_rule.h"

#include <string.h>

static void rule_clear(gpointer data)
{
    UcxClaudeRule *rule = data;
    g_free(rule->tool);
    g_free(rule->pattern);
}

static char *read_pattern(const char *brackets)
{
    const char *close = strrchr(brackets, ')');
    g_autoptr(GString) pattern = g_string_new_len(brackets + 1, close ? close - brackets - 1 : -1);
    g_string_replace(pattern, "\\(", "(", 0);
    g_string_replace(pattern, "\\)", ")", 0);
    const char *text = g_strstrip(pattern->str);
    return *text && !g_str_equal(text, "*") ? g_strdup(text) : NULL;
}

static void add_rules(GArray *rules, const UcxClaudeLayer *layer, const char *list)
{
    UCX_EACH_JSON (item, ucx_json_get(ucx_json_get(layer->json, "permissions"), list)) {
        if (!cJSON_IsString(item))
            continue;
        const char *text = item->valuestring, *brackets = strchr(text, '(');
        UcxClaudeRule rule = {.layer = layer,
                              .text = text,
                              .tool = g_strstrip(g_strndup(text, strcspn(text, "("))),
                              .pattern = brackets ? read_pattern(brackets) : NULL,
                              .asks = g_str_equal(list, "ask")};
        g_array_append_val(rules, rule);
    }
}

GArray *ucx_claude_rule_list(const UcxClaudeSettings *settings)
{
    GArray *rules = g_array_new(FALSE, FALSE, sizeof(UcxClaudeRule));
    g_array_set_clear_func(rules, rule_clear);
    for (guint i = 0; i < settings->layers->len; i++) {
        const UcxClaudeLayer *layer = settings->layers->pdata[i];
        if (layer->level != UCX_LEVEL_PLUGIN) {
            add_rules(rules, layer, "deny");
            add_rules(rules, layer, "ask");
        }
    }
    return rules;
}

gboolean ucx_claude_rule_bars_tool(const UcxClaudeRule *rule, const char *tool)
{
    return !rule->pattern && g_pattern_match_simple(rule->tool, tool) && !(rule->asks && g_str_equal(tool, "Bash"));
}
