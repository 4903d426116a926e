/* The run's own checks: its --verify before any unit is paid for, and its --check after the last landing. */
#pragma once
#include "batch/run.h"

typedef enum { UCX_CHECK_DUE, UCX_CHECK_RUNNING, UCX_CHECK_OVER } UcxCheckProgress;

/* Zero it, and set `run`. */
typedef struct {
    UcxRun *run;
    UcxCheckProgress first, last;
    gboolean mended; /* --fix-check has had its unit */
    gboolean failed; /* the last, for good */
} UcxRunChecks;

/* Each starts its check if that is due, and says whether it is over. `first` is the unit that is next in line. */
gboolean ucx_run_checks_first(UcxRunChecks *checks, const UcxEntry *first);
gboolean ucx_run_checks_last(UcxRunChecks *checks);

/* The isolation of a check of the whole tree. */
const char *ucx_run_checks_isolation(const UcxRun *run);
