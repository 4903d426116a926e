#include "dash/http.h"

#include "base/error.h"
#include "dash/data.h"
#include "dash/page.h"
#include "dash/unit.h"
#include "store/runs.h"

#include <arpa/inet.h>
#include <errno.h>
#include <microhttpd.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

enum { TOKEN_BYTES = 16, CONNECTION_SECONDS = 30 };

#define TEXT_TYPE "text/plain; charset=utf-8"

struct UcxHttp {
    struct MHD_Daemon *daemon;
    char token[2 * TOKEN_BYTES + 1];
    char *page;
    gint used; /* atomic */
};

static const char *argument(struct MHD_Connection *request, const char *name)
{
    return MHD_lookup_connection_value(request, MHD_GET_ARGUMENT_KIND, name);
}

static gint64 number(struct MHD_Connection *request, const char *name)
{
    const char *text = argument(request, name);
    gint64 value = 0;
    return text && g_ascii_string_to_signed(text, 10, 0, G_MAXINT64, &value, NULL) ? value : 0;
}

/* A page of another site can reach loopback under that site's own name. Any port will do, for a forwarded one. */
static gboolean names_loopback(const char *host)
{
    return host && g_regex_match_simple("^(127\\.0\\.0\\.1|localhost|\\[::1\\])(:\\d+)?\\z", host,
                                        G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* In a time that does not tell how much of it was right. */
static gboolean is_token(const UcxHttp *http, const char *given)
{
    if (!given || strlen(given) != strlen(http->token))
        return FALSE;
    volatile guchar difference = 0;
    for (gsize i = 0; given[i]; i++)
        difference |= given[i] ^ http->token[i];
    return difference == 0;
}

static enum MHD_Result reply(struct MHD_Connection *request, guint status, const char *type, const char *body)
{
    static const char *const headers[][2] = {
        {"Cache-Control", "no-store"},         {"Referrer-Policy", "no-referrer"},
        {"X-Content-Type-Options", "nosniff"}, {"Cross-Origin-Resource-Policy", "same-origin"},
        {"X-Frame-Options", "DENY"},           {"Allow", "GET, HEAD"},
    };
    struct MHD_Response *response = MHD_create_response_from_buffer(strlen(body), (void *)body, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    for (gsize i = 0; i < G_N_ELEMENTS(headers); i++)
        MHD_add_response_header(response, headers[i][0], headers[i][1]);
    enum MHD_Result queued = MHD_queue_response(request, status, response);
    MHD_destroy_response(response);
    return queued;
}

/* Takes `json`, which may be NULL. */
static char *printed(cJSON *json)
{
    g_autoptr(cJSON) taken = json;
    return taken ? ucx_json_print(taken) : NULL;
}

/* NULL with no error if `path` names nothing. */
static char *data_at(struct MHD_Connection *request, const char *path, GError **error)
{
    const char *run = argument(request, "run");
    if (g_str_equal(path, "/api/runs"))
        return printed(ucx_dash_runs(MIN(number(request, "limit"), G_MAXINT)));
    if (g_str_equal(path, "/api/report"))
        return printed(ucx_dash_report(run, number(request, "since"), error));
    g_autofree char *dir = run ? ucx_runs_find(run, error) : NULL;
    if (!dir)
        return NULL;
    gint64 offset = number(request, "offset"), n = number(request, "n");
    if (g_str_equal(path, "/api/run"))
        return ucx_dash_run(dir, &offset, &(gboolean){0}, error);
    g_autoptr(UcxDashUnits) units = ucx_dash_units_new(dir);
    if (g_str_equal(path, "/api/unit"))
        return printed(ucx_dash_unit_files(units, n, argument(request, "id")));
    if (g_str_equal(path, "/api/standing"))
        return printed(ucx_dash_unit_standing(units, n));
    return g_str_equal(path, "/api/transcript") ? printed(ucx_dash_unit_transcript(units, n, offset)) : NULL;
}

static enum MHD_Result on_request(void *data, struct MHD_Connection *request, const char *path, const char *method,
                                  const char *version G_GNUC_UNUSED, const char *upload G_GNUC_UNUSED,
                                  size_t *upload_size G_GNUC_UNUSED, void **state)
{
    UcxHttp *http = data;
    if (!names_loopback(MHD_lookup_connection_value(request, MHD_HEADER_KIND, MHD_HTTP_HEADER_HOST)))
        return reply(request, MHD_HTTP_FORBIDDEN, TEXT_TYPE, "The dashboard answers only as 127.0.0.1 or localhost.\n");
    if (!is_token(http, argument(request, "token")))
        return reply(request, MHD_HTTP_FORBIDDEN, TEXT_TYPE, "Open the whole URL that `ucx-dash --url` prints.\n");
    if (!g_str_equal(method, MHD_HTTP_METHOD_GET) && !g_str_equal(method, MHD_HTTP_METHOD_HEAD))
        return reply(request, MHD_HTTP_METHOD_NOT_ALLOWED, TEXT_TYPE, "The dashboard changes nothing.\n");
    /* A reply at the first call, which brings only the headers, would close the connection. */
    if (!*state) {
        *state = http;
        return MHD_YES;
    }
    g_atomic_int_set(&http->used, TRUE);
    if (g_str_equal(path, "/"))
        return reply(request, MHD_HTTP_OK, "text/html; charset=utf-8", http->page);
    g_autoptr(GError) error = NULL;
    g_autofree char *json = data_at(request, path, &error);
    return json ? reply(request, MHD_HTTP_OK, "application/json", json)
                : reply(request, MHD_HTTP_NOT_FOUND, TEXT_TYPE, error ? error->message : "there is no such page");
}

static gboolean make_token(UcxHttp *http, GError **error)
{
    guchar bytes[TOKEN_BYTES];
    if (getentropy(bytes, sizeof bytes) != 0)
        return ucx_fail_errno(error, "cannot get random bytes");
    for (gsize i = 0; i < sizeof bytes; i++)
        g_snprintf(http->token + 2 * i, 3, "%02x", bytes[i]);
    return TRUE;
}

UcxHttp *ucx_http_start(gint64 port, GError **error)
{
    g_autoptr(UcxHttp) http = g_new0(UcxHttp, 1);
    if (!make_token(http, error))
        return NULL;
    http->page = ucx_dash_page();
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    http->daemon =
        MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD, port, NULL, NULL, on_request, http, MHD_OPTION_SOCK_ADDR,
                         &address, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)CONNECTION_SECONDS, MHD_OPTION_END);
    if (http->daemon)
        return g_steal_pointer(&http);
    ucx_fail(error, UCX_EXIT_FAILED, "cannot listen on 127.0.0.1:%d: %s%s", (int)port, g_strerror(errno),
             port ? "; choose another with ULTRACODEX_UI_PORT, where 0 is any free one" : "");
    return NULL;
}

void ucx_http_stop(UcxHttp *http)
{
    g_clear_pointer(&http->daemon, MHD_stop_daemon);
    g_free(http->page);
    g_free(http);
}

char *ucx_http_url(const UcxHttp *http)
{
    return g_strdup_printf("http://127.0.0.1:%d/?token=%s",
                           MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_BIND_PORT)->port, http->token);
}

gboolean ucx_http_was_used(UcxHttp *http)
{
    return g_atomic_int_compare_and_exchange(&http->used, TRUE, FALSE);
}
