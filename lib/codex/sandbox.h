/* Our rights as Codex's permission profiles, and the variables that Codex and its commands may see.
 *
 * Profiles, unlike Codex's sandbox modes, can keep .claude read-only and do not mark the project trusted in
 * config.toml. command/exec can only name one that the server was started with, so the server gets one for each
 * combination of rights within the grant. */
#pragma once
#include "rights/limits.h"
#include "settings/unit.h"

/* Each granted folder doubles the number of profiles. */
#define UCX_MAX_WRITABLE 6

typedef struct {
    const UcxSettings *granted;
    const UcxLimits *limits;
    const char *cache; /* the folder in the tree's state that every command may write */
    gboolean loopback; /* a command with no network has one of its own; this needs the server's network proxy */
} UcxSandboxSpec;

/* Adds the server's -c arguments. */
gboolean ucx_sandbox_define(GStrvBuilder *argv, const UcxSandboxSpec *spec, GError **error);

/* The name of the profile with just that unit's rights. `guarded` keeps the guarded names in its folder read-only.
 * The caller frees it. */
char *ucx_sandbox_profile(const UcxSettings *granted, const UcxUnit *unit, gboolean guarded);

/* Our environment without Claude Code's part. The caller frees it. */
GStrv ucx_sandbox_server_environment(void);
