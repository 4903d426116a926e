#include "dash/unit.h"

#include "base/lines.h"
#include "base/text.h"
#include "store/runs.h"
#include "store/status.h"
#include "tree/land.h"
#include "tree/origin.h"
#include "tree/presence.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_STEP_TEXT = 4000 };

struct UcxDashUnits {
    char *dir;
    UcxRunStatus tally;  /* zero until it is needed */
    GHashTable *trees;   /* by a folder of theirs */
    GHashTable *prompts; /* by id; NULL until one is needed */
};

UcxDashUnits *ucx_dash_units_new(const char *run_dir)
{
    UcxDashUnits *units = g_new0(UcxDashUnits, 1);
    units->dir = g_strdup(run_dir);
    units->trees = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)ucx_tree_free);
    return units;
}

void ucx_dash_units_free(UcxDashUnits *units)
{
    g_clear_pointer(&units->prompts, g_hash_table_unref);
    g_hash_table_unref(units->trees);
    ucx_status_clear(&units->tally);
    g_free(units->dir);
    g_free(units);
}

/* ---- Files ---- */

typedef struct {
    gint64 start, length, size;
} Part;

/* As much as is shown of a regular file from byte `from` on, or with `tail` the end of that. NULL if there is none. */
static char *read_part(const char *dir, const char *name, gint64 from, gboolean tail, Part *part)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    g_auto(UcxFd) fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct stat info;
    if (fd < 0 || fstat(fd, &info) != 0 || !S_ISREG(info.st_mode))
        return NULL;
    gssize wanted = CLAMP(info.st_size - from, 0, UCX_DASH_MAX_FILE_BYTES);
    char *bytes = g_malloc0(wanted + 1);
    part->size = info.st_size;
    part->start = tail ? info.st_size - wanted : from;
    gssize got = pread(fd, bytes, wanted, part->start);
    part->length = MAX(got, 0);
    return bytes;
}

static void add_text(cJSON *json, const char *member, const char *bytes, const Part *part)
{
    g_autofree char *text = g_utf8_make_valid(bytes, part->length);
    cJSON *file = cJSON_AddObjectToObject(json, member);
    cJSON_AddStringToObject(file, "text", text);
    ucx_json_add_int(file, "size", part->size);
    ucx_json_add_bool(file, "cut", part->length < part->size);
}

/* A check says how it went at the end of its log, so `tail` takes the last bytes rather than the first. */
static gboolean add_file(cJSON *json, const char *member, const char *dir, const char *name, gboolean tail)
{
    Part part = {0};
    g_autofree char *bytes = read_part(dir, name, 0, tail, &part);
    if (bytes)
        add_text(json, member, bytes, &part);
    return bytes != NULL;
}

static void note_prompt(const char *line, gsize length, gpointer prompts)
{
    g_autoptr(cJSON) fields = ucx_json_parse(line, length, NULL);
    const char *id = ucx_json_string(fields, "id"), *prompt = ucx_json_string(fields, "prompt");
    if (id && prompt)
        g_hash_table_insert(prompts, g_strdup(id), g_strdup(prompt));
}

static void add_given_prompt(cJSON *json, UcxDashUnits *units, const char *id)
{
    if (!units->prompts) {
        const char *name = ucx_file_size(units->dir, UCX_RUN_ASKED) ? UCX_RUN_ASKED : UCX_RUN_UNITS;
        g_autofree char *path = g_build_filename(units->dir, name, NULL);
        units->prompts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
        ucx_lines_of_file(path, note_prompt, units->prompts, NULL);
    }
    const char *prompt = g_hash_table_lookup(units->prompts, id);
    gint64 size = prompt ? (gint64)strlen(prompt) : 0;
    if (prompt)
        add_text(json, "prompt", prompt, &(Part){.length = MIN(size, UCX_DASH_MAX_FILE_BYTES), .size = size});
}

cJSON *ucx_dash_unit_files(UcxDashUnits *units, gint64 n, const char *id)
{
    g_autofree char *dir = ucx_runs_unit_dir(units->dir, n);
    cJSON *json = cJSON_CreateObject();
    if (!add_file(json, "prompt", dir, UCX_FILE_PROMPT, FALSE) && id)
        add_given_prompt(json, units, id);
    add_file(json, "answer", dir, UCX_FILE_ANSWER, FALSE);
    add_file(json, "patch", dir, UCX_FILE_PATCH, FALSE);
    add_file(json, "verify", dir, UCX_FILE_VERIFY, TRUE);
    add_file(json, "hidden", dir, UCX_FILE_HIDDEN, TRUE);
    return json;
}

/* ---- The tree ---- */

static const UcxTree *tree_around(UcxDashUnits *units, const char *folder)
{
    UcxTree *tree = g_hash_table_lookup(units->trees, folder);
    if (!tree && (tree = ucx_tree_open(folder, NULL)))
        g_hash_table_insert(units->trees, g_strdup(folder), tree);
    return tree;
}

