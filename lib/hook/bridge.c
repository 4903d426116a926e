#include "hook/bridge.h"

#include "base/embedded.h"
#include "base/json.h"

#include <string.h>

#define BRIDGE "hook/bridge.js"
#define OPTIONS "\nultracodex-options:"

/* A false alarm, from a comment say, only sends the script to ucx-workflow. */
gboolean ucx_bridge_fits(const char *script)
{
    return strstr(script, "export const meta") &&
           !g_regex_match_simple("\\bworkflow\\(|^(const|let|var|class|(async )?function)\\s+agent\\b", script,
                                 G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

char *ucx_bridge_add(const char *script)
{
    return g_strconcat(script, "\n", ucx_embedded_text(BRIDGE), NULL);
}

gboolean ucx_bridge_remove(char *script)
{
    g_autofree char *added = ucx_bridge_add("");
    char *start = strstr(script, added);
    if (start)
        memmove(start, start + strlen(added), strlen(start + strlen(added)) + 1);
    return start != NULL;
}

gboolean ucx_bridge_take_options(char *prompt, char **schema)
{
    char *line = strrchr(prompt, '\n');
    g_autoptr(cJSON) options =
        line && g_str_has_prefix(line, OPTIONS) ? ucx_json_parse(line + strlen(OPTIONS), -1, NULL) : NULL;
    if (!options)
        return FALSE;
    const cJSON *given = ucx_json_get(options, "schema");
    *schema = cJSON_IsObject(given) ? ucx_json_print(given) : NULL;
    *line = '\0';
    return TRUE;
}
