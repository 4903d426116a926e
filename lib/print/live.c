#include "print/live.h"

#include "base/text.h"

#include <sys/ioctl.h>
#include <unistd.h>

enum { REDRAW_MS = 200, BAR_WIDTH = 24, MOST_ROWS = 10 };

typedef struct {
    char *id, *label;
    const char *doing;
    gint64 since;
} Row;

struct UcxLive {
    UcxWriter *out;
    const UcxRunStatus *tally;
    GHashTable *rows; /* id -> Row, of the units that have not ended */
    GQueue running;
    gint64 began;
    guint timer, drawn; /* lines now on the screen */
};

static void row_free(gpointer data)
{
    Row *row = data;
    g_free(row->id);
    g_free(row->label);
    g_free(row);
}

static char *elapsed(gint64 since)
{
    gint64 seconds = (g_get_monotonic_time() - since) / G_TIME_SPAN_SECOND;
    return seconds < 60 ? g_strdup_printf("%ds", (int)seconds) : ucx_text_duration(seconds * 1000);
}

static void add_bar(GString *screen, const UcxLive *display)
{
    const UcxRunStatus *tally = display->tally;
    gint64 bad = tally->failed + tally->skipped + tally->cancelled, done = tally->ok + bad;
    for (gint64 i = 0; i < BAR_WIDTH; i++)
        g_string_append(screen, i * tally->units < done * BAR_WIDTH ? "█" : "░");
    g_autofree char *tokens = ucx_text_count(tally->usage.input + tally->usage.output), *time = elapsed(display->began);
    g_autofree char *phase = ucx_text_line(tally->phase ? tally->phase : "", 40);
    g_string_append_printf(screen, " %d/%d", (int)done, (int)tally->units);
    if (bad)
        g_string_append_printf(screen, "  %d not ok", (int)bad);
    g_string_append_printf(screen, "  %s tokens  %s  %s\n", tokens, time, phase);
}

static void add_erasure(GString *screen, UcxLive *display)
{
    if (display->drawn)
        g_string_append_printf(screen, "\033[%uA\r\033[J", display->drawn);
    display->drawn = 0;
}

static gboolean draw(gpointer data)
{
    UcxLive *display = data;
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    guint most = size.ws_row ? CLAMP(size.ws_row - 3, 0, MOST_ROWS) : MOST_ROWS;
    g_autoptr(GString) screen = g_string_new(NULL);
    add_erasure(screen, display);
    g_string_append(screen, "\033[?7l"); /* a wrapped line would upset the count of lines */
    add_bar(screen, display);
    display->drawn = 1;
    for (GList *link = display->running.head; link && display->drawn <= most; link = link->next, display->drawn++) {
        const Row *row = link->data;
        g_autofree char *time = elapsed(row->since);
        g_string_append_printf(screen, "  %-6s %-9s %5s  %s\n", row->id, row->doing, time, row->label);
    }
    if (display->running.length > most) {
        g_string_append_printf(screen, "  and %u more\n", display->running.length - most);
        display->drawn++;
    }
    g_string_append(screen, "\033[?7h");
    ucx_writer_text(display->out, screen->str);
    return G_SOURCE_CONTINUE;
}

UcxLive *ucx_live_new(UcxWriter *out, const UcxRunStatus *tally)
{
    UcxLive *display = g_new(UcxLive, 1);
    *display = (UcxLive){.out = out,
                         .tally = tally,
                         .rows = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, row_free),
                         .began = g_get_monotonic_time(),
                         .timer = g_timeout_add(REDRAW_MS, draw, display)};
    return display;
}

void ucx_live_event(UcxLive *display, const UcxEvent *event)
{
    Row *row = event->id ? g_hash_table_lookup(display->rows, event->id) : NULL;
    if (event->event == UCX_EVENT_UNIT_QUEUED && !row) {
        row = g_memdup2(&(Row){.id = g_strdup(event->id), .label = g_strdup(event->label ? event->label : "")},
                        sizeof *row);
        g_hash_table_insert(display->rows, row->id, row);
    } else if (!row) {
        return;
    } else if (event->event == UCX_EVENT_UNIT_STARTED) {
        row->doing = "working";
        row->since = g_get_monotonic_time();
        g_queue_remove(&display->running, row);
        g_queue_push_tail(&display->running, row);
    } else if (event->event == UCX_EVENT_UNIT_REPAIRING || event->event == UCX_EVENT_UNIT_ESCALATED) {
        row->doing = event->event == UCX_EVENT_UNIT_REPAIRING ? "repairing" : "escalated";
    } else if (event->event == UCX_EVENT_UNIT_RETRYING) {
        row->doing = "waiting";
    } else if (event->event == UCX_EVENT_UNIT_ENDED) {
        g_queue_remove(&display->running, row);
        g_hash_table_remove(display->rows, event->id);
    }
}

void ucx_live_hide(UcxLive *display)
{
    g_autoptr(GString) screen = g_string_new(NULL);
    add_erasure(screen, display);
    ucx_writer_text(display->out, screen->str);
}

void ucx_live_free(UcxLive *display)
{
    ucx_live_hide(display);
    g_source_remove(display->timer);
    g_queue_clear(&display->running);
    g_hash_table_unref(display->rows);
    g_free(display);
}
