#include "batch/front_end.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "batch/admit.h"
#include "batch/entry.h"
#include "batch/lifetime.h"
#include "batch/run_checks.h"
#include "batch/states.h"
#include "batch/stop.h"
#include "launch/detach.h"
#include "store/runs.h"

#include <unistd.h>

typedef struct {
    UcxLifetime *life;
    char **args;
    const cJSON *flags;
    GError *error; /* that kept the run from beginning */
} Serving;

static void take_event(UcxRun *run, const UcxEvent *event)
{
    if (event->event == UCX_EVENT_PHASE_STARTED) {
        g_autofree char *phase = event->phase ? ucx_text_line(event->phase, UCX_MAX_PHASE) : NULL;
        ucx_events_start_phase(run->events, phase);
    } else if (event->event == UCX_EVENT_LOG || event->event == UCX_EVENT_RUN_PLANNED ||
               event->event == UCX_EVENT_PHASE_PLANNED) {
        ucx_events_record(
            run->events,
            (UcxEvent){.event = event->event, .phase = event->phase, .text = event->text, .units = event->units});
    }
}

static void take_check(UcxRun *run, const cJSON *json)
{
    g_autoptr(cJSON) fields = cJSON_Duplicate(json, TRUE);
    const char *given = ucx_json_string(json, "verify"), *command = given ? given : run->settings->verify;
    if (command) {
        ucx_json_set(fields, "prompt", cJSON_CreateString(command));
        ucx_json_set(fields, "isolation", cJSON_CreateString(ucx_run_checks_isolation(run)));
        ucx_json_set(fields, "prove", cJSON_CreateFalse());
        ucx_json_set(fields, "hidden_verify", cJSON_CreateNull());
    }
    UcxEntry *entry = ucx_admit_line(run, UCX_ORDER_CHECK, command ? fields : NULL, "a check needs \"verify\"", NULL);
    if (entry)
        ucx_states_let_in(entry);
}

static void take_landing(UcxRun *run, const cJSON *json)
{
    const char *id = ucx_json_string(json, "unit");
    UcxEntry *unit = ucx_entry_find(run, id);
    const char *name = ucx_json_string(json, "id");
    UcxEntry *entry = ucx_entry_new(run, UCX_ORDER_LAND, name && *name && ucx_unit_id_is_valid(name) ? name : "land");
    entry->n = unit ? unit->n : ++run->input.last_n;
    entry->after = unit ? g_slist_append(NULL, unit) : NULL;
    entry->writes = TRUE;
    entry->checks = unit && unit->checks ? g_ref_string_acquire(unit->checks) : NULL;
    run->landing_due = TRUE;
    if (unit) {
        ucx_states_let_in(entry);
    } else {
        ucx_entry_announce(entry);
        ucx_states_give_up(entry, UCX_STATUS_FAILED, UCX_REASON_INVALID,
                           "a landing needs \"unit\", the id of an earlier unit");
    }
}

static void take_end(UcxRun *run, UcxOrder *order)
{
    run->input.ending = *order;
    *order = (UcxOrder){0};
    run->input.ended = TRUE;
    g_autoptr(GList) entries = run->input.ending.abandon ? g_hash_table_get_values(run->entries.by_id) : NULL;
    for (GList *link = entries; link; link = link->next)
        ucx_states_cancel(link->data, UCX_REASON_DEPENDENCY, "the work that it was part of has ended");
}

static void take_line(UcxRun *run, const cJSON *json)
{
    g_auto(UcxEvent) event = {0};
    g_auto(UcxOrder) order = {0};
    UcxEntry *entry;
    if (ucx_order_read(&order, json) && ucx_control_obey(run, &order))
        return;
    if (ucx_event_read(&event, json)) {
        take_event(run, &event);
    } else if (run->input.ended) {
        return;
    } else if (order.kind == UCX_ORDER_END) {
        take_end(run, &order);
    } else if (order.kind == UCX_ORDER_CHECK) {
        take_check(run, json);
    } else if (order.kind == UCX_ORDER_LAND) {
        take_landing(run, json);
    } else if ((entry = ucx_admit_line(
                    run, UCX_ORDER_UNIT, order.kind == UCX_ORDER_UNIT ? json : NULL,
                    "expected a JSON line whose kind is unit, cancel, steer, check, land, event or end", NULL))) {
        if (!entry->reused)
            ucx_file_add_line(run->dir, UCX_RUN_ASKED, entry->fields);
        ucx_states_let_in(entry);
    }
}

