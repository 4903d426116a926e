#include "base/signals.h"

#include <glib-unix.h>

typedef struct {
    int number;
    guint source;
    UcxSignalFunc func;
    gpointer data;
} Watch;

struct UcxSignals {
    Watch watches[3];
};

static gboolean deliver(gpointer data)
{
    Watch *watch = data;
    watch->func(watch->number, watch->data);
    return G_SOURCE_CONTINUE;
}

UcxSignals *ucx_signals_watch(UcxSignalFunc func, gpointer data)
{
    UcxSignals *signals = g_new(UcxSignals, 1);
    *signals = (UcxSignals){{{SIGINT, 0, func, data}, {SIGTERM, 0, func, data}, {SIGHUP, 0, func, data}}};
    struct sigaction hangup;
    sigaction(SIGHUP, NULL, &hangup);
    for (Watch *watch = signals->watches; watch < signals->watches + G_N_ELEMENTS(signals->watches); watch++)
        if (watch->number != SIGHUP || hangup.sa_handler != SIG_IGN)
            watch->source = g_unix_signal_add_full(G_PRIORITY_HIGH, watch->number, deliver, watch, NULL);
    return signals;
}

void ucx_signals_free(UcxSignals *signals)
{
    for (gsize i = 0; i < G_N_ELEMENTS(signals->watches); i++)
        g_clear_handle_id(&signals->watches[i].source, g_source_remove);
    g_free(signals);
}
