#include "batch/batch.h"

#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/signals.h"
#include "base/text.h"
#include "base/timer.h"
#include "batch/sources.h"
#include "batch/upkeep.h"
#include "launch/detach.h"
#include "launch/launch.h"
#include "rights/inputs.h"
#include "store/runs.h"
#include "store/stats_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_ARGUMENT = 4096, MAX_ERROR = 2000 };

typedef struct {
    UcxRun run;
    const UcxBatch *batch;
    int lock;
    gboolean scratch; /* its directory goes when it does: a dry run, or one that never began */
    UcxSources *control;
    UcxSignals *signals;
    guint heartbeat;
    UcxTimer *deadline;
    GError *error; /* that kept a served run from beginning */
} Owner;

static void owner_clear(Owner *owner)
{
    UcxRun *run = &owner->run;
    guint *timers[] = {&owner->heartbeat, &run->save_timer, &run->pump, &run->hold, &run->slot_timer, &run->grace};
    for (gsize i = 0; i < G_N_ELEMENTS(timers); i++)
        g_clear_handle_id(timers[i], g_source_remove);
    g_clear_pointer(&owner->deadline, ucx_timer_free);
    g_clear_pointer(&owner->control, ucx_sources_free);
    g_clear_pointer(&owner->signals, ucx_signals_free);
    g_clear_pointer(&run->entries, g_hash_table_unref);
    g_clear_pointer(&run->forecasts, g_hash_table_unref);
    g_clear_pointer(&run->phases, g_hash_table_unref);
    g_clear_pointer(&run->journal, ucx_journal_close);
    g_clear_pointer(&run->reuse, ucx_reuse_free);
    g_clear_pointer(&run->settings, ucx_settings_free);
    g_clear_pointer(&run->granted, ucx_settings_free);
    ucx_landing_queue_clear(&run->landing);
    g_queue_clear(&run->ready);
    g_queue_clear(&run->parked);
    g_queue_clear(&run->conflicted);
    ucx_status_clear(&run->tally);
    ucx_order_clear(&run->ending);
    if (owner->scratch)
        ucx_dir_remove(run->dir, NULL);
    ucx_fd_clear(&owner->lock);
    g_free(run->stop.message);
    g_free(run->dir);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Owner, owner_clear)

static gboolean take_over(UcxRun *run, GError **error)
{
    /* The worker of an attempt that was killed may be finishing a landing. */
    g_autofree char *worker_lock = g_build_filename(run->dir, UCX_WORKER_LOCK, NULL);
    ucx_fd_close(ucx_file_lock(worker_lock, LOCK_EX));
    return ucx_status_load(&run->tally, run->dir, error);
}

/* Gets the run's settings, directory and lock. Nothing is journaled yet. */
static gboolean open_run(Owner *owner, const char *program, const cJSON *flags, GError **error)
{
    UcxRun *run = &owner->run;
    g_set_prgname(program); /* to the user, we are the program that they called */
    UcxSettings *settings = run->settings = ucx_launch_settings(flags, &run->granted, error);
    g_autofree char *resumed = NULL;
    if (!settings || (settings->resume && !(resumed = ucx_runs_find(settings->resume, error))))
        return FALSE;
    gboolean fresh = !resumed || settings->dry_run;
    if (!(run->dir = fresh ? ucx_runs_create(error) : g_strdup(resumed)))
        return FALSE;
    owner->scratch = fresh;
    if ((owner->lock = ucx_runs_claim(run->dir, error)) < 0 || (!fresh && !take_over(run, error)) ||
        !(run->reuse = ucx_reuse_load(resumed, error)))
        return FALSE;
    run->in_place = owner->batch->in_place;
    /* The user has seen the held patches, and must not thereby let in those that were refused. */
    run->releases = settings->edits_tests && settings->origin[UCX_SET_EDITS_TESTS] == UCX_FROM_FLAG && run->tally.held;
    if (run->releases)
        ucx_settings_set(settings, UCX_SET_EDITS_TESTS, NULL, UCX_FROM_BUILT_IN, NULL);
    run->checked = settings->check != NULL;
    run->last_n = ucx_reuse_last(run->reuse);
    run->throttle = (UcxThrottle){.most = settings->max, .limit = settings->max};
    run->entries = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)ucx_entry_free);
    run->forecasts = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)ucx_forecast_free);
    run->phases = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (!ucx_runs_keep_images(run->dir, settings->image, run->granted->readable, error))
        return FALSE;
    g_autofree char *context =
        settings->context ? ucx_runs_keep(run->dir, settings->context, run->granted->readable, error) : NULL;
    return !settings->context ||
           (context && ucx_settings_set(settings, UCX_SET_CONTEXT, context, settings->origin[UCX_SET_CONTEXT], error));
}

