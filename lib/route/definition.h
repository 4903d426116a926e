/* A custom agent's file, found as Claude Code finds it: by the name in its front matter, not by the file's own. */
#pragma once
#include "route/call.h"

/* It owns its members; `g_auto(UcxDefinition) definition = {0}` frees them. */
typedef struct {
    char *path, *model;
    gboolean read_only; /* it withholds the tools that edit */
} UcxDefinition;

void ucx_definition_clear(UcxDefinition *definition);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxDefinition, ucx_definition_clear)

/* Fills a zeroed definition from the project's agents, the user's or a plugin's. FALSE if the call's type has none. */
gboolean ucx_definition_find(UcxDefinition *definition, const UcxCall *call);
