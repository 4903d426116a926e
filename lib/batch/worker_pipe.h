/* The pipe to the run's one ucx-serve: orders go down it, and typed messages come up. */
#pragma once
#include "protocol/event.h"
#include "protocol/order.h"
#include "settings/settings.h"

/* A message lives until its callback returns, which may change it or take what it owns. */
typedef struct {
    void (*on_event)(const UcxEvent *event, gpointer data);
    void (*on_order)(UcxOrder *order, gpointer data);
    void (*on_result)(UcxResult *result, UcxProspect prospect, gpointer data);
    /* It has exited, with all that it started. It `died` unless it was dismissed or dropped. */
    void (*on_gone)(gboolean died, gpointer data);
    gpointer data;
} UcxWorkerPipeSpec;

typedef struct UcxWorkerPipe UcxWorkerPipe;

/* It is closed until it is started, and what is sent to a closed one is dropped. */
UcxWorkerPipe *ucx_worker_pipe_new(const UcxWorkerPipeSpec *spec);
void ucx_worker_pipe_free(UcxWorkerPipe *pipe);

/* Starts a worker for the run in `dir`; again, if the last one is gone. */
gboolean ucx_worker_pipe_start(UcxWorkerPipe *pipe, const char *dir, const UcxSettings *settings, GError **error);
gboolean ucx_worker_pipe_is_open(const UcxWorkerPipe *pipe);
void ucx_worker_pipe_send(UcxWorkerPipe *pipe, const UcxOrder *order);

/* Tells it, once, to exit when it is idle. */
void ucx_worker_pipe_dismiss(UcxWorkerPipe *pipe);

/* Ends it now, and calls `on_gone`. */
void ucx_worker_pipe_drop(UcxWorkerPipe *pipe);
