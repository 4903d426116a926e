/* Prints where runs stand, as JSON lines or, with `brief`, as text. */
#pragma once
#include <glib.h>

#define UCX_MAX_STATUS_BYTES 1024

/* Prints one run's status, and returns the code that the run exited with: UCX_EXIT_TIMEOUT if it has not. */
int ucx_job_status(const char *dir, gboolean brief, GError **error);

/* Prints the `limit` most recently active runs; 0 is all. A run that cannot be read is named on stderr. */
void ucx_job_list(guint limit, gboolean brief);
