#include "rights/claude_sandbox.h"

#include "base/text.h"
#include "rights/claude_session.h"
#include "rights/command.h"

#include <errno.h>
#include <string.h>

gboolean ucx_claude_sandbox_is_around(void)
{
    return g_getenv("SANDBOX_RUNTIME") && ucx_claude_is_around();
}

/* Linux mounts the rest of the disk read-only, and macOS refuses the call. */
void ucx_claude_sandbox_explain(GError *error)
{
    if (!ucx_claude_sandbox_is_around() ||
        (!strstr(error->message, g_strerror(EROFS)) && !strstr(error->message, g_strerror(EPERM))))
        return;
    g_autofree char *plain = error->message;
    error->message = g_strconcat(plain, ", since this is Claude Code's Bash sandbox; " UCX_CLAUDE_SANDBOX_CURE, NULL);
}

static gboolean excludes(const UcxClaudeSettings *settings, const char *program)
{
    g_autofree char *command = g_strconcat(program, " task", NULL);
    for (guint i = 0; i < settings->layers->len; i++) {
        const cJSON *sandbox = ucx_json_get(((UcxClaudeLayer *)settings->layers->pdata[i])->json, "sandbox");
        UCX_EACH_JSON (pattern, ucx_json_get(sandbox, "excludedCommands"))
            if (cJSON_IsString(pattern) && ucx_command_matches(pattern->valuestring, command))
                return TRUE;
    }
    return FALSE;
}

const char *ucx_claude_sandbox_holds(const UcxClaudeSettings *settings, const char *const *programs, const char **file)
{
    *file = NULL;
    for (guint i = 0; i < settings->layers->len; i++) {
        const UcxClaudeLayer *layer = settings->layers->pdata[i];
        const cJSON *enabled = ucx_json_get(ucx_json_get(layer->json, "sandbox"), "enabled");
        if (enabled && layer->level != UCX_LEVEL_PLUGIN)
            *file = cJSON_IsTrue(enabled) ? layer->file : NULL;
    }
    UCX_EACH_STRING (program, *file ? programs : NULL)
        if (!excludes(settings, program))
            return program;
    return NULL;
}
