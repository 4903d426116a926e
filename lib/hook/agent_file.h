/* A custom agent's file, found as Claude Code finds it: by the name in its front matter, not by the file's own. */
#pragma once
#include "rights/claude_settings.h"

/* It owns its members; `g_auto(UcxAgentFile) definition = {0}` frees them. */
typedef struct {
    char *path, *model;
    char *plugin; /* the folder of the plugin that it is in, or NULL */
    GStrv skills;
    gboolean read_only; /* it withholds the tools that edit, or plans */
    gboolean searches;  /* it lists a tool for the web */
    gboolean offline;   /* it withholds those */
    gboolean isolated;
    const char *guard; /* a limit of its own that no worker can keep to, in words; not owned */
    const char *need;  /* what it has and no worker does, likewise */
} UcxAgentFile;

void ucx_agent_file_clear(UcxAgentFile *definition);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxAgentFile, ucx_agent_file_clear)

/* Fills a zeroed definition from the project's agents, the user's or a plugin's. FALSE if `type` has none. The plugins
 * must have been added to `settings`. */
gboolean ucx_agent_file_find(UcxAgentFile *definition, const UcxClaudeSettings *settings, const char *type,
                             const char *cwd);

/* Its prompt and its skills, as one text for a worker; the caller frees it. It fails if a file is withheld from
 * workers. `*lacking` gets the first skill that has no file or has hooks, or else NULL; it belongs to `definition`. */
char *ucx_agent_file_brief(const UcxAgentFile *definition, const UcxClaudeSettings *settings, const char *cwd,
                           const char **lacking, GError **error);
