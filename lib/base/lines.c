#include "base/lines.h"

#include "base/error.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <limits.h>
#include <poll.h>
#include <string.h>

enum { BLOCK = 65536 };

static GSource *watch(int fd, GIOCondition condition, GUnixFDSourceFunc func, gpointer data, GDestroyNotify destroy)
{
    GSource *source = g_unix_fd_source_new(fd, condition | G_IO_HUP | G_IO_ERR | G_IO_NVAL);
    g_source_set_callback(source, G_SOURCE_FUNC(func), data, destroy);
    g_source_attach(source, g_main_context_get_thread_default());
    return source;
}

static void unwatch(GSource *source)
{
    g_source_destroy(source);
    g_source_unref(source);
}

/* Shared between its owner and its source, so that it outlives a callback that frees it. */
struct UcxReader {
    GSource *source;
    GString *partial;
    UcxLineFunc on_line;
    UcxEndFunc on_end;
    gpointer data;
};

static void reader_clear(gpointer reader)
{
    g_string_free(((UcxReader *)reader)->partial, TRUE);
}

static void reader_release(gpointer reader)
{
    g_rc_box_release_full(reader, reader_clear);
}

static void deliver(UcxReader *reader)
{
    g_autoptr(GString) line = reader->partial;
    reader->partial = g_string_new(NULL);
    reader->on_line(line->str, line->len, reader->data);
}

static gboolean on_readable(int fd, GIOCondition condition G_GNUC_UNUSED, gpointer data)
{
    UcxReader *reader = data;
    char block[BLOCK];
    gssize got = read(fd, block, sizeof block);
    if (got < 0 && (errno == EINTR || errno == EAGAIN))
        return G_SOURCE_CONTINUE;
    g_autoptr(GError) error = NULL;
    if (got < 0)
        ucx_fail_errno(&error, "cannot read");
    for (const char *p = block, *end = block + MAX(got, 0); p < end && reader->source;) {
        const char *newline = memchr(p, '\n', end - p);
        g_string_append_len(reader->partial, p, (newline ? newline : end) - p);
        p = newline ? newline + 1 : end;
        if (newline)
            deliver(reader);
    }
    if (reader->partial->len > UCX_MAX_LINE_BYTES - 2 * BLOCK)
        ucx_fail(&error, UCX_EXIT_USAGE, "a line is longer than the limit of %d MiB", UCX_MAX_LINE_BYTES >> 20);
    if (got > 0 && !error)
        return G_SOURCE_CONTINUE;
    if (!error && reader->partial->len)
        deliver(reader);
    if (reader->source)
        reader->on_end(error, reader->data);
    return G_SOURCE_REMOVE;
}

UcxReader *ucx_reader_new(int fd, UcxLineFunc on_line, UcxEndFunc on_end, gpointer data)
{
    UcxReader *reader = g_rc_box_new0(UcxReader);
    *reader = (UcxReader){.partial = g_string_new(NULL), .on_line = on_line, .on_end = on_end, .data = data};
    reader->source = watch(fd, G_IO_IN, on_readable, g_rc_box_acquire(reader), reader_release);
    return reader;
}

void ucx_reader_free(UcxReader *reader)
{
    g_clear_pointer(&reader->source, unwatch);
    reader_release(reader);
}

typedef struct {
    UcxLineFunc on_line;
    gpointer data;
    gboolean ended;
    GError *error;
} WholeFile;

static void on_file_line(const char *line, gsize length, gpointer data)
{
    WholeFile *file = data;
    file->on_line(line, length, file->data);
}

static void on_file_end(const GError *error, gpointer data)
{
    WholeFile *file = data;
    file->ended = TRUE;
    file->error = error ? g_error_copy(error) : NULL;
}

gboolean ucx_lines_of_file(const char *path, UcxLineFunc on_line, gpointer data, GError **error)
{
    gboolean is_stdin = g_str_equal(path, "-");
    const char *name = is_stdin ? "stdin" : path;
    g_auto(UcxFd) fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return ucx_fail(error, UCX_EXIT_USAGE, "%s: %s", name, g_strerror(errno));
    WholeFile file = {.on_line = on_line, .data = data};
    g_autoptr(GMainContext) context = g_main_context_new();
    g_main_context_push_thread_default(context);
    UcxReader *reader = ucx_reader_new(fd, on_file_line, on_file_end, &file);
    g_main_context_pop_thread_default(context);
    while (!file.ended)
        g_main_context_iteration(context, TRUE);
    ucx_reader_free(reader);
    g_autoptr(GError) failure = file.error;
    return !failure || ucx_fail(error, UCX_EXIT_USAGE, "%s: %s", name, failure->message);
}

struct UcxWriter {
    int fd;
    GString *queue;
    gsize sent, total; /* of the queue, and since the start */
    int failure;       /* an errno */
    GSource *source;
    UcxEndFunc on_broken;
    gpointer data;
};

/* O_NONBLOCK would also change a descriptor that we share with the user's shell. A pipe that polls writable takes
 * PIPE_BUF bytes without blocking. */
static void push(UcxWriter *writer, int timeout_ms)
{
    struct pollfd out = {.fd = writer->fd, .events = POLLOUT};
    while (!writer->failure && writer->sent < writer->queue->len) {
        int ready = poll(&out, 1, timeout_ms);
        if (ready == 0)
            break;
        gsize size = MIN(writer->queue->len - writer->sent, PIPE_BUF);
        gssize written = ready < 0 ? -1 : write(writer->fd, writer->queue->str + writer->sent, size);
        writer->total += MAX(written, 0);
        if (written >= 0)
            writer->sent += written;
        else if (errno != EINTR && errno != EAGAIN)
            writer->failure = errno;
    }
    if (writer->sent > writer->queue->len / 2) {
        g_string_erase(writer->queue, 0, writer->sent);
        writer->sent = 0;
    }
}

static gboolean on_writable(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED, gpointer data)
{
    UcxWriter *writer = data;
    push(writer, 0);
    if (writer->queue->len && !writer->failure)
        return G_SOURCE_CONTINUE;
    g_clear_pointer(&writer->source, unwatch);
    if (writer->failure && writer->on_broken) {
        g_autoptr(GError) error = NULL;
        ucx_fail(&error, UCX_EXIT_FAILED, "%s", g_strerror(writer->failure));
        writer->on_broken(error, writer->data);
    }
    return G_SOURCE_REMOVE;
}

UcxWriter *ucx_writer_new(int fd, UcxEndFunc on_broken, gpointer data)
{
    UcxWriter *writer = g_new(UcxWriter, 1);
    *writer = (UcxWriter){.fd = fd, .queue = g_string_new(NULL), .on_broken = on_broken, .data = data};
    return writer;
}

void ucx_writer_text(UcxWriter *writer, const char *text)
{
    if (writer->failure)
        return;
    g_string_append(writer->queue, text);
    if (writer->source)
        return;
    push(writer, 0);
    if (writer->queue->len)
        writer->source = watch(writer->fd, G_IO_OUT, on_writable, writer, NULL);
}

void ucx_writer_json(UcxWriter *writer, const cJSON *json)
{
    g_autofree char *text = ucx_json_print(json);
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    ucx_writer_text(writer, line);
}

gsize ucx_writer_total(const UcxWriter *writer)
{
    return writer->total;
}

gboolean ucx_writer_flush(UcxWriter *writer, int timeout_ms)
{
    push(writer, timeout_ms);
    return writer->queue->len == 0;
}

void ucx_writer_free(UcxWriter *writer)
{
    g_clear_pointer(&writer->source, unwatch);
    g_string_free(writer->queue, TRUE);
    g_free(writer);
}
