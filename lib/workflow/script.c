#include "workflow/script.h"

#include "base/error.h"
#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "rights/inputs.h"
#include "workflow/engine.h"

#include <stdio.h>
#include <string.h>

enum { MAX_DESCRIPTION = 200 };

static const char *const scope_names[] = {"given", "project", "user", "built-in"};

static char *name_of(const char *file)
{
    static const char *const endings[] = {".js", ".mjs", ".workflow", NULL};
    char *name = g_path_get_basename(file);
    UCX_EACH_STRING (ending, endings)
        if (g_str_has_suffix(name, ending))
            name[strlen(name) - strlen(ending)] = '\0';
    return name;
}

static char *too_long(const char *file)
{
    return g_strdup_printf("%s: longer than the limit of %d MiB; pass data with --args-file", file,
                           UCX_MAX_SCRIPT_BYTES >> 20);
}

UcxScript *ucx_script_new(const char *file, const char *source, UcxScope scope)
{
    UcxScript *script = g_new(UcxScript, 1);
    *script = (UcxScript){.name = name_of(file), .file = g_strdup(file), .source = g_strdup(source), .scope = scope};
    if (strlen(source) > UCX_MAX_SCRIPT_BYTES)
        script->fault = too_long(file);
    return script;
}

UcxScript *ucx_script_read(const char *path, UcxScope scope)
{
    g_autoptr(GError) error = NULL;
    gboolean is_stdin = g_str_equal(path, "-"), fits = is_stdin || ucx_file_size("", path) <= UCX_MAX_SCRIPT_BYTES;
    g_autofree char *source = fits ? ucx_input_read(path, NULL, &error) : NULL;
    UcxScript *script = ucx_script_new(is_stdin ? "stdin" : path, source ? source : "", scope);
    if (!source)
        script->fault = error ? g_strdup(error->message) : too_long(path);
    return script;
}

void ucx_script_free(UcxScript *script)
{
    g_free(script->name);
    g_free(script->file);
    g_free(script->source);
    cJSON_Delete(script->meta);
    g_free(script->fault);
    g_free(script);
}

cJSON *ucx_script_to_json(const UcxScript *script)
{
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "name", script->name);
    cJSON_AddStringToObject(json, "file", script->file);
    cJSON_AddStringToObject(json, "source", script->source);
    return json;
}

static void take_inspection(UcxScript *script, const char *line)
{
    g_autoptr(cJSON) message = ucx_json_parse(line, -1, NULL), data = ucx_engine_data(message, NULL);
    script->meta = cJSON_Duplicate(ucx_json_get(data, "meta"), TRUE);
    if (!script->fault)
        script->fault = g_strdup(ucx_json_string(data, "error"));
}

/* Returns how many it got through: the script that an engine dies on is the last. */
static guint inspect_some(UcxScript **scripts, guint count)
{
    g_autoptr(GString) input = g_string_new(NULL);
    for (guint i = 0; i < count; i++) {
        g_autoptr(cJSON) order = ucx_script_to_json(scripts[i]);
        cJSON_AddStringToObject(order, "op", "inspect");
        if (scripts[i]->fault)
            ucx_json_set(order, "source", cJSON_CreateString(""));
        g_autofree char *line = ucx_json_print(order);
        g_string_append_printf(input, "%s\n", line);
    }
    g_auto(UcxCapture) capture = {0};
    g_autoptr(GError) error = NULL;
    ucx_engine_run(input, &capture, &error);
    g_auto(GStrv) lines = g_strsplit(capture.out->str, "\n", -1);
    guint done = 0;
    for (; done < count && lines[done] && *lines[done]; done++)
        take_inspection(scripts[done], lines[done]);
    if (done < count && !scripts[done]->fault)
        scripts[done]->fault = error ? g_strdup(error->message) : ucx_engine_death(capture.code, scripts[done]->file);
    return MIN(done + 1, count);
}

void ucx_script_inspect(UcxScript **scripts, guint count)
{
    for (guint done = 0; done < count;)
        done += inspect_some(scripts + done, count - done);
}

gboolean ucx_script_usable(const UcxScript *script, GError **error)
{
    return !script->fault || ucx_fail(error, UCX_EXIT_USAGE, "%s", script->fault);
}

void ucx_script_describe(const UcxScript *script, gboolean brief)
{
    const char *description = ucx_json_string(script->meta, "description");
    if (brief) {
        const char *said = script->fault ? script->fault : description;
        g_autofree char *name = ucx_text_line(script->name, MAX_DESCRIPTION);
        g_autofree char *text = ucx_text_line(said ? said : "", MAX_DESCRIPTION);
        printf("%-16s %-8s  %s\n", name, script->scope ? scope_names[script->scope] : "valid", text);
        return;
    }
    g_autoptr(cJSON) record = ucx_record_new("workflow");
    ucx_json_add_string(record, "name", script->name);
    ucx_json_add_string(record, "scope", scope_names[script->scope]);
    ucx_json_add_string(record, "file", script->file);
    ucx_json_set(record, "meta", cJSON_Duplicate(script->meta, TRUE));
    ucx_json_add_string(record, "error", script->fault);
    ucx_json_print_line(record);
}
