#include "batch/throttle.h"

#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"

#include <errno.h>
#include <sys/file.h>

/* The waits add up to between five and ten minutes. */
enum { FIRST_WAIT_MS = 500, LONGEST_WAIT_MS = 60000, MOST_WAITS = 16 };

/* flock cannot wait for any one of several files. */
enum { YIELD_MS = 50 };

static gboolean on_wait_over(gpointer timer)
{
    *(guint *)timer = 0;
    return G_SOURCE_REMOVE;
}

void ucx_throttle_clear(UcxThrottle *throttle)
{
    g_clear_handle_id(&throttle->hold, g_source_remove);
    ucx_throttle_end_yield(throttle);
}

void ucx_throttle_hold(UcxThrottle *throttle, gint64 ms)
{
    g_clear_handle_id(&throttle->hold, g_source_remove);
    throttle->hold = g_timeout_add(CLAMP(ms, 0, G_MAXINT), on_wait_over, &throttle->hold);
}

void ucx_throttle_yield(UcxThrottle *throttle)
{
    if (!throttle->yield)
        throttle->yield = g_timeout_add(YIELD_MS, on_wait_over, &throttle->yield);
}

void ucx_throttle_end_yield(UcxThrottle *throttle)
{
    g_clear_handle_id(&throttle->yield, g_source_remove);
}

gint64 ucx_throttle_refused(UcxThrottle *throttle, gint64 running)
{
    throttle->limit = MAX(MIN(throttle->limit, running) / 2, 1);
    throttle->replies = 0;
    if (throttle->refusals >= MOST_WAITS)
        return -1;
    gint64 wait = (gint64)FIRST_WAIT_MS << throttle->refusals++;
    return ucx_throttle_jitter(MIN(wait, LONGEST_WAIT_MS));
}

void ucx_throttle_answered(UcxThrottle *throttle)
{
    throttle->refusals = 0;
    if (throttle->limit < throttle->most && ++throttle->replies >= throttle->limit) {
        throttle->limit++;
        throttle->replies = 0;
    }
}

gint64 ucx_throttle_jitter(gint64 ms)
{
    return (gint64)g_random_double_range((double)ms / 2, (double)ms);
}

int ucx_throttle_take_slot(gint64 count, GError **error)
{
    g_autofree char *dir = ucx_path_state("slots", NULL);
    if (!ucx_dir_make(dir, error))
        return -1;
    for (gint64 slot = 0; slot < count; slot++) {
        g_autofree char *path = g_strdup_printf("%s/%" G_GINT64_FORMAT, dir, slot);
        int fd = ucx_file_lock(path, LOCK_EX | LOCK_NB);
        if (fd < 0 && errno != EWOULDBLOCK)
            ucx_fail_errno(error, "cannot lock %s", path);
        if (fd >= 0 || errno != EWOULDBLOCK)
            return fd;
    }
    return -1;
}
