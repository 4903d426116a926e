#include "worker/unit_files.h"

#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"

#include <string.h>

enum { SUMMARY_LINES = 3, MAX_ITEM_TEXT = 64 << 10, SHORT_VALUE = 400 };

static void cut_strings(cJSON *json)
{
    if (cJSON_IsString(json) && strnlen(json->valuestring, MAX_ITEM_TEXT + 1) > MAX_ITEM_TEXT) {
        g_autofree char *cut = ucx_text_cut(json->valuestring, MAX_ITEM_TEXT);
        cJSON_SetValuestring(json, cut);
    }
    for (cJSON *child = json->child, *next; child; child = next) {
        next = child->next;
        if (cJSON_IsNull(child) && child->string)
            cJSON_Delete(cJSON_DetachItemViaPointer(json, child));
        else
            cut_strings(child);
    }
}

void ucx_unit_files_item(const char *dir, const cJSON *item)
{
    if (!item)
        return;
    g_autoptr(cJSON) copy = cJSON_Duplicate(item, TRUE);
    cut_strings(copy);
    g_autofree char *text = ucx_json_print(copy);
    ucx_file_add_line(dir, UCX_FILE_EVENTS, text);
}

/* Sets `*more` if they are not all of `text`. */
static char *first_lines(const char *text, gboolean *more)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    for (int count = 0; *(text += strspn(text, " \t\r\n")) && count < SUMMARY_LINES; count++) {
        gsize length = strcspn(text, "\r\n");
        g_string_append_printf(lines, "%s%.*s", count ? "\n" : "", (int)MIN(length, 2 * UCX_MAX_RESULT_BYTES), text);
        g_string_truncate(lines, strlen(g_strchomp(lines->str)));
        text += length;
    }
    *more = *text || lines->len > UCX_MAX_RESULT_BYTES;
    return ucx_text_cut(lines->str, UCX_MAX_RESULT_BYTES);
}

void ucx_unit_files_summary(UcxResult *result, const char *answer)
{
    g_autofree char *printed = result->value ? ucx_json_print(result->value) : NULL;
    const char *own = ucx_json_string(result->value, "summary");
    const char *text = own ? own : !printed ? answer : strlen(printed) > SHORT_VALUE ? printed : "";
    gboolean more;
    g_free(result->summary);
    result->summary = first_lines(text, &more);
    result->truncated = more && !result->value;
}

void ucx_unit_files_changed(UcxResult *result, const UcxChangedFiles *changes, const char *root, const char *run_dir)
{
    g_strfreev(result->files);
    result->changed = changes->files ? g_strv_length(changes->files) : 0;
    result->files = g_new0(char *, result->changed + 1);
    for (gint64 i = 0; i < result->changed; i++) {
        g_autofree char *absolute = g_build_filename(root, changes->files[i], NULL);
        const char *inside = ucx_path_below(absolute, run_dir);
        result->files[i] = g_utf8_make_valid(inside ? inside : absolute, -1);
    }
    result->left = g_strdupv(changes->dropped);
    result->install = g_strdup(changes->install);
    result->added = changes->added;
    result->removed = changes->removed;
}

gboolean ucx_unit_files_save(const UcxResult *result, const char *answer, GError **error)
{
    g_autofree char *value = result->value ? ucx_json_print(result->value) : NULL;
    g_autoptr(cJSON) json = ucx_result_to_json(result);
    g_autofree char *text = ucx_json_print(json);
    return (!answer ||
            ucx_file_put(result->dir, UCX_FILE_ANSWER, value ? value : answer, -1, UCX_WRITE_DURABLE, error)) &&
           ucx_file_put(result->dir, UCX_FILE_RESULT, text, -1, UCX_WRITE_DURABLE, error);
}
