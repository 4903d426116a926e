#include "review/evidence.h"

#include "base/embedded.h"
#include "base/error.h"
#include "base/file.h"
#include "base/git.h"
#include "base/glob.h"
#include "base/paths.h"
#include "base/text.h"
#include "rights/inputs.h"
#include "rights/secrets.h"

#include <string.h>
#include <sys/stat.h>

/* How far git looks for a NUL, and how far a generator's notice may be from the top. */
enum { BINARY_WINDOW = 8000, NOTICE_LINES = 5 };

#define DIFF_SETTINGS "-c", "core.bigFileThreshold=2m", "-c", "diff.suppressBlankEmpty=false"
#define DIFF_OPTIONS                                                                                                   \
    "-p", "-M", "-U5", "--full-index", "--no-prefix", "--no-color", "--no-ext-diff", "--no-textconv",                  \
        "--submodule=short", "--ignore-submodules=dirty"

/* What decides that a file is generated, or not to be sent. */
typedef struct {
    GStrv generated, secret, not_secret;
    GRegex *notice;
    GHashTable *by_hand; /* the changes whose attributes say that they are not generated */
} Rules;

static void clear_rules(Rules *rules)
{
    g_strfreev(rules->generated);
    g_strfreev(rules->secret);
    g_strfreev(rules->not_secret);
    g_regex_unref(rules->notice);
    g_hash_table_unref(rules->by_hand);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rules, clear_rules)

static Rules load_rules(void)
{
    g_autoptr(GKeyFile) table = ucx_embedded_table("review/evidence.ini");
    g_autofree char *notice = g_key_file_get_value(table, "generated", "notice", NULL);
    return (Rules){.generated = g_key_file_get_string_list(table, "generated", "names", NULL, NULL),
                   .secret = g_key_file_get_string_list(table, "secret", "names", NULL, NULL),
                   .not_secret = g_key_file_get_string_list(table, "secret", "but", NULL, NULL),
                   .notice = g_regex_new(notice, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL),
                   .by_hand = g_hash_table_new(NULL, NULL)};
}

void ucx_evidence_free(UcxEvidence *evidence)
{
    g_free(evidence->root);
    g_free(evidence->from);
    g_free(evidence->to);
    g_hash_table_unref(evidence->by_path);
    g_ptr_array_unref(evidence->files);
    g_ptr_array_unref(evidence->dropped);
    g_free(evidence);
}

static char *find_commit(const char *root, const char *name, GError **error)
{
    g_autofree char *peeled = g_strconcat(name, "^{commit}", NULL);
    char *id = ucx_git_line(ucx_git(root, NULL, NULL, "rev-parse", "--verify", "--end-of-options", peeled, NULL));
    if (id && g_ascii_isxdigit(*id))
        return id;
    g_free(id);
    ucx_fail(error, UCX_EXIT_USAGE, "\"%s\" is not a commit of this repository; check the name, or fetch it", name);
    return NULL;
}

static char *empty_tree(const char *root, GError **error)
{
    return ucx_git_line(ucx_git(root, NULL, error, "hash-object", "-t", "tree", "/dev/null", NULL));
}

/* Read from the commit itself, since the oldest commit of a shallow clone otherwise seems to have none. */
static char *find_parent(const char *root, const char *commit, GError **error)
{
    g_autofree char *object = ucx_git_line(ucx_git(root, NULL, error, "cat-file", "commit", commit, NULL));
    if (!object)
        return NULL;
    g_auto(GStrv) lines = g_strsplit(object, "\n", 3);
    if (!g_str_has_prefix(lines[1], "parent "))
        return empty_tree(root, error);
    char *parent = find_commit(root, lines[1] + strlen("parent "), NULL);
    if (!parent)
        ucx_fail(error, UCX_EXIT_USAGE, "the parent of %s is not in this clone; run git fetch --deepen 1", commit);
    return parent;
}

