#include "base/timer.h"

/* It goes in steps, and one that took far too long has been slept through. */
enum { STEP_MS = 1000, LONGEST_STEP_MS = 2 * STEP_MS };

struct UcxTimer {
    gint64 whole, left, since; /* in microseconds */
    guint source;
    UcxTimerFunc on_due;
    gpointer data;
};

static gboolean on_step(gpointer data)
{
    UcxTimer *timer = data;
    gint64 now = g_get_monotonic_time(), taken = now - timer->since;
    timer->left -= taken > LONGEST_STEP_MS * G_TIME_SPAN_MILLISECOND ? 0 : taken;
    timer->since = now;
    timer->source =
        timer->left > 0 ? g_timeout_add(MIN(timer->left / G_TIME_SPAN_MILLISECOND + 1, STEP_MS), on_step, timer) : 0;
    if (!timer->source)
        timer->on_due(timer->data);
    return G_SOURCE_REMOVE;
}

UcxTimer *ucx_timer_new(gint64 ms, UcxTimerFunc on_due, gpointer data)
{
    if (!ms)
        return NULL;
    UcxTimer *timer = g_new(UcxTimer, 1);
    *timer = (UcxTimer){.whole = MIN(ms, G_MAXINT) * G_TIME_SPAN_MILLISECOND, .on_due = on_due, .data = data};
    ucx_timer_renew(timer);
    timer->source = g_timeout_add(MIN(ms, STEP_MS), on_step, timer);
    return timer;
}

void ucx_timer_free(UcxTimer *timer)
{
    g_clear_handle_id(&timer->source, g_source_remove);
    g_free(timer);
}

void ucx_timer_renew(UcxTimer *timer)
{
    timer->left = timer->whole;
    timer->since = g_get_monotonic_time();
}
