#include "batch/run_checks.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "batch/admit.h"
#include "batch/entry.h"
#include "batch/entry_result.h"
#include "batch/states.h"
#include "batch/stop.h"

enum { MAX_OUTPUT_BYTES = 4000 };

/* A unit of the run's settings, less those that are about one task. */
static UcxEntry *own_entry(UcxRun *run, UcxOrderKind kind, const char *id, const char *prompt, const char *command,
                           const char *isolation)
{
    static const char *const cleared[] = {"expect_files", "schema", "thread", "phase", "note", "hidden_verify", NULL};
    g_autoptr(cJSON) fields = cJSON_CreateObject();
    g_autofree char *free_id = ucx_entry_free_id(run, id);
    g_autofree char *key = g_strdup_printf("%s %d", id, (int)run->input.last_n); /* so that it is never reused */
    for (const char *const *name = cleared; *name; name++)
        cJSON_AddNullToObject(fields, *name);
    cJSON_AddFalseToObject(fields, "prove");
    ucx_json_add_string(fields, "id", free_id);
    ucx_json_add_string(fields, "label", command);
    ucx_json_add_string(fields, "key", key);
    ucx_json_add_string(fields, "prompt", prompt);
    ucx_json_add_string(fields, "verify", command);
    ucx_json_add_string(fields, "isolation", isolation);
    g_autoptr(GError) error = NULL;
    UcxEntry *entry = ucx_admit(run, kind, fields, NULL, &error);
    if (entry)
        entry->own = TRUE;
    else
        ucx_stop_refused(run, error->message);
    return entry;
}

static void start_check(UcxRunChecks *checks, UcxEntry *entry, UcxEntryFunc on_outcome)
{
    entry->on_outcome = on_outcome;
    entry->data = checks;
    ucx_states_let_in(entry);
}

static void on_first_outcome(UcxEntry *entry, const UcxResult *result, gpointer data)
{
    UcxRun *run = entry->run;
    ((UcxRunChecks *)data)->first = UCX_CHECK_OVER;
    if (result->status == UCX_STATUS_OK || run->stop.reason)
        return;
    g_autofree char *names = result->withheld ? g_strjoinv(", ", result->withheld) : NULL;
    g_autofree char *withheld =
        names ? g_strconcat("; withheld from it (see readable, pass_env and your deny rules): ", names, NULL)
              : g_strdup("");
    g_autofree char *tests = result->failing ? g_strjoinv(", ", result->failing) : NULL;
    g_autofree char *way_out =
        tests ? g_strconcat(
                    "failing: ", tests,
                    "; --known-failures lets those that fail go on failing, and --allow-red has each unit mend them",
                    NULL)
              : g_strconcat(run->settings->known_failures
                                ? "its failures cannot all be named, so --known-failures is of no use; "
                                : "",
                            "--allow-red runs anyway", NULL);
    g_autofree char *message = result->reason != UCX_REASON_VERIFY
                                   ? g_strdup(result->error)
                                   : g_strdup_printf("--verify fails before any work is done (%s): %s%s; see %s/%s",
                                                     way_out, result->error, withheld, result->dir, UCX_FILE_VERIFY);
    ucx_stop_refused(run, message);
}

gboolean ucx_run_checks_first(UcxRunChecks *checks, const UcxEntry *first)
{
    UcxRun *run = checks->run;
    const UcxSettings *settings = run->settings;
    if (checks->first == UCX_CHECK_DUE && first->inherits_verify) {
        /* A resumed run has passed this once, and has since changed the tree itself. */
        gboolean tried = settings->resume && run->status.usage.input;
        gboolean several = run->input.verified > 1 || !run->input.ended;
        UcxEntry *entry = several && !tried && !settings->allow_red
                              ? own_entry(run, UCX_ORDER_CHECK, "first-check", settings->verify, settings->verify,
                                          first->isolated ? "worktree" : "none")
                              : NULL;
        checks->first = entry ? UCX_CHECK_RUNNING : UCX_CHECK_OVER;
        if (entry) {
            entry->baseline = TRUE;
            start_check(checks, entry, on_first_outcome);
        }
    }
    return checks->first != UCX_CHECK_RUNNING && !run->stop.reason;
}

static const char *last_command(const UcxRun *run)
{
    const UcxSettings *settings = run->settings;
    if (settings->origin[UCX_SET_CHECK] == UCX_FROM_PROJECT)
        return run->done.edited ? settings->check : NULL;
    if (settings->origin[UCX_SET_CHECK] != UCX_FROM_BUILT_IN)
        return settings->apply || run->done.edited ? settings->check : NULL;
    return run->done.landed > 1 && !settings->known_failures ? settings->verify : NULL;
}

static gboolean start_mending(UcxRun *run, const UcxResult *failure)
{
    g_autofree char *output = ucx_file_get(failure->dir, UCX_FILE_VERIFY, NULL);
    g_autofree char *tail = ucx_text_tail(output, MAX_OUTPUT_BYTES);
    g_autofree char *prompt = g_strchomp(
        ucx_text_fill(ucx_embedded_text("batch/fix-check.md"), "command", last_command(run), "output", tail, NULL));
    UcxEntry *entry = own_entry(run, UCX_ORDER_UNIT, "fix-check", prompt, last_command(run), NULL);
    if (entry)
        ucx_states_let_in(entry);
    return entry != NULL;
}

static void on_last_outcome(UcxEntry *entry, const UcxResult *result, gpointer data)
{
    UcxRunChecks *checks = data;
    UcxRun *run = entry->run;
    checks->last = UCX_CHECK_OVER;
    if (result->status == UCX_STATUS_OK) {
        ucx_events_record(run->events, (UcxEvent){.event = UCX_EVENT_CHECK_PASSED,
                                                  .text = (char *)last_command(run),
                                                  .ms = result->ms,
                                                  .reason = result->failing ? UCX_REASON_VERIFY : 0});
    } else if (result->reason == UCX_REASON_VERIFY && run->settings->fix_check && !checks->mended &&
               !run->stop.reason && start_mending(run, result)) {
        checks->mended = TRUE;
        checks->last = UCX_CHECK_DUE;
    } else {
        checks->failed = TRUE;
        ucx_entry_announce(entry);
        ucx_entry_result_publish(entry, result);
    }
}

const char *ucx_run_checks_isolation(const UcxRun *run)
{
    return !g_str_equal(run->settings->isolation, "none") && ucx_unit_writes(run->settings) ? "worktree" : "none";
}

gboolean ucx_run_checks_last(UcxRunChecks *checks)
{
    UcxRun *run = checks->run;
    if (checks->last == UCX_CHECK_DUE) {
        const char *command = run->stop.status || run->settings->dry_run ? NULL : last_command(run);
        /* A check that is run again keeps its name. */
        UcxEntry *earlier = checks->mended ? ucx_entry_find(run, "check") : NULL;
        if (command && earlier && earlier->own)
            ucx_states_forget(earlier);
        UcxEntry *entry =
            command ? own_entry(run, UCX_ORDER_CHECK, "check", command, command, ucx_run_checks_isolation(run)) : NULL;
        checks->last = entry ? UCX_CHECK_RUNNING : UCX_CHECK_OVER;
        if (entry)
            start_check(checks, entry, on_last_outcome);
    }
    return checks->last == UCX_CHECK_OVER;
}
