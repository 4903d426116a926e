#include "batch/lifetime.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "batch/entry.h"
#include "batch/schedule.h"
#include "batch/stop.h"
#include "batch/upkeep.h"
#include "launch/launch.h"
#include "store/runs.h"

#include <signal.h>
#include <sys/file.h>

enum { MAX_ARGUMENT = 4096, MAX_ERROR = 2000 };

static void clear_entries(UcxEntries *entries)
{
    g_clear_pointer(&entries->by_id, g_hash_table_unref);
    g_clear_pointer(&entries->working, g_ptr_array_unref);
    GQueue *lines[] = {&entries->ready, &entries->parked, &entries->passed, &entries->conflicted};
    for (gsize i = 0; i < G_N_ELEMENTS(lines); i++)
        g_queue_clear(lines[i]);
}

void ucx_lifetime_clear(UcxLifetime *life)
{
    UcxRun *run = &life->run;
    g_clear_handle_id(&life->heartbeat, g_source_remove);
    g_clear_pointer(&life->deadline, ucx_timer_free);
    g_clear_pointer(&life->control, ucx_control_free);
    g_clear_pointer(&life->signals, ucx_signals_free);
    clear_entries(&run->entries);
    g_clear_pointer(&run->forecasts, ucx_forecasts_free);
    g_clear_pointer(&run->worker, ucx_worker_pipe_free);
    g_clear_pointer(&run->standing, ucx_standing_free);
    g_clear_pointer(&run->events, ucx_events_free);
    g_clear_pointer(&run->reuse, ucx_reuse_free);
    g_clear_pointer(&run->settings, ucx_settings_free);
    g_clear_pointer(&run->granted, ucx_settings_free);
    ucx_throttle_clear(&run->throttle);
    ucx_stop_clear(&run->stop);
    ucx_status_clear(&run->status);
    ucx_order_clear(&run->input.ending);
    if (life->scratch)
        ucx_dir_remove(run->dir, NULL);
    ucx_fd_clear(&life->lock);
    g_free(run->dir);
}

static gboolean take_over(UcxRun *run, GError **error)
{
    /* The worker of an attempt that was killed may be finishing a landing. */
    g_autofree char *worker_lock = g_build_filename(run->dir, UCX_WORKER_LOCK, NULL);
    ucx_fd_close(ucx_file_lock(worker_lock, LOCK_EX));
    return ucx_status_load(&run->status, run->dir, error);
}

gboolean ucx_lifetime_open(UcxLifetime *life, const char *program, const cJSON *flags, GError **error)
{
    UcxRun *run = &life->run;
    g_set_prgname(program); /* to the user, we are the program that they called */
    UcxSettings *settings = run->settings = ucx_launch_settings(flags, &run->granted, error);
    g_autofree char *resumed = NULL;
    if (!settings || (settings->resume && !(resumed = ucx_runs_find(settings->resume, error))))
        return FALSE;
    gboolean fresh = !resumed || settings->dry_run;
    if (!(run->dir = fresh ? ucx_runs_create(error) : g_strdup(resumed)))
        return FALSE;
    life->scratch = fresh;
    if ((life->lock = ucx_runs_claim(run->dir, error)) < 0 || (!fresh && !take_over(run, error)) ||
        !(run->reuse = ucx_reuse_load(resumed, error)))
        return FALSE;
    /* The user has seen the held patches, and must not thereby let in those that were refused. */
    run->releases = settings->edits_tests && settings->origin[UCX_SET_EDITS_TESTS] == UCX_FROM_FLAG && run->status.held;
    if (run->releases)
        ucx_settings_set(settings, UCX_SET_EDITS_TESTS, NULL, UCX_FROM_BUILT_IN, NULL);
    run->input.checked = settings->check != NULL;
    run->input.last_n = ucx_reuse_last(run->reuse);
    run->throttle = (UcxThrottle){.most = settings->max, .limit = settings->max};
    run->entries.by_id = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)ucx_entry_free);
    run->entries.working = g_ptr_array_new();
    life->supervisor.run = run;
    run->worker = ucx_supervisor_pipe(&life->supervisor);
    run->forecasts = ucx_forecasts_new(run->worker);
    run->standing = ucx_standing_new();
    if (!ucx_runs_keep_images(run->dir, settings->image, run->granted->readable, error))
        return FALSE;
    g_autofree char *context =
        settings->context ? ucx_runs_keep(run->dir, settings->context, run->granted->readable, error) : NULL;
    return !settings->context ||
           (context && ucx_settings_set(settings, UCX_SET_CONTEXT, context, settings->origin[UCX_SET_CONTEXT], error));
}

static void on_signal(int number, gpointer run)
{
    ucx_stop_cancelled(run, number);
}

static void on_journal_lost(const GError *error, gpointer run)
{
    ucx_stop_broken(run, UCX_REASON_SYSTEM, error->message);
}

static gint64 elapsed(const UcxLifetime *life)
{
    return (g_get_monotonic_time() - life->began) / G_TIME_SPAN_MILLISECOND;
}

static gboolean on_heartbeat(gpointer data)
{
    UcxLifetime *life = data;
    UcxRun *run = &life->run;
    const UcxRunStatus *status = &run->status;
    ucx_events_record(run->events, (UcxEvent){.event = UCX_EVENT_HEARTBEAT,
                                              .ms = elapsed(life),
                                              .phase = status->phase,
                                              .units = status->units,
                                              .running = run->entries.counts[UCX_ENTRY_RUNNING],
                                              .ok = status->ok,
                                              .failed = status->failed,
                                              .usage = status->usage});
    return G_SOURCE_CONTINUE;
}

