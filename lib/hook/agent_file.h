/* A custom agent's file, found as Claude Code finds it: by the name in its front matter, not by the file's own. */
#pragma once
#include "hook/call.h"

/* It owns its members; `g_auto(UcxAgentFile) definition = {0}` frees them. */
typedef struct {
    char *path, *model;
    gboolean read_only; /* it withholds the tools that edit, or plans */
    gboolean guarded;   /* it has a hook that can stop a tool call, or denies what a worker cannot go without */
} UcxAgentFile;

void ucx_agent_file_clear(UcxAgentFile *definition);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxAgentFile, ucx_agent_file_clear)

/* Fills a zeroed definition from the project's agents, the user's or a plugin's. FALSE if the call's type has none. */
gboolean ucx_agent_file_find(UcxAgentFile *definition, const UcxCall *call);
