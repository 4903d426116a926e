/* The signals that ask a run to stop, delivered from the main loop. */
#pragma once
#include <glib.h>

typedef void (*UcxSignalFunc)(int number, gpointer data);
typedef struct UcxSignals UcxSignals;

/* SIGINT, SIGTERM, and SIGHUP unless that is ignored, as under nohup. */
UcxSignals *ucx_signals_watch(UcxSignalFunc func, gpointer data);
void ucx_signals_free(UcxSignals *signals);