static void on_deadline(gpointer run)
{
    ucx_stop_broken(run, UCX_REASON_TIMEOUT, "the run reached its --deadline");
}

static void record_start(UcxRun *run, const char *program, char **args, gint64 pid)
{
    g_auto(GStrv) cut = g_new0(char *, (args ? g_strv_length(args) : 0) + 1);
    for (guint i = 0; args && args[i]; i++)
        cut[i] = ucx_text_cut(args[i], MAX_ARGUMENT);
    g_autoptr(cJSON) kept = ucx_settings_to_json(run->settings, UCX_USE_KEPT, UCX_FROM_SAVED);
    /* A resume reads these again, so that they never pass for the user's own. */
    for (UcxSettingId id = 0; id < UCX_SETTING_COUNT; id++)
        if (run->settings->origin[id] == UCX_FROM_PROJECT)
            ucx_json_set(kept, ucx_settings_table[id].name, NULL);
    ucx_events_record(run->events, (UcxEvent){.event = UCX_EVENT_RUN_STARTED,
                                              .program = (char *)program,
                                              .args = cut,
                                              .cwd = run->settings->cwd,
                                              .settings = kept,
                                              .pid = pid,
                                              .session = (char *)g_getenv("CLAUDE_CODE_SESSION_ID"),
                                              .resumed = run->settings->resume != NULL});
}

gboolean ucx_lifetime_begin(UcxLifetime *life, const char *program, char **args, gint64 pid, GError **error)
{
    UcxRun *run = &life->run;
    const UcxSettings *settings = run->settings;
    run->events = ucx_events_open(&(UcxEventsSpec){.dir = run->dir,
                                                   .status = &run->status,
                                                   .journals = !settings->dry_run,
                                                   .progress = settings->dry_run ? "none" : settings->progress,
                                                   .up = run->up,
                                                   .on_lost = on_journal_lost,
                                                   .data = run},
                                  error);
    if (!run->events)
        return FALSE;
    life->scratch = settings->dry_run;
    life->control = ucx_control_open(run);
    life->signals = ucx_signals_watch(on_signal, run);
    life->began = g_get_monotonic_time();
    record_start(run, program, args, pid);
    if (settings->heartbeat)
        life->heartbeat = g_timeout_add(MIN(settings->heartbeat, G_MAXINT), on_heartbeat, life);
    life->deadline = ucx_timer_new(settings->deadline, on_deadline, run);
    g_autofree char *url = settings->ui && !settings->dry_run ? ucx_upkeep_dashboard(run->dir) : NULL;
    if (url)
        ucx_events_record(run->events, (UcxEvent){.event = UCX_EVENT_UI_READY, .url = url});
    return TRUE;
}

static void save_value(UcxRun *run)
{
    g_autofree char *value = run->input.ending.value ? ucx_json_print(run->input.ending.value) : NULL;
    g_autoptr(GError) error = NULL;
    if ((value && !ucx_file_put(run->dir, UCX_RUN_VALUE, value, -1, UCX_WRITE_DURABLE, &error)) ||
        (run->input.ending.text &&
         !ucx_file_put(run->dir, UCX_RUN_TEXT, run->input.ending.text, -1, UCX_WRITE_ATOMIC, &error)))
        ucx_stop_broken(run, UCX_REASON_SYSTEM, error->message);
}

int ucx_lifetime_see_through(UcxLifetime *life)
{
    UcxRun *run = &life->run;
    const UcxRunStatus *status = &run->status;
    const UcxStop *stop = &run->stop;
    gboolean checked = ucx_schedule(run);
    ucx_events_end_phases(run->events);
    save_value(run);
    gboolean units_ok = status->failed + status->skipped + status->cancelled == 0;
    gboolean ok = checked && (run->input.ending.status ? run->input.ending.status == UCX_STATUS_OK : units_ok);
    const char *cause = stop->status              ? stop->message
                        : ok                      ? NULL
                        : run->input.ending.error ? run->input.ending.error
                                                  : stop->message;
    g_autofree char *text = cause ? ucx_text_cut(cause, MAX_ERROR) : NULL;
    ucx_events_record(run->events, (UcxEvent){.event = UCX_EVENT_RUN_ENDED,
                                              .status = stop->status ? stop->status
                                                        : ok         ? UCX_STATUS_OK
                                                                     : UCX_STATUS_FAILED,
                                              .exit = stop->status ? stop->exit : !ok,
                                              .text = text,
                                              .resets_at = stop->resets_at,
                                              .usage = status->usage,
                                              .ms = elapsed(life)});
    ucx_events_finish(run->events);
    gboolean events_only = g_str_equal(run->settings->progress, "jsonl") && stop->exit != UCX_EXIT_USAGE;
    if (stop->exit == UCX_EXIT_USAGE || (stop->status && run->settings->dry_run))
        ucx_warn("%s", stop->message);
    else if (stop->status && !events_only && stop->exit != UCX_EXIT_SIGNAL + SIGPIPE)
        ucx_warn("%s; to go on: ucx-job resume %s", stop->message, status->run);
    ucx_upkeep_prune();
    g_clear_pointer(&life->signals, ucx_signals_free);
    ucx_fd_clear(&life->lock); /* the run is over, however slowly its output is read */
    return stop->status ? stop->exit : !ok;
}
