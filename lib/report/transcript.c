#include "report/transcript.h"

#include "base/lines.h"
#include "base/paths.h"

#include <string.h>

/* SESSION/subagents/workflows/RUN is the deepest that Claude Code goes. */
enum { MAX_DEPTH = 4 };

typedef struct {
    UcxStats *sums;
    gint64 since;
    GHashTable *counted; /* a reply's id -> the UcxUsage counted for it so far */
    const char *path, *role;
    gint64 line;
} Reading;

static gboolean is_older(const char *timestamp, gint64 since)
{
    g_autoptr(GDateTime) time = since && timestamp ? g_date_time_new_from_iso8601(timestamp, NULL) : NULL;
    return time && g_date_time_to_unix(time) < since / 1000;
}

static UcxUsage usage_of(const cJSON *usage)
{
    gint64 cached = ucx_json_int(usage, "cache_read_input_tokens");
    gint64 written = ucx_json_int(usage, "cache_creation_input_tokens");
    return (UcxUsage){
        .input = ucx_json_int(usage, "input_tokens") + written + cached,
        .cached = cached,
        .output = ucx_json_int(usage, "output_tokens"),
        .written = written,
    };
}

/* A reply has a line for each of its blocks, and each repeats its usage so far. */
static void add_reply(Reading *reading, const cJSON *message)
{
    const char *id = ucx_json_string(message, "id");
    UcxUsage usage = usage_of(ucx_json_get(message, "usage"));
    if (!id || (!usage.input && !usage.output))
        return;
    UcxLaneSums *lane = ucx_stats_lane(reading->sums, ucx_json_string(message, "model"), reading->role);
    UcxUsage *counted = g_hash_table_lookup(reading->counted, id);
    if (!counted) {
        counted = g_new0(UcxUsage, 1);
        g_hash_table_insert(reading->counted, g_strdup(id), counted);
        lane->tried++;
    }
    UcxUsage more = {MAX(usage.input - counted->input, 0), MAX(usage.cached - counted->cached, 0),
                     MAX(usage.output - counted->output, 0), MAX(usage.written - counted->written, 0)};
    ucx_usage_add(counted, &more);
    ucx_usage_add(&lane->usage, &more);
    ucx_usage_add(&reading->sums->usage, &more);
}

static void add_line(const char *line, gsize length, gpointer data)
{
    Reading *reading = data;
    reading->line++;
    if (!strstr(line, "\"assistant\""))
        return; /* most of a transcript is tool output, which is not worth parsing */
    g_autoptr(cJSON) json = ucx_json_parse(line, length, NULL);
    if (!json)
        ucx_stats_damage(reading->sums, reading->path, reading->line);
    else if (g_strcmp0(ucx_json_string(json, "type"), "assistant") == 0 &&
             !is_older(ucx_json_string(json, "timestamp"), reading->since))
        add_reply(reading, ucx_json_get(json, "message"));
}

/* Reads the transcripts in and below `dir` whose first name starts with `prefix`. */
static gboolean add_dir(Reading *reading, const char *dir, const char *prefix, int depth)
{
    gboolean found = FALSE;
    g_autoptr(GDir) entries = depth <= MAX_DEPTH ? g_dir_open(dir, 0, NULL) : NULL;
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        if (!g_str_has_prefix(name, prefix))
            continue;
        g_autofree char *path = g_build_filename(dir, name, NULL);
        g_autoptr(GError) error = NULL;
        if (!g_str_has_suffix(name, ".jsonl")) {
            add_dir(reading, path, "", depth + 1);
            continue;
        }
        found = TRUE;
        reading->path = path;
        reading->role = depth ? "subagents" : "main";
        reading->line = 0;
        if (!ucx_lines_of_file(path, add_line, reading, &error))
            ucx_stats_damage(reading->sums, error->message, 0);
    }
    return found;
}

gboolean ucx_transcript_sum(UcxStats *sums, const char *session, gint64 since)
{
    g_autofree char *home = ucx_path_claude_home(), *projects = g_build_filename(home, "projects", NULL);
    g_autoptr(GHashTable) counted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Reading reading = {.sums = sums, .since = since, .counted = counted};
    gboolean found = FALSE;
    g_autoptr(GDir) entries = g_dir_open(projects, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *project = g_build_filename(projects, name, NULL);
        found |= add_dir(&reading, project, session, 0);
    }
    return found;
}