/* The tree that the unit of `dir` ran on: at `root`, or where the run was last resumed if it has moved there. */
static const UcxTree *tree_of(UcxDashUnits *units, const char *dir, const char *root)
{
    const UcxTree *tree = tree_around(units, root);
    if (tree && g_str_equal(ucx_tree_root(tree), root))
        return tree;
    if (!units->tally.run)
        ucx_status_load(&units->tally, units->dir, NULL);
    tree = units->tally.cwd ? tree_around(units, units->tally.cwd) : NULL;
    return tree && ucx_origin_is_of(tree, dir, root, FALSE) ? tree : NULL;
}

/* ucx_lander_look reads the same, but would wait for the tree's lock and finish a landing that was cut short. */
cJSON *ucx_dash_unit_standing(UcxDashUnits *units, gint64 n)
{
    g_autofree char *dir = ucx_runs_unit_dir(units->dir, n);
    g_auto(UcxStanding) standing = {0};
    g_auto(UcxPresence) presence = {0};
    cJSON *json = cJSON_CreateObject();
    ucx_standing_load(&standing, dir);
    const UcxTree *tree = standing.root ? tree_of(units, dir, standing.root) : NULL;
    if (tree) {
        ucx_presence_read(&presence, tree, dir, NULL);
        ucx_json_add_string(json, "change", presence.whole ? "in" : presence.in->len ? "partly" : "out");
    } else if (standing.root) {
        ucx_json_add_string(json, "change", "gone");
    }
    return json;
}

/* ---- The transcript ---- */

/* Of `parts`, each of which is a string or has one as `member`. */
static char *joined(const cJSON *parts, const char *member, const char *between)
{
    GString *all = g_string_new(NULL);
    UCX_EACH_JSON (part, parts) {
        const char *text = cJSON_IsString(part) ? part->valuestring : ucx_json_string(part, member);
        if (text)
            g_string_append_printf(all, "%s%s", all->len ? between : "", text);
    }
    return g_string_free(all, FALSE);
}

static void add_step(cJSON *steps, const cJSON *item)
{
    const char *type = ucx_json_string(item, "type"), *status = ucx_json_string(item, "status"), *kind = "tool";
    g_autofree char *title = NULL, *text = NULL;
    if (g_strcmp0(type, "commandExecution") == 0) {
        kind = "command";
        title = ucx_text_script(ucx_json_string(item, "command"));
        text = ucx_text_tail(ucx_json_string(item, "aggregatedOutput"), MAX_STEP_TEXT / 2);
    } else if (g_strcmp0(type, "fileChange") == 0) {
        kind = "edit";
        title = joined(ucx_json_get(item, "changes"), "path", ", ");
    } else if (g_strcmp0(type, "userMessage") == 0) {
        kind = "told";
        text = joined(ucx_json_get(item, "content"), "text", "\n");
    } else if (g_strcmp0(type, "agentMessage") == 0) {
        kind = "said";
        text = g_strdup(ucx_json_string(item, "text"));
    } else if (g_strcmp0(type, "reasoning") == 0) {
        kind = "thought";
        text = joined(ucx_json_get(item, "summary"), "text", "\n");
    } else {
        const char *tool = ucx_json_string(item, "tool");
        title = g_strdup(tool ? tool : type);
        text = g_strdup(ucx_json_string(item, "query"));
    }
    if (!title && !(text && *text))
        return;
    g_autofree char *short_title = title ? ucx_text_cut(title, MAX_STEP_TEXT) : NULL;
    g_autofree char *short_text = text ? ucx_text_cut(text, MAX_STEP_TEXT) : NULL;
    cJSON *step = cJSON_CreateObject();
    ucx_json_add_string(step, "kind", kind);
    ucx_json_add_string(step, "title", short_title);
    ucx_json_add_string(step, "text", short_text);
    ucx_json_add_bool(step, "failed", status && !g_str_equal(status, "completed"));
    cJSON_AddItemToArray(steps, step);
}

cJSON *ucx_dash_unit_transcript(const UcxDashUnits *units, gint64 n, gint64 offset)
{
    g_autofree char *dir = ucx_runs_unit_dir(units->dir, n);
    Part part = {.start = offset};
    g_autofree char *bytes = read_part(dir, UCX_FILE_EVENTS, offset, TRUE, &part);
    cJSON *json = cJSON_CreateObject(), *steps = cJSON_AddArrayToObject(json, "steps");
    gint64 at = 0;
    /* The half of a line that a tail may begin with does not parse, and one that is being written waits. */
    for (const char *end; bytes && (end = memchr(bytes + at, '\n', part.length - at)); at = end + 1 - bytes) {
        g_autoptr(cJSON) item = ucx_json_parse(bytes + at, end - bytes - at, NULL);
        add_step(steps, item);
    }
    cJSON_AddNumberToObject(json, "offset", (double)(part.start + at));
    ucx_json_add_bool(json, "cut", part.start > offset);
    return json;
}
