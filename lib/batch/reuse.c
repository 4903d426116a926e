#include "batch/reuse.h"

#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"
#include "store/journal.h"
#include "store/runs.h"

#include <string.h>

enum { HASH_DIGITS = 32 };

typedef struct Execution Execution;
struct Execution {
    gint64 n;
    Execution *before; /* of the same hash and id */
    char *result;      /* the journal's passing one, as text; NULL if it has none */
    gboolean spent, passed, held;
    gboolean edited; /* it failed, with changes in place */
};

struct UcxReuse {
    char *dir;
    GHashTable *by_n;    /* N -> Execution, which it owns */
    GHashTable *by_hash; /* hash -> GQueue of Execution */
    GHashTable *by_name; /* "HASH ID" -> the latest Execution */
    GHashTable *pins;
    gint64 last;
    char *home; /* the run's cwd, by the name that its hashes have for it */
};

/* The copies in a run are named by their content. */
static cJSON *names_of(char *const *copies)
{
    cJSON *names = cJSON_CreateArray();
    UCX_EACH_STRING (copy, copies)
        cJSON_AddItemToArray(names, cJSON_CreateString(ucx_runs_id(copy)));
    return names;
}

/* A folder that is gone has moved to where the run is resumed, and keeps its old name here. */
static const char *home_of(const UcxReuse *reuse, const char *cwd)
{
    return reuse->home && !g_file_test(reuse->home, G_FILE_TEST_EXISTS) ? reuse->home : cwd;
}

char *ucx_reuse_hash(const UcxReuse *reuse, const char *cwd, const UcxUnit *unit, const char *follows)
{
    g_autoptr(cJSON) content = cJSON_CreateObject();
    g_autoptr(UcxSettings) plain = ucx_settings_new();
    ucx_json_add_string(content, "follows", follows);
    for (UcxSettingId id = 0; id < UCX_SETTING_COUNT; id++) {
        UcxUse uses = ucx_settings_table[id].uses;
        gboolean own = unit->origin[id] == UCX_FROM_UNIT && !ucx_list_has(unit->inherited, ucx_settings_table[id].name);
        if (!(uses & UCX_USE_ANSWER) || (uses & UCX_USE_LATE && !own))
            continue;
        /* Built-in values are left out, so that a later release can add settings and still match. */
        g_autofree char *value = ucx_settings_text(unit, id), *built_in = ucx_settings_text(plain, id);
        if (id == UCX_SET_CWD && ucx_path_below(value, cwd)) {
            g_autofree char *moved = value;
            value = g_canonicalize_filename(ucx_path_below(moved, cwd), home_of(reuse, cwd));
        }
        /* Whether a unit's edits get into the tree at once or at its end, the task is the same. */
        if (id == UCX_SET_ISOLATION && g_str_equal(value, "direct"))
            cJSON_AddStringToObject(content, "isolation", "none");
        else if (id == UCX_SET_IMAGE && unit->image)
            ucx_json_set(content, "image", names_of(unit->image));
        else if (!g_str_equal(value, built_in))
            cJSON_AddStringToObject(content, ucx_settings_table[id].name,
                                    id == UCX_SET_CONTEXT ? ucx_runs_id(value) : value);
    }
    g_autofree char *text = ucx_json_print(content);
    char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    hash[HASH_DIGITS] = '\0';
    return hash;
}

static void execution_free(gpointer data)
{
    Execution *execution = data;
    g_free(execution->result);
    g_free(execution);
}

static void add_execution(UcxReuse *reuse, const UcxEvent *event)
{
    char *name = g_strconcat(event->hash, " ", event->id, NULL);
    Execution *execution = g_new(Execution, 1);
    *execution = (Execution){.n = event->n, .before = g_hash_table_lookup(reuse->by_name, name)};
    g_hash_table_insert(reuse->by_n, &execution->n, execution);
    g_hash_table_insert(reuse->by_name, name, execution);
    if (!g_hash_table_contains(reuse->by_hash, event->hash))
        g_hash_table_insert(reuse->by_hash, g_strdup(event->hash), g_queue_new());
    g_queue_push_tail(g_hash_table_lookup(reuse->by_hash, event->hash), execution);
}

static gboolean remember(const UcxEvent *event, const char *line G_GNUC_UNUSED, gpointer data)
{
    UcxReuse *reuse = data;
    if (!event)
        return TRUE;
    Execution *execution = g_hash_table_lookup(reuse->by_n, &event->n);
    reuse->last = MAX(reuse->last, event->n);
    if (event->event == UCX_EVENT_MODEL_RESOLVED && event->text && event->model) {
        g_hash_table_insert(reuse->pins, g_strdup(event->text), g_strdup(event->model));
    } else if (event->event == UCX_EVENT_RUN_STARTED) {
        g_autofree char *earlier = reuse->home;
        reuse->home = g_strdup(home_of(reuse, event->cwd));
    } else if (event->event == UCX_EVENT_UNIT_QUEUED && event->hash && event->id && !execution) {
        add_execution(reuse, event);
    } else if (event->event == UCX_EVENT_UNIT_RETRYING && execution) {
        g_clear_pointer(&execution->result, g_free);
    } else if (event->event == UCX_EVENT_UNIT_FORCED && execution) {
        execution->spent = TRUE;
    } else if (event->event == UCX_EVENT_UNIT_ENDED && execution && event->result.status == UCX_STATUS_OK) {
        g_autoptr(cJSON) json = ucx_result_to_json(&event->result);
        g_free(execution->result);
        execution->result = ucx_json_print(json);
    } else if (event->event == UCX_EVENT_UNIT_ENDED && execution) {
        execution->edited = event->result.changed && !event->result.kept;
        execution->held = event->result.held != NULL;
        /* It had passed, and the landing queue has since failed it. */
        if (event->result.status == UCX_STATUS_FAILED && event->result.reason != UCX_REASON_SYSTEM)
            g_clear_pointer(&execution->result, g_free);
    }
    return TRUE;
}

