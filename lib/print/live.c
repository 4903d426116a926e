#include "print/live.h"

#include "base/text.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { REDRAW_MS = 200, BAR_WIDTH = 24, MOST_ROWS = 10, MIN_ID = 6, MAX_ID = 24, MAX_LABEL = 28, MAX_DOING = 200 };

typedef struct {
    char *id, *label, *doing;
    const char *attempt; /* what kind of further try it is at, or "" */
    gint64 since;
    GQueue *list; /* that `link` is in */
    GList link;
} Row;

struct UcxLive {
    UcxWriter *out;
    const UcxRunStatus *tally;
    GHashTable *rows;        /* id -> Row, of the units that have not ended */
    GQueue running, landing; /* of Row: those at work are drawn first */
    gint64 began;
    int id_width;
    guint timer, drawn; /* lines now on the screen */
};

static void row_free(gpointer data)
{
    Row *row = data;
    g_free(row->id);
    g_free(row->label);
    g_free(row->doing);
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

/* A terminal that does not wrap would show a longer line's last character in its last column. */
static void add_line(GString *screen, const char *line, guint columns)
{
    const char *end = line;
    for (guint width = 0; *end; end = g_utf8_next_char(end)) {
        width += g_unichar_iswide(g_utf8_get_char(end)) ? 2 : 1;
        if (columns && width >= columns)
            break;
    }
    g_string_append_printf(screen, "%.*s%s\n", (int)(end - line), line, *end ? "…" : "");
}

static void add_rows(GString *screen, UcxLive *display, const GQueue *list, guint most, guint columns)
{
    for (GList *link = list->head; link && display->drawn <= most; link = link->next, display->drawn++) {
        const Row *row = link->data;
        g_autofree char *time = elapsed(row->since);
        g_autofree char *line = g_strdup_printf("  %-*s %5s  %s%s%s%s", display->id_width, row->id, time, row->label,
                                                *row->label ? "  " : "", row->attempt, row->doing);
        add_line(screen, line, columns);
    }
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
    add_rows(screen, display, &display->running, most, size.ws_col);
    add_rows(screen, display, &display->landing, most, size.ws_col);
    guint all = display->running.length + display->landing.length;
    if (all > most) {
        g_string_append_printf(screen, "  and %u more\n", all - most);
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

static Row *add_row(UcxLive *display, const UcxEvent *event)
{
    Row *row = g_new(Row, 1);
    *row = (Row){.id = g_strdup(event->id),
                 .label = ucx_text_line(event->label ? event->label : "", MAX_LABEL),
                 .attempt = "",
                 .link.data = row};
    g_hash_table_insert(display->rows, row->id, row);
    display->id_width = MAX(display->id_width, CLAMP((int)strlen(row->id), MIN_ID, MAX_ID));
    return row;
}

/* `list` is NULL for a row that is not to be drawn. */
static void move_row(Row *row, GQueue *list)
{
    if (row->list == list)
        return;
    if (row->list)
        g_queue_unlink(row->list, &row->link);
    else
        row->since = g_get_monotonic_time();
    row->list = list;
    if (list)
        g_queue_push_tail_link(list, &row->link);
}

void ucx_live_event(UcxLive *display, const UcxEvent *event)
{
    if (!event->id)
        return;
    Row *row = g_hash_table_lookup(display->rows, event->id);
    if (!row)
        row = add_row(display, event);
    const char *text;
    if (ucx_status_activity(event, &text)) {
        g_free(row->doing);
        row->doing = text ? ucx_text_line(text, MAX_DOING) : NULL;
        move_row(row, !text ? NULL : ucx_status_is_of_queue(event) ? &display->landing : &display->running);
    }
    if (event->event == UCX_EVENT_UNIT_REPAIRING || event->event == UCX_EVENT_UNIT_ESCALATED)
        row->attempt = event->event == UCX_EVENT_UNIT_REPAIRING ? "(repairing) " : "(escalated) ";
    else if (event->event == UCX_EVENT_UNIT_PASSED)
        row->attempt = "";
    else if (event->event == UCX_EVENT_UNIT_ENDED)
        g_hash_table_remove(display->rows, event->id);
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
    g_hash_table_unref(display->rows);
    g_free(display);
}
