#include "store/stats_cache.h"

#include "base/error.h"
#include "base/file.h"
#include "base/lines.h"
#include "base/paths.h"
#include "base/text.h"
#include "store/runs.h"
#include "store/stats_read.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

#define CACHE "totals.json"
#define KEPT_SUFFIX ".jsonl"

/* Raise it when a journal would add up differently: a cache of other rules is then summed again. */
enum { RULES = 1 };

static const UcxMember members[] = {
    UCX_MEMBER(UcxStatsCache, run, TEXT),    UCX_MEMBER(UcxStatsCache, session, TEXT),
    UCX_MEMBER(UcxStatsCache, started, INT), UCX_MEMBER(UcxStatsCache, latest, INT),
    UCX_MEMBER(UcxStatsCache, offset, INT),  UCX_MEMBERS_END,
};

void ucx_stats_cache_clear(UcxStatsCache *totals)
{
    ucx_record_clear(members, totals);
    ucx_stats_clear(&totals->sums);
}

static char *print(const UcxStatsCache *totals)
{
    g_autoptr(cJSON) json = ucx_record_write(members, totals, ucx_record_new("totals"));
    ucx_json_add_int(json, "rules", RULES);
    ucx_stats_write(&totals->sums, json);
    return ucx_json_print(json);
}

static gboolean read_json(UcxStatsCache *totals, const cJSON *json)
{
    if (ucx_json_int(json, "v") != UCX_FORMAT_VERSION || !ucx_json_string(json, "run"))
        return FALSE;
    ucx_record_read(members, totals, json);
    ucx_stats_read(&totals->sums, json);
    return TRUE;
}

static void save(const UcxStatsCache *totals, const char *dir)
{
    g_autofree char *text = print(totals);
    ucx_file_put(dir, CACHE, text, -1, UCX_WRITE_ATOMIC, NULL);
}

static gboolean load_journal(UcxStatsCache *totals, const char *dir, UcxTotalsMode mode, GError **error)
{
    g_autoptr(cJSON) cached = ucx_json_load(dir, CACHE);
    if (ucx_json_int(cached, "rules") == RULES && read_json(totals, cached) && totals->offset &&
        totals->offset == ucx_file_size(dir, UCX_RUN_JOURNAL) && g_str_equal(totals->run, ucx_runs_id(dir)))
        return TRUE;
    ucx_stats_cache_clear(totals);
    if (!ucx_stats_read_run(totals, dir, error))
        return FALSE;
    if (mode == UCX_TOTALS_CACHE && !ucx_runs_alive(dir))
        save(totals, dir);
    return TRUE;
}

/* Results can be printed long after the journal's last line, so this count is kept apart from it and its cache. */
void ucx_stats_cache_add_returned(const char *dir, gsize bytes)
{
    g_autofree char *count = g_strdup_printf("%" G_GSIZE_FORMAT, bytes);
    if (bytes)
        ucx_file_add_line(dir, UCX_RUN_RETURNED, count);
}

static gint64 returned(const char *dir)
{
    g_autofree char *text = ucx_file_get(dir, UCX_RUN_RETURNED, NULL);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    gint64 sum = 0, bytes;
    UCX_EACH_STRING (line, lines)
        if (g_ascii_string_to_signed(line, 10, 0, G_MAXUINT32, &bytes, NULL))
            sum += bytes;
    return sum;
}

gboolean ucx_stats_cache_load(UcxStatsCache *totals, const char *dir, UcxTotalsMode mode, GError **error)
{
    if (!load_journal(totals, dir, mode, error))
        return FALSE;
    totals->sums.returned = returned(dir);
    return TRUE;
}

void ucx_stats_cache_update(const char *dir)
{
    g_auto(UcxStatsCache) totals = {0};
    if (ucx_stats_read_run(&totals, dir, NULL))
        save(&totals, dir);
}

typedef struct {
    GString *text;
    const char *member; /* a line that holds this is left out */
} Rewrite;

static void copy_line(const char *line, gsize length, gpointer data)
{
    Rewrite *rewrite = data;
    if (!strstr(line, rewrite->member))
        g_string_append_c(g_string_append_len(rewrite->text, line, length), '\n');
}

