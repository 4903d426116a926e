#include "hook/decision_log.h"

#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/record.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define NAME "decisions.jsonl"
#define HOUR_MS ((gint64)3600 * 1000)

const char *const ucx_route_names[] = {"", "kept", "rerouted", "denied", "asked", NULL};
const char *const ucx_hold_names[] = {"", "hook", "rule", "agent", "settings", "needs", NULL};

static const UcxMember members[] = {
    UCX_MEMBER(UcxDecision, t, INT),
    UCX_MEMBER(UcxDecision, session, TEXT),
    UCX_MEMBER(UcxDecision, tool, TEXT),
    UCX_MEMBER(UcxDecision, agent, TEXT),
    UCX_MEMBER_OF(UcxDecision, route, ENUM, ucx_route_names),
    UCX_MEMBER_OF(UcxDecision, held, ENUM, ucx_hold_names),
    UCX_MEMBER(UcxDecision, why, TEXT),
    UCX_MEMBER(UcxDecision, count, INT),
    UCX_MEMBERS_END,
};

static void add_line(GString *lines, const UcxDecision *decision)
{
    g_autoptr(cJSON) json = ucx_record_write(members, decision, ucx_record_new("decision"));
    g_autofree char *line = ucx_json_print(json);
    g_string_append_c(g_string_append(lines, line), '\n');
}

static void each_line(const char *from, const char *to, UcxDecisionFunc func, gpointer data)
{
    for (const char *end; (end = memchr(from, '\n', to - from)); from = end + 1) {
        g_autoptr(cJSON) json = ucx_json_parse(from, end - from, NULL);
        UcxDecision decision = {0};
        ucx_record_read(members, &decision, json);
        decision.count = CLAMP(decision.count, 1, G_MAXINT);
        func(decision.route ? &decision : NULL, data);
        ucx_record_clear(members, &decision);
    }
}

/* The totals of the decisions that fall in one period of `span` milliseconds. */
typedef struct {
    GString *lines;
    gint64 span, first, counts[UCX_ROUTE_COUNT][UCX_HOLD_COUNT];
} Totals;

static void flush_totals(Totals *totals)
{
    for (UcxRoute route = 0; route < UCX_ROUTE_COUNT; route++)
        for (UcxHold held = 0; held < UCX_HOLD_COUNT; held++) {
            UcxDecision total = {
                .t = totals->first, .route = route, .held = held, .count = totals->counts[route][held]};
            if (total.count)
                add_line(totals->lines, &total);
            totals->counts[route][held] = 0;
        }
}

static void add_to_totals(const UcxDecision *decision, gpointer data)
{
    Totals *totals = data;
    if (!decision)
        return;
    if (!totals->first || decision->t / totals->span > totals->first / totals->span) {
        flush_totals(totals);
        totals->first = decision->t;
    }
    totals->counts[decision->route][decision->held] += decision->count;
}

/* Totals are by the hour, or by the shortest longer period that makes them small. */
static gboolean fold(const char *state, GError **error)
{
    gsize length = 0;
    g_autofree char *text = ucx_file_get(state, NAME, &length);
    if (!text)
        return ucx_fail_errno(error, "cannot read %s/" NAME, state);
    const char *end = text + length, *recent = end - MIN(length, UCX_MAX_DECISION_BYTES / 2);
    while (recent < end && *recent++ != '\n')
        ;
    g_autoptr(GString) lines = g_string_new(NULL);
    gint64 span = HOUR_MS;
    do {
        Totals totals = {.lines = g_string_truncate(lines, 0), .span = span};
        each_line(text, recent, add_to_totals, &totals);
        flush_totals(&totals);
        span *= 4;
    } while (lines->len > UCX_MAX_DECISION_BYTES / 4);
    g_string_append_len(lines, recent, end - recent);
    return ucx_file_put(state, NAME, lines->str, lines->len, UCX_WRITE_DURABLE, error);
}

gboolean ucx_decision_log(const UcxDecision *decision, GError **error)
{
    g_autofree char *state = ucx_path_state(NULL), *path = g_build_filename(state, NAME, NULL);
    g_autofree char *lock_path = g_build_filename(state, "decisions.lock", NULL);
    if (!ucx_dir_make(state, error))
        return FALSE;
    g_auto(UcxFd) lock = ucx_file_lock(lock_path, LOCK_EX);
    g_auto(UcxFd) fd = lock < 0 ? -1 : open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    off_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
    char last = '\n';
    gboolean torn = size > 0 && pread(fd, &last, 1, size - 1) == 1 && last != '\n';
    g_autoptr(GString) line = g_string_new(torn ? "\n" : "");
    add_line(line, decision);
    if (fd < 0 || !ucx_file_write_all(fd, line->str, line->len))
        return ucx_fail_errno(error, "cannot write %s", path);
    return size + line->len <= UCX_MAX_DECISION_BYTES || fold(state, error);
}

void ucx_decision_log_read(UcxDecisionFunc func, gpointer data)
{
    gsize length;
    g_autofree char *state = ucx_path_state(NULL), *text = ucx_file_get(state, NAME, &length);
    if (text)
        each_line(text, text + length, func, data);
}
