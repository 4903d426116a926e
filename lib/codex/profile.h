/* What we need to know of Codex's own configuration, or of one profile. */
#pragma once
#include "codex/rpc.h"
#include "settings/unit.h"

/* The provider that is built into Codex, and its default. */
#define UCX_OWN_PROVIDER "openai"

typedef struct {
    char *model, *effort, *tier, *provider;
    char *instructions; /* its developer_instructions */
    GStrv with_login;   /* the providers that it defines to need an OpenAI login */
    GStrv mcp;          /* the names of its MCP servers */
    GStrv excluded;     /* globs of the variables that it keeps from commands */
    GStrv included;     /* and of those that alone reach them */
    char *inherit;      /* all, core or none: which others do; NULL if it does not say */
    GStrv set;          /* NAME=VALUE, for those that it gives them */
    GStrv keys;         /* the variables that hold its providers' credentials */
    cJSON *overlay;     /* of a profile: its settings, for a thread's `config` */
} UcxCodexConfig;

/* Reads the `config` of a config/read reply. */
UcxCodexConfig *ucx_codex_config_new(const cJSON *json);
void ucx_codex_config_free(UcxCodexConfig *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UcxCodexConfig, ucx_codex_config_free)

/* The model of `profile`, which may be NULL, else of `config`, else the standard lane: never Codex's own default, which
 * is its dearest. */
const char *ucx_profile_model(const UcxCodexConfig *profile, const UcxCodexConfig *config);

/* Whether Codex's home has NAME.config.toml. */
gboolean ucx_profile_exists(const char *name);

/* Reads that file. The app-server takes no profile, and Codex is the only parser of its format, so this runs the
 * main context while a second server reads it; the answer is cached by content. Errors are UCX_EXIT_USAGE. */
UcxCodexConfig *ucx_profile_load(const char *binary, const char *name, GError **error);

/* Fails if the profile asks for a right that is not granted. Rights are the unit's alone: none of a profile's
 * reaches a thread, though one that says read-only narrows a unit that did not choose. */
gboolean ucx_profile_fit_rights(const UcxCodexConfig *profile, const UcxSettings *granted, UcxUnit *unit,
                                GError **error);

/* A copy of the profile's settings without those of rights; an empty object for no profile. */
cJSON *ucx_profile_settings(const UcxCodexConfig *profile);