/* Kept runs are spread over files by the last letter of their id, so that each is small enough to replace whole. */
gboolean ucx_stats_cache_keep(const char *dir, GError **error)
{
    g_auto(UcxStatsCache) totals = {0};
    if (ucx_file_size(dir, UCX_RUN_JOURNAL) == 0)
        return TRUE; /* an earlier removal got this far, or nothing ever ran */
    g_autofree char *kept = ucx_path_state("totals", NULL), *lock_path = g_build_filename(kept, "lock", NULL);
    if (!ucx_stats_cache_load(&totals, dir, UCX_TOTALS_READ_ONLY, error) || !ucx_dir_make(kept, error))
        return FALSE;
    g_auto(UcxFd) lock = ucx_file_lock(lock_path, LOCK_EX);
    if (lock < 0)
        return ucx_fail_errno(error, "cannot lock %s", lock_path);
    g_autofree char *name = g_strconcat(totals.run + strlen(totals.run) - 1, KEPT_SUFFIX, NULL);
    g_autofree char *path = g_build_filename(kept, name, NULL), *line = print(&totals);
    g_autofree char *member = g_strdup_printf("\"run\":\"%s\"", totals.run);
    g_autoptr(GString) text = g_string_new(NULL);
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !ucx_lines_of_file(path, copy_line, &(Rewrite){text, member}, error))
        return FALSE;
    g_string_append_printf(text, "%s\n", line);
    return ucx_file_put(kept, name, text->str, text->len, UCX_WRITE_DURABLE, error);
}

typedef struct {
    const char *prefix;
    UcxTotalsFunc func;
    gpointer data;
    GHashTable *present; /* the ids of the runs that were read from their own directories */
    const char *path;    /* the file of kept runs that is being read */
    gint64 line;
} Walk;

static void tell_damage(const Walk *walk, const char *name, gint64 line)
{
    g_auto(UcxStatsCache) totals = {0};
    ucx_stats_damage(&totals.sums, name, line);
    walk->func(&totals, walk->data);
}

static void visit_kept(const char *line, gsize length, gpointer data)
{
    Walk *walk = data;
    g_autoptr(cJSON) json = ucx_json_parse(line, length, NULL);
    g_auto(UcxStatsCache) totals = {0};
    walk->line++;
    if (!read_json(&totals, json))
        tell_damage(walk, walk->path, walk->line);
    else if (g_str_has_prefix(totals.run, walk->prefix) && !g_hash_table_contains(walk->present, totals.run))
        walk->func(&totals, walk->data);
}

static void visit_present(Walk *walk, const char *dir, UcxTotalsMode mode)
{
    g_auto(UcxStatsCache) totals = {0};
    g_autoptr(GError) error = NULL;
    if (ucx_stats_cache_load(&totals, dir, mode, &error)) {
        g_hash_table_add(walk->present, (char *)ucx_runs_id(dir));
        walk->func(&totals, walk->data);
    } else if (ucx_file_size(dir, UCX_RUN_JOURNAL)) {
        tell_damage(walk, error->message, 0);
    }
}

/* The kept runs come last, so that a run that is pruned meanwhile is met exactly once. */
void ucx_stats_cache_each(const char *prefix, UcxTotalsMode mode, UcxTotalsFunc func, gpointer data)
{
    g_auto(GStrv) dirs = ucx_runs_list();
    g_autoptr(GHashTable) present = g_hash_table_new(g_str_hash, g_str_equal);
    Walk walk = {.prefix = prefix, .func = func, .data = data, .present = present};
    UCX_EACH_STRING (dir, dirs)
        if (g_str_has_prefix(ucx_runs_id(dir), prefix))
            visit_present(&walk, dir, mode);
    g_autofree char *kept = ucx_path_state("totals", NULL);
    g_autoptr(GDir) files = g_dir_open(kept, 0, NULL);
    for (const char *name; files && (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(kept, name, NULL);
        g_autoptr(GError) error = NULL;
        walk.path = path;
        walk.line = 0;
        if (g_str_has_suffix(name, KEPT_SUFFIX) && !ucx_lines_of_file(path, visit_kept, &walk, &error))
            tell_damage(&walk, error->message, 0);
    }
}
