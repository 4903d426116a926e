#include "job/watch.h"

#include "base/error.h"
#include "base/file.h"
#include "base/os.h"
#include "base/text.h"
#include "job/files.h"
#include "print/progress.h"
#include "protocol/order.h"
#include "store/journal.h"
#include "store/runs.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/time.h>
#include <unistd.h>

enum {
    DEATH_CHECK_MS = 1000, /* a run that is killed writes nothing that would wake its followers */
    CONTROL_TRIES = 200,
    CONTROL_PAUSE_US = 10000,
};

static void interrupt(int number G_GNUC_UNUSED)
{
}

void ucx_job_wait(const char *dir, gint64 timeout_ms)
{
    g_autofree char *path = g_build_filename(dir, UCX_RUN_LOCK, NULL);
    g_auto(UcxFd) lock = open(path, O_RDONLY | O_CLOEXEC);
    /* The timer repeats, in case it first fires before flock() sleeps. */
    struct itimerval timer = {.it_value = {timeout_ms / 1000, timeout_ms % 1000 * 1000}, .it_interval = {0, 10000}};
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt}, NULL);
    setitimer(ITIMER_REAL, &timer, NULL);
    if (lock >= 0)
        flock(lock, LOCK_SH);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

typedef struct {
    UcxJournalFunc func;
    gpointer data;
    gboolean stopped; /* by `func` */
} Follower;

static gboolean pass_on(const UcxEvent *event, const char *line, gpointer data)
{
    Follower *follower = data;
    follower->stopped = !follower->func(event, line, follower->data);
    return !follower->stopped;
}

/* Reads the journal from `offset` as it grows, until `func` has had enough or the run is over. */
static gboolean follow(const char *dir, gint64 offset, gint64 timeout_ms, Follower follower, GError **error)
{
    g_auto(UcxFd) watch = ucx_os_watch(dir);
    gint64 deadline = g_get_monotonic_time() / 1000 + (timeout_ms ? timeout_ms : G_MAXINT64 / 2);
    for (;;) {
        gboolean alive = ucx_runs_alive(dir);
        if (!ucx_journal_read(dir, &offset, pass_on, &follower, error))
            return FALSE;
        if (follower.stopped || !alive)
            return TRUE;
        gint64 left = deadline - g_get_monotonic_time() / 1000;
        if (left <= 0)
            return ucx_fail(error, UCX_EXIT_TIMEOUT, "it has not ended yet");
        char changes[4096];
        poll(&(struct pollfd){watch, POLLIN, 0}, 1, MIN(left, watch < 0 ? UCX_OS_POLL_MS : DEATH_CHECK_MS));
        while (read(watch, changes, sizeof changes) > 0) {
        }
    }
}

typedef struct {
    const UcxLogs *logs;
    GQueue held; /* the last lines, for `tail` */
} Printer;

static gboolean is_of_kind(const char *name, const char *wanted)
{
    gsize length = strlen(wanted);
    return strncmp(name, wanted, length) == 0 && (!name[length] || name[length] == '.');
}

static gboolean check_event_name(const char *wanted, GError **error)
{
    UCX_EACH_STRING (name, ucx_event_names + 1)
        if (is_of_kind(name, wanted))
            return TRUE;
    g_autofree char *all = g_strjoinv(", ", (GStrv)ucx_event_names + 1);
    return ucx_fail(error, UCX_EXIT_USAGE, "--event: there is no event \"%s\"; choose from %s", wanted, all);
}

/* What to print for an event, or NULL. */
static char *render(const UcxLogs *logs, const UcxEvent *event, const char *line)
{
    gboolean wanted = event && !logs->events;
    UCX_EACH_STRING (name, event ? logs->events : NULL)
        wanted |= is_of_kind(ucx_event_names[event->event], name);
    if (!wanted)
        return NULL;
    char *text = logs->brief ? ucx_progress_describe(event) : NULL;
    /* An event that has no wording is still shown to whoever asked for it by name. */
    return text || (logs->brief && !logs->events) ? text : g_strdup(line);
}

static gboolean hold(const UcxEvent *event, const char *line, gpointer data)
{
    Printer *printer = data;
    char *text = render(printer->logs, event, line);
    if (text)
        g_queue_push_tail(&printer->held, text);
    if (printer->held.length > printer->logs->tail)
        g_free(g_queue_pop_head(&printer->held));
    return TRUE;
}

static gboolean print(const UcxEvent *event, const char *line, gpointer data)
{
    const Printer *printer = data;
    g_autofree char *text = render(printer->logs, event, line);
    return !text || puts(text) >= 0;
}

