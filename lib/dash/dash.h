/* The dashboard's life: one server for each state folder, found through STATE/dash, which ends when it is idle. */
#pragma once
#include "settings/settings.h"

/* `url` has the token, and lives until the callback returns. */
typedef void (*UcxReadyFunc)(const char *url, gpointer data);

/* Serves until it is idle or signalled. If another process already serves, it returns once `on_ready` has been given
 * that one's URL. */
gboolean ucx_dash_serve(const UcxSettings *settings, UcxReadyFunc on_ready, gpointer data, GError **error);

/* The URL of the server, which is started in the background if there is none. The caller frees it. */
char *ucx_dash_ensure(GError **error);

/* Ends the server, if there is one, and waits for that. */
gboolean ucx_dash_stop(GError **error);
