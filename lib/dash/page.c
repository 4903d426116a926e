#include "dash/page.h"

#include "base/embedded.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "dash/data.h"
#include "dash/unit.h"
#include "store/journal.h"
#include "store/runs.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* The scripts are modules that export unique names and import them on lines of their own, so without those lines
 * they make one module. main.js, which starts the page, goes last. */
static char *script(void)
{
    g_autoptr(GString) all = g_string_new(NULL);
    for (const UcxEmbeddedFile *file = ucx_embedded_files; file->name; file++)
        if (g_pattern_match_simple("dash/web/*.js", file->name) && !g_str_equal(file->name, "dash/web/main.js"))
            g_string_append(all, file->text);
    g_string_append(all, ucx_embedded_text("dash/web/main.js"));
    g_autoptr(GRegex) imports = g_regex_new("^import .*\n", G_REGEX_MULTILINE, 0, NULL);
    return g_regex_replace_literal(imports, all->str, all->len, 0, "", 0, NULL);
}

static char *policy_hash(const char *text)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 digest[32];
    gsize length = sizeof digest;
    g_checksum_update(checksum, (const guchar *)text, -1);
    g_checksum_get_digest(checksum, digest, &length);
    return g_base64_encode(digest, length);
}

char *ucx_dash_page(void)
{
    g_autofree char *code = script(), *code_hash = policy_hash(code);
    const char *style = ucx_embedded_text("dash/web/page.css");
    g_autofree char *style_hash = policy_hash(style);
    return ucx_text_fill(ucx_embedded_text("dash/web/page.html"), "script", code, "script_hash", code_hash, "style",
                         style, "style_hash", style_hash, NULL);
}

typedef struct {
    int fd;
    const char *path;
} Export;

static gboolean put(const Export *export, const char *text, GError **error)
{
    return ucx_file_write_all(export->fd, text, strlen(text)) || ucx_fail_errno(error, "cannot write %s", export->path);
}

/* A "<" in JSON can only be inside a string, where its escape means the same and cannot end the element. */
static gboolean put_data(const Export *export, const char *name, const char *json, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(json, "<", -1);
    g_autofree char *safe = g_strjoinv("\\u003c", parts);
    g_autofree char *element =
        g_strdup_printf("<script type=\"application/json\" data-name=\"%s\">%s</script>\n", name, safe);
    return put(export, element, error);
}

/* Takes `json`, which is NULL if making it set `error`. */
static gboolean put_json(const Export *export, const char *name, cJSON *json, GError **error)
{
    g_autoptr(cJSON) taken = json;
    g_autofree char *text = taken ? ucx_json_print(taken) : NULL;
    return text && put_data(export, name, text, error);
}

static gboolean put_events(const Export *export, const char *dir, GError **error)
{
    gint64 offset = 0;
    for (gboolean more = TRUE; more;) {
        g_autofree char *name = g_strdup_printf("run/%" G_GINT64_FORMAT, offset);
        g_autofree char *text = ucx_dash_run(dir, &offset, &more, error);
        if (!text || !put_data(export, name, text, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean note_unit(const UcxEvent *event, const char *line G_GNUC_UNUSED, gpointer ids)
{
    if (event && (event->event == UCX_EVENT_UNIT_QUEUED || event->event == UCX_EVENT_UNIT_ENDED))
        g_hash_table_insert(ids, GSIZE_TO_POINTER(event->n), g_strdup(event->id));
    return TRUE;
}

static gboolean put_unit(const Export *export, UcxDashUnits *units, gint64 n, const char *id, GError **error)
{
    g_autofree char *name = g_strdup_printf("unit/%" G_GINT64_FORMAT, n);
    cJSON *json = cJSON_CreateObject(), *files = ucx_dash_unit_files(units, n, id);
    cJSON_DeleteItemFromObject(files, "hidden"); /* an export may lie where a worker can read it */
    cJSON_AddItemToObject(json, "unit", files);
    cJSON_AddItemToObject(json, "standing", ucx_dash_unit_standing(units, n));
    cJSON_AddItemToObject(json, "transcript", ucx_dash_unit_transcript(units, n, 0));
    return put_json(export, name, json, error);
}

static gboolean put_units(const Export *export, const char *dir, GError **error)
{
    g_autoptr(GHashTable) ids = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(UcxDashUnits) units = ucx_dash_units_new(dir);
    gboolean written = ucx_journal_read(dir, &(gint64){0}, note_unit, ids, error);
    GHashTableIter all;
    g_hash_table_iter_init(&all, ids);
    for (gpointer n, id; written && g_hash_table_iter_next(&all, &n, &id);)
        written = put_unit(export, units, GPOINTER_TO_SIZE(n), id, error);
    return written;
}

static gboolean put_runs(const Export *export, const char *dir, GError **error)
{
    cJSON *json = cJSON_CreateObject();
    cJSON_AddItemToArray(cJSON_AddArrayToObject(json, "runs"), ucx_dash_listed(dir));
    ucx_json_add_int(json, "total", 1);
    ucx_json_add_int(json, "exported", g_get_real_time() / G_TIME_SPAN_MILLISECOND);
    return put_json(export, "runs", json, error);
}

/* The page leaves its body open, as HTML allows, and its script runs once the data after it has been read. */
gboolean ucx_dash_export(const char *dir, const char *path, GError **error)
{
    g_autoptr(cJSON) report = ucx_dash_report(ucx_runs_id(dir), 0, error);
    if (!report)
        return FALSE;
    g_auto(UcxFd) fd =
        g_str_equal(path, "-") ? dup(STDOUT_FILENO) : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0)
        return ucx_fail_errno(error, "cannot write %s", path);
    const Export export = {fd, path};
    g_autofree char *page = ucx_dash_page();
    return put(&export, page, error) && put_json(&export, "report", g_steal_pointer(&report), error) &&
           put_runs(&export, dir, error) && put_events(&export, dir, error) && put_units(&export, dir, error);
}
