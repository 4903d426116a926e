/* Results as a few lines of text: failures first with like errors grouped, then totals and the next step. */
#pragma once
#include "store/status.h"

#define UCX_MAX_BRIEF_BYTES 4096

typedef struct UcxBrief UcxBrief;

UcxBrief *ucx_brief_new(void);

/* It keeps no more than it could print. */
void ucx_brief_add(UcxBrief *brief, const UcxResult *result);

/* Frees `brief`, and returns its text, to be freed. */
char *ucx_brief_finish(UcxBrief *brief, const UcxRunStatus *tally);

/* The last lines alone, to be freed. */
char *ucx_brief_totals(const UcxRunStatus *tally);