static char *find_merge_base(const char *root, const char *base, GError **error)
{
    g_autofree char *id = find_commit(root, base, error);
    char *found = id ? ucx_git_line(ucx_git(root, NULL, NULL, "merge-base", id, "HEAD", NULL)) : NULL;
    if (id && !found)
        ucx_fail(error, UCX_EXIT_USAGE, "\"%s\" and HEAD have no commit in common; if the clone is shallow, deepen it",
                 base);
    return found;
}

static gboolean find_ends(UcxEvidence *evidence, const char *base, const char *commit, GError **error)
{
    const char *root = evidence->root;
    if (commit) {
        evidence->to = find_commit(root, commit, error);
        evidence->from = evidence->to ? find_parent(root, evidence->to, error) : NULL;
    } else if (base) {
        evidence->from = find_merge_base(root, base, error);
    } else if (!(evidence->from = find_commit(root, "HEAD", NULL))) {
        evidence->from = empty_tree(root, error);
    }
    return evidence->from != NULL;
}

static GPtrArray *tracked_changes(const UcxEvidence *evidence, GError **error)
{
    const char *root = evidence->root, *from = evidence->from, *to = evidence->to;
    g_autoptr(GString) patch =
        to ? ucx_git(root, NULL, error, DIFF_SETTINGS, "diff-tree", "-r", DIFF_OPTIONS, from, to, "--", NULL)
           : ucx_git(root, NULL, error, DIFF_SETTINGS, "diff-index", DIFF_OPTIONS, from, "--", NULL);
    return patch ? ucx_patch_read(patch) : NULL;
}

/* A folder of such a name counts for all in it. */
static gboolean has_secret_name(const Rules *rules, const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    UCX_EACH_STRING (name, names)
        if (ucx_secrets_name(name))
            return TRUE;
    return ucx_glob_any(rules->secret, path);
}

/* These get their `diff` when they are read. */
static gboolean add_untracked(GPtrArray *changes, const char *root, const Rules *rules, GError **error)
{
    g_autoptr(GString) output = ucx_git(root, NULL, error, "ls-files", "-z", "--others", "--exclude-standard", NULL);
    g_auto(GStrv) paths = output ? ucx_git_names(output) : NULL;
    UCX_EACH_STRING (path, paths) {
        UcxFileDiff change = {.path = g_strdup(path), .status = "added"};
        g_autofree char *whole = g_build_filename(root, path, NULL);
        if (g_str_has_suffix(path, "/"))
            change.rule = "submodule";
        else if ((has_secret_name(rules, path) || !ucx_input_check(whole, NULL)) &&
                 !ucx_glob_any(rules->not_secret, path))
            change.rule = "secret";
        g_ptr_array_add(changes, g_memdup2(&change, sizeof change));
    }
    return output != NULL;
}

static gboolean is_withheld(const char *root, const char *path)
{
    g_autofree char *whole = g_build_filename(root, path, NULL), *why = path ? ucx_input_bar(whole, NULL) : NULL;
    return why != NULL;
}

static gboolean judge_names(GPtrArray *changes, const char *root, Rules *rules, GError **error)
{
    g_autoptr(GString) paths = g_string_new(NULL);
    for (guint i = 0; i < changes->len; i++)
        g_string_append_c(g_string_append(paths, ((UcxFileDiff *)changes->pdata[i])->path), '\0');
    g_autoptr(GString) output = ucx_git(root, paths, error, "check-attr", "-z", "--stdin", "linguist-generated", NULL);
    if (!output)
        return FALSE;
    g_auto(GStrv) words = ucx_git_names(output); /* a path, the attribute and its value, for each */
    if (g_strv_length(words) != 3 * changes->len)
        return ucx_fail(error, UCX_EXIT_USAGE, "git check-attr did not answer for every changed file");
    for (guint i = 0; i < changes->len; i++) {
        UcxFileDiff *change = changes->pdata[i];
        const char *value = words[3 * i + 2];
        if (is_withheld(root, change->path) || is_withheld(root, change->old_path))
            change->rule = "secret";
        else if (g_str_equal(value, "unset") || g_str_equal(value, "false"))
            g_hash_table_add(rules->by_hand, change);
        else if (!g_str_equal(value, "unspecified") || ucx_glob_any(rules->generated, change->path))
            change->rule = "generated";
    }
    return TRUE;
}

