#include "store/journal.h"

#include "base/error.h"
#include "base/file.h"
#include "store/runs.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

struct UcxJournal {
    char *path;
    int fd;
    gint64 size;
};

/* The size of the file up to its last newline. */
static gint64 whole_lines(int fd)
{
    gint64 size = lseek(fd, 0, SEEK_END);
    for (char last; size > 0 && pread(fd, &last, 1, size - 1) == 1 && last != '\n';)
        size--;
    return size;
}

UcxJournal *ucx_journal_open(const char *dir, GError **error)
{
    UcxJournal *journal = g_new(UcxJournal, 1);
    journal->path = g_build_filename(dir, UCX_RUN_JOURNAL, NULL);
    journal->fd = open(journal->path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (journal->fd >= 0 && ftruncate(journal->fd, journal->size = whole_lines(journal->fd)) == 0)
        return journal;
    ucx_fail_errno(error, "cannot open %s", journal->path);
    ucx_journal_close(journal);
    return NULL;
}

void ucx_journal_close(UcxJournal *journal)
{
    ucx_fd_clear(&journal->fd);
    g_free(journal->path);
    g_free(journal);
}

gboolean ucx_journal_append(UcxJournal *journal, const char *line, GError **error)
{
    g_autofree char *whole = g_strconcat(line, "\n", NULL);
    if (ucx_file_write_all(journal->fd, whole, strlen(whole))) {
        journal->size += strlen(whole);
        return TRUE;
    }
    ucx_fail_errno(error, "cannot write %s", journal->path);
    if (ftruncate(journal->fd, journal->size) != 0)
        ucx_fd_clear(&journal->fd); /* nothing may follow a torn line */
    return FALSE;
}

gboolean ucx_journal_sync(UcxJournal *journal, GError **error)
{
    return fsync(journal->fd) == 0 || ucx_fail_errno(error, "cannot write %s", journal->path);
}

gint64 ucx_journal_size(const UcxJournal *journal)
{
    return journal->size;
}

gboolean ucx_journal_read(const char *dir, gint64 *offset, UcxJournalFunc func, gpointer data, GError **error)
{
    g_autofree char *path = g_build_filename(dir, UCX_RUN_JOURNAL, NULL), *line = NULL;
    g_autoptr(FILE) file = fopen(path, "re");
    if (!file || fseeko(file, *offset, SEEK_SET) != 0)
        return ucx_fail_errno(error, "cannot read %s", path);
    gsize capacity = 0;
    for (gssize length; (length = getline(&line, &capacity, file)) > 0 && line[length - 1] == '\n';) {
        line[length - 1] = '\0';
        g_autoptr(cJSON) json = ucx_json_parse(line, length - 1, NULL);
        if (ucx_json_int(json, "v") > UCX_FORMAT_VERSION)
            return ucx_fail(error, UCX_EXIT_USAGE, "%s was written by a newer ultracodex; upgrade to read it", path);
        g_auto(UcxEvent) event = {0};
        gboolean sound = ucx_event_read(&event, json) &&
                         (event.event != UCX_EVENT_UNIT_ENDED || (event.result.id && event.result.status));
        *offset += length;
        if (!func(sound ? &event : NULL, line, data))
            break;
    }
    return TRUE;
}
