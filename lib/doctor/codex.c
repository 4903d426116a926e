/* The checks of Codex. */
#include "doctor/checkup.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"
#include "codex/session.h"
#include "doctor/sandbox.h"
#include "store/outage.h"

#include <stdio.h>

#define NEEDS "doctor/needs.ini"
#define REINSTALL "npm install -g @openai/codex, or point CODEX_BIN at a whole, recent install"

enum { LOW_QUOTA_PERCENT = 90 };

static GStrv needs(const char *key)
{
    g_autoptr(GKeyFile) table = ucx_embedded_table(NEEDS);
    return g_key_file_get_string_list(table, "codex", key, NULL, NULL);
}

/* Builds differ in their helpers, so a missing one is not proof of a fault. */
static void check_helpers(UcxCheckup *checkup, const char *binary)
{
    g_auto(GStrv) helpers = needs("helpers");
    g_autofree char *real = ucx_path_real(binary, NULL), *dir = g_path_get_dirname(real);
    g_autoptr(GString) missing = g_string_new(NULL);
    UCX_EACH_STRING (helper, helpers) {
        g_autofree char *path = g_build_filename(dir, helper, NULL), *name = g_path_get_basename(helper);
        g_autofree char *on_path = g_find_program_in_path(name);
        if (!on_path && !g_file_test(path, G_FILE_TEST_IS_EXECUTABLE))
            g_string_append_printf(missing, " %s", name);
    }
    if (missing->len)
        ucx_checkup_note(checkup, "helpers", UCX_HEALTH_WARNING, REINSTALL,
                         "workers may be unable to run commands, as Codex lacks:%s", missing->str);
    else
        ucx_checkup_note(checkup, "helpers", UCX_HEALTH_OK, NULL, "all are there");
}

/* With parameters of the wrong type a method does nothing, and the refusal tells whether the server knows it. */
static gboolean check_protocol(UcxCheckup *checkup, UcxRpc *server)
{
    g_auto(GStrv) methods = needs("methods");
    g_autoptr(GString) missing = g_string_new(NULL);
    UCX_EACH_STRING (method, methods) {
        g_autoptr(GError) refusal = NULL;
        cJSON_Delete(ucx_rpc_ask(server, method, cJSON_CreateNumber(0), &refusal));
        if (refusal && g_regex_match_simple("unknown variant|not found", refusal->message, G_REGEX_CASELESS, 0))
            g_string_append_printf(missing, " %s", method);
    }
    if (missing->len)
        ucx_checkup_note(checkup, "protocol", UCX_HEALTH_FAILED, REINSTALL, "this Codex lacks:%s", missing->str);
    else
        ucx_checkup_note(checkup, "protocol", UCX_HEALTH_OK, NULL, "%u methods", g_strv_length(methods));
    return !missing->len;
}

static gboolean check_login(UcxCheckup *checkup, UcxSession *session)
{
    const UcxCodexConfig *profile = NULL;
    UcxReason reason;
    ucx_session_profile(session, checkup->settings->profile, &profile, NULL);
    gboolean usable = ucx_login_check(&session->login, session->config, profile, &reason, NULL);
    if (usable)
        ucx_checkup_note(checkup, "login", UCX_HEALTH_OK, NULL, "logged in, or the provider needs no login");
    else if (session->login.fault)
        ucx_checkup_note(checkup, "login", UCX_HEALTH_FAILED, "check the network, and try again", "%s",
                         session->login.fault);
    else
        ucx_checkup_note(checkup, "login", UCX_HEALTH_FAILED, "codex login", "Codex is logged out");
    return usable;
}

