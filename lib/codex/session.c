#include "codex/session.h"

#include "base/embedded.h"
#include "base/error.h"
#include "base/file.h"
#include "base/glob_expand.h"
#include "base/guarded.h"
#include "base/paths.h"
#include "base/text.h"
#include "codex/denials.h"
#include "codex/managed.h"
#include "codex/sandbox.h"
#include "rights/stand_in.h"
#include "view/view.h"

#define DEFAULT_PROFILE "ultracodex"

enum {
    PROBE_MS = 30000,
    MINOR_FOR_VIEWS = 177, /* the oldest Codex 0.N whose exec-server and network proxy we have tried */
};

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
    session->resets_at = session->quota_used = 0;
    UCX_EACH_JSON (window, ucx_json_get(params, "rateLimits")) {
        session->quota_used = MAX(session->quota_used, ucx_json_int(window, "usedPercent"));
        if (ucx_json_int(window, "usedPercent") >= 100)
            session->resets_at = MAX(session->resets_at, ucx_json_int(window, "resetsAt"));
    }
}

static gboolean is_recent(const char *version)
{
    return !g_str_has_prefix(version, "0.") || g_ascii_strtoull(version + 2, NULL, 10) >= MINOR_FOR_VIEWS;
}

static gboolean settle_for_copies(UcxSession *session, const GError *cause, GError **error)
{
    g_clear_pointer(&session->bwrap, g_free);
    g_free(session->why);
    session->why = g_strconcat("no view can be made: ", cause->message, NULL);
    return !g_str_equal(session->granted->workspace, "view") ||
           ucx_fail(error, UCX_EXIT_UNAVAILABLE, "%s; the setting workspace rules out a copy", session->why);
}

static gboolean choose_workspace(UcxSession *session, const char *root, GError **error)
{
    const UcxSettings *granted = session->granted;
    g_autofree char *codex = ucx_path_real(session->binary.path, NULL), *scratch = g_path_get_dirname(session->cache);
    g_autoptr(GError) cause = NULL;
    if (g_str_equal(granted->workspace, "copy"))
        session->why = g_strdup("the setting workspace says so");
    else if (g_str_equal(granted->sandbox, "danger-full-access"))
        session->why = g_strdup("full access is granted");
    else if (!is_recent(session->binary.version))
        ucx_fail(&cause, UCX_EXIT_UNAVAILABLE, "views need Codex 0.%d or later", MINOR_FOR_VIEWS);
    else if ((session->bwrap = ucx_view_probe(codex, root, scratch, &cause)))
        session->why = g_strconcat("made by ", session->bwrap, NULL);
    return !cause || settle_for_copies(session, cause, error);
}

static gboolean start_server(UcxSession *session, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_auto(GStrv) settings = ucx_embedded_lines("codex/server-settings.txt");
    g_strv_builder_add_many(words, session->binary.path, "app-server", NULL);
    UCX_EACH_STRING (setting, settings)
        g_strv_builder_add_many(words, "-c", setting, NULL);
    session->loopback = !session->bwrap && !session->granted->network && is_recent(session->binary.version);
    g_strv_builder_add_many(words, "-c",
                            session->loopback ? "features.network_proxy=true" : "features.network_proxy=false", NULL);
    UcxSandboxSpec sandbox = {session->granted, session->limits, session->cache, session->loopback};
    if (!session->bwrap && !ucx_sandbox_define(words, &sandbox, error))
        return FALSE;
    g_auto(GStrv) argv = g_strv_builder_end(words);
    /* With no environment of its own, it has nowhere to run a command but in a view. MCP servers need one. */
    g_auto(GStrv) environment = g_strdupv(session->environment);
    if (session->bwrap && !session->granted->mcp)
        environment = g_environ_setenv(environment, "CODEX_EXEC_SERVER_URL", "none", TRUE);
    /* It starts in no project, so that none's configuration applies to all. */
    UcxSpawn spawn = {(const char *const *)argv, "/", environment, session->log, .own_group = TRUE};
    if (!(session->server = ucx_rpc_start(&spawn, on_server_exit, session, error)))
        return FALSE;
    ucx_rpc_listen(session->server, "", on_notice, NULL, session);
    if (!session->bwrap)
        g_strfreev(ucx_guarded_prepare(session->cache));
    return TRUE;
}

