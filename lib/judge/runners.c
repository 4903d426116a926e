#include "judge/runners.h"

#include "base/text.h"
#include "judge/runner_text.h"

#include <string.h>

enum { MAX_CAUSE = 240, MAX_NAME_IN_CAUSE = 140, MAX_COUNT = 1000000000 };

#define HIT(hits, i) (&g_array_index(hits, UcxRunnerHit, i))

typedef struct {
    UcxRunnerTable *table;
    UcxTestReport *report;
    gboolean failed;               /* the command did */
    const UcxRunnerStream *stream; /* the one being read */
    const char *summed_up;         /* where its last summary ends */
    GPtrArray *names, *marks;      /* of the failing tests; the places that an excerpt shows */
    gboolean broken;               /* something is wrong that `names` does not tell */
    const UcxRunnerStream *blamed; /* the stream, and the place in it, that the report's cause is from */
    const char *blamed_at;
} Reading;

void ucx_test_report_clear(UcxTestReport *report)
{
    g_strfreev(report->failing);
    g_free(report->cause);
    g_free(report->excerpt);
    *report = (UcxTestReport){0};
}

static GArray *find(Reading *reading, const char *group, const char *key, const char *from, guint most)
{
    const GString *text = reading->stream->text;
    return ucx_runner_table_find(reading->table, group, key, from ? from : text->str, text->str + text->len, most);
}

static gboolean has(Reading *reading, const char *group, const char *key, const char *from)
{
    g_autoptr(GArray) hits = find(reading, group, key, from, 1);
    return hits->len > 0;
}

static void mark(Reading *reading, const GArray *hits)
{
    for (guint i = 0; i < hits->len; i++)
        g_ptr_array_add(reading->marks, (void *)HIT(hits, i)->start);
}

/* Adds up the matches of `key` in the summaries. Sets `*said` if there is one. */
static gint64 sum(Reading *reading, const char *runner, const char *key, const GArray *summaries, gboolean *said)
{
    gint64 count = 0;
    for (guint i = 0; i < summaries->len; i++) {
        const UcxRunnerHit *summary = HIT(summaries, i);
        g_autoptr(GArray) hits =
            ucx_runner_table_find(reading->table, runner, key, summary->start, summary->end, G_MAXUINT);
        for (guint k = 0; k < hits->len; k++)
            count += *HIT(hits, k)->text ? MIN(g_ascii_strtoull(HIT(hits, k)->text, NULL, 10), MAX_COUNT) : 1;
        *said |= hits->len > 0;
    }
    return count;
}

/* Adds a runner's counts to the report, and returns how many tests failed. */
static gint64 read_counts(Reading *reading, const char *runner)
{
    GKeyFile *keys = reading->table->keys;
    const GString *text = reading->stream->text;
    g_autoptr(GArray) summaries = find(reading, runner, "summary", NULL, G_MAXUINT);
    gboolean counted = summaries->len > 0, totalled = FALSE;
    if (counted)
        reading->summed_up = MAX(reading->summed_up, HIT(summaries, summaries->len - 1)->end);
    if (!g_key_file_has_key(keys, runner, "summary", NULL))
        g_array_append_vals(summaries, &(UcxRunnerHit){.start = text->str, .end = text->str + text->len}, 1);
    gint64 passed = sum(reading, runner, "passed", summaries, &counted);
    gint64 failed = sum(reading, runner, "failed", summaries, &counted);
    gint64 skipped = sum(reading, runner, "skipped", summaries, &counted);
    gint64 total = sum(reading, runner, "total", summaries, &totalled);
    if (totalled && !g_key_file_has_key(keys, runner, "passed", NULL))
        passed = MAX(total - failed - skipped, 0);
    else if (counted && g_key_file_has_key(keys, runner, "total", NULL))
        reading->broken |= total != passed + failed + skipped;
    if (counted && ucx_runner_table_shows(reading->table, runner, "complete", text->str)) {
        reading->report->counted = TRUE;
        reading->report->passed += passed;
        reading->report->failed += failed;
        reading->report->skipped += skipped;
    }
    return failed;
}