static void on_signal(int number, gpointer run)
{
    ucx_run_cancel(run, &(UcxOrder){.signal = number});
}

static void on_stdout_broken(const GError *error, gpointer run)
{
    g_autofree char *message = g_strconcat("cannot write results: ", error->message, NULL);
    if (g_str_equal(error->message, g_strerror(EPIPE)))
        on_signal(SIGPIPE, run);
    else
        ucx_run_break(run, UCX_REASON_SIGNAL, message);
}

static gint64 elapsed(const UcxRun *run)
{
    return (g_get_monotonic_time() - run->began) / G_TIME_SPAN_MILLISECOND;
}

static gboolean on_heartbeat(gpointer data)
{
    UcxRun *run = data;
    const UcxRunStatus *tally = &run->tally;
    ucx_run_record(run, (UcxEvent){.event = UCX_EVENT_HEARTBEAT,
                                   .ms = elapsed(run),
                                   .phase = tally->phase,
                                   .units = tally->units,
                                   .running = run->counts[UCX_ENTRY_RUNNING],
                                   .ok = tally->ok,
                                   .failed = tally->failed,
                                   .usage = tally->usage});
    return G_SOURCE_CONTINUE;
}

static void on_deadline(gpointer run)
{
    ucx_run_break(run, UCX_REASON_TIMEOUT, "the run reached its --deadline");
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
    ucx_run_record(run, (UcxEvent){.event = UCX_EVENT_RUN_STARTED,
                                   .program = (char *)program,
                                   .args = cut,
                                   .cwd = run->settings->cwd,
                                   .settings = kept,
                                   .pid = pid,
                                   .session = (char *)g_getenv("CLAUDE_CODE_SESSION_ID"),
                                   .resumed = run->settings->resume != NULL});
}

static gboolean begin(Owner *owner, const char *program, char **args, gint64 pid, GError **error)
{
    UcxRun *run = &owner->run;
    const UcxSettings *settings = run->settings;
    if (!settings->dry_run && !(run->journal = ucx_journal_open(run->dir, error)))
        return FALSE;
    owner->scratch = settings->dry_run;
    owner->control = ucx_sources_control(run);
    owner->signals = ucx_signals_watch(on_signal, run);
    run->began = g_get_monotonic_time();
    run->progress = ucx_progress_new(settings->dry_run ? "none" : settings->progress, &run->tally);
    record_start(run, program, args, pid);
    if (settings->heartbeat)
        owner->heartbeat = g_timeout_add(MIN(settings->heartbeat, G_MAXINT), on_heartbeat, run);
    owner->deadline = ucx_timer_new(settings->deadline, on_deadline, run);
    g_autofree char *url = settings->ui && !settings->dry_run ? ucx_upkeep_dashboard(run->dir) : NULL;
    if (url)
        ucx_run_record(run, (UcxEvent){.event = UCX_EVENT_UI_READY, .url = url});
    return TRUE;
}

static void save_value(UcxRun *run)
{
    g_autofree char *value = run->ending.value ? ucx_json_print(run->ending.value) : NULL;
    g_autoptr(GError) error = NULL;
    if ((value && !ucx_file_put(run->dir, UCX_RUN_VALUE, value, -1, UCX_WRITE_DURABLE, &error)) ||
        (run->ending.text && !ucx_file_put(run->dir, UCX_RUN_TEXT, run->ending.text, -1, UCX_WRITE_ATOMIC, &error)))
        ucx_run_break(run, UCX_REASON_SYSTEM, error->message);
}

