/* A time limit that does not count the time for which the machine or the process was suspended. */
#pragma once
#include <glib.h>

typedef struct UcxTimer UcxTimer;
typedef void (*UcxTimerFunc)(gpointer data);

/* Calls `on_due` once, from the main loop, which may free it. An `ms` of 0 is no limit, and gives NULL. */
UcxTimer *ucx_timer_new(gint64 ms, UcxTimerFunc on_due, gpointer data);
void ucx_timer_free(UcxTimer *timer);

/* Gives one that is not yet due its whole time again. */
void ucx_timer_renew(UcxTimer *timer);