UcxSession *ucx_session_start(const UcxSessionSpec *spec, GError **error)
{
    g_autoptr(UcxSession) session = g_new(UcxSession, 1);
    *session = (UcxSession){
        .granted = spec->granted,
        .cache = g_strdup(spec->cache),
        .log = g_strdup(spec->log),
        .profile = g_strdup(spec->profile),
        .environment = ucx_sandbox_server_environment(),
        .on_exit = spec->on_exit,
        .on_probed = spec->on_probed,
        .data = spec->data,
        .catalog = ucx_catalog_new(),
        .executors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .profiles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)ucx_codex_config_free),
    };
    if (!ucx_resolve(&session->binary, error) || !ucx_dir_make(spec->cache, error) ||
        !choose_workspace(session, spec->root, error) || (session->bwrap && !start_server(session, error)) ||
        !(session->limits = ucx_limits_new(spec->root, spec->granted->readable, spec->granted->writable, error)))
        return NULL;
    g_autofree char *hidden = spec->hidden ? ucx_glob_escape(spec->hidden) : NULL;
    if (hidden)
        ucx_limits_hide(session->limits, hidden, NULL);
    if (!session->bwrap && !start_server(session, error))
        return NULL;
    g_autoptr(GStrvBuilder) made = g_strv_builder_new();
    UCX_EACH_STRING (folder, spec->granted->writable) {
        g_autofree char *path = ucx_path_real(folder, g_get_home_dir());
        g_auto(GStrv) points = ucx_guarded_prepare(path);
        g_strv_builder_addv(made, (const char **)points);
    }
    session->mount_points = g_strv_builder_end(made);
    session->secrets = ucx_secret_variables(session->environment);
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

/* A turn completes even if none of its commands could start, so try one, while the first thread opens. Without the
 * proxy, the profile that gives a loopback would give the whole network. */
static void probe_sandbox(UcxSession *session)
{
    if ((session->probed = session->bwrap != NULL))
        return;
    g_autoptr(UcxUnit) reader = ucx_settings_new();
    ucx_settings_set(reader, UCX_SET_SANDBOX, "read-only", UCX_FROM_UNIT, NULL);
    g_autofree char *profile = ucx_sandbox_profile(session->granted, reader, FALSE);
    char *script = session->loopback ? ": \"${HTTP_PROXY:?its network proxy is off}\"" : ":";
    cJSON *params = ucx_params("permissionProfile", profile), *variables = cJSON_AddObjectToObject(params, "env");
    cJSON_AddNullToObject(variables, "HTTP_PROXY");
    cJSON_AddNullToObject(variables, "TMPDIR");
    ucx_json_set(params, "command", ucx_json_from_list((char *[]){"/bin/sh", "-c", script, NULL}));
    ucx_json_add_int(params, "timeoutMs", PROBE_MS);
    ucx_rpc_call(session->server, "command/exec", params, on_probe, session);
}

void ucx_session_await_probe(UcxSession *session)
{
    while (!session->probed && ucx_rpc_alive(session->server))
        g_main_context_iteration(NULL, TRUE);
}

static gboolean load_profile(UcxSession *session, const char *name, const UcxCodexConfig **profile, GError **error)
{
    *profile = NULL;
    if (!name && !ucx_profile_exists(name = DEFAULT_PROFILE))
        return TRUE;
    if ((*profile = g_hash_table_lookup(session->profiles, name)))
        return TRUE;
    g_autoptr(UcxCodexConfig) loaded = ucx_profile_load(session->binary.path, name, error);
    if (!loaded)
        return FALSE;
    /* A callback may have loaded it meanwhile, and kept the pointer. */
    if (!g_hash_table_contains(session->profiles, name))
        g_hash_table_insert(session->profiles, g_strdup(name), g_steal_pointer(&loaded));
    *profile = g_hash_table_lookup(session->profiles, name);
    return TRUE;
}

/* Returns whether the limits have grown. A profile that cannot be read fails each unit that has it. */
static gboolean add_denials(UcxSession *session, const cJSON *layers)
{
    const UcxCodexConfig *profile;
    load_profile(session, session->profile, &profile, NULL);
    g_autofree char *codex = ucx_path_real(session->binary.path, NULL), *home = ucx_path_codex_home();
    g_autofree char *package = g_canonicalize_filename("../..", codex), *helpers = g_build_filename(home, "tmp", NULL);
    g_autofree char *state = ucx_path_state(NULL);
    char *needed[] = {session->limits->root, package, helpers, state, session->granted->copies, NULL};
    return ucx_denials_carry_over(session->limits, layers, profile, needed);
}

