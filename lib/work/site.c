#include "work/site.h"

#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"
#include "codex/sandbox.h"
#include "work/prompt.h"
#include "work/relocate.h"
#include "work/toolchain.h"

#include <unistd.h>

static UcxWorkspace *open_workspace(UcxCrew *crew, const UcxUnit *unit, const UcxOrder *order, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    UCX_EACH_STRING (glob, ucx_unit_expects_any(unit) ? NULL : unit->expect_files)
        g_strv_builder_add(builder, glob);
    UCX_EACH_STRING (glob, unit->protect)
        g_strv_builder_add(builder, glob);
    g_auto(GStrv) named = g_strv_builder_end(builder);
    UcxWorkspaceSpec spec = {
        .cwd = unit->cwd,
        .dir = order->kind == UCX_ORDER_UNIT ? order->dir : NULL,
        .isolated = ucx_unit_isolated(unit),
        .read_only = !ucx_unit_writes(unit),
        .after_dir = order->after_dir,
        .earlier_dir = order->earlier_dir,
        .rebase = order->rebase,
        .again = order->again && !ucx_unit_isolated(unit),
        .link = unit->link,
        .copy = unit->copy,
        .named = *named ? named : NULL,
    };
    return ucx_workspace_open(crew->tree, &spec, ucx_unit_writes(unit) ? unit->setup : NULL, error);
}

UcxSite *ucx_site_open(UcxCrew *crew, const UcxUnit *unit, const UcxCodexConfig *profile, const UcxOrder *order,
                       GError **error)
{
    UcxSite *site = g_new(UcxSite, 1);
    *site = (UcxSite){
        .crew = crew,
        .place = {.session = crew->session, .unit = unit, .profile = profile, .cwd = unit->cwd},
        .root = ucx_tree_root(crew->tree),
        .tmp = g_build_filename(order->dir, "tmp", NULL),
    };
    site->place.docs = site->docs = ucx_prompt_docs(site->root, unit->cwd);
    gboolean tracked = ucx_unit_isolated(unit) || (ucx_unit_writes(unit) && order->kind == UCX_ORDER_UNIT);
    if (!ucx_dir_make(site->tmp, error) || (tracked && !(site->workspace = open_workspace(crew, unit, order, error)))) {
        ucx_site_close(site);
        return NULL;
    }
    if (site->workspace) {
        site->root = ucx_workspace_root(site->workspace);
        site->place.cwd = ucx_workspace_cwd(site->workspace);
    }
    ucx_site_refresh(site);
    return site;
}

static void remove_mount_points(UcxSite *site)
{
    UCX_EACH_STRING (path, site->mount_points)
        rmdir(path);
    g_clear_pointer(&site->mount_points, g_strfreev);
}

void ucx_site_refresh(UcxSite *site)
{
    UcxSession *session = site->crew->session;
    GStrv environment = g_strdupv(session->environment);
    if (site->workspace)
        environment = ucx_workspace_environment(site->workspace, environment);
    UcxToolchain toolchain = {session->cache, site->tmp, site->root, site->place.cwd, site->crew->python};
    g_strfreev(site->place.environment);
    site->place.environment = ucx_toolchain_environment(&toolchain, environment);
    /* Left to the sandbox, some would be empty files, which a check that asks git would take for the worker's. */
    remove_mount_points(site);
    if (ucx_unit_isolated(site->place.unit))
        site->mount_points = ucx_sandbox_prepare(site->place.cwd);
}

void ucx_site_close(UcxSite *site)
{
    remove_mount_points(site);
    g_clear_pointer(&site->workspace, ucx_workspace_free);
    ucx_dir_remove(site->tmp, NULL);
    g_strfreev(site->place.environment);
    g_free(site->tmp);
    g_free(site->docs);
    g_free(site);
}

static char *inward(const UcxSite *site, const char *text, char *(*move)(const char *, const char *, const char *))
{
    /* The user's shell may know the tree by a path through a link. */
    const char *root = ucx_tree_root(site->crew->tree), *typed = g_getenv("PWD");
    g_autofree char *real = typed && *typed == '/' && typed[1] ? ucx_path_real(typed, NULL) : NULL;
    gboolean aliased = real && ucx_path_below(real, root) && ucx_unit_isolated(site->place.unit);
    g_autofree char *plain = aliased ? move(text, typed, real) : NULL;
    return move(plain ? plain : text, root, site->root);
}

char *ucx_site_inward(const UcxSite *site, const char *text)
{
    return inward(site, text, ucx_relocate_prompt);
}

char *ucx_site_command(const UcxSite *site, const char *command)
{
    return inward(site, command, ucx_relocate_command);
}

char *ucx_site_outward(const UcxSite *site, const char *text)
{
    return ucx_relocate_text(text, site->root, ucx_tree_root(site->crew->tree));
}
