#include "worker/workdir.h"

#include "base/file.h"
#include "base/guarded.h"
#include "base/paths.h"
#include "base/relocate.h"
#include "base/text.h"
#include "worker/environment.h"
#include "worker/instructions.h"
#include "worker/prompt.h"
#include "worker/screen.h"

#include <unistd.h>

static UcxWorkspace *open_workspace(UcxShared *shared, const UcxUnit *unit, const UcxOrder *order,
                                    const UcxWorkspaceSpec *more, GError **error)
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
        .direct = ucx_unit_direct(unit),
        .warms = order->baseline,
        .since = order->since,
        .setup = unit->setup,
        .after_dir = order->after_dir,
        .joined_dirs = order->joined_dirs,
        .earlier_dir = order->earlier_dir,
        .rebase = order->rework,
        .again = more->again,
        .files = more->files,
        .carry = more->carry,
        .merging = more->merging,
        .link = unit->link,
        .copy = unit->copy,
        .named = *named ? named : NULL,
    };
    return ucx_workspace_open(shared->pool, &spec, error);
}

UcxWorkdir *ucx_workdir_open(UcxShared *shared, const UcxUnit *unit, const UcxCodexConfig *profile,
                             const UcxOrder *order, UcxWorkspaceSpec more, GError **error)
{
    UcxWorkdir *workdir = g_new(UcxWorkdir, 1);
    *workdir = (UcxWorkdir){
        .shared = shared,
        .place = {.session = shared->session, .unit = unit, .profile = profile, .cwd = unit->cwd},
        .root = ucx_tree_root(shared->tree),
        .tmp = shared->session->bwrap ? NULL : g_build_filename(order->dir, "tmp", NULL),
        .baseline = order->baseline,
    };
    if (order->kind == UCX_ORDER_UNIT)
        workdir->place.docs = workdir->docs = ucx_instructions_load(shared->session->limits, workdir->root, unit->cwd);
    workdir->place.guarded = !ucx_unit_isolated(unit);
    gboolean tracked = ucx_unit_isolated(unit) || (ucx_unit_writes(unit) && order->kind == UCX_ORDER_UNIT);
    if (!ucx_dir_make(workdir->tmp ? workdir->tmp : order->dir, error) ||
        (tracked && !(workdir->workspace = open_workspace(shared, unit, order, &more, error)))) {
        ucx_workdir_close(workdir);
        return NULL;
    }
    if (workdir->workspace) {
        workdir->root = ucx_workspace_root(workdir->workspace);
        workdir->place.cwd = ucx_workspace_cwd(workdir->workspace);
    }
    ucx_workdir_refresh(workdir);
    return workdir;
}

void ucx_workdir_brief(UcxWorkdir *workdir, const UcxCodexConfig *profile)
{
    g_autofree char *context = workdir->context ? NULL : ucx_prompt_context(workdir->place.unit);
    if (context)
        workdir->place.context = workdir->context = ucx_workdir_inward(workdir, context);
    workdir->place.profile = profile;
}

void ucx_workdir_refresh(UcxWorkdir *workdir)
{
    if (workdir->tmp && ucx_dir_remove(workdir->tmp, NULL))
        ucx_dir_make(workdir->tmp, NULL);
    UcxSession *session = workdir->shared->session;
    GStrv environment = g_strdupv(session->environment);
    if (workdir->workspace)
        environment = ucx_workspace_environment(workdir->workspace, environment);
    UcxToolchain toolchain = {workdir->tmp ? session->cache : NULL,
                              workdir->tmp ? workdir->tmp : "/tmp",
                              workdir->root,
                              workdir->place.cwd,
                              workdir->shared->python,
                              workdir->place.unit->network};
    environment = ucx_screen_environment(workdir->shared->screen, session->bwrap != NULL, environment);
    g_strfreev(workdir->place.environment);
    workdir->place.environment = ucx_environment_for_tools(&toolchain, environment);
    /* Left to the sandbox, some would be empty files, which a check that asks git would take for the worker's. */
    g_clear_pointer(&workdir->mount_points, ucx_guarded_remove);
    if (ucx_unit_isolated(workdir->place.unit) && !session->bwrap)
        workdir->mount_points = ucx_guarded_prepare(workdir->place.cwd);
}

UcxMounts *ucx_workdir_mounts(const UcxWorkdir *workdir)
{
    const UcxUnit *unit = workdir->place.unit;
    if (!workdir->shared->session->bwrap)
        return NULL;
    const UcxLimits *limits = workdir->shared->session->limits;
    UcxMounts *mounts = ucx_mounts_new();
    if (ucx_unit_isolated(unit))
        ucx_workspace_mount(workdir->workspace, mounts);
    else
        ucx_mounts_need(mounts, workdir->root);
    if (ucx_unit_writes(unit) && !ucx_unit_isolated(unit))
        ucx_screen_open(limits, unit->cwd, mounts);
    UCX_EACH_STRING (folder, ucx_unit_writes(unit) ? unit->writable : NULL) {
        g_autofree char *path = ucx_path_real(folder, g_get_home_dir());
        if (!ucx_unit_isolated(unit) || !ucx_path_below(path, workdir->root))
            ucx_screen_open(limits, path, mounts);
    }
    ucx_screen_mount(limits, workdir->shared->screen, ucx_unit_isolated(unit) ? workdir->workspace : NULL, mounts);
    return mounts;
}

void ucx_workdir_close(UcxWorkdir *workdir)
{
    g_clear_pointer(&workdir->mount_points, ucx_guarded_remove);
    g_clear_pointer(&workdir->workspace, ucx_workspace_free);
    if (workdir->tmp)
        ucx_dir_remove(workdir->tmp, NULL);
    g_strfreev(workdir->place.environment);
    g_free(workdir->tmp);
    g_free(workdir->docs);
    g_free(workdir->context);
    g_free(workdir);
}

static char *inward(const UcxWorkdir *workdir, const char *text,
                    char *(*move)(const char *, const char *, const char *))
{
    /* The user's shell may know the tree by a path through a link. */
    const char *root = ucx_tree_root(workdir->shared->tree), *typed = g_getenv("PWD");
    g_autofree char *real = typed && *typed == '/' && typed[1] ? ucx_path_real(typed, NULL) : NULL;
    gboolean aliased = real && ucx_path_below(real, root) && !g_str_equal(root, workdir->root);
    g_autofree char *plain = aliased ? move(text, typed, real) : NULL;
    return move(plain ? plain : text, root, workdir->root);
}

char *ucx_workdir_inward(const UcxWorkdir *workdir, const char *text)
{
    return inward(workdir, text, ucx_relocate_prompt);
}

UcxCommand *ucx_workdir_run(const UcxWorkdir *workdir, const char *command, const char *log, UcxCommandFunc on_end,
                            gpointer data)
{
    g_autofree char *text = inward(workdir, command, ucx_relocate_command);
    g_autoptr(UcxMounts) mounts = ucx_workdir_mounts(workdir);
    unlink(log); /* it may be a link to the output of another */
    return ucx_command_run(&workdir->place, mounts, text, workdir->place.unit->verify_timeout, log, on_end, data);
}

char *ucx_workdir_outward(const UcxWorkdir *workdir, const char *text)
{
    return ucx_relocate_text(text, workdir->root, ucx_tree_root(workdir->shared->tree));
}
