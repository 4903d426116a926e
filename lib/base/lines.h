/* Lines on descriptors, through the thread's default main context, without ever blocking it. */
#pragma once
#include "base/json.h"

/* A longer line ends the input with an error. */
#define UCX_MAX_LINE_BYTES (256 << 20)

typedef struct UcxReader UcxReader;

/* `line` is NUL-terminated, has no newline, and lives until the callback returns. */
typedef void (*UcxLineFunc)(const char *line, gsize length, gpointer data);

/* The input ended: `error` is NULL at a plain end. */
typedef void (*UcxEndFunc)(const GError *error, gpointer data);

/* Calls `on_line` for each line, a last one without a newline too, then `on_end`. The descriptor stays the caller's.
 * A callback may free the reader. */
UcxReader *ucx_reader_new(int fd, UcxLineFunc on_line, UcxEndFunc on_end, gpointer data);
void ucx_reader_free(UcxReader *reader);

/* Calls `on_line` for each line of a file ("-" is stdin) before it returns. Errors are UCX_EXIT_USAGE and name it. */
gboolean ucx_lines_of_file(const char *path, UcxLineFunc on_line, gpointer data, GError **error);

typedef struct UcxWriter UcxWriter;

/* Queues what the descriptor cannot take yet. `on_broken`, which may be NULL, is called once from the main loop if
 * a write fails; later text is dropped. The descriptor stays the caller's. */
UcxWriter *ucx_writer_new(int fd, UcxEndFunc on_broken, gpointer data);
void ucx_writer_text(UcxWriter *writer, const char *text);
void ucx_writer_json(UcxWriter *writer, const cJSON *json);

/* The bytes that the descriptor has taken so far. */
gsize ucx_writer_total(const UcxWriter *writer);

/* Blocks until all is written, or `timeout_ms` pass with no progress (-1: no limit). FALSE if anything was lost. */
gboolean ucx_writer_flush(UcxWriter *writer, int timeout_ms);
void ucx_writer_free(UcxWriter *writer);
