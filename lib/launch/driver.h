/* Joins a dispatch to a run, for a front end whose units all go through that dispatch. */
#pragma once
#include "launch/batch_client.h"
#include "launch/dispatch.h"

typedef struct {
    const UcxSettings *settings;
    UcxBatchClient *front;
    UcxDispatch *dispatch;
    gpointer data;
} UcxDriver;

typedef struct {
    const cJSON *input; /* these three as in UcxFrontSpec */
    gboolean prints_results, prints_text;

    /* Sends the first units, and sees to it that ucx_batch_client_end is called after the last result. */
    void (*begin)(UcxDriver *driver);
    gpointer data;
} UcxDriverSpec;

/* Runs to the end and returns the exit code. A dry run ends when `begin` returns. */
int ucx_driver_run(const UcxCli *cli, const UcxSettings *settings, const UcxDriverSpec *spec, GError **error);