static void check_lanes(UcxCheckup *checkup, const UcxCatalog *catalog)
{
    g_auto(GStrv) lanes = ucx_catalog_lanes();
    g_autoptr(GString) models = g_string_new(NULL);
    gboolean complete = TRUE;
    UCX_EACH_STRING (lane, lanes) {
        const char *model = ucx_catalog_lane(catalog, lane);
        g_string_append_printf(models, "%s%s: %s", models->len ? ", " : "", lane, model ? model : "no model");
        complete &= model != NULL;
    }
    ucx_checkup_note(checkup, "lanes", complete ? UCX_HEALTH_OK : UCX_HEALTH_WARNING,
                     complete ? NULL : "name a model: ucx-config set model NAME", "%s", models->str);
}

/* The defaults that only Codex can judge. */
static void check_model(UcxCheckup *checkup, UcxSession *session)
{
    const UcxSettings *settings = checkup->settings;
    const UcxCodexConfig *profile;
    g_autoptr(GError) error = NULL;
    g_auto(UcxChoice) choice = {0};
    if (ucx_session_profile(session, settings->profile, &profile, &error)) {
        UcxWish wish = {.model = settings->model ? settings->model : ucx_profile_model(profile, session->config),
                        .effort = settings->effort,
                        .tier = settings->tier,
                        .config = session->config,
                        .profile = profile,
                        .profile_first = !settings->model};
        ucx_catalog_choose(session->catalog, &wish, &choice, &error);
    }
    if (error)
        ucx_checkup_note(checkup, "model", UCX_HEALTH_FAILED, "see model, effort, tier and profile in: ucx-config show",
                         "%s", error->message);
    else
        ucx_checkup_note(checkup, "model", UCX_HEALTH_OK, NULL, "%s by default", choice.model);
}

static gboolean has_credits(const cJSON *limits)
{
    const cJSON *credits = ucx_json_get(limits, "credits");
    return (ucx_json_bool(credits, "hasCredits") || ucx_json_bool(credits, "unlimited")) &&
           !ucx_json_bool(limits, "spendControlReached");
}

/* Only an account reports its quota. Otherwise we know what the last run met. */
static gboolean check_quota(UcxCheckup *checkup, UcxRpc *server)
{
    g_autoptr(cJSON) reply = ucx_rpc_ask(server, "account/rateLimits/read", NULL, NULL);
    gint64 used = -1, resets_at = 0;
    UCX_EACH_JSON (window, ucx_json_get(reply, "rateLimits")) {
        if (ucx_json_get(window, "usedPercent") && ucx_json_int(window, "usedPercent") >= used) {
            used = ucx_json_int(window, "usedPercent");
            resets_at = ucx_json_int(window, "resetsAt");
        }
    }
    gboolean reported = used >= 0;
    if (!reported && ucx_outage_known(&resets_at) != UCX_REASON_QUOTA) {
        ucx_checkup_note(checkup, "quota", UCX_HEALTH_SKIPPED, NULL, "this provider does not report it");
        return TRUE;
    }
    int left = reported ? MAX(100 - used, 0) : 0;
    gboolean on_credits = reported && !left && has_credits(ucx_json_get(reply, "rateLimits"));
    if (left > 0 || on_credits)
        ucx_outage_forget();
    g_autofree char *time = resets_at ? ucx_text_time(resets_at) : g_strdup("an unknown time");
    if (on_credits) {
        ucx_checkup_note(checkup, "quota", UCX_HEALTH_WARNING, "to spare them, wait for the reset",
                         "0%% left, so work spends your credits; it resets at %s", time);
        return TRUE;
    }
    UcxHealth health = !left ? UCX_HEALTH_FAILED : used >= LOW_QUOTA_PERCENT ? UCX_HEALTH_WARNING : UCX_HEALTH_OK;
    ucx_checkup_note(checkup, "quota", health, health ? "wait for the reset, or run with --wait-for-quota" : NULL,
                     "%d%% left%s; it resets at %s", left, reported ? "" : " at the last run", time);
    return left > 0;
}