/* Runs to the end, and records how it came out. */
static int see_through(Owner *owner)
{
    UcxRun *run = &owner->run;
    const UcxRunStatus *tally = &run->tally;
    const UcxStop *stop = &run->stop;
    ucx_run_pump(run);
    while (!run->over)
        g_main_context_iteration(NULL, TRUE);
    ucx_run_end_phases(run);
    save_value(run);
    gboolean units_ok = tally->failed + tally->skipped + tally->cancelled == 0;
    gboolean ok = !run->check_failed && (run->ending.status ? run->ending.status == UCX_STATUS_OK : units_ok);
    const char *cause = stop->status        ? stop->message
                        : ok                ? NULL
                        : run->ending.error ? run->ending.error
                                            : stop->message;
    g_autofree char *text = cause ? ucx_text_cut(cause, MAX_ERROR) : NULL;
    ucx_run_record(run, (UcxEvent){.event = UCX_EVENT_RUN_ENDED,
                                   .status = stop->status ? stop->status
                                             : ok         ? UCX_STATUS_OK
                                                          : UCX_STATUS_FAILED,
                                   .exit = stop->status ? stop->exit : !ok,
                                   .text = text,
                                   .resets_at = stop->resets_at,
                                   .usage = tally->usage,
                                   .ms = elapsed(run)});
    if (run->journal) {
        ucx_status_save(tally, run->dir);
        ucx_stats_cache_update(run->dir);
    }
    gboolean events_only = g_str_equal(run->settings->progress, "jsonl") && stop->exit != UCX_EXIT_USAGE;
    g_clear_pointer(&run->progress, ucx_progress_free);
    if (stop->exit == UCX_EXIT_USAGE || (stop->status && run->settings->dry_run))
        ucx_warn("%s", stop->message);
    else if (stop->status && !events_only && stop->exit != UCX_EXIT_SIGNAL + SIGPIPE)
        ucx_warn("%s; to go on: ucx-job resume %s", stop->message, tally->run);
    ucx_upkeep_prune();
    return stop->status ? stop->exit : !ok;
}

static gboolean is_pipe(const char *path)
{
    struct stat info;
    int found = g_str_equal(path, "-") ? fstat(STDIN_FILENO, &info) : stat(path, &info);
    return found == 0 &&
           (S_ISFIFO(info.st_mode) || S_ISSOCK(info.st_mode) || (g_str_equal(path, "-") && isatty(STDIN_FILENO)));
}

/* A pipe is streamed, unless the run is to outlive it or may only say whether all of it is good. */
static gboolean is_stream(const UcxRun *run, const char *path)
{
    return is_pipe(path) && !run->settings->detach && !run->settings->dry_run;
}

static const char *name_of(const char *path)
{
    return g_str_equal(path, "-") ? "stdin" : path;
}

static GPtrArray *read_whole(UcxRun *run, const UcxBatch *batch, GError **error)
{
    g_autofree char *saved = ucx_path_state("runs", run->settings->resume, UCX_RUN_UNITS, NULL);
    const char *path = batch->path ? batch->path : saved;
    g_autofree char *bytes = NULL;
    UcxWholeInput input = {.order = batch->order};
    if (batch->task || batch->units) {
        input.bytes = bytes =
            batch->task ? ucx_task_list_of_task(batch->task, error) : ucx_task_list_of_arguments(batch->units, error);
        input.length = bytes ? strlen(bytes) : 0;
        input.name = batch->task ? NULL : "argument";
    } else {
        input.bytes = bytes = ucx_file_read_bytes(path, &input.length, error);
        input.name = name_of(path);
        input.may_be_plan = batch->path && !is_pipe(path);
    }
    run->whole = TRUE;
    g_autoptr(GPtrArray) entries = bytes ? ucx_sources_whole(run, &input, error) : NULL;
    return entries && ucx_sources_save(run, entries, error) ? g_steal_pointer(&entries) : NULL;
}