/* "untrusted" has every command put to thread.c first. Under "never" Codex refuses any `rm -f`, which in a view can do
 * no harm. */
static const char *choose_approval(const UcxSession *session, const cJSON *requirements, GError **error)
{
    const char *const *wanted = ucx_claude_rules_have_commands(session->limits->claude)
                                    ? (const char *[]){"untrusted", NULL}
                                : session->bwrap ? (const char *[]){"untrusted", "on-request", "never", NULL}
                                                 : (const char *[]){"never", "on-request", "untrusted", NULL};
    return ucx_managed_approval(requirements, wanted, error);
}

/* Only a server can say what the user and their organisation forbid, and its own sandbox is fixed when it starts. */
static gboolean fit_rules(UcxSession *session, const cJSON *layers, GError **error)
{
    g_autoptr(cJSON) reply = ucx_rpc_ask(session->server, "configRequirements/read", cJSON_CreateNull(), error);
    const cJSON *requirements = ucx_json_get(reply, "requirements");
    g_autoptr(GError) barred = NULL;
    gboolean denies = add_denials(session, layers);
    if (!reply || !ucx_managed_check(requirements, error) ||
        (session->bwrap && !ucx_managed_allow_views(requirements, session->server, session->config->mcp, &barred) &&
         !settle_for_copies(session, barred, error)) ||
        !(session->approval = choose_approval(session, requirements, error)))
        return FALSE;
    if (session->bwrap || !(barred || denies))
        return TRUE;
    g_clear_pointer(&session->server, ucx_rpc_stop);
    return start_server(session, error);
}

static gboolean has_project_layer(const cJSON *layers)
{
    UCX_EACH_JSON (layer, layers)
        if (g_strcmp0(ucx_json_string(ucx_json_get(layer, "name"), "type"), "project") == 0 &&
            !ucx_json_string(layer, "disabledReason"))
            return TRUE;
    return FALSE;
}

/* Sets `config`, which must hold no project's own settings, and returns the layers as seen from the tree. */
static cJSON *load_config(UcxSession *session, GError **error)
{
    cJSON *params = ucx_params("cwd", session->limits->root);
    ucx_json_add_bool(params, "includeLayers", TRUE);
    g_autoptr(cJSON) reply = ucx_rpc_ask(session->server, "config/read", params, error), plain = NULL;
    const cJSON *layers = ucx_json_get(reply, "layers");
    if (!reply || (has_project_layer(layers) && !(plain = ucx_rpc_ask(session->server, "config/read", NULL, error))))
        return NULL;
    session->config = ucx_codex_config_new(ucx_json_get(plain ? plain : reply, "config"));
    return layers ? cJSON_DetachItemFromObjectCaseSensitive(reply, "layers") : cJSON_CreateArray();
}

static gboolean load(UcxSession *session, GError **error)
{
    g_autoptr(cJSON) layers = load_config(session, error);
    if (!layers)
        return FALSE;
    session->login = ucx_login_read(session->server);
    if (!fit_rules(session, layers, error))
        return FALSE;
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
    ucx_guarded_remove(session->mount_points);
    ucx_binary_clear(&session->binary);
    ucx_catalog_free(session->catalog);
    g_hash_table_unref(session->profiles);
    g_strfreev(session->environment);
    g_strfreev(session->secrets);
    g_free(session->sandbox_fault);
    g_free(session->login.fault);
    g_hash_table_unref(session->executors);
    g_free(session->bwrap);
    g_free(session->why);
    g_clear_pointer(&session->limits, ucx_limits_free);
    g_free(session->profile);
    g_free(session->cache);
    g_free(session->log);
    g_free(session);
}

gboolean ucx_session_profile(UcxSession *session, const char *name, const UcxCodexConfig **profile, GError **error)
{
    return load_profile(session, name, profile, error) &&
           (g_strcmp0(name, session->profile) == 0 || !ucx_denials_carry_over(NULL, NULL, *profile, NULL) ||
            ucx_fail(error, UCX_EXIT_USAGE, "the profile %s denies files, so it must be the whole run's: use --profile",
                     name ? name : DEFAULT_PROFILE));
}
