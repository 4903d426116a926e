/* Claude Code's settings, level by level, and its plugins' hooks. */
#pragma once
#include "base/json.h"

typedef enum {
    UCX_LEVEL_USER,
    UCX_LEVEL_PROJECT, /* shared or local */
    UCX_LEVEL_SESSION, /* the command line, and what the module passed on */
    UCX_LEVEL_MANAGED,
    UCX_LEVEL_PLUGIN,
} UcxClaudeLevel;

typedef struct {
    UcxClaudeLevel level;
    char *file;  /* or the option that it came from */
    char *base;  /* where a rule's /path starts, or NULL for the project; of a plugin, its folder */
    cJSON *json; /* in the form of settings.json */
} UcxClaudeLayer;

typedef struct {
    GPtrArray *layers;       /* of UcxClaudeLayer, the weakest first, and then the plugins' */
    GPtrArray *projects;     /* the real paths of the folders that may be the session's project */
    GPtrArray *plugins;      /* the folders of those that were added */
    GPtrArray *plugin_names; /* in the same order */
    char *unreadable;        /* why a settings file could not be read, or NULL */
} UcxClaudeSettings;

/* Those of the Claude Code around this process, or else of one that starts in the current directory. */
UcxClaudeSettings *ucx_claude_settings_read(void);
void ucx_claude_settings_free(UcxClaudeSettings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UcxClaudeSettings, ucx_claude_settings_free)

/* Adds a layer for each hooks file of each enabled plugin. */
void ucx_claude_settings_add_plugins(UcxClaudeSettings *settings);

/* The manifest of the plugin in the folder `dir`, or NULL. The caller frees it. */
cJSON *ucx_claude_plugin_manifest(const char *dir);

/* Whether a hook's matcher, which may be NULL, takes a call of that tool. */
gboolean ucx_claude_matcher_takes(const char *matcher, const char *tool);
