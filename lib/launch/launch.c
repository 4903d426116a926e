#include "launch/launch.h"

#include "base/error.h"
#include "base/paths.h"
#include "protocol/order.h"
#include "rights/claude_session.h"
#include "rights/claude_writing.h"
#include "settings/defaults.h"
#include "settings/project.h"
#include "settings/unit.h"
#include "store/journal.h"
#include "store/runs.h"
#include "store/status.h"

static gboolean keep_settings(const UcxEvent *event, const char *line G_GNUC_UNUSED, gpointer data)
{
    *(cJSON **)data = event ? cJSON_Duplicate(event->settings, TRUE) : NULL;
    return FALSE;
}

/* The run goes on as it was started, whatever the defaults have become. */
static gboolean restore(UcxSettings *settings, const char *dir, GError **error)
{
    g_auto(UcxRunStatus) tally = {0};
    g_autoptr(cJSON) kept = NULL;
    if (!ucx_status_load(&tally, dir, error) || !ucx_journal_read(dir, &tally.attempt, keep_settings, &kept, error))
        return FALSE;
    if (!kept)
        return ucx_fail(error, UCX_EXIT_USAGE, "run %s never got as far as starting; start it anew", tally.run);
    if (g_strcmp0(tally.program, g_get_prgname()) != 0)
        return ucx_fail(error, UCX_EXIT_USAGE, "run %s was started by %s; use: ucx-job resume %s", tally.run,
                        tally.program, tally.run);
    for (UcxSettingId id = 0; id < UCX_SETTING_COUNT; id++)
        if (ucx_settings_table[id].uses & UCX_USE_KEPT)
            ucx_settings_set(settings, id, NULL, UCX_FROM_BUILT_IN, NULL);
    return ucx_settings_apply(settings, kept, UCX_USE_KEPT, UCX_FROM_RUN, error);
}

static gboolean check(UcxSettings *settings, GError **error)
{
    if (!settings->cwd) {
        g_autofree char *here = ucx_path_real(".", NULL);
        if (!ucx_settings_set(settings, UCX_SET_CWD, here, UCX_FROM_RUN, error)) {
            g_prefix_error(error, "the name of this directory is ");
            return FALSE;
        }
    }
    if (!g_file_test(settings->cwd, G_FILE_TEST_IS_DIR))
        return ucx_fail(error, UCX_EXIT_USAGE, "%s is not a directory%s", settings->cwd,
                        settings->resume ? "; if it has moved, resume with -C and its new name" : "");
    if (settings->force && !settings->resume)
        return ucx_fail(error, UCX_EXIT_USAGE, "--force needs --resume RUN");
    if (settings->full && (settings->brief || settings->answers))
        return ucx_fail(error, UCX_EXIT_USAGE, "--full prints JSON, so it cannot go with --brief or --answers");
    settings->detach &= !settings->dry_run;
    return TRUE;
}

/* A run that only writes by default becomes read-only. One that was asked to write is refused. */
static gboolean keep_to_claude(UcxSettings *settings, GError **error)
{
    ucx_claude_session_hand_down();
    if (!ucx_claude_bars_writing(&settings->no_writing, error))
        return FALSE;
    if (!settings->no_writing || !ucx_unit_writes(settings))
        return TRUE;
    if (settings->resume || settings->origin[UCX_SET_SANDBOX] >= UCX_FROM_RUN)
        return ucx_fail(error, UCX_EXIT_USAGE, "this run would write, and %s", settings->no_writing);
    ucx_warn("every unit is read-only, since %s", settings->no_writing);
    return ucx_settings_set(settings, UCX_SET_SANDBOX, "read-only", UCX_FROM_FLAG, error);
}

UcxSettings *ucx_launch_settings(const cJSON *flags, UcxSettings **granted, GError **error)
{
    if (g_getenv(UCX_DEPTH_VARIABLE)) {
        ucx_fail(error, UCX_EXIT_USAGE, "a worker cannot start workers: do the task yourself");
        return NULL;
    }
    g_autoptr(UcxSettings) defaults = ucx_defaults_load(error);
    if (!defaults)
        return NULL;
    g_autoptr(UcxSettings) settings = ucx_settings_copy(defaults);
    const char *resume = ucx_json_string(flags, "resume");
    g_autofree char *dir = NULL;
    if (resume && (!(dir = ucx_runs_find(resume, error)) || !restore(settings, dir, error)))
        return NULL;
    if (!ucx_settings_apply(settings, flags, UCX_LAUNCH_FLAGS, UCX_FROM_FLAG, error) ||
        (dir && !ucx_settings_set(settings, UCX_SET_RESUME, ucx_runs_id(dir), UCX_FROM_FLAG, error)) ||
        !ucx_defaults_check_rights(settings, defaults, error) || !check(settings, error) ||
        !ucx_project_apply(settings, defaults, settings->cwd, error) || !keep_to_claude(settings, error))
        return NULL;
    if (granted)
        *granted = g_steal_pointer(&defaults);
    return g_steal_pointer(&settings);
}

cJSON *ucx_launch_saved_input(const UcxSettings *settings, GError **error)
{
    g_autofree char *dir = ucx_runs_find(settings->resume, error);
    g_autoptr(cJSON) saved = dir ? ucx_json_load(dir, UCX_RUN_INPUT) : NULL;
    if (dir && !ucx_json_get(saved, "input"))
        ucx_fail(error, UCX_EXIT_USAGE, "run %s has no saved input; give the input again", settings->resume);
    return saved ? cJSON_DetachItemFromObjectCaseSensitive(saved, "input") : NULL;
}
