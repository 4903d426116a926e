#include "job/files.h"

#include "base/child.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "store/journal.h"
#include "store/runs.h"
#include "store/stats_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

const char *const ucx_job_parts[] = {"answer", "patch", "prompt", "verify", "events", NULL};
static const char *const part_files[] = {UCX_FILE_ANSWER, UCX_FILE_PATCH, UCX_FILE_PROMPT, UCX_FILE_VERIFY,
                                         UCX_FILE_EVENTS};

typedef struct {
    const char *id;
    UcxJobUnit *unit;
    gboolean found;
} Lookup;

static gboolean note_unit(const UcxEvent *event, const char *line G_GNUC_UNUSED, gpointer data)
{
    Lookup *lookup = data;
    if (event && g_strcmp0(event->id, lookup->id) == 0) {
        lookup->found = TRUE;
        lookup->unit->n = event->n;
        lookup->unit->ended = event->event == UCX_EVENT_UNIT_ENDED;
    }
    return TRUE;
}

gboolean ucx_job_find_unit(const char *dir, const char *id, UcxJobUnit *unit, GError **error)
{
    Lookup lookup = {id, unit, FALSE};
    *unit = (UcxJobUnit){0};
    return ucx_journal_read(dir, &unit->offset, note_unit, &lookup, error) &&
           (lookup.found || ucx_fail(error, UCX_EXIT_USAGE, "run %s has no unit \"%s\"; see: ucx-job result %s",
                                     ucx_runs_id(dir), id, ucx_runs_id(dir)));
}

gboolean ucx_job_show(const char *dir, const char *id, const char *part, GError **error)
{
    int index = ucx_list_index(ucx_job_parts, part);
    if (index < 0)
        return ucx_fail(error, UCX_EXIT_USAGE, "cannot show \"%s\"; choose answer, patch, prompt, verify or events",
                        part);
    UcxJobUnit unit;
    if (!ucx_job_find_unit(dir, id, &unit, error))
        return FALSE;
    gsize length;
    g_autofree char *unit_dir = ucx_runs_unit_dir(dir, unit.n);
    g_autoptr(cJSON) result = g_str_equal(part, "verify") ? ucx_json_load(unit_dir, UCX_FILE_RESULT) : NULL;
    gboolean hidden = ucx_json_string(result, "error") && strstr(ucx_json_string(result, "error"), UCX_HIDDEN_FAILED);
    g_autofree char *bytes = ucx_file_get(unit_dir, hidden ? UCX_FILE_HIDDEN : part_files[index], &length);
    if (!bytes)
        return ucx_fail(error, UCX_EXIT_FAILED, "unit %s has no %s%s", id, part_files[index], unit.ended ? "" : " yet");
    ucx_stats_cache_add_returned(dir, length);
    if (!isatty(STDOUT_FILENO)) {
        fwrite(bytes, 1, length, stdout);
        return TRUE;
    }
    g_autofree char *valid = g_utf8_make_valid(bytes, length), *text = ucx_text_printable(valid);
    printf("%s%s", text, g_str_has_suffix(text, "\n") ? "" : "\n");
    return TRUE;
}

gboolean ucx_job_archive(const char *dir, const char *path, GError **error)
{
    const char *run = ucx_runs_id(dir);
    g_autofree char *runs = g_path_get_dirname(dir), *lock_path = g_build_filename(dir, UCX_RUN_LOCK, NULL);
    g_auto(UcxFd) lock = ucx_file_lock(lock_path, LOCK_SH | LOCK_NB);
    if (lock < 0 && errno == EWOULDBLOCK)
        return ucx_fail(error, UCX_EXIT_USAGE, "run %s is still running; see: ucx-job wait %s", run, run);
    g_auto(UcxFd) file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return ucx_fail(error, UCX_EXIT_USAGE, "cannot create %s: %s; name another with --output", path,
                        g_strerror(errno));
    g_autofree char *pipe = g_build_filename(run, UCX_RUN_CONTROL, NULL);
    UcxSpawn tar = {.argv = (const char *[]){"tar", "-czf", path, "--exclude", pipe, run, NULL}, .cwd = runs};
    g_auto(UcxCapture) said = {0};
    if (ucx_child_run(&tar, NULL, 0, &said, error) &&
        (said.code == 0 || ucx_fail(error, UCX_EXIT_FAILED, "tar failed: %s", g_strchomp(said.err->str))))
        return TRUE;
    unlink(path);
    return FALSE;
}