int ucx_batch_run(const UcxBatch *batch, GError **error)
{
    g_auto(Owner) owner = {.batch = batch, .lock = -1};
    UcxRun *run = &owner.run;
    if (!open_run(&owner, batch->program, batch->flags, error) || (batch->path && !ucx_input_check(batch->path, error)))
        return UCX_EXIT_USAGE;
    g_autoptr(GPtrArray) entries = NULL;
    g_auto(UcxFd) stream = -1;
    int release = -1;
    if (batch->path && is_stream(run, batch->path)) {
        if ((stream = g_str_equal(batch->path, "-") ? dup(STDIN_FILENO) : open(batch->path, O_RDONLY | O_CLOEXEC)) < 0)
            return !ucx_fail_errno(error, "%s", batch->path);
    } else if (!(entries = read_whole(run, batch, error)) ||
               (run->settings->detach && (release = ucx_detach(error)) < 0)) {
        return UCX_EXIT_USAGE;
    }
    if (!begin(&owner, batch->program, batch->args, getpid(), error))
        return UCX_EXIT_FAILED;
    if (release >= 0)
        ucx_detach_release(release, run->dir);
    run->output = ucx_results_new(run->settings, on_stdout_broken, run);
    ucx_worker_pipe_start(run);
    UcxSources *feed = entries ? NULL : ucx_sources_stream(run, stream, name_of(batch->path));
    if (entries)
        ucx_sources_let_in(run, entries, !batch->task && !batch->units && !batch->path);
    int code = see_through(&owner);
    g_clear_pointer(&feed, ucx_sources_free);
    g_clear_pointer(&owner.signals, ucx_signals_free);
    ucx_fd_clear(&owner.lock); /* the run is over, however slowly its output is read */
    gboolean written = ucx_results_finish(run->output, run->journal ? run->dir : NULL,
                                          code == UCX_EXIT_USAGE || run->settings->dry_run ? NULL : &run->tally);
    return code || written ? code : UCX_EXIT_FAILED;
}

static gboolean keep_front_input(const UcxRun *run, const cJSON *saved, GError **error)
{
    g_autofree char *text = saved ? ucx_json_print(saved) : NULL;
    g_autofree char *value = g_build_filename(run->dir, UCX_RUN_VALUE, NULL),
                    *shown = g_build_filename(run->dir, UCX_RUN_TEXT, NULL);
    return ucx_dir_remove(value, error) && ucx_dir_remove(shown, error) &&
           (!text || ucx_file_put(run->dir, UCX_RUN_INPUT, text, -1, UCX_WRITE_DURABLE, error));
}

static gboolean begin_serving(Owner *owner, const UcxEvent *start, const cJSON *saved, GError **error)
{
    const UcxBatch *batch = owner->batch;
    const char *program = start->program ? start->program : batch->program;
    g_autoptr(cJSON) flags = cJSON_Duplicate(batch->flags, TRUE);
    UCX_EACH_JSON (flag, cJSON_IsObject(start->settings) ? start->settings : NULL)
        ucx_json_set(flags, flag->string, cJSON_Duplicate(flag, TRUE));
    if (!open_run(owner, program, flags, error) || !keep_front_input(&owner->run, saved, error))
        return FALSE;
    owner->run.up = ucx_writer_new(STDOUT_FILENO, ucx_sources_parent_gone, &owner->run);
    if (!begin(owner, program, start->program ? start->args : batch->args, start->pid ? start->pid : getpid(), error))
        return FALSE;
    if (owner->run.settings->detach)
        ucx_detach_stderr(owner->run.dir);
    ucx_worker_pipe_start(&owner->run);
    return TRUE;
}

static void on_front_line(const char *line, gsize length, gpointer data)
{
    Owner *owner = data;
    g_autoptr(cJSON) json = ucx_json_parse(line, length, NULL);
    g_auto(UcxEvent) start = {0};
    if (owner->error || !line[strspn(line, " \t\r")])
        return;
    if (!owner->run.began) {
        ucx_event_read(&start, json);
        if (!begin_serving(owner, &start, ucx_json_get(json, "saved"), &owner->error))
            return;
    }
    ucx_sources_order(&owner->run, json);
}

static void on_front_end(const GError *error, gpointer data)
{
    Owner *owner = data;
    if (owner->run.began)
        ucx_sources_parent_gone(error, &owner->run);
    else if (!owner->error)
        ucx_fail(&owner->error, UCX_EXIT_USAGE, "--serve got no input");
}

int ucx_batch_serve(const UcxBatch *batch, GError **error)
{
    g_auto(Owner) owner = {.batch = batch, .lock = -1};
    UcxReader *reader = ucx_reader_new(STDIN_FILENO, on_front_line, on_front_end, &owner);
    while (!owner.run.began && !owner.error)
        g_main_context_iteration(NULL, TRUE);
    int code = owner.error ? UCX_EXIT_USAGE : see_through(&owner);
    ucx_reader_free(reader);
    if (owner.run.up) {
        ucx_writer_flush(owner.run.up, code > UCX_EXIT_SIGNAL ? 100 : -1);
        ucx_writer_free(owner.run.up);
    }
    if (owner.error)
        g_propagate_error(error, owner.error);
    return code;
}
