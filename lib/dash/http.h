/* The dashboard's web server: on loopback, read-only, and only for requests that carry its token. */
#pragma once
#include <glib.h>

typedef struct UcxHttp UcxHttp;

/* Starts answering in a thread of its own. A `port` of 0 is any free one. */
UcxHttp *ucx_http_start(gint64 port, GError **error);
void ucx_http_stop(UcxHttp *http);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UcxHttp, ucx_http_stop)

/* The page's URL, with the token. The caller frees it. */
char *ucx_http_url(const UcxHttp *http);

/* Whether a request with the token has come since this was last asked. */
gboolean ucx_http_was_used(UcxHttp *http);
