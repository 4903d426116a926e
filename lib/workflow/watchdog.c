#include "workflow/watchdog.h"

#include "base/os.h"

#include <sys/resource.h>
#include <unistd.h>

enum { LOOK_EVERY_MS = 10 };

struct UcxWatchdog {
    GThread *thread;
    GMutex mutex;
    GCond changed;
    gboolean busy, over;
    gint64 since; /* the processor time at which the stretch began */
};

/* The microseconds of processor time so far. Unlike the clock, they do not count a busy machine or Ctrl-Z against the
 * script. It does not return if memory is past the limit. */
static gint64 measure(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    if (ucx_os_peak_mib(&usage) >= UCX_MAX_SCRIPT_MIB)
        _exit(UCX_WATCHDOG_MEMORY);
    return (gint64)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * G_USEC_PER_SEC + usage.ru_utime.tv_usec +
           usage.ru_stime.tv_usec;
}

static gpointer watch(gpointer data)
{
    UcxWatchdog *watchdog = data;
    g_mutex_lock(&watchdog->mutex);
    while (!watchdog->over) {
        if (!watchdog->busy)
            g_cond_wait(&watchdog->changed, &watchdog->mutex);
        else if (measure() - watchdog->since > UCX_MAX_SCRIPT_SECONDS * G_USEC_PER_SEC)
            _exit(UCX_WATCHDOG_TIME);
        else
            g_cond_wait_until(&watchdog->changed, &watchdog->mutex,
                              g_get_monotonic_time() + LOOK_EVERY_MS * G_TIME_SPAN_MILLISECOND);
    }
    g_mutex_unlock(&watchdog->mutex);
    return NULL;
}

static void announce(UcxWatchdog *watchdog, gboolean *state, gboolean value)
{
    g_mutex_lock(&watchdog->mutex);
    *state = value;
    watchdog->since = measure();
    if (value)
        g_cond_signal(&watchdog->changed);
    g_mutex_unlock(&watchdog->mutex);
}

UcxWatchdog *ucx_watchdog_new(void)
{
    UcxWatchdog *watchdog = g_new0(UcxWatchdog, 1);
    g_mutex_init(&watchdog->mutex);
    g_cond_init(&watchdog->changed);
    watchdog->thread = g_thread_new("watchdog", watch, watchdog);
    return watchdog;
}

void ucx_watchdog_free(UcxWatchdog *watchdog)
{
    announce(watchdog, &watchdog->over, TRUE);
    g_thread_join(watchdog->thread);
    g_cond_clear(&watchdog->changed);
    g_mutex_clear(&watchdog->mutex);
    g_free(watchdog);
}

void ucx_watchdog_enter(UcxWatchdog *watchdog)
{
    announce(watchdog, &watchdog->busy, TRUE);
}

void ucx_watchdog_leave(UcxWatchdog *watchdog)
{
    announce(watchdog, &watchdog->busy, FALSE);
}
