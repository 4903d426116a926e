#include "codex/command.h"

#include "base/file.h"
#include "base/timer.h"

#include <fcntl.h>

enum { KEPT_IN_MEMORY = 64 << 10, KEPT_ON_DISK = 8 << 20, STOP_RETRY_MS = 100 };

struct UcxCommand {
    UcxRpc *server;
    char *id;
    UcxView *view;
    int log;
    GString *tail;
    gsize size, logged;
    UcxTimer *limit;
    guint timer;
    gboolean timed_out;
    UcxCommandFunc on_end;
    gpointer data;
};

static void on_output(const char *bytes, gsize length, gpointer data)
{
    UcxCommand *command = data;
    command->size += length;
    if (command->logged < KEPT_ON_DISK && ucx_file_write_all(command->log, bytes, length))
        command->logged += length;
    g_string_append_len(command->tail, bytes, length);
    if (command->tail->len > 2 * KEPT_IN_MEMORY)
        g_string_erase(command->tail, 0, command->tail->len - KEPT_IN_MEMORY);
}

static void on_delta(const char *method G_GNUC_UNUSED, const cJSON *params, gpointer data)
{
    const char *encoded = ucx_json_string(params, "deltaBase64");
    gsize length = 0;
    g_autofree char *bytes = encoded ? (char *)g_base64_decode(encoded, &length) : NULL;
    if (length)
        on_output(bytes, length, data);
}

static void finish_log(UcxCommand *command)
{
    gsize rest = command->size - command->logged, kept = MIN(rest, command->tail->len);
    g_autoptr(GString) end = g_string_new(NULL);
    if (rest > kept)
        g_string_printf(end, "\n[%zu bytes left out]\n", rest - kept);
    g_string_append_len(end, command->tail->str + command->tail->len - kept, kept);
    ucx_file_write_all(command->log, end->str, end->len);
    ucx_fd_clear(&command->log);
}

static void on_done(int code, const char *refusal, gpointer data)
{
    g_autofree UcxCommand *command = data;
    ucx_rpc_forget(command->server, command);
    g_clear_handle_id(&command->timer, g_source_remove);
    g_clear_pointer(&command->limit, ucx_timer_free);
    finish_log(command);
    g_autofree char *tail = g_utf8_make_valid(command->tail->str, command->tail->len);
    g_string_free(command->tail, TRUE);
    g_free(command->id);
    command->on_end(&(UcxCommandEnd){code, command->timed_out, refusal, tail}, command->data);
}

static void on_reply(const cJSON *result, const char *refusal, gpointer data)
{
    on_done(cJSON_IsNumber(ucx_json_get(result, "exitCode")) ? (int)ucx_json_int(result, "exitCode") : -1, refusal,
            data);
}

/* Asks until it is done: the server knows no process that it is still starting. */
static gboolean terminate(gpointer data)
{
    UcxCommand *command = data;
    ucx_rpc_call(command->server, "command/exec/terminate", ucx_params("processId", command->id), NULL, NULL);
    return G_SOURCE_CONTINUE;
}

void ucx_command_stop(UcxCommand *command)
{
    g_clear_handle_id(&command->timer, g_source_remove);
    if (command->view) {
        ucx_view_stop(command->view);
        return;
    }
    command->timer = g_timeout_add(STOP_RETRY_MS, terminate, command);
    terminate(command);
}

static void on_timeout(gpointer data)
{
    ((UcxCommand *)data)->timed_out = TRUE;
    ucx_command_stop(data);
}

static void run_in_view(UcxCommand *command, const UcxPlace *place, UcxMounts *mounts, const char *text)
{
    g_auto(GStrv) argv = ucx_params_shell(text), environment = ucx_params_environment(place, NULL);
    UcxViewSpec spec = ucx_params_view(place, mounts, (const char *const *)argv, environment);
    spec.on_output = on_output;
    spec.on_end = on_done;
    spec.data = command;
    command->view = ucx_view_start(&spec);
}

UcxCommand *ucx_command_run(const UcxPlace *place, UcxMounts *mounts, const char *text, gint64 timeout_ms,
                            const char *log, UcxCommandFunc on_end, gpointer data)
{
    UcxCommand *command = g_new(UcxCommand, 1);
    *command = (UcxCommand){
        .server = place->session->server,
        .id = g_uuid_string_random(),
        .log = open(log, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600),
        .tail = g_string_new(NULL),
        .limit = ucx_timer_new(timeout_ms, on_timeout, command),
        .on_end = on_end,
        .data = data,
    };
    if (mounts) {
        run_in_view(command, place, mounts, text);
        return command;
    }
    cJSON *params = ucx_params_command(place, text);
    ucx_json_add_string(params, "processId", command->id);
    ucx_json_add_bool(params, "streamStdoutStderr", TRUE);
    ucx_json_add_bool(params, "disableOutputCap", TRUE);
    ucx_json_add_bool(params, "disableTimeout", TRUE);
    ucx_rpc_listen(command->server, command->id, on_delta, NULL, command);
    ucx_rpc_call(command->server, "command/exec", params, on_reply, command);
    return command;
}
