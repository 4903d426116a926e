#include "codex/resolve.h"

#include "base/child.h"
#include "base/embedded.h"
#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"

#include <string.h>

/* In the state folder: for each path, its identity and what it said of itself. */
#define CACHE "codex.json"
#define UNKNOWN_VERSION "unknown"

enum { PROBE_MS = 10000 };

/* By numbers; a pre-release comes before its release. */
static int compare_versions(const char *a, const char *b)
{
    while (*a && *b) {
        char *after_a = (char *)a + 1, *after_b = (char *)b + 1;
        gboolean numbers = g_ascii_isdigit(*a) && g_ascii_isdigit(*b);
        guint64 x = numbers ? g_ascii_strtoull(a, &after_a, 10) : (guchar)*a;
        guint64 y = numbers ? g_ascii_strtoull(b, &after_b, 10) : (guchar)*b;
        if (x != y)
            return x < y ? -1 : 1;
        a = after_a;
        b = after_b;
    }
    return *a == *b ? 0 : *a == '-' || (*b && *b != '-') ? -1 : 1;
}

/* Runs it, and returns what the cache keeps of that. */
static cJSON *probe(const UcxInstall *install)
{
    UcxSpawn spawn = {.argv = (const char *[]){install->path, "--version", NULL}, .cwd = "/", .own_group = TRUE};
    g_auto(UcxCapture) said = {0};
    g_autoptr(GError) error = NULL;
    g_autoptr(GRegex) regex =
        g_regex_new("^codex\\S* v?(\\d+\\.\\d+[\\w.+-]*)", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *version = NULL, *problem = NULL;
    if (!ucx_child_run(&spawn, NULL, PROBE_MS, &said, &error))
        problem = g_strdup(error->message);
    else if (said.code != 0)
        problem = g_strdup_printf("--version exited with %d %s", said.code, said.err->str);
    else if (g_regex_match(regex, said.out->str, 0, &match))
        version = g_match_info_fetch(match, 1);
    g_autofree char *line = problem ? ucx_text_line(problem, 200) : NULL;
    cJSON *entry = cJSON_CreateObject();
    ucx_json_add_string(entry, "identity", install->identity);
    ucx_json_add_string(entry, "version", version);
    ucx_json_add_string(entry, "problem", line);
    return entry;
}

/* Why that version cannot serve, or NULL. */
static char *too_old(const char *version, GKeyFile *table)
{
    g_autofree char *oldest = g_key_file_get_string(table, "versions", "oldest", NULL);
    g_autofree char *unreleased = g_key_file_get_string(table, "versions", "unreleased", NULL);
    if (g_str_has_prefix(version, unreleased) || compare_versions(version, oldest) >= 0)
        return NULL;
    return g_strdup_printf("it is Codex %s, and workers need %s or later", version, oldest);
}

static void judge(UcxInstall *install, const cJSON *entry, GKeyFile *table, gboolean named)
{
    g_autofree char *since = g_key_file_get_string(table, "helper", "since", NULL);
    const char *version = ucx_json_string(entry, "version"), *problem = ucx_json_string(entry, "problem");
    g_autofree char *age = version ? too_old(version, table) : NULL;
    problem = problem ? problem : age;
    if (!problem && !version && named && install->wrapper)
        version = UNKNOWN_VERSION;
    else if (!problem && !version)
        problem = "--version does not say that it is Codex";
    else if (!problem && install->alone && compare_versions(version, since) >= 0)
        problem = "it was copied without its helper programs, so it can run no command; link to it instead";
    install->version = g_strdup(version);
    install->problem = g_strdup(problem);
}

/* A cache that cannot be written only costs time. */
static void save(cJSON *cache, const char *dir)
{
    for (cJSON *entry = cache->child, *next; entry; entry = next) {
        next = entry->next;
        if (!g_file_test(entry->string, G_FILE_TEST_EXISTS))
            cJSON_Delete(cJSON_DetachItemViaPointer(cache, entry));
    }
    g_autofree char *text = ucx_json_print(cache);
    if (ucx_dir_make(dir, NULL))
        ucx_file_put(dir, CACHE, text, -1, UCX_WRITE_ATOMIC, NULL);
}

static int by_merit(gconstpointer left, gconstpointer right)
{
    const UcxInstall *a = *(UcxInstall *const *)left, *b = *(UcxInstall *const *)right;
    if (a->problem || b->problem)
        return !!a->problem - !!b->problem;
    int order = compare_versions(b->version, a->version);
    return order ? order : a->wrapper - b->wrapper;
}

/* The installs, judged and sorted. `*trusted` tells whether a failure was taken from the cache. */
static GPtrArray *rank(const UcxMachine *machine, gboolean refresh, gboolean *named, gboolean *trusted)
{
    g_autoptr(GKeyFile) table = ucx_embedded_table("codex/installs.ini");
    GPtrArray *installs = ucx_installs_find(machine, table, named);
    g_autofree char *dir = ucx_path_state(NULL, NULL);
    g_autoptr(cJSON) loaded = ucx_json_load(dir, CACHE), empty = cJSON_CreateObject();
    cJSON *cache = cJSON_IsObject(loaded) ? loaded : empty;
    gboolean changed = FALSE;
    for (guint i = 0; i < installs->len; i++) {
        UcxInstall *install = installs->pdata[i];
        if (install->problem)
            continue;
        const cJSON *entry = ucx_json_get(cache, install->path);
        if (refresh || g_strcmp0(ucx_json_string(entry, "identity"), install->identity) != 0) {
            cJSON *fresh = probe(install);
            ucx_json_set(cache, install->path, fresh);
            entry = fresh;
            changed = TRUE;
        } else if (ucx_json_string(entry, "problem")) {
            *trusted = TRUE;
        }
        judge(install, entry, table, *named);
    }
    if (changed)
        save(cache, dir);
    g_ptr_array_sort(installs, by_merit);
    return installs;
}

GPtrArray *ucx_resolve_all(const UcxMachine *machine, gboolean refresh, GError **error)
{
    gboolean named, trusted = FALSE;
    g_autoptr(GPtrArray) installs = rank(machine, refresh, &named, &trusted);
    const UcxInstall *best = installs->len ? installs->pdata[0] : NULL;
    /* What failed before may have been mended without a change to the file itself. */
    if (best && best->problem && trusted)
        return ucx_resolve_all(machine, TRUE, error);
    if (!best)
        ucx_fail(error, UCX_EXIT_UNAVAILABLE,
                 "Codex was not found; run `npm install -g @openai/codex`, or set CODEX_BIN");
    else if (best->problem && named)
        ucx_fail(error, UCX_EXIT_UNAVAILABLE, "%s names %s, but %s; correct or unset the variable", best->source,
                 best->path, best->problem);
    else if (best->problem)
        ucx_fail(error, UCX_EXIT_UNAVAILABLE, "no Codex here works (%s: %s); run `npm install -g @openai/codex`",
                 best->path, best->problem);
    for (guint i = 1; best && i < installs->len; i++) {
        UcxInstall *other = installs->pdata[i];
        if (!other->problem)
            other->problem = compare_versions(other->version, best->version) < 0
                                 ? g_strdup_printf("it is older than %s", best->version)
                                 : g_strdup("the chosen one has the same version");
    }
    return g_steal_pointer(&installs);
}

gboolean ucx_resolve(UcxBinary *binary, GError **error)
{
    g_autoptr(GPtrArray) installs = ucx_resolve_all(&(UcxMachine){0}, FALSE, error);
    const UcxInstall *best = installs->len ? installs->pdata[0] : NULL;
    if (!best || best->problem)
        return FALSE;
    *binary = (UcxBinary){g_strdup(best->path), g_strdup(best->version), g_strdup(best->source)};
    return TRUE;
}

gboolean ucx_resolve_any(void)
{
    gboolean named, trusted;
    g_autoptr(GPtrArray) on_path = rank(&(UcxMachine){.path_only = TRUE}, FALSE, &named, &trusted);
    g_auto(UcxBinary) binary = {0};
    return (on_path->len && !((UcxInstall *)on_path->pdata[0])->problem) || ucx_resolve(&binary, NULL);
}

void ucx_binary_clear(UcxBinary *binary)
{
    g_free(binary->path);
    g_free(binary->version);
    g_free(binary->source);
    *binary = (UcxBinary){0};
}
