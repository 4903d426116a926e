/* Checks a unit's fields, and makes an entry of them that is yet to be let in. `where` names its line, or is NULL. */
#pragma once
#include "batch/run.h"

UcxEntry *ucx_admit(UcxRun *run, UcxOrderKind kind, const cJSON *fields, const char *where, GError **error);

/* The same for a line of a stream, which has `fields` or else a `problem`. A bad one is answered as invalid, and
 * gives NULL. */
UcxEntry *ucx_admit_line(UcxRun *run, UcxOrderKind kind, const cJSON *fields, const char *problem, const char *where);
