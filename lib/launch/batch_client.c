#include "launch/batch_client.h"

#include "base/child.h"
#include "base/error.h"
#include "base/paths.h"
#include "base/signals.h"
#include "launch/detach.h"
#include "print/results.h"
#include "protocol/order.h"

#include <signal.h>
#include <unistd.h>

struct UcxBatchClient {
    const UcxSettings *settings;
    UcxFrontSpec spec;
    UcxChild *batch;
    UcxResults *output;
    UcxSignals *signals;
    int release; /* of --detach */
    char *dir;
    gboolean ended, refused;
    int code; /* of ucx-batch; -1 while it runs */
};

static void send_order(UcxBatchClient *front, const UcxOrder *order)
{
    g_autoptr(cJSON) json = ucx_order_to_json(order);
    ucx_child_send(front->batch, json);
}

static void on_signal(int number, gpointer data)
{
    send_order(data, &(UcxOrder){.kind = UCX_ORDER_CANCEL, .signal = number});
}

static void on_stdout_broken(const GError *error G_GNUC_UNUSED, gpointer data)
{
    on_signal(SIGPIPE, data);
}

static void on_event(UcxBatchClient *front, const UcxEvent *event)
{
    if (event->event == UCX_EVENT_RUN_STARTED && event->run && !front->dir) {
        front->dir = ucx_path_state("runs", event->run, NULL);
        if (front->release >= 0)
            ucx_detach_release(front->release, front->dir);
    }
    front->refused |= event->event == UCX_EVENT_RUN_STOPPING && event->reason == UCX_REASON_INVALID;
    if (front->spec.on_event)
        front->spec.on_event(event, front->spec.data);
}

static void on_message(const cJSON *message, gpointer data)
{
    UcxBatchClient *front = data;
    g_auto(UcxEvent) event = {0};
    g_auto(UcxResult) result = {0};
    if (ucx_event_read(&event, message)) {
        on_event(front, &event);
    } else if (g_strcmp0(ucx_json_string(message, "kind"), "plan") == 0) {
        ucx_results_plan(front->output, message);
    } else if (ucx_result_read(&result, message) && !front->settings->dry_run) {
        if (front->spec.prints_results && !front->refused)
            ucx_results_result(front->output, &result);
        /* The run's own units, such as its final check, are not the front end's. */
        if (!ucx_json_bool(message, "own"))
            front->spec.on_result(&result, front->spec.data);
    }
}

static void on_batch_exit(int code, gpointer data)
{
    ((UcxBatchClient *)data)->code = code;
}

static void introduce(UcxBatchClient *front, const UcxCli *cli)
{
    g_autoptr(cJSON) flags = ucx_settings_to_json(front->settings, UCX_USE_FLAG, UCX_FROM_FLAG);
    UcxEvent start = {.event = UCX_EVENT_RUN_STARTED,
                      .program = (char *)cli->program->name,
                      .args = cli->argv + 1,
                      .pid = getpid(),
                      .settings = flags};
    g_autoptr(cJSON) json = ucx_event_to_json(&start);
    cJSON *saved = cJSON_AddObjectToObject(json, "saved");
    ucx_json_add_bool(saved, "prints_results", front->spec.prints_results);
    ucx_json_add_bool(saved, "prints_text", front->spec.prints_text);
    ucx_json_set(saved, "input", cJSON_Duplicate(front->spec.input, TRUE));
    ucx_child_send(front->batch, json);
}

UcxBatchClient *ucx_batch_client_start(const UcxCli *cli, const UcxSettings *settings, const UcxFrontSpec *spec,
                                       GError **error)
{
    g_autofree UcxBatchClient *front = g_new(UcxBatchClient, 1);
    *front = (UcxBatchClient){.settings = settings, .spec = *spec, .release = -1, .code = -1};
    if (settings->detach && (front->release = ucx_detach(error)) < 0)
        return NULL;
    g_autofree char *batch = ucx_path_sibling("ucx-batch");
    UcxSpawn spawn = {.argv = (const char *[]){batch, "--serve", NULL}};
    if (!(front->batch = ucx_child_start(&spawn, on_message, on_batch_exit, front, error)))
        return NULL;
    front->output = ucx_results_new(settings, on_stdout_broken, front);
    front->signals = ucx_signals_watch(on_signal, front);
    introduce(front, cli);
    return g_steal_pointer(&front);
}

void ucx_batch_client_unit(UcxBatchClient *front, const cJSON *fields)
{
    g_autoptr(cJSON) message = cJSON_Duplicate(fields, TRUE);
    ucx_json_set(message, "kind", cJSON_CreateString("unit"));
    ucx_child_send(front->batch, message);
}

void ucx_batch_client_event(UcxBatchClient *front, const UcxEvent *event)
{
    g_autoptr(cJSON) json = ucx_event_to_json(event);
    ucx_child_send(front->batch, json);
}

void ucx_batch_client_cancel(UcxBatchClient *front, const char *id)
{
    send_order(front, &(UcxOrder){.kind = UCX_ORDER_CANCEL, .id = (char *)id});
}

void ucx_batch_client_end(UcxBatchClient *front, const UcxEnding *ending)
{
    if (!front->ended)
        send_order(front, &(UcxOrder){.kind = UCX_ORDER_END,
                                      .status = ending->status,
                                      .error = (char *)ending->error,
                                      .value = (cJSON *)ending->value,
                                      .text = (char *)ending->text,
                                      .abandon = ending->abandon});
    front->ended = TRUE;
}

int ucx_batch_client_wait(UcxBatchClient *front, GError **error)
{
    if (front->settings->dry_run && !front->spec.ends_dry_run)
        ucx_batch_client_end(front, &(UcxEnding){0});
    while (front->code < 0)
        g_main_context_iteration(NULL, TRUE);
    ucx_child_stop(front->batch, 0);
    ucx_signals_free(front->signals);
    g_autofree char *dir = front->dir;
    g_auto(UcxRunStatus) tally = {0};
    gboolean ran = dir && !front->settings->dry_run && ucx_status_load(&tally, dir, error);
    gboolean listed = ran && front->spec.prints_results && !front->refused;
    int code = ucx_results_finish(front->output, ran ? dir : NULL, listed ? &tally : NULL) || front->code
                   ? front->code
                   : UCX_EXIT_FAILED;
    if (ran && tally.status == UCX_STATUS_LOST)
        ucx_warn("ucx-batch died; go on with: ucx-job resume %s", tally.run);
    if (ran && !front->spec.prints_results) {
        int printed = ucx_results_replay(dir, front->settings, error);
        code = code ? code : printed;
    }
    g_free(front);
    return code;
}
