/* Where a user's units come from: a file or the arguments, which are checked whole, or a pipe. */
#pragma once
#include "batch/run.h"
#include "input/plan.h"

typedef struct {
    const char *bytes;
    gsize length;
    const char *name; /* for errors; may be NULL */
    gboolean may_be_plan;
    gboolean piped;
    UcxPlanOrder order;
} UcxWholeInput;

/* Checks a whole task list or plan and returns its entries, yet to be let in. Errors give its name and the line. */
GPtrArray *ucx_sources_whole(UcxRun *run, const UcxWholeInput *input, GError **error);

/* Saves those units for a resume; and lets them in, which ends the input. If they are `saved` ones of a stream
 * that was not all kept, one more result says so. */
gboolean ucx_sources_save(UcxRun *run, GPtrArray *entries, GError **error);
void ucx_sources_let_in(UcxRun *run, GPtrArray *entries, gboolean saved);

typedef struct UcxSources UcxSources;

/* Takes units from a user's pipe as they come. `fd` stays the caller's. */
UcxSources *ucx_sources_stream(UcxRun *run, int fd, const char *name);

void ucx_sources_free(UcxSources *feed);