/* Makes a runner's first failure the cause, unless one came before it. */
static void blame_test(Reading *reading, const char *runner, const UcxRunnerHit *failure, const char *name)
{
    if (!reading->failed ||
        (reading->blamed && (reading->blamed != reading->stream || reading->blamed_at < failure->start)))
        return;
    g_autofree char *pattern = g_key_file_get_value(reading->table->keys, runner, "message", NULL);
    const char *from = strstr(pattern, "{name}") ? reading->stream->text->str : failure->end;
    g_autoptr(GArray) messages = ucx_runner_table_find_named(reading->table, pattern, failure->last, from);
    const char *message = messages->len ? HIT(messages, 0)->text : "";
    g_autofree char *brief = ucx_text_cut(name, MAX_NAME_IN_CAUSE);
    g_autofree char *cause = *message ? g_strconcat(brief, ": ", message, NULL) : g_strconcat(brief, " failed", NULL);
    g_free(reading->report->cause);
    reading->report->cause = ucx_text_line(cause, MAX_CAUSE);
    reading->blamed = reading->stream;
    reading->blamed_at = failure->start;
}

/* Whether a test passed under the name of one that failed, so that they could trade places unseen. */
static gboolean has_namesake(Reading *reading, const char *runner, const GArray *failures)
{
    g_autoptr(GArray) passes = find(reading, runner, "pass", NULL, G_MAXUINT);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < failures->len; i++)
        g_hash_table_add(names, (void *)HIT(failures, i)->last);
    for (guint i = 0; i < passes->len; i++)
        if (g_hash_table_contains(names, HIT(passes, i)->text))
            return TRUE;
    return FALSE;
}

/* Drops the failures that lie in a part of the output that repeats them. */
static void drop_repeats(Reading *reading, const char *runner, GArray *failures)
{
    g_autoptr(GArray) repeats = find(reading, runner, "repeat", NULL, G_MAXUINT);
    guint kept = 0;
    for (guint i = 0, k = 0; i < failures->len; i++) {
        UcxRunnerHit failure = *HIT(failures, i);
        while (k < repeats->len && HIT(repeats, k)->end <= failure.start)
            k++;
        if (k == repeats->len || failure.start < HIT(repeats, k)->start) {
            *HIT(failures, i) = *HIT(failures, kept);
            *HIT(failures, kept++) = failure;
        }
    }
    g_array_set_size(failures, kept);
}

static void read_failures(Reading *reading, const char *runner, gint64 count)
{
    g_autoptr(GArray) failures = find(reading, runner, "failure", NULL, G_MAXUINT);
    drop_repeats(reading, runner, failures);
    reading->broken |= failures->len != count || has(reading, runner, "broken", NULL);
    if (!failures->len)
        return;
    reading->broken |= has_namesake(reading, runner, failures);
    reading->broken |= !ucx_runner_table_shows(reading->table, runner, "finished", reading->stream->text->str);
    gboolean after = g_key_file_has_key(reading->table->keys, runner, "scope_after", NULL);
    g_autoptr(GArray) scopes = find(reading, runner, after ? "scope_after" : "scope", NULL, G_MAXUINT);
    for (guint i = 0, before = 0; i < failures->len; i++) {
        const UcxRunnerHit *failure = HIT(failures, i);
        while (before < scopes->len && HIT(scopes, before)->start < failure->start)
            before++;
        guint at = after ? before : before - 1;
        const char *scope = at < scopes->len ? HIT(scopes, at)->text : "";
        reading->broken |= after && !*scope;
        char *name = g_strconcat(reading->stream->prefix, scope, *scope ? " " : "", failure->text, NULL);
        g_ptr_array_add(reading->names, name);
        if (i == 0)
            blame_test(reading, runner, failure, name);
    }
    g_autoptr(GArray) details = find(reading, runner, "detail", NULL, G_MAXUINT);
    mark(reading, details->len ? details : failures);
}

static void read_stream(Reading *reading, char **groups)
{
    guint named = reading->names->len;
    reading->summed_up = reading->stream->text->str;
    UCX_EACH_STRING (runner, groups) {
        if (!g_key_file_has_key(reading->table->keys, runner, "failure", NULL) ||
            !ucx_runner_table_shows(reading->table, runner, "sign", reading->stream->text->str))
            continue;
        gint64 failed = read_counts(reading, runner);
        if (failed || reading->failed)
            read_failures(reading, runner, failed);
    }
    gboolean unnamed = *reading->stream->prefix && named == reading->names->len;
    if (!reading->failed && !reading->names->len)
        return;
    g_autoptr(GArray) errors = find(reading, "lines", "build", NULL, 8);
    mark(reading, errors);
    reading->broken = reading->broken || errors->len || has(reading, "lines", "crash", NULL) ||
                      has(reading, "lines", "late", reading->summed_up) || has(reading, "packages", "stopped", NULL) ||
                      (unnamed && has(reading, "packages", "failed", NULL));
}

