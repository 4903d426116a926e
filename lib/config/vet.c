#include "config/vet.h"

#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"
#include "codex/session.h"
#include "settings/defaults.h"
#include "settings/parse.h"

/* Codex's words for an effort, for a model whose own are not listed. */
#define EFFORTS "none|minimal|low|medium|high|xhigh|max"

static gboolean is_own_provider(const UcxWish *wish)
{
    const char *provider = wish->profile && wish->profile->provider ? wish->profile->provider
                           : wish->config                           ? wish->config->provider
                                                                    : NULL;
    return wish->config && (!provider || g_str_equal(provider, UCX_OWN_PROVIDER));
}

/* Another provider's models are not listed, so only a near miss of a listed one is taken for a slip. */
static gboolean check_name(const UcxCatalog *catalog, const UcxWish *wish, GError **error)
{
    g_auto(GStrv) lanes = ucx_catalog_lanes(), models = ucx_catalog_models(catalog);
    if (ucx_list_has(lanes, wish->model) || ucx_list_has(models, wish->model) || !*models)
        return TRUE;
    g_autofree char *hint = ucx_text_suggest(wish->model, (const char *const *)models, "");
    g_autofree char *listed = g_strjoinv(", ", models), *named = g_strjoinv(", ", lanes);
    return (!*hint && !is_own_provider(wish)) ||
           ucx_fail(error, UCX_EXIT_USAGE, "Codex lists no model \"%s\"%s; it has %s, and the lanes are %s",
                    wish->model, hint, listed, named);
}

static gboolean judge(const UcxCatalog *catalog, const UcxWish *wish, UcxSettingId id, GError **error)
{
    g_auto(GStrv) models = ucx_catalog_models(catalog), lanes = ucx_catalog_lanes();
    g_auto(UcxChoice) choice = {0};
    gboolean can_choose = ucx_catalog_lane(catalog, wish->model) || !ucx_list_has(lanes, wish->model);
    if (can_choose && !ucx_catalog_choose(catalog, wish, &choice, error))
        return FALSE;
    if (id == UCX_SET_MODEL)
        return check_name(catalog, wish, error);
    if (choice.model && ucx_list_has(models, choice.model))
        return TRUE;
    g_autofree char *known = ucx_value_choice(wish->effort, EFFORTS, error);
    return known != NULL;
}

static UcxSession *open_codex(const UcxSettings *settings, const char *scratch, GError **error)
{
    g_autofree char *root = ucx_path_real("tree", scratch), *cache = ucx_path_real("cache", scratch);
    g_autofree char *log = g_build_filename(scratch, "codex.log", NULL);
    UcxSessionSpec spec = {.granted = settings, .root = root, .profile = settings->profile, .cache = cache, .log = log};
    g_autoptr(UcxSession) session = ucx_dir_make(root, error) ? ucx_session_start(&spec, error) : NULL;
    return session && ucx_session_load(session, error) ? g_steal_pointer(&session) : NULL;
}

static gboolean ask(const UcxSettings *settings, UcxSettingId id, const char *scratch, GError **error)
{
    g_autoptr(GError) fault = NULL;
    g_autoptr(UcxSession) session = scratch ? open_codex(settings, scratch, &fault) : NULL;
    UcxWish wish = {.effort = settings->effort, .config = session ? session->config : NULL};
    if (session)
        ucx_session_profile(session, settings->profile, &wish.profile, NULL);
    wish.model = settings->model ? settings->model
                 : session       ? ucx_profile_model(wish.profile, wish.config)
                                 : "standard";
    UcxCatalog *none = session ? NULL : ucx_catalog_new();
    gboolean good = judge(session ? session->catalog : none, &wish, id, error);
    g_clear_pointer(&none, ucx_catalog_free);
    if (good && fault)
        ucx_warn("Codex could not be asked whether it has this %s: %s", ucx_settings_table[id].name, fault->message);
    return good;
}

gboolean ucx_config_vet(UcxSettingId id, const char *value, GError **error)
{
    if ((id != UCX_SET_MODEL && id != UCX_SET_EFFORT) || !*value)
        return TRUE;
    /* Defaults that cannot be read must still be open to mending. */
    g_autoptr(UcxSettings) settings = ucx_defaults_load(NULL);
    if (!settings)
        settings = ucx_settings_new();
    if (!ucx_settings_set(settings, id, value, UCX_FROM_SAVED, error))
        return FALSE;
    g_autofree char *scratch = g_dir_make_tmp("ucx-config-XXXXXX", NULL);
    g_autoptr(GError) refusal = NULL;
    gboolean good = ask(settings, id, scratch, &refusal);
    if (scratch)
        ucx_dir_remove(scratch, NULL);
    return good || ucx_fail(error, UCX_EXIT_USAGE, "%s: %s; --force saves it all the same", ucx_settings_table[id].name,
                            refusal->message);
}
