/* The runs in our state folder: STATE/runs/ID, and the files in each. Returned strings belong to the caller. */
#pragma once
#include <glib.h>

#define UCX_RUN_JOURNAL "journal.jsonl"
#define UCX_RUN_STATUS "status.json"
#define UCX_RUN_LOCK "lock"         /* flocked exclusively by the run's ucx-batch for as long as it lives */
#define UCX_RUN_CONTROL "control"   /* a FIFO that takes {"kind":"cancel"} lines, with an "id" for one unit */
#define UCX_RUN_INPUT "input.json"  /* what a front end needs in order to be resumed */
#define UCX_RUN_UNITS "units.jsonl" /* the same for ucx-batch */
#define UCX_RUN_ASKED "asked.jsonl" /* the units that a front end has given, only to be shown */
#define UCX_RUN_VALUE "value.json"  /* a front end's value, and how it shows it under --brief */
#define UCX_RUN_TEXT "value.txt"
#define UCX_RUN_STDERR "stderr"       /* of a detached run */
#define UCX_RUN_RETURNED "returned"   /* a line for each time that its results were printed: how many bytes */
#define UCX_WORKER_LOCK "worker.lock" /* flocked while a worker of the run may still land something */

/* In the state folder; its time is that of the last pruning. */
#define UCX_PRUNE_STAMP "pruned"

/* Creates the directory of a new run. */
char *ucx_runs_create(GError **error);

/* The directory of the run with that id or unique prefix; with NULL, of the newest run of the current directory.
 * Errors are UCX_EXIT_USAGE. */
char *ucx_runs_find(const char *run, GError **error);

/* The directories of all runs, the most recently active first. */
GStrv ucx_runs_list(void);

/* A run's id: the last part of its directory, into which it points. */
const char *ucx_runs_id(const char *dir);

char *ucx_runs_unit_dir(const char *dir, gint64 n);

/* Copies a text file into the run, named by its content, and returns the copy's path. */
char *ucx_runs_keep(const char *dir, const char *path, char *const *readable, GError **error);

/* The same for each image, whose path is replaced by its copy's. `paths` may be NULL. */
gboolean ucx_runs_keep_images(const char *dir, GStrv paths, char *const *readable, GError **error);

/* Added to the path of such a copy, it names a file that holds the path of the original. */
#define UCX_INPUT_SOURCE ".source"

/* Takes the run's lock and returns its descriptor, or fails with UCX_EXIT_USAGE if the run is alive. */
int ucx_runs_claim(const char *dir, GError **error);

/* Whether a process holds the run's lock. */
gboolean ucx_runs_alive(const char *dir);
