#include "input/task_list.h"

#include "base/error.h"
#include "base/text.h"

#include <limits.h>
#include <string.h>

struct UcxTaskList {
    char *dir;
    UcxInputFunc func;
    gpointer data;
    GRegex *markup, *opens_json, *fragment;
    guint line;
    guint array_line; /* where the array that we are in began; 0 outside one */

    /* The JSON value being gathered. */
    GString *value;
    guint value_line;
    int depth;
    char last; /* its last character that is not white space */
};

UcxTaskList *ucx_task_list_new(const char *dir, UcxInputFunc func, gpointer data)
{
    UcxTaskList *input = g_new(UcxTaskList, 1);
    *input = (UcxTaskList){
        .dir = g_strdup(dir),
        .func = func,
        .data = data,
        /* Nothing, a comment, a code fence, a rule or a ticked item; "#12 fix the crash" is a prompt. */
        .markup =
            g_regex_new("^($|#(?!\\d)|//(\\s|$)|```\\w*$|[-=*_~]{3,}$|\\|[-:| ]+$|[-*+] \\[[xX]\\] )", 0, 0, NULL),
        /* "[auth] fix login", "[ ] a to-do" and "{name} is wrong" are prompts; {prompt: ...} is meant as JSON. */
        .opens_json = g_regex_new("^(\\{\\s*+($|[\"'“]|\\}\\s*$|\\w+\\s*:)|\\[\\s*+($|[{\"]|\\[\\s*[[{\"]|\\]\\s*$))",
                                  0, 0, NULL),
        .fragment = g_regex_new("^([]}][],}\\s]*$|\"\\w+\"\\s*:\\s*[\"[{\\dtfn])", 0, 0, NULL),
        .value = g_string_new(NULL),
    };
    return input;
}

static void problem(UcxTaskList *input, guint line, const char *message)
{
    g_string_truncate(input->value, 0);
    input->depth = 0;
    input->func(NULL, message, line, input->data);
}

static void give_prompt(UcxTaskList *input, const char *prompt, guint line)
{
    g_autoptr(cJSON) fields = cJSON_CreateObject();
    cJSON_AddStringToObject(fields, "prompt", prompt);
    input->func(fields, NULL, line, input->data);
}

static void give_value(UcxTaskList *input)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(cJSON) json = ucx_json_parse(input->value->str, input->value->len, &error);
    g_string_truncate(input->value, 0);
    input->depth = 0;
    if (!json)
        problem(input, input->value_line, error->message);
    else if (cJSON_IsObject(json))
        input->func(json, NULL, input->value_line, input->data);
    else if (cJSON_IsString(json))
        give_prompt(input, json->valuestring, input->value_line);
    else
        problem(input, input->value_line, "a unit is a JSON object or a string");
}

/* Gathers from `p` to the end of the value or of the line, and returns where it stopped. */
static const char *gather(UcxTaskList *input, const char *p)
{
    const char *start = p;
    gboolean in_string = FALSE, whole = FALSE;
    for (; *p && !whole; p++) {
        if (in_string && *p == '\\' && p[1])
            p++;
        else if (*p == '"')
            in_string = !in_string;
        else if (!in_string)
            input->depth += (*p == '{' || *p == '[') - (*p == '}' || *p == ']');
        if (!g_ascii_isspace(*p))
            input->last = *p;
        whole = !in_string && input->depth <= 0;
    }
    g_string_append_len(input->value, start, p - start);
    if (whole || in_string)
        give_value(input);
    else
        g_string_append_c(input->value, '\n');
    return p;
}

static void read_json(UcxTaskList *input, const char *p)
{
    while (*(p += strspn(p, input->value->len ? " \t" : " \t,"))) {
        if (input->value->len) {
            p = gather(input, p);
        } else if (*p == (input->array_line ? ']' : '[')) {
            input->array_line = input->array_line ? 0 : input->line;
            p++;
        } else if (strchr("{[\"", *p)) {
            input->value_line = input->line;
            p = gather(input, p);
        } else {
            g_autofree char *near = ucx_text_line(p, 24), *message = g_strconcat("bad JSON near: ", near, NULL);
            if (*p != '#')
                problem(input, input->line, message);
            return;
        }
    }
}

