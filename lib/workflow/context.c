#include "workflow/context.h"

#include "base/error.h"
#include "base/file.h"
#include "base/git.h"
#include "base/paths.h"
#include "base/text.h"
#include "review/evidence.h"
#include "rights/inputs.h"
#include "store/runs.h"

#include <string.h>

#define KEPT "workspace.json"

enum { MAX_FILES = 24, MAX_FILE_BYTES = 12000, MAX_BYTES = 80000, MAX_DIFF_BYTES = 60000 };
enum { MAX_CHANGES_NAMED = 200, SHORTEST_WORD = 3, MAX_WORDS = 64, SMALLEST_PIECE = 16 };

struct UcxSurveys {
    const UcxSettings *run;
    cJSON *texts; /* "N:OPTIONS", for the Nth call with those options -> its text */
    GHashTable *calls;
    gboolean unsaved;
};

typedef struct {
    const char *cwd;
    const cJSON *options;
    GString *text;
    GHashTable *shown;
    gint64 files, bytes; /* how many more there is room for */
} Survey;

static gint64 limit(const cJSON *options, const char *name, gint64 usual)
{
    return cJSON_IsNumber(ucx_json_get(options, name)) ? MAX(ucx_json_int(options, name), 0) : usual;
}

/* Adds as much of `body` as `most` and `*room` allow. */
static void add_piece(GString *text, const char *kind, const char *path, const char *body, gint64 most, gint64 *room)
{
    g_autofree char *cut = ucx_text_cut(body, MAX(MIN(most, *room), SMALLEST_PIECE));
    g_string_append_printf(text, "\n--- %s:%s%s\n%s\n", kind, path, g_str_equal(cut, body) ? "" : " (cut short)", cut);
    *room -= strlen(cut);
}

static gboolean has_room(const Survey *survey)
{
    return survey->files > 0 && survey->bytes >= SMALLEST_PIECE;
}

/* Returns the rule that keeps the file out, or NULL. */
static const char *add_file(Survey *survey, const char *path)
{
    const char *rule = NULL;
    if (!g_hash_table_add(survey->shown, g_strdup(path)))
        return NULL;
    if (!has_room(survey))
        return "no room";
    g_autofree char *real = ucx_path_real(path, survey->cwd);
    if (!ucx_path_below(real, survey->cwd))
        return "outside";
    g_autofree char *body = ucx_evidence_read(survey->cwd, path, &rule);
    if (!body)
        return rule;
    add_piece(survey->text, "file", path, body, limit(survey->options, "maxFileBytes", MAX_FILE_BYTES), &survey->bytes);
    survey->files--;
    return NULL;
}

static gboolean add_named_files(Survey *survey, GError **error)
{
    g_auto(GStrv) paths = ucx_json_to_list(ucx_json_get(survey->options, "files"));
    UCX_EACH_STRING (path, paths) {
        g_autofree char *real = ucx_path_real(path, survey->cwd);
        const char *inside = ucx_path_below(real, survey->cwd);
        if (!inside)
            return ucx_fail(error, UCX_EXIT_USAGE, "files: %s is outside the run's directory", path);
        const char *rule = ucx_input_check(real, NULL) ? add_file(survey, inside) : "secret";
        if (rule)
            g_string_append_printf(survey->text, "\n--- file:%s is left out: %s\n", inside, rule);
    }
    return TRUE;
}

/* A change's path from the run's directory, to which the evidence was narrowed. */
static const char *local_path(const Survey *survey, const UcxEvidence *evidence, const UcxFileDiff *change)
{
    const char *below = ucx_path_below(survey->cwd, evidence->root);
    const char *local = below && *below ? ucx_path_below(change->path, below) : NULL;
    return local ? local : change->path;
}

static void add_changes(Survey *survey, const UcxEvidence *evidence)
{
    guint kept = evidence->files->len, count = kept + evidence->dropped->len;
    g_string_append_printf(survey->text, "Changed files: %u\n", count);
    for (guint i = 0; i < MIN(count, MAX_CHANGES_NAMED); i++) {
        const UcxFileDiff *change = i < kept ? evidence->files->pdata[i] : evidence->dropped->pdata[i - kept];
        g_string_append_printf(survey->text, "  %s %s\n", change->status, local_path(survey, evidence, change));
    }
}

static void add_diffs(Survey *survey, const UcxEvidence *evidence)
{
    gint64 room = limit(survey->options, "maxDiffBytes", MAX_DIFF_BYTES);
    guint shown = 0;
    for (; shown < evidence->files->len && room >= SMALLEST_PIECE; shown++) {
        const UcxFileDiff *change = evidence->files->pdata[shown];
        add_piece(survey->text, "diff", local_path(survey, evidence, change), change->diff, room, &room);
    }
    if (shown < evidence->files->len)
        g_string_append_printf(survey->text, "\n--- %u more diffs are left out\n", evidence->files->len - shown);
}