/* A directory may be there that a lost end of the journal no longer tells of. */
static void count_directories(UcxReuse *reuse)
{
    g_autofree char *units = g_build_filename(reuse->dir, "units", NULL);
    g_autoptr(GDir) dir = g_dir_open(units, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));)
        reuse->last = MAX(reuse->last, g_ascii_strtoll(name, NULL, 10));
}

UcxReuse *ucx_reuse_load(const char *dir, GError **error)
{
    UcxReuse *reuse = g_new(UcxReuse, 1);
    *reuse = (UcxReuse){
        .dir = g_strdup(dir),
        .by_n = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, execution_free),
        .by_hash = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free),
        .by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .pins = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    if (dir && !ucx_journal_read(dir, &(gint64){0}, remember, reuse, error))
        g_clear_pointer(&reuse, ucx_reuse_free);
    else if (dir)
        count_directories(reuse);
    return reuse;
}

void ucx_reuse_free(UcxReuse *reuse)
{
    g_hash_table_unref(reuse->by_n);
    g_hash_table_unref(reuse->by_hash);
    g_hash_table_unref(reuse->by_name);
    g_hash_table_unref(reuse->pins);
    g_free(reuse->dir);
    g_free(reuse->home);
    g_free(reuse);
}

gint64 ucx_reuse_last(const UcxReuse *reuse)
{
    return reuse->last;
}

GHashTable *ucx_reuse_pins(UcxReuse *reuse)
{
    return reuse->pins;
}

gboolean ucx_reuse_passed(const char *unit_dir, UcxResult *result)
{
    g_autoptr(cJSON) saved = ucx_json_load(unit_dir, UCX_FILE_RESULT);
    if (!ucx_result_read(result, saved) ||
        (result->status != UCX_STATUS_OK &&
         (!ucx_file_size(unit_dir, UCX_FILE_LANDED) || ucx_file_size(unit_dir, UCX_FILE_UNPROVED)))) {
        ucx_result_clear(result);
        return FALSE;
    }
    ucx_result_forgive(result);
    return TRUE;
}

static gboolean spend(const UcxReuse *reuse, Execution *execution, UcxResult *result)
{
    if (execution->spent)
        return FALSE;
    execution->spent = TRUE;
    g_autoptr(cJSON) json = execution->result ? ucx_json_parse(execution->result, -1, NULL) : NULL;
    g_autofree char *dir = ucx_runs_unit_dir(reuse->dir, execution->n);
    return execution->passed = json ? ucx_result_read(result, json) : ucx_reuse_passed(dir, result);
}

static Execution *latest(const UcxReuse *reuse, const char *hash, const char *id)
{
    g_autofree char *name = g_strconcat(hash, " ", id, NULL);
    return g_hash_table_lookup(reuse->by_name, name);
}

gint64 ucx_reuse_take(UcxReuse *reuse, const char *hash, const char *id, UcxResult *result)
{
    Execution *own = latest(reuse, hash, id);
    for (Execution *execution = own; execution; execution = execution->before)
        if (spend(reuse, execution, result))
            return execution->n;
    /* One that failed under this very id leaves its twins their passes, and their followers with them. */
    GQueue *twins = own && !own->passed ? NULL : g_hash_table_lookup(reuse->by_hash, hash);
    for (Execution *twin; twins && (twin = g_queue_pop_head(twins));)
        if (spend(reuse, twin, result))
            return twin->n;
    return 0;
}

gint64 ucx_reuse_edited(const UcxReuse *reuse, const char *hash, const char *id)
{
    const Execution *execution = latest(reuse, hash, id);
    while (execution && !execution->edited && !execution->result)
        execution = execution->before;
    return execution && execution->edited ? execution->n : 0;
}

gint64 ucx_reuse_prior(const UcxReuse *reuse, const char *hash, const char *id)
{
    for (const Execution *execution = latest(reuse, hash, id); execution && !execution->result;
         execution = execution->before) {
        g_autofree char *dir = ucx_runs_unit_dir(reuse->dir, execution->n);
        if (ucx_file_size(dir, UCX_FILE_CHECKPOINT) || ucx_file_size(dir, UCX_FILE_CHANGE))
            return execution->n;
    }
    return 0;
}

gboolean ucx_reuse_was_held(const UcxReuse *reuse, gint64 n)
{
    const Execution *execution = g_hash_table_lookup(reuse->by_n, &n);
    return execution && execution->held;
}

GHashTable *ucx_reuse_passed_ids(const UcxReuse *reuse)
{
    GHashTable *ids = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTableIter each;
    gpointer name, execution;
    for (g_hash_table_iter_init(&each, reuse->by_name); g_hash_table_iter_next(&each, &name, &execution);) {
        const char *id = strchr(name, ' ') + 1;
        if (((Execution *)execution)->result && !((Execution *)execution)->spent)
            g_hash_table_add(ids, (char *)id);
    }
    return ids;
}