static void on_parent_gone(const GError *error, gpointer data)
{
    UcxRun *run = data;
    if (run->input.ending.kind && !error)
        return;
    run->input.ended = TRUE;
    ucx_stop_broken(run, UCX_REASON_SIGNAL, "the program that started the run died");
    ucx_worker_pipe_drop(run->worker);
}

static gboolean keep_front_input(const UcxRun *run, const cJSON *saved, GError **error)
{
    g_autofree char *text = saved ? ucx_json_print(saved) : NULL;
    g_autofree char *value = g_build_filename(run->dir, UCX_RUN_VALUE, NULL),
                    *shown = g_build_filename(run->dir, UCX_RUN_TEXT, NULL);
    return ucx_dir_remove(value, error) && ucx_dir_remove(shown, error) &&
           (!text || ucx_file_put(run->dir, UCX_RUN_INPUT, text, -1, UCX_WRITE_DURABLE, error));
}

static gboolean begin(Serving *serving, const cJSON *first)
{
    UcxLifetime *life = serving->life;
    UcxRun *run = &life->run;
    GError **error = &serving->error;
    g_auto(UcxEvent) start = {0};
    ucx_event_read(&start, first);
    const char *program = start.program ? start.program : "ucx-batch";
    g_autoptr(cJSON) flags = cJSON_Duplicate(serving->flags, TRUE);
    UCX_EACH_JSON (flag, cJSON_IsObject(start.settings) ? start.settings : NULL)
        ucx_json_set(flags, flag->string, cJSON_Duplicate(flag, TRUE));
    if (!ucx_lifetime_open(life, program, flags, error) || !keep_front_input(run, ucx_json_get(first, "saved"), error))
        return FALSE;
    run->up = ucx_writer_new(STDOUT_FILENO, on_parent_gone, run);
    if (!ucx_lifetime_begin(life, program, start.program ? start.args : serving->args, start.pid ? start.pid : getpid(),
                            error))
        return FALSE;
    if (run->settings->detach)
        ucx_detach_stderr(run->dir);
    ucx_supervisor_start(&life->supervisor);
    return TRUE;
}

static void on_line(const char *line, gsize length, gpointer data)
{
    Serving *serving = data;
    g_autoptr(cJSON) json = ucx_json_parse(line, length, NULL);
    if (!serving->error && line[strspn(line, " \t\r")] && (serving->life->began || begin(serving, json)))
        take_line(&serving->life->run, json);
}

static void on_end(const GError *error, gpointer data)
{
    Serving *serving = data;
    if (serving->life->began)
        on_parent_gone(error, &serving->life->run);
    else if (!serving->error)
        ucx_fail(&serving->error, UCX_EXIT_USAGE, "--serve got no input");
}

int ucx_front_end_serve(char **args, const cJSON *flags, GError **error)
{
    g_auto(UcxLifetime) life = UCX_LIFETIME_INIT;
    Serving serving = {.life = &life, .args = args, .flags = flags};
    UcxReader *reader = ucx_reader_new(STDIN_FILENO, on_line, on_end, &serving);
    while (!life.began && !serving.error)
        g_main_context_iteration(NULL, TRUE);
    int code = serving.error ? UCX_EXIT_USAGE : ucx_lifetime_see_through(&life);
    ucx_reader_free(reader);
    if (life.run.up) {
        ucx_writer_flush(life.run.up, code > UCX_EXIT_SIGNAL ? 100 : -1);
        ucx_writer_free(life.run.up);
    }
    if (serving.error)
        g_propagate_error(error, serving.error);
    return code;
}