static void add_changed_files(Survey *survey, const UcxEvidence *evidence)
{
    for (guint i = 0; i < evidence->files->len && has_room(survey); i++)
        add_file(survey, local_path(survey, evidence, evidence->files->pdata[i]));
}

typedef struct {
    const char *path;
    int score;
} Match;

static int best_first(gconstpointer a, gconstpointer b)
{
    return ((const Match *)b)->score - ((const Match *)a)->score;
}

/* The tracked files whose paths hold the most words of the query, then the README. */
static void add_matching_files(Survey *survey)
{
    const char *query = ucx_json_string(survey->options, "query");
    g_autoptr(GString) listing = ucx_git(survey->cwd, NULL, NULL, "ls-files", "-z", NULL);
    g_auto(GStrv) paths = listing ? ucx_git_names(listing) : NULL;
    g_auto(GStrv) words = g_str_tokenize_and_fold(query ? query : "", NULL, NULL);
    g_autoptr(GArray) matches = g_array_new(FALSE, FALSE, sizeof(Match));
    UCX_EACH_STRING (path, paths) {
        g_autofree char *lower = g_ascii_strdown(path, -1);
        Match match = {path, g_str_has_prefix(lower, "readme")};
        for (guint i = 0; i < MAX_WORDS && words[i]; i++)
            if (strlen(words[i]) >= SHORTEST_WORD && strstr(lower, words[i]) &&
                g_str_match_string(words[i], path, FALSE))
                match.score += 2;
        if (match.score)
            g_array_append_val(matches, match);
    }
    g_array_sort(matches, best_first);
    for (guint i = 0; i < matches->len && has_room(survey); i++)
        add_file(survey, g_array_index(matches, Match, i).path);
}

static char *describe(const char *cwd, const cJSON *options, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GHashTable) shown = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Survey survey = {
        cwd, options, text, shown, limit(options, "maxFiles", MAX_FILES), limit(options, "maxBytes", MAX_BYTES)};
    const char *base = ucx_json_string(options, "diffBaseRef");
    /* Outside a repository there are still the named files. */
    gboolean needs_git = (base && *base) || ucx_json_bool(options, "includeDiff");
    g_autoptr(UcxEvidence) evidence =
        ucx_evidence_gather(cwd, base && *base ? base : NULL, NULL, needs_git ? error : NULL);
    if (needs_git && !evidence)
        return NULL;
    g_string_printf(text, "Workspace: %s\n", cwd);
    if (evidence) {
        ucx_evidence_narrow(evidence, (char *[]){(char *)cwd, NULL}, NULL);
        add_changes(&survey, evidence);
        if (ucx_json_bool(options, "includeDiff"))
            add_diffs(&survey, evidence);
    }
    if (!add_named_files(&survey, error))
        return NULL;
    if (evidence) {
        add_changed_files(&survey, evidence);
        add_matching_files(&survey);
    }
    return g_utf8_make_valid(text->str, text->len);
}

UcxSurveys *ucx_surveys_new(const UcxSettings *run)
{
    g_autofree char *dir = run->resume ? ucx_runs_find(run->resume, NULL) : NULL;
    cJSON *kept = dir ? ucx_json_load(dir, KEPT) : NULL;
    UcxSurveys *surveys = g_new(UcxSurveys, 1);
    *surveys = (UcxSurveys){.run = run,
                            .texts = kept ? kept : cJSON_CreateObject(),
                            .calls = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return surveys;
}

void ucx_surveys_free(UcxSurveys *surveys)
{
    cJSON_Delete(surveys->texts);
    g_hash_table_unref(surveys->calls);
    g_free(surveys);
}

const char *ucx_surveys_take(UcxSurveys *surveys, const cJSON *options, GError **error)
{
    char *asked = ucx_json_print(options);
    guint call = GPOINTER_TO_UINT(g_hash_table_lookup(surveys->calls, asked)) + 1;
    g_autofree char *key = g_strdup_printf("%u:%s", call, asked);
    g_hash_table_insert(surveys->calls, asked, GUINT_TO_POINTER(call));
    if (!ucx_json_string(surveys->texts, key)) {
        g_autofree char *text = describe(surveys->run->cwd, options, error);
        ucx_json_add_string(surveys->texts, key, text);
        surveys->unsaved = TRUE;
    }
    return ucx_json_string(surveys->texts, key);
}

void ucx_surveys_keep(UcxSurveys *surveys, const char *run)
{
    g_autofree char *dir = surveys->unsaved && run ? ucx_runs_find(run, NULL) : NULL;
    g_autofree char *text = dir ? ucx_json_print(surveys->texts) : NULL;
    if (text)
        surveys->unsaved = !ucx_file_put(dir, KEPT, text, -1, UCX_WRITE_ATOMIC, NULL);
}
