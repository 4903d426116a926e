#include "batch/batch.h"

#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"
#include "batch/lifetime.h"
#include "batch/sources.h"
#include "batch/stop.h"
#include "launch/detach.h"
#include "rights/inputs.h"
#include "store/runs.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static void on_stdout_broken(const GError *error, gpointer run)
{
    g_autofree char *message = g_strconcat("cannot write results: ", error->message, NULL);
    if (g_str_equal(error->message, g_strerror(EPIPE)))
        ucx_stop_cancelled(run, SIGPIPE);
    else
        ucx_stop_broken(run, UCX_REASON_SIGNAL, message);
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
        input.piped = is_pipe(path);
        input.may_be_plan = batch->path && !input.piped;
    }
    run->input.whole = TRUE;
    g_autoptr(GPtrArray) entries = bytes ? ucx_sources_whole(run, &input, error) : NULL;
    return entries && ucx_sources_save(run, entries, error) ? g_steal_pointer(&entries) : NULL;
}

static gboolean names_input(const UcxBatch *batch)
{
    return batch->task || batch->units || batch->path;
}

gboolean ucx_batch_lacks_input(const UcxBatch *batch)
{
    return !names_input(batch) && !ucx_json_get(batch->flags, "resume") && isatty(STDIN_FILENO);
}

static int run_batch(const UcxBatch *batch, GError **error)
{
    g_auto(UcxLifetime) life = UCX_LIFETIME_INIT;
    UcxRun *run = &life.run;
    run->in_place = batch->in_place;
    if (!ucx_lifetime_open(&life, batch->program, batch->flags, error) ||
        (batch->path && !ucx_input_check(batch->path, error)))
        return UCX_EXIT_USAGE;
    g_autoptr(GPtrArray) entries = NULL;
    g_auto(UcxFd) stream = -1;
    int release = -1;
    if (batch->path && is_stream(run, batch->path)) {
        if ((stream = g_str_equal(batch->path, "-") ? dup(STDIN_FILENO) : open(batch->path, O_RDONLY | O_CLOEXEC)) < 0)
            return ucx_fail_errno(error, "%s", batch->path);
    } else if (!(entries = read_whole(run, batch, error)) ||
               (run->settings->detach && (release = ucx_detach(error)) < 0)) {
        return UCX_EXIT_USAGE;
    }
    if (!ucx_lifetime_begin(&life, batch->program, batch->args, getpid(), error))
        return UCX_EXIT_FAILED;
    if (release >= 0)
        ucx_detach_release(release, run->dir);
    run->output = ucx_results_new(run->settings, on_stdout_broken, run);
    ucx_supervisor_start(&life.supervisor);
    UcxSources *feed = entries ? NULL : ucx_sources_stream(run, stream, name_of(batch->path));
    if (entries)
        ucx_sources_let_in(run, entries, !names_input(batch));
    int code = ucx_lifetime_see_through(&life);
    g_clear_pointer(&feed, ucx_sources_free);
    gboolean dry = run->settings->dry_run;
    gboolean written =
        ucx_results_finish(run->output, dry ? NULL : run->dir, dry || code == UCX_EXIT_USAGE ? NULL : &run->status);
    return code || written ? code : UCX_EXIT_FAILED;
}

int ucx_batch_run(const UcxBatch *batch, GError **error)
{
    UcxBatch whole = *batch;
    if (!names_input(batch) && !ucx_json_get(batch->flags, "resume"))
        whole.path = "-";
    else if (!names_input(batch) && ucx_file_has_input(STDIN_FILENO))
        return ucx_fail(error, UCX_EXIT_USAGE, "stdin has input: add - to resume with it, or use ucx-job resume");
    return run_batch(&whole, error);
}
