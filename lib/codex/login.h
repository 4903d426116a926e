/* Whether Codex has the login that a provider needs. */
#pragma once
#include "codex/profile.h"
#include "protocol/result.h"

/* Of the provider that Codex's own configuration names. `g_free(login.fault)` frees it. */
typedef struct {
    gboolean usable; /* it is logged in, or needs no login */
    char *fault;     /* why Codex could not say; NULL if it did */
} UcxLogin;

/* Blocks while it asks, and for a few seconds if the service is failing. */
UcxLogin ucx_login_read(UcxRpc *server);

/* Fails, with UCX_EXIT_UNAVAILABLE and `*reason`, unless a turn can be taken with `profile`, which may be NULL. */
gboolean ucx_login_check(const UcxLogin *login, const UcxCodexConfig *config, const UcxCodexConfig *profile,
                         UcxReason *reason, GError **error);