static gboolean looks_binary(const char *bytes, gsize length)
{
    return memchr(bytes, '\0', MIN(length, BINARY_WINDOW)) != NULL;
}

char *ucx_evidence_read(const char *root, const char *path, const char **rule)
{
    g_autofree char *whole = g_build_filename(root, path, NULL);
    struct stat info;
    *rule = "unreadable";
    if (is_withheld(root, path) || lstat(whole, &info) != 0 || !(S_ISREG(info.st_mode) || S_ISLNK(info.st_mode)))
        return NULL;
    if (info.st_size > UCX_MAX_EVIDENCE_FILE_BYTES) {
        *rule = "oversized";
        return NULL;
    }
    gsize length = 0;
    g_autofree char *bytes = S_ISLNK(info.st_mode) ? g_file_read_link(whole, NULL) : ucx_file_get(root, path, &length);
    if (!bytes)
        return NULL;
    *rule = looks_binary(bytes, length) ? "binary" : NULL;
    return *rule ? NULL : g_utf8_make_valid(bytes, S_ISLNK(info.st_mode) ? -1 : (gssize)length);
}

static gboolean has_long_line(const char *text)
{
    for (const char *end; (end = strchr(text, '\n')); text = end + 1)
        if (end - text > UCX_MAX_EVIDENCE_LINE_BYTES)
            return TRUE;
    return FALSE;
}

static void judge_text(UcxFileDiff *change, const char *text, gsize length, const Rules *rules)
{
    gsize top = 0;
    for (int lines = 0; top < MIN(length, BINARY_WINDOW) && lines < NOTICE_LINES; top++)
        lines += text[top] == '\n';
    change->lines = ucx_patch_count_lines(text, length);
    if (!g_hash_table_contains(rules->by_hand, change) &&
        g_regex_match_full(rules->notice, text, (gssize)top, 0, 0, NULL, NULL))
        change->rule = "generated";
    else if (has_long_line(change->diff))
        change->rule = "oversized";
}

static void judge_on_disk(UcxFileDiff *change, const char *root, const Rules *rules)
{
    const char *rule;
    g_autofree char *text = ucx_evidence_read(root, change->path, &rule);
    if (rule)
        change->rule = rule;
    if (change->rule)
        return;
    if (!change->diff)
        ucx_file_diff_add_text(change, text);
    judge_text(change, text, strlen(text), rules);
}

/* Asks for the changes' blobs with --batch-check or --batch. Either answers each with a line that ends in its size. */
static GString *ask_for_blobs(const UcxEvidence *evidence, const GPtrArray *changes, const char *how, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < changes->len; i++)
        g_string_append_printf(names, "%s\n", ((UcxFileDiff *)changes->pdata[i])->blob);
    return changes->len ? ucx_git(evidence->root, names, error, "cat-file", how, NULL) : g_string_new(NULL);
}

static gboolean take_size(const char **at, const UcxFileDiff *change, gsize *size, GError **error)
{
    char *end;
    *size = g_ascii_strtoull(*at, &end, 10);
    *at = end + 1;
    return *end == '\n' || ucx_fail(error, UCX_EXIT_USAGE, "git cannot read the contents of %s", change->path);
}

