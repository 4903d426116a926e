#include "print/progress.h"

#include "base/lines.h"
#include "base/text.h"
#include "print/live.h"

#include <unistd.h>

enum { MAX_LINE = 400, FLUSH_MS = 200 };

struct UcxProgress {
    enum { NONE, NOTICES, PLAIN, JSONL } mode;
    UcxWriter *out;
    UcxLive *display; /* NULL unless on a terminal */
};

UcxProgress *ucx_progress_new(const char *mode, const UcxRunStatus *tally)
{
    UcxProgress *progress = g_new0(UcxProgress, 1);
    progress->mode = ucx_list_index((const char *[]){"none", "auto", "plain", "jsonl", NULL}, mode);
    progress->out = ucx_writer_new(STDERR_FILENO, NULL, NULL);
    if (progress->mode == NOTICES && isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0)
        progress->display = ucx_live_new(progress->out, tally);
    return progress;
}

static void add(GString *line, const char *word)
{
    if (word && *word)
        g_string_append_printf(line, " %s", word);
}

char *ucx_progress_describe(const UcxEvent *event)
{
    if (event->event == UCX_EVENT_UNIT_USAGE || event->event == UCX_EVENT_UNIT_QUEUED || !event->event)
        return NULL;
    const UcxResult *result = &event->result;
    g_autoptr(GString) line = g_string_new(ucx_event_names[event->event]);
    g_autofree char *counts = event->event != UCX_EVENT_HEARTBEAT
                                  ? NULL
                                  : g_strdup_printf("%d ok, %d failed, %d running, of %d", (int)event->ok,
                                                    (int)event->failed, (int)event->running, (int)event->units);
    g_autofree char *time = event->ms ? ucx_text_duration(event->ms) : NULL;
    const char *words[] = {event->event == UCX_EVENT_RUN_STARTED ? event->run : event->id,
                           event->phase,
                           ucx_status_names[result->status ? result->status : event->status],
                           ucx_reason_names[result->status ? result->reason : event->reason],
                           event->model,
                           time,
                           counts,
                           event->url,
                           event->text,
                           result->error ? result->error : result->summary};
    for (gsize i = 0; i < G_N_ELEMENTS(words); i++)
        add(line, words[i]);
    return ucx_text_line(line->str, MAX_LINE);
}

/* Whether to show it although no events were asked for. */
static gboolean is_notice(const UcxProgress *progress, const UcxEvent *event)
{
    return event->event == UCX_EVENT_UI_READY || event->event == UCX_EVENT_TREE_CHANGED ||
           (progress->display &&
            (event->event == UCX_EVENT_LOG || event->event == UCX_EVENT_RATE_LIMIT || event->event == UCX_EVENT_QUOTA));
}

void ucx_progress_event(UcxProgress *progress, const UcxEvent *event, const char *line)
{
    if (progress->display)
        ucx_live_event(progress->display, event);
    if (progress->mode == NONE || (progress->mode == NOTICES && !is_notice(progress, event)))
        return;
    g_autofree char *text = progress->mode == JSONL ? g_strdup(line) : ucx_progress_describe(event);
    g_autofree char *whole = text ? g_strconcat(text, "\n", NULL) : NULL;
    ucx_progress_hide(progress);
    if (whole)
        ucx_writer_text(progress->out, whole);
}

void ucx_progress_hide(UcxProgress *progress)
{
    if (progress->display)
        ucx_live_hide(progress->display);
}

void ucx_progress_free(UcxProgress *progress)
{
    g_clear_pointer(&progress->display, ucx_live_free);
    ucx_writer_flush(progress->out, FLUSH_MS);
    ucx_writer_free(progress->out);
    g_free(progress);
}
