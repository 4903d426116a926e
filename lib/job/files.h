/* Gets at what a run left on disk: one file of a unit, or all of them. */
#pragma once
#include <glib.h>

/* The words that ucx_job_show takes, NULL-terminated. */
extern const char *const ucx_job_parts[];

typedef struct {
    gint64 n;       /* its directory is units/N */
    gboolean ended; /* it has a result */
    gint64 offset;  /* the journal's byte up to which this holds */
} UcxJobUnit;

/* The latest unit of that id. If there is none, the error is UCX_EXIT_USAGE. */
gboolean ucx_job_find_unit(const char *dir, const char *id, UcxJobUnit *unit, GError **error);

/* Copies a unit's file to stdout: byte for byte, but to a terminal as printable text. */
gboolean ucx_job_show(const char *dir, const char *id, const char *part, GError **error);

/* Packs a run that is over into a new .tar.gz, private to the user. `path` is absolute. */
gboolean ucx_job_archive(const char *dir, const char *path, GError **error);