gboolean ucx_job_logs(const char *dir, const UcxLogs *logs, GError **error)
{
    UCX_EACH_STRING (name, logs->events)
        if (!check_event_name(name, error))
            return FALSE;
    if (logs->follow)
        setvbuf(stdout, NULL, _IOLBF, 0);
    Printer printer = {logs, G_QUEUE_INIT};
    gint64 offset = 0;
    gboolean sound = ucx_journal_read(dir, &offset, logs->tail < 0 ? print : hold, &printer, error);
    for (char *text; (text = g_queue_pop_head(&printer.held)); g_free(text))
        puts(text);
    return sound &&
           (!logs->follow || ferror(stdout) || follow(dir, offset, 0, (Follower){print, &printer, FALSE}, error));
}

/* A run that has only just started may not be listening yet. */
static gboolean send_order(const char *dir, const UcxOrder *order, GError **error)
{
    g_autoptr(cJSON) message = ucx_order_to_json(order);
    g_autofree char *text = ucx_json_print(message), *line = g_strconcat(text, "\n", NULL);
    g_autofree char *path = g_build_filename(dir, UCX_RUN_CONTROL, NULL);
    if (strlen(line) > PIPE_BUF) /* a longer one could mix with another's */
        return ucx_fail(error, UCX_EXIT_USAGE,
                        "the text is too long, at %zu bytes of about %d; put it in a file and name that",
                        strlen(order->text), PIPE_BUF);
    for (int tries = 1; ucx_runs_alive(dir); tries++) {
        g_auto(UcxFd) control = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
        if (control >= 0 && ucx_file_write_all(control, line, strlen(line)))
            break;
        if (tries == CONTROL_TRIES)
            return ucx_fail_errno(error, "cannot reach run %s", ucx_runs_id(dir));
        g_usleep(CONTROL_PAUSE_US);
    }
    return TRUE;
}

static gboolean until_unit_ends(const UcxEvent *event, const char *line G_GNUC_UNUSED, gpointer id)
{
    return !event || event->event != UCX_EVENT_UNIT_ENDED || g_strcmp0(event->id, id) != 0;
}

gboolean ucx_job_cancel(const char *dir, const char *id, gboolean wait, gint64 timeout_ms, GError **error)
{
    UcxJobUnit unit = {0};
    if ((id && !ucx_job_find_unit(dir, id, &unit, error)) ||
        (!unit.ended && !send_order(dir, &(UcxOrder){.kind = UCX_ORDER_CANCEL, .id = (char *)id}, error)))
        return FALSE;
    if (!wait || unit.ended)
        return TRUE;
    if (id)
        return follow(dir, unit.offset, timeout_ms, (Follower){until_unit_ends, (gpointer)id, FALSE}, error);
    ucx_job_wait(dir, timeout_ms);
    return !ucx_runs_alive(dir) || ucx_fail(error, UCX_EXIT_TIMEOUT, "it has not ended yet");
}

typedef struct {
    const char *id, *text;
    gboolean heard;
} Steering;

static gboolean until_heard(const UcxEvent *event, const char *line G_GNUC_UNUSED, gpointer data)
{
    Steering *steering = data;
    if (!event || event->event != UCX_EVENT_UNIT_STEERED || g_strcmp0(event->id, steering->id) != 0 ||
        g_strcmp0(event->text, steering->text) != 0)
        return TRUE;
    steering->heard = event->status == UCX_STATUS_OK;
    return FALSE;
}

gboolean ucx_job_steer(const char *dir, const char *id, const char *text, GError **error)
{
    UcxJobUnit unit = {0};
    g_autofree char *plain = ucx_text_decode(text, strlen(text), "the text", error);
    if (!plain || !ucx_job_find_unit(dir, id, &unit, error))
        return FALSE;
    if (!*g_strstrip(plain))
        return ucx_fail(error, UCX_EXIT_USAGE, "the text is empty");
    Steering steering = {id, plain, FALSE};
    if (!unit.ended &&
        (!send_order(dir, &(UcxOrder){.kind = UCX_ORDER_STEER, .id = (char *)id, .text = plain}, error) ||
         !follow(dir, unit.offset, 0, (Follower){until_heard, &steering, FALSE}, error)))
        return FALSE;
    return steering.heard ||
           ucx_fail(error, UCX_EXIT_FAILED,
                    "unit %s is no longer at work; use: ucx-job resume %s --note TEXT (with --force %s if it passed)",
                    id, ucx_runs_id(dir), id);
}
