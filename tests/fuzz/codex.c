/* What Codex sends during a turn and a check, a message on each line. One with no method answers our last request.
 * The linker puts the __wrap_ functions in place of the server's process. */
#include "base/paths.h"
#include "codex/command.h"
#include "codex/thread.h"
#include "fuzz.h"

struct UcxChild {
    UcxMessageFunc on_message;
    gpointer data;
    gint64 last_request;
};
static UcxChild server;

__typeof__(ucx_child_start) __wrap_ucx_child_start;
__typeof__(ucx_child_send) __wrap_ucx_child_send;
__typeof__(ucx_child_stop) __wrap_ucx_child_stop;

UcxChild *__wrap_ucx_child_start(const UcxSpawn *spawn G_GNUC_UNUSED, UcxMessageFunc on_message,
                                 UcxExitFunc on_exit G_GNUC_UNUSED, gpointer data, GError **error G_GNUC_UNUSED)
{
    server = (UcxChild){on_message, data, 0};
    return &server;
}

void __wrap_ucx_child_send(UcxChild *child, const cJSON *message)
{
    if (ucx_json_get(message, "method"))
        child->last_request = ucx_json_int(message, "id");
}

void __wrap_ucx_child_stop(UcxChild *child G_GNUC_UNUSED, int grace_ms G_GNUC_UNUSED)
{
}

typedef struct {
    UcxPlace place;
    const char *log;
    gboolean turn_ended, checking;
} Trial;

static void on_usage(const UcxUsage *usage G_GNUC_UNUSED, gpointer data G_GNUC_UNUSED)
{
}

static void on_item(const cJSON *item, gpointer data G_GNUC_UNUSED)
{
    fuzz_assert_prints(item);
}

static void on_checked(const UcxCommandEnd *end, gpointer data)
{
    g_assert_true(end->refusal || g_utf8_validate(end->tail, -1, NULL));
    ((Trial *)data)->checking = FALSE;
}

static void on_end(const UcxTurnEnd *end, gpointer data)
{
    Trial *trial = data;
    g_assert_false(trial->turn_ended);
    g_assert_true(!end->fault || end->fault->message);
    trial->turn_ended = trial->checking = TRUE;
    ucx_command_run(&trial->place, NULL, "true", 0, trial->log, on_checked, trial);
}

static void deliver(UcxSession *session, const char *line)
{
    g_autoptr(cJSON) message = ucx_json_parse(line, -1, NULL);
    if (!cJSON_IsObject(message))
        return;
    const cJSON *result = ucx_json_get(message, "result");
    g_auto(UcxChoice) choice = {0};
    ucx_codex_config_free(ucx_codex_config_new(ucx_json_get(result, "config")));
    ucx_catalog_add(session->catalog, ucx_json_get(result, "data"));
    ucx_catalog_choose(session->catalog, &(UcxWish){.model = "standard", .effort = "minimal"}, &choice, NULL);
    if (!ucx_json_get(message, "method"))
        ucx_json_set(message, "id", cJSON_CreateNumber(server.last_request));
    server.on_message(message, server.data);
}

void fuzz(char *text, gsize length G_GNUC_UNUSED)
{
    g_autofree char *cache = ucx_path_state("cache", NULL), *log = ucx_path_state("log", NULL);
    g_autoptr(UcxSettings) unit = ucx_settings_new();
    ucx_settings_set(unit, UCX_SET_WORKSPACE, "copy", UCX_FROM_SAVED, NULL);
    g_autoptr(UcxSession) session =
        ucx_session_start(&(UcxSessionSpec){.granted = unit, .root = cache, .cache = cache}, NULL);
    session->config = ucx_codex_config_new(NULL);
    session->approval = "never";
    session->probed = TRUE;
    Trial trial = {{.session = session, .unit = unit, .cwd = "/", .environment = session->environment}, .log = log};
    UcxChoice choice = {.model = "model"};
    UcxThread *thread = ucx_thread_new(&(UcxThreadSpec){.place = &trial.place,
                                                        .choice = &choice,
                                                        .on_usage = on_usage,
                                                        .on_item = on_item,
                                                        .on_end = on_end,
                                                        .data = &trial});
    ucx_thread_turn(thread, "task", NULL);
    for (char *line = text, *rest; *line; line = rest) {
        rest = fuzz_split(line);
        deliver(session, line);
    }
    if (trial.checking)
        deliver(session, "{}");
    ucx_thread_free(thread);
}
