/* What a running script can ask for. It is all that a script can do, so nothing in a call is trusted. */
#pragma once
#include "base/child.h"
#include "workflow/caps.h"
#include "workflow/context.h"
#include "workflow/run.h"

/* A script's run, shared with run.c, which sets it up and takes it down. */
typedef struct {
    const UcxSettings *settings;
    const UcxScriptOrder *order;
    UcxBatchClient *front;
    UcxChild *engine; /* NULL once the script is over */
    UcxCaps *gate;
    UcxSurveys *surveys;
    GPtrArray *loops;    /* of UcxRounds */
    GHashTable *ignored; /* the unknown options that were reported */
    guint groups;        /* how many graphs and votes were started */
    gint64 told;         /* how many messages the engine was sent */
    char *failure;       /* the first thing that went wrong */
} UcxHost;

/* Serves a message from the engine. */
void ucx_host_serve(UcxHost *host, const cJSON *message);

/* Stops the engine and ends the run. Only the first call counts. */
void ucx_host_end(UcxHost *host, const UcxEnding *ending);
