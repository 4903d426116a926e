/* Waits for, follows, steers and cancels a run from outside. A `timeout_ms` of 0 is no limit. */
#pragma once
#include <glib.h>

/* Sleeps on the run's lock until the run is over or the time is up. It uses SIGALRM. */
void ucx_job_wait(const char *dir, gint64 timeout_ms);

typedef struct {
    GStrv events;    /* names, or first words such as "unit"; NULL is all */
    gint64 tail;     /* only so many of the events that are there already; -1 is all */
    gboolean follow; /* and then each new one, until the run is over */
    gboolean brief;
} UcxLogs;

/* Prints the journal. An unknown event name is UCX_EXIT_USAGE. */
gboolean ucx_job_logs(const char *dir, const UcxLogs *logs, GError **error);

/* Asks the run to cancel the unit `id`, or with NULL itself. What has already ended is left as it is. With `wait` it
 * returns once that has ended, or fails with UCX_EXIT_TIMEOUT. */
gboolean ucx_job_cancel(const char *dir, const char *id, gboolean wait, gint64 timeout_ms, GError **error);

/* Gives `text` to the worker of the unit `id`, now or when it starts. It fails if that is too late. */
gboolean ucx_job_steer(const char *dir, const char *id, const char *text, GError **error);
