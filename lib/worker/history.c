#include "worker/history.h"

#include "base/file.h"
#include "base/text.h"
#include "worker/prompt.h"

#include <string.h>

/* The files are there to be read again, and the newest output matters most. */
enum { MAX_OUTPUT = 4000, MAX_OLD_OUTPUT = 200, ALL_OUTPUT = 60000 };

static cJSON *add_item(cJSON *items, const char *type)
{
    cJSON *item = cJSON_CreateObject();
    ucx_json_add_string(item, "type", type);
    cJSON_AddItemToArray(items, item);
    return item;
}

static cJSON *add_message(cJSON *items, const char *role, const char *text)
{
    cJSON *message = add_item(items, "message");
    ucx_json_add_string(message, "role", role);
    cJSON *part = add_item(cJSON_AddArrayToObject(message, "content"),
                           g_str_equal(role, "assistant") ? "output_text" : "input_text");
    cJSON_AddStringToObject(part, "text", text ? text : "");
    return message;
}

static void add_command(cJSON *items, const cJSON *event, guint number, gsize room)
{
    g_autoptr(cJSON) arguments = cJSON_CreateObject();
    ucx_json_add_string(arguments, "cmd", ucx_json_string(event, "command"));
    g_autofree char *id = g_strdup_printf("earlier_%u", number), *text = ucx_json_print(arguments);
    g_autofree char *tail = ucx_text_tail(ucx_json_string(event, "aggregatedOutput"), room);
    g_autofree char *code =
        ucx_json_get(event, "exitCode") ? g_strdup_printf("%d", (int)ucx_json_int(event, "exitCode")) : NULL;
    g_autofree char *pattern = ucx_prompt_sentence(code ? "ran" : "cut_off");
    g_autofree char *output = ucx_text_fill(pattern, "code", code, "output", tail, NULL);
    cJSON *call = add_item(items, "function_call"), *reply = add_item(items, "function_call_output");
    ucx_json_add_string(call, "name", "exec_command");
    ucx_json_add_string(call, "arguments", text);
    ucx_json_add_string(call, "call_id", id);
    ucx_json_add_string(reply, "call_id", id);
    ucx_json_add_string(reply, "output", output);
}

static void add_edit(cJSON *items, const cJSON *event)
{
    g_autoptr(GString) paths = g_string_new(NULL);
    UCX_EACH_JSON (change, ucx_json_get(event, "changes"))
        if (ucx_json_string(change, "path"))
            g_string_append_printf(paths, "%s%s", paths->len ? ", " : "", ucx_json_string(change, "path"));
    g_autofree char *pattern = ucx_prompt_sentence("edited"), *text = ucx_text_fill(pattern, "names", paths->str, NULL);
    add_message(items, "user", text);
}

static gboolean is(const cJSON *event, const char *type)
{
    return g_strcmp0(ucx_json_string(event, "type"), type) == 0;
}

static gsize output_size(const cJSON *event)
{
    const char *output = ucx_json_string(event, "aggregatedOutput");
    return output ? strnlen(output, MAX_OUTPUT) : 0;
}

cJSON *ucx_history_read(const char *dir, const UcxCheckpoint *point, const char *task)
{
    gsize length = 0, later = 0;
    g_autofree char *text = point->to > point->from ? ucx_file_get(dir, UCX_FILE_EVENTS, &length) : NULL;
    g_autoptr(cJSON) events = cJSON_CreateArray(), items = cJSON_CreateArray();
    for (gsize at = point->from, size; at < MIN(length, (gsize)point->to); at += size + 1) {
        cJSON *event = ucx_json_parse(text + at, size = strcspn(text + at, "\n"), NULL);
        later += output_size(event);
        cJSON_AddItemToArray(events, event);
    }
    add_message(items, "user", task);
    guint number = 0;
    gboolean asked = FALSE, worked = FALSE;
    UCX_EACH_JSON (event, events) {
        later -= output_size(event);
        if (is(event, "commandExecution") && ucx_json_string(event, "command"))
            add_command(items, event, ++number, later < ALL_OUTPUT ? MAX_OUTPUT : MAX_OLD_OUTPUT);
        else if (is(event, "fileChange") && g_strcmp0(ucx_json_string(event, "status"), "completed") == 0)
            add_edit(items, event);
        else if (is(event, "agentMessage"))
            ucx_json_add_string(add_message(items, "assistant", ucx_json_string(event, "text")), "phase",
                                ucx_json_string(event, "phase"));
        else if (is(event, "userMessage") && asked)
            add_message(items, "user", ucx_json_string(ucx_json_first(ucx_json_get(event, "content")), "text"));
        asked |= is(event, "userMessage");
        worked |= is(event, "commandExecution") || is(event, "fileChange") || is(event, "agentMessage");
    }
    return worked ? g_steal_pointer(&items) : NULL;
}
