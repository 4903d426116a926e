/* A run's journal: its events, one whole line each, only ever appended to. */
#pragma once
#include "protocol/event.h"

typedef struct UcxJournal UcxJournal;

/* Opens it for the holder of the run's lock, and drops a torn last line. */
UcxJournal *ucx_journal_open(const char *dir, GError **error);
void ucx_journal_close(UcxJournal *journal);

/* Appends all of `line` and a newline, or nothing. */
gboolean ucx_journal_append(UcxJournal *journal, const char *line, GError **error);

/* Returns once all that was appended is on disk. */
gboolean ucx_journal_sync(UcxJournal *journal, GError **error);

gint64 ucx_journal_size(const UcxJournal *journal);

/* `event` is NULL for a damaged line. Both live until the callback returns. FALSE stops the reading. */
typedef gboolean (*UcxJournalFunc)(const UcxEvent *event, const char *line, gpointer data);

/* Reads the whole lines from byte `*offset` on, in constant memory, and moves `*offset` past them. A last line with
 * no newline is left for later. It fails if there is no journal, or one of a newer format. */
gboolean ucx_journal_read(const char *dir, gint64 *offset, UcxJournalFunc func, gpointer data, GError **error);