static gboolean judge_stored(const UcxEvidence *evidence, const GPtrArray *changes, const Rules *rules, GError **error)
{
    g_autoptr(GString) sizes = ask_for_blobs(evidence, changes, "--batch-check=%(objectsize)", error);
    if (!sizes)
        return FALSE;
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    const char *at = sizes->str;
    gsize size;
    for (guint i = 0; i < changes->len; i++) {
        UcxFileDiff *change = changes->pdata[i];
        if (!take_size(&at, change, &size, error))
            return FALSE;
        if (size > UCX_MAX_EVIDENCE_FILE_BYTES)
            change->rule = "oversized";
        else if (!change->rule)
            g_ptr_array_add(texts, change);
    }
    g_autoptr(GString) blobs = ask_for_blobs(evidence, texts, "--batch=%(objectsize)", error);
    if (!blobs)
        return FALSE;
    at = blobs->str;
    for (guint i = 0; i < texts->len; i++, at += size + 1) {
        if (!take_size(&at, texts->pdata[i], &size, error))
            return FALSE;
        judge_text(texts->pdata[i], at, size, rules);
    }
    return TRUE;
}

static gboolean judge_contents(const UcxEvidence *evidence, GPtrArray *changes, const Rules *rules, GError **error)
{
    g_autoptr(GPtrArray) stored = g_ptr_array_new();
    for (guint i = 0; i < changes->len; i++) {
        UcxFileDiff *change = changes->pdata[i];
        /* Git calls an oversized file binary, so those are looked at again. */
        if (change->rule && !g_str_equal(change->rule, "binary"))
            continue;
        if (!evidence->to && !g_str_equal(change->status, "deleted")) {
            judge_on_disk(change, evidence->root, rules);
            continue;
        }
        if (!change->blob) { /* only its name or mode changed */
            g_autofree char *name = g_strconcat(evidence->to, ":", change->path, NULL);
            if (!(change->blob = ucx_git_line(ucx_git(evidence->root, NULL, error, "rev-parse", name, NULL))))
                return FALSE;
        }
        g_ptr_array_add(stored, change);
    }
    return judge_stored(evidence, stored, rules, error);
}

static int by_path(gconstpointer a, gconstpointer b)
{
    return strcmp((*(const UcxFileDiff *const *)a)->path, (*(const UcxFileDiff *const *)b)->path);
}

/* A file that became a link, or left the index but not the tree, comes as a deletion and then an addition. */
static void join(UcxFileDiff *deleted, const UcxFileDiff *added)
{
    g_autofree char *diff = deleted->diff;
    deleted->diff = g_strconcat(diff, added->diff, NULL);
    deleted->status = "modified";
    deleted->added += added->added;
    deleted->lines = added->lines;
}

static void keep(UcxEvidence *evidence, UcxFileDiff *change)
{
    g_autofree char *raw = change->path;
    change->path = g_utf8_make_valid(raw, -1);
    UcxFileDiff *earlier = g_hash_table_lookup(evidence->by_path, change->path);
    if (change->rule) {
        g_clear_pointer(&change->diff, g_free);
        g_ptr_array_add(evidence->dropped, change);
    } else if (earlier) {
        join(earlier, change);
        ucx_file_diff_free(change);
    } else {
        g_hash_table_insert(evidence->by_path, change->path, change);
        g_ptr_array_add(evidence->files, change);
    }
}

static gboolean collect(UcxEvidence *evidence, GError **error)
{
    g_auto(Rules) rules = load_rules();
    g_autoptr(GPtrArray) changes = tracked_changes(evidence, error);
    if (!changes || (!evidence->to && !add_untracked(changes, evidence->root, &rules, error)) ||
        !judge_names(changes, evidence->root, &rules, error) || !judge_contents(evidence, changes, &rules, error))
        return FALSE;
    g_ptr_array_sort(changes, by_path);
    g_ptr_array_set_free_func(changes, NULL);
    for (guint i = 0; i < changes->len; i++)
        keep(evidence, changes->pdata[i]);
    return TRUE;
}

