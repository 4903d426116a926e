#include "codex/session.h"

#include "base/embedded.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "codex/sandbox.h"

#define DEFAULT_PROFILE "ultracodex"

enum { PROBE_MS = 30000 };

static void on_server_exit(int code, gpointer data)
{
    UcxSession *session = data;
    if (session->loaded && session->on_exit)
        session->on_exit(code, session->data);
}

static void on_notice(const char *method, const cJSON *params, gpointer data)
{
    UcxSession *session = data;
    if (!g_str_equal(method, "account/rateLimits/updated"))
        return;
    session->resets_at = 0;
    UCX_EACH_JSON (window, ucx_json_get(params, "rateLimits"))
        if (ucx_json_int(window, "usedPercent") >= 100)
            session->resets_at = MAX(session->resets_at, ucx_json_int(window, "resetsAt"));
}

static GStrv command_line(const UcxSession *session, GError **error)
{
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_auto(GStrv) settings = ucx_embedded_lines("codex/server-settings.txt");
    g_strv_builder_add_many(argv, session->binary.path, "app-server", NULL);
    UCX_EACH_STRING (setting, settings)
        g_strv_builder_add_many(argv, "-c", setting, NULL);
    return ucx_sandbox_define(argv, session->granted, session->cache, error) ? g_strv_builder_end(argv) : NULL;
}

UcxSession *ucx_session_start(const UcxSessionSpec *spec, GError **error)
{
    g_autoptr(UcxSession) session = g_new(UcxSession, 1);
    *session = (UcxSession){
        .granted = spec->granted,
        .cache = g_strdup(spec->cache),
        .log = g_strdup(spec->log),
        .environment = ucx_sandbox_server_environment(),
        .on_exit = spec->on_exit,
        .on_probed = spec->on_probed,
        .data = spec->data,
        .catalog = ucx_catalog_new(),
        .profiles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)ucx_codex_config_free),
    };
    g_auto(GStrv) argv = NULL;
    if (!ucx_resolve(&session->binary, error) || !ucx_dir_make(spec->cache, error) ||
        !(argv = command_line(session, error)))
        return NULL;
    /* It starts in no project, so that none's configuration applies to all. */
    UcxSpawn spawn = {(const char *const *)argv, "/", session->environment, spec->log, .own_group = TRUE};
    if (!(session->server = ucx_rpc_start(&spawn, on_server_exit, session, error)))
        return NULL;
    ucx_rpc_listen(session->server, "", on_notice, session);
    g_strfreev(ucx_sandbox_prepare(spec->cache));
    session->secrets = ucx_sandbox_secrets(session->environment);
    return g_steal_pointer(&session);
}

static gboolean load_catalog(UcxSession *session, GError **error)
{
    g_autofree char *cursor = NULL;
    do {
        cJSON *params = cJSON_CreateObject();
        ucx_json_add_bool(params, "includeHidden", TRUE);
        ucx_json_add_string(params, "cursor", cursor);
        g_autoptr(cJSON) page = ucx_rpc_ask(session->server, "model/list", params, error);
        if (!page)
            return FALSE;
        ucx_catalog_add(session->catalog, ucx_json_get(page, "data"));
        g_free(cursor);
        cursor = g_strdup(ucx_json_string(page, "nextCursor"));
    } while (cursor);
    return TRUE;
}

static void on_probe(const cJSON *result, const char *refusal, gpointer data)
{
    UcxSession *session = data;
    const char *cause = refusal ? refusal : ucx_json_string(result, "stderr");
    if (refusal || ucx_json_int(result, "exitCode") != 0)
        session->sandbox_fault = ucx_text_line(cause ? cause : "", 240);
    session->probed = TRUE;
    if (session->on_probed)
        session->on_probed(session->data);
}

/* A turn completes even if none of its commands could start, so try one, while the first thread opens. */
static void probe_sandbox(UcxSession *session)
{
    cJSON *params = ucx_params("permissionProfile", ":read-only");
    ucx_json_set(params, "command", ucx_json_from_list((char *[]){"/bin/sh", "-c", ":", NULL}));
    ucx_json_add_int(params, "timeoutMs", PROBE_MS);
    ucx_rpc_call(session->server, "command/exec", params, on_probe, session);
}

void ucx_session_await_probe(UcxSession *session)
{
    while (!session->probed && ucx_rpc_alive(session->server))
        g_main_context_iteration(NULL, TRUE);
}

static gboolean load(UcxSession *session, GError **error)
{
    g_autoptr(cJSON) config = ucx_rpc_ask(session->server, "config/read", NULL, error);
    g_autoptr(cJSON) login = config ? ucx_rpc_ask(session->server, "account/read", NULL, error) : NULL;
    if (!login)
        return FALSE;
    session->config = ucx_codex_config_new(ucx_json_get(config, "config"));
    session->logged_in = cJSON_IsObject(ucx_json_get(login, "account")) || !ucx_json_bool(login, "requiresOpenaiAuth");
    probe_sandbox(session);
    return load_catalog(session, error);
}

gboolean ucx_session_load(UcxSession *session, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if ((session->loaded = load(session, &cause)))
        return TRUE;
    return ucx_fail(error, UCX_EXIT_UNAVAILABLE, "%s; see %s, or run ucx-doctor", cause->message, session->log);
}

void ucx_session_free(UcxSession *session)
{
    g_clear_pointer(&session->server, ucx_rpc_stop);
    g_clear_pointer(&session->config, ucx_codex_config_free);
    ucx_binary_clear(&session->binary);
    ucx_catalog_free(session->catalog);
    g_hash_table_unref(session->profiles);
    g_strfreev(session->environment);
    g_strfreev(session->secrets);
    g_free(session->sandbox_fault);
    g_free(session->cache);
    g_free(session->log);
    g_free(session);
}

gboolean ucx_session_profile(UcxSession *session, const char *name, const UcxCodexConfig **profile, GError **error)
{
    *profile = NULL;
    if (!name && !ucx_profile_exists(name = DEFAULT_PROFILE))
        return TRUE;
    if ((*profile = g_hash_table_lookup(session->profiles, name)))
        return TRUE;
    UcxCodexConfig *loaded = ucx_profile_load(session->binary.path, name, error);
    if (loaded)
        g_hash_table_insert(session->profiles, g_strdup(name), loaded);
    return (*profile = loaded) != NULL;
}
