/* Runs a script: its engine on one side, one ucx-batch on the other. */
#pragma once
#include "settings/cli.h"
#include "workflow/script.h"

typedef struct {
    const UcxScript *script; /* usable, and permitted */
    const cJSON *args;       /* may be NULL */
    const char *dialect;     /* "claude" or "ultracode"; may be NULL */
    gint64 budget;           /* output tokens; 0 is none, and -1 is for ucx_script_recall to fill in */
    const char *permission;  /* for the workflows that it calls, as ucx_library_permit takes it */
} UcxScriptOrder;

/* Fills in what `order` lacks from the `input` (may be NULL) of a resumed run, into which it then points. If that is
 * the script, the caller frees the one returned. */
UcxScript *ucx_script_recall(UcxScriptOrder *order, const cJSON *input);

/* Prints the run's record and returns its exit code. */
int ucx_script_run(const UcxCli *cli, const UcxSettings *settings, const UcxScriptOrder *order, GError **error);