gboolean ucx_checkup_codex(UcxCheckup *checkup)
{
    g_autoptr(GError) error = NULL;
    g_auto(UcxBinary) binary = {0};
    if (!(checkup->have_codex = ucx_resolve(&binary, &error))) {
        ucx_checkup_note(checkup, "codex", UCX_HEALTH_FAILED, REINSTALL, "%s", error->message);
        return FALSE;
    }
    ucx_checkup_note(checkup, "codex", UCX_HEALTH_OK, NULL, "%s at %s", binary.version, binary.path);
    check_helpers(checkup, binary.path);

    g_autofree char *cache = ucx_path_state("doctor", "cache", NULL);
    g_autofree char *log = ucx_path_state("doctor.log", NULL);
    remove(log);
    g_autofree char *root = ucx_path_real("tree", checkup->scratch),
                    *outside = ucx_path_real("outside", checkup->scratch);
    g_autofree char *hidden = g_build_filename(outside, UCX_SANDBOX_TRIAL_HIDDEN, NULL);
    UcxSessionSpec spec = {.granted = checkup->settings,
                           .root = root,
                           .profile = checkup->settings->profile,
                           .hidden = hidden,
                           .cache = cache,
                           .log = log};
    gboolean prepared =
        ucx_dir_make(root, &error) && ucx_dir_make(outside, &error) && ucx_sandbox_trial_prepare(outside, &error);
    g_autoptr(UcxSession) session = prepared ? ucx_session_start(&spec, &error) : NULL;
    if (!session || !ucx_session_load(session, &error)) {
        ucx_checkup_note(checkup, "protocol", UCX_HEALTH_FAILED, "mend Codex's config.toml, or else: " REINSTALL, "%s",
                         error->message);
        return FALSE;
    }
    gboolean ready = check_protocol(checkup, session->server);
    ready &= check_login(checkup, session);
    check_lanes(checkup, session->catalog);
    check_model(checkup, session);
    ready &= check_quota(checkup, session->server);
    ucx_checkup_note(checkup, "workspace", UCX_HEALTH_OK, NULL, "%s: %s", session->bwrap ? "view" : "copy",
                     session->why);
    return ucx_sandbox_trial_run(checkup, session, root, outside) && ready;
}

gboolean ucx_checkup_round_trip(UcxCheckup *checkup)
{
    g_autoptr(GKeyFile) table = ucx_embedded_table(NEEDS);
    g_autofree char *prompt = g_key_file_get_string(table, "round-trip", "prompt", NULL);
    g_autofree char *worker = ucx_path_sibling("ucx-worker");
    /* The user's default checks are for their own work. */
    const char *argv[] = {worker,
                          "--sandbox=read-only",
                          "--timeout=120",
                          "--label=ucx-doctor",
                          "--verify=",
                          "--check=",
                          "--schema=",
                          "--expect-files=",
                          "--context=",
                          "--no-ui",
                          "--no-wait-for-quota",
                          prompt,
                          NULL};
    g_auto(UcxCapture) capture = {0};
    g_auto(UcxResult) result = {0};
    g_autoptr(GError) error = NULL;
    gboolean ran = ucx_child_run(&(UcxSpawn){.argv = argv, .cwd = checkup->scratch}, NULL, 0, &capture, &error);
    g_autoptr(cJSON) json = ran ? ucx_json_parse(capture.out->str, -1, NULL) : NULL;
    if (ucx_result_read(&result, json) && result.status == UCX_STATUS_OK) {
        g_autofree char *time = ucx_text_duration(result.ms);
        ucx_checkup_note(checkup, "round-trip", UCX_HEALTH_OK, NULL, "%s answered in %s", result.model, time);
        return TRUE;
    }
    ucx_checkup_note(checkup, "round-trip", UCX_HEALTH_FAILED, "see whether Codex works alone: codex exec hello", "%s",
                     result.error ? result.error
                     : ran        ? capture.err->str
                                  : error->message);
    return capture.code != UCX_EXIT_UNAVAILABLE;
}