static void read_plain(UcxTaskList *input, const char *text)
{
    g_autoptr(cJSON) quoted = *text == '"' ? ucx_json_parse(text, -1, NULL) : NULL;
    g_autofree char *path = strlen(text) < PATH_MAX ? g_canonicalize_filename(text, input->dir) : NULL;
    if (path && g_file_test(path, G_FILE_TEST_EXISTS)) {
        g_autofree char *shown = ucx_text_line(text, 120);
        g_autofree char *message = g_strdup_printf(
            "\"%s\" is a path, not a task; to do something to each file, use: ucx-pipeline FILE 'TASK for {item}'",
            shown);
        problem(input, input->line, message);
    } else if (g_regex_match(input->fragment, text, 0, NULL)) {
        problem(input, input->line, "bad JSON: this line belongs to an object that is not open");
    } else {
        give_prompt(input, quoted ? quoted->valuestring : text, input->line);
    }
}

static gboolean can_follow(const UcxTaskList *input, char next)
{
    if (!strchr("{[,:", input->last))
        return strchr("}],:", next) != NULL;
    gboolean wants_name = input->depth == 1 && input->last != ':';
    return !wants_name || next == '"' || next == '}';
}

void ucx_task_list_line(UcxTaskList *input, const char *line, gsize length)
{
    g_autofree char *text = ucx_text_decode(line, length, "", NULL);
    input->line++;
    if (!text) {
        problem(input, input->line, "not UTF-8 text; save it as UTF-8");
        return;
    }
    if (strchr(text, '\n')) {
        input->line--;
        ucx_task_list_text(input, text, strlen(text)); /* its lines end in CR alone */
        return;
    }
    if (g_regex_match(input->markup, g_strstrip(text), 0, NULL))
        return;
    /* A line that cannot go on with the value shows that the value was cut short. */
    if (input->value->len && !can_follow(input, *text))
        give_value(input);
    if (input->value->len || input->array_line || g_regex_match(input->opens_json, text, 0, NULL))
        read_json(input, text);
    else
        read_plain(input, text);
}

void ucx_task_list_text(UcxTaskList *input, const char *bytes, gsize length)
{
    for (const char *end = bytes + length, *next; bytes < end; bytes = next + 1) {
        next = memchr(bytes, '\n', end - bytes);
        next = next ? next : end;
        ucx_task_list_line(input, bytes, next - bytes);
    }
}

void ucx_task_list_end(UcxTaskList *input)
{
    if (input->value->len)
        give_value(input);
    else if (input->array_line)
        problem(input, input->array_line, "bad JSON: this array is never closed");
    g_string_free(input->value, TRUE);
    g_regex_unref(input->markup);
    g_regex_unref(input->opens_json);
    g_regex_unref(input->fragment);
    g_free(input->dir);
    g_free(input);
}

char *ucx_task_list_of_task(const char *task, GError **error)
{
    g_autoptr(cJSON) fields = cJSON_CreateObject();
    g_autofree char *text = ucx_text_decode(task, strlen(task), "the task", error);
    cJSON_AddStringToObject(fields, "prompt", text ? text : "");
    return text ? ucx_json_print(fields) : NULL;
}

gboolean ucx_task_list_is_unit(const char *argument)
{
    return g_regex_match_simple("^\\s*\\{\\s*([\"'}]|\\w+\\s*:)", argument, G_REGEX_RAW, 0);
}

static char *argument_as_line(const char *argument, GError **error)
{
    if (ucx_task_list_is_unit(argument)) {
        g_autofree char *text = ucx_text_decode(argument, strlen(argument), "the unit", error);
        g_autoptr(cJSON) unit = text ? ucx_json_parse(text, -1, error) : NULL;
        return unit ? ucx_json_print(unit) : NULL;
    }
    g_autofree char *shown = ucx_text_line(argument, 120);
    if (g_file_test(argument, G_FILE_TEST_EXISTS) || g_str_equal(argument, "-"))
        ucx_fail(error, UCX_EXIT_USAGE, "\"%s\" is a file; give one file of tasks, or the tasks themselves", shown);
    else if (g_str_is_ascii(argument) && !strpbrk(argument, " \t\n"))
        ucx_fail(error, UCX_EXIT_USAGE, "\"%s\" is one word; put each task in quotes", shown);
    else
        return ucx_task_list_of_task(argument, error);
    return NULL;
}

char *ucx_task_list_of_arguments(char *const *arguments, GError **error)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    for (guint i = 0; arguments[i]; i++) {
        g_autofree char *line = argument_as_line(arguments[i], error);
        if (!line) {
            g_prefix_error(error, "argument:%u: ", i + 1);
            return NULL;
        }
        g_string_append_printf(lines, "%s\n", line);
    }
    return g_strdup(lines->str);
}
