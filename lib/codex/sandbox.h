/* Our rights as Codex's permission profiles, and the variables that Codex and its commands may see.
 *
 * Profiles, unlike Codex's sandbox modes, can keep .claude read-only and do not mark the project trusted in
 * config.toml. command/exec can only name one that the server was started with, so the server gets one for each
 * combination of rights within the grant. */
#pragma once
#include "settings/unit.h"

/* Each granted folder doubles the number of profiles. */
#define UCX_MAX_WRITABLE 6

/* Adds the server's -c arguments. `cache` is a folder that every command may write. With `loopback`, which needs the
 * server's network proxy, a command with no network has a loopback of its own. */
gboolean ucx_sandbox_define(GStrvBuilder *argv, const UcxSettings *granted, const char *cache, gboolean loopback,
                            GError **error);

/* The name of the profile with just that unit's rights. `guarded` keeps Claude Code's settings in its folder read-only.
 * The caller frees it. */
char *ucx_sandbox_profile(const UcxSettings *granted, const UcxUnit *unit, gboolean guarded);

/* While a command runs, the sandbox mounts over these names in each writable folder, making and then removing any
 * that is missing. Commands with different TMPDIRs race in that: one fails to start, or finds .claude writable. So
 * a folder that commands share needs them all to exist first. */
extern const char *const ucx_sandbox_mount_points[];

/* Makes the missing ones in `dir` as empty folders, and returns their paths. */
GStrv ucx_sandbox_prepare(const char *dir);

/* Our environment without Claude Code's part. The caller frees it. */
GStrv ucx_sandbox_server_environment(void);

/* The names in `environment` that look secret. The caller frees them. */
GStrv ucx_sandbox_secrets(char *const *environment);