UcxEvidence *ucx_evidence_gather(const char *dir, const char *base, const char *commit, GError **error)
{
    g_autoptr(UcxEvidence) evidence = g_new(UcxEvidence, 1);
    *evidence = (UcxEvidence){.root = ucx_git_line(ucx_git(dir, NULL, error, "rev-parse", "--show-toplevel", NULL)),
                              .files = g_ptr_array_new_with_free_func((GDestroyNotify)ucx_file_diff_free),
                              .dropped = g_ptr_array_new_with_free_func((GDestroyNotify)ucx_file_diff_free),
                              .by_path = g_hash_table_new(g_str_hash, g_str_equal)};
    if (!evidence->root) {
        g_prefix_error(error, "cannot read a git repository in %s: ", dir);
        return NULL;
    }
    return find_ends(evidence, base, commit, error) && collect(evidence, error) ? g_steal_pointer(&evidence) : NULL;
}

static gboolean is_below(const UcxFileDiff *change, const char *root, const char *path)
{
    g_autofree char *whole = g_build_filename(root, change->path, NULL);
    return ucx_path_below(whole, path) != NULL;
}

static void narrow(GPtrArray *changes, UcxEvidence *evidence, GStrv paths, gboolean *used)
{
    gsize count;
    g_autofree UcxFileDiff **all = (UcxFileDiff **)g_ptr_array_steal(changes, &count);
    for (gsize i = 0; i < count; i++) {
        gboolean wanted = FALSE;
        for (guint path = 0; paths[path]; path++)
            if (is_below(all[i], evidence->root, paths[path]))
                wanted = used[path] = TRUE;
        if (wanted) {
            g_ptr_array_add(changes, all[i]);
        } else {
            g_hash_table_remove(evidence->by_path, all[i]->path);
            ucx_file_diff_free(all[i]);
        }
    }
}

gboolean ucx_evidence_narrow(UcxEvidence *evidence, GStrv paths, GError **error)
{
    g_autofree gboolean *used = g_new0(gboolean, g_strv_length(paths));
    narrow(evidence->files, evidence, paths, used);
    narrow(evidence->dropped, evidence, paths, used);
    for (guint i = 0; paths[i]; i++)
        if (!used[i] && !g_file_test(paths[i], G_FILE_TEST_EXISTS))
            return ucx_fail(error, UCX_EXIT_USAGE, "%s: no such path; for a branch use --base, for a hint --focus",
                            paths[i]);
    return TRUE;
}

static cJSON *list_changes(const GPtrArray *changes)
{
    cJSON *list = cJSON_CreateArray();
    for (guint i = 0; i < changes->len; i++) {
        const UcxFileDiff *change = changes->pdata[i];
        cJSON *entry = cJSON_CreateObject();
        cJSON_AddItemToArray(list, entry);
        ucx_json_add_string(entry, "path", change->path);
        ucx_json_add_string(entry, "rule", change->rule);
        if (change->rule)
            continue;
        ucx_json_add_string(entry, "status", change->status);
        ucx_json_add_string(entry, "old_path", change->old_path);
        ucx_json_add_string(entry, "mode", change->mode);
        ucx_json_add_int(entry, "added", change->added);
        ucx_json_add_int(entry, "removed", change->removed);
        ucx_json_add_int(entry, "lines", change->lines);
    }
    return list;
}

char *ucx_evidence_hash(const UcxEvidence *evidence)
{
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(cJSON) files = list_changes(evidence->files);
    g_autofree char *names = ucx_json_print(files);
    g_checksum_update(hash, (const guchar *)names, -1);
    for (guint i = 0; i < evidence->files->len; i++)
        g_checksum_update(hash, (const guchar *)((UcxFileDiff *)evidence->files->pdata[i])->diff, -1);
    return g_strdup(g_checksum_get_string(hash));
}

cJSON *ucx_evidence_report(const UcxEvidence *evidence)
{
    g_autofree char *hash = ucx_evidence_hash(evidence);
    cJSON *report = cJSON_CreateObject();
    ucx_json_add_string(report, "from", evidence->from);
    ucx_json_add_string(report, "to", evidence->to);
    ucx_json_add_string(report, "hash", hash);
    cJSON_AddItemToObject(report, "files", list_changes(evidence->files));
    cJSON_AddItemToObject(report, "dropped", list_changes(evidence->dropped));
    return report;
}