/* Makes the cause of the first line that matches `key`, and that `noise`, which may be NULL, does not. */
static void blame_line(Reading *reading, const char *key, const char *noise)
{
    for (const char *from = reading->stream->text->str + 1, *end; !reading->blamed; from = end + 1) {
        g_autoptr(GArray) hits = find(reading, "lines", key, from, 1);
        if (!hits->len)
            return;
        const UcxRunnerHit *hit = HIT(hits, 0);
        const char *line = ucx_runner_line_start(hit->start);
        end = strchr(line, '\n');
        g_autoptr(GArray) noises = noise ? ucx_runner_table_find(reading->table, "lines", noise, line, end, 1) : NULL;
        if (noises && noises->len)
            continue;
        g_autofree char *words = *hit->text ? g_strdup(hit->text) : g_strndup(line, end - line);
        g_autofree char *cause = g_strconcat(reading->stream->prefix, words, NULL);
        reading->report->cause = ucx_text_line(cause, MAX_CAUSE);
        reading->blamed = reading->stream;
        /* What leads up to an error, such as a traceback, goes into the excerpt too. */
        g_ptr_array_insert(reading->marks, 0, (void *)line);
        g_ptr_array_insert(reading->marks, 0, (void *)(line - MIN(line - reading->stream->text->str - 1, 300)));
    }
}

static void explain(Reading *reading, const GPtrArray *streams)
{
    static const char *const keys[] = {"build", "exception", "error", "last"};
    for (guint k = 0; k < G_N_ELEMENTS(keys); k++) {
        for (guint i = 0; i < streams->len; i++) {
            reading->stream = streams->pdata[i];
            blame_line(reading, keys[k], g_str_equal(keys[k], "error") ? "noise" : NULL);
        }
    }
    if (!reading->blamed)
        reading->report->cause = g_strdup("");
    reading->report->excerpt =
        ucx_runner_excerpt(reading->table, reading->marks, reading->blamed ? reading->blamed : reading->stream);
}

/* Sorted, with " (2)" and so on after a name that comes again. */
static GStrv distinct(GPtrArray *names)
{
    g_ptr_array_sort(names, ucx_list_order);
    GStrv list = g_new0(char *, names->len + 1);
    for (guint i = 0, nth = 0; i < names->len; i++) {
        nth = i && g_str_equal(names->pdata[i], names->pdata[i - 1]) ? nth + 1 : 1;
        list[i] = nth > 1 ? g_strdup_printf("%s (%u)", (char *)names->pdata[i], nth) : g_strdup(names->pdata[i]);
    }
    qsort(list, names->len, sizeof *list, ucx_list_order);
    return list;
}

void ucx_runners_read(UcxTestReport *report, const char *output, gboolean failed)
{
    if (!*output)
        return;
    g_auto(UcxRunnerTable) table = {0};
    ucx_runner_table_init(&table);
    g_auto(GStrv) groups = g_key_file_get_groups(table.keys, NULL);
    g_autoptr(GPtrArray) streams = ucx_runner_streams(&table, output);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free), marks = g_ptr_array_new();
    Reading reading = {.table = &table, .report = report, .failed = failed, .names = names, .marks = marks};
    for (guint i = 0; i < streams->len; i++) {
        reading.stream = streams->pdata[i];
        read_stream(&reading, groups);
    }
    report->failing = names->len ? distinct(names) : NULL;
    report->all_named = names->len && !reading.broken && !table.gave_up;
    if (failed)
        explain(&reading, streams);
}

gboolean ucx_runners_no_worse(const UcxTestReport *now, const UcxTestReport *before)
{
    if (!now->all_named || !before->all_named)
        return FALSE;
    char **known = before->failing;
    UCX_EACH_STRING (name, now->failing) {
        while (*known && strcmp(*known, name) < 0)
            known++;
        if (!*known || !g_str_equal(*known++, name))
            return FALSE;
    }
    return now->passed + now->failed >= before->passed + before->failed && now->skipped <= before->skipped;
}
