/* Where Claude Code keeps instructions, skills and plugins. These only find files: whoever reads one for a worker
 * must ask whether that is allowed. What is returned belongs to the caller. */
#pragma once
#include "rights/claude_settings.h"

/* The paths of the Markdown files in the folder `parent`/`name` and a few folders down. */
GPtrArray *ucx_claude_markdown_below(const char *parent, const char *name);

/* The folders that may hold agents, skills and rules for work in `dir`, the strongest first: each .claude from `dir`
 * up to the home folder, and then the user's own. */
GStrv ucx_claude_folders(const char *dir);

/* The folder of the enabled plugin with that name, or NULL. The plugins must have been added to `settings`, which
 * owns the path. */
const char *ucx_claude_plugin_find(const UcxClaudeSettings *settings, const char *name);

/* The Markdown files of a plugin's `kind`, "agents" or "skills": those in the folder of that name, and those that its
 * manifest lists. */
GPtrArray *ucx_claude_plugin_files(const char *dir, const char *kind);

typedef struct {
    char *name; /* PLUGIN:NAME if it is a plugin's */
    char *path, *description;
    char *plugin;     /* its folder, or NULL */
    gboolean offered; /* the model may choose it */
} UcxClaudeSkill;

/* The UcxClaudeSkills for work in `dir`, the strongest first. The plugins must have been added to `settings`. */
GPtrArray *ucx_claude_skills(const UcxClaudeSettings *settings, const char *dir);
