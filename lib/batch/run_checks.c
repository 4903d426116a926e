/* The run's own checks: its --verify before any unit is paid for, and its --check after the last landing. */
#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "batch/internal.h"

enum { MAX_OUTPUT_BYTES = 4000 };

typedef void (*OutcomeFunc)(UcxEntry *entry, const UcxResult *result);

/* A unit of the run's settings, less those that are about one task. */
static UcxEntry *own_entry(UcxRun *run, UcxOrderKind kind, const char *id, const char *prompt, const char *command,
                           const char *isolation)
{
    static const char *const cleared[] = {"expect_files", "schema", "thread", "phase", "note", "hidden_verify", NULL};
    g_autoptr(cJSON) fields = cJSON_CreateObject();
    g_autofree char *free_id = ucx_run_free_id(run, id);
    g_autofree char *key = g_strdup_printf("%s %d", id, (int)run->last_n); /* so that it is never reused */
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
    UcxEntry *entry = ucx_entry_from(run, kind, fields, NULL, &error);
    if (entry)
        entry->own = TRUE;
    else
        ucx_run_refuse(run, error->message);
    return entry;
}

static void on_first_outcome(UcxEntry *entry, const UcxResult *result);

static gboolean start_check(UcxRun *run, const char *id, const char *command, gboolean isolated, OutcomeFunc on_outcome)
{
    UcxEntry *entry = own_entry(run, UCX_ORDER_CHECK, id, command, command, isolated ? "worktree" : "none");
    if (entry) {
        entry->on_outcome = on_outcome;
        entry->baseline = on_outcome == on_first_outcome;
        ucx_entry_move(entry, UCX_ENTRY_READY);
    }
    return entry != NULL;
}

static void on_first_outcome(UcxEntry *entry, const UcxResult *result)
{
    UcxRun *run = entry->run;
    run->first_check = UCX_CHECK_OVER;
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
    ucx_run_refuse(run, message);
}

gboolean ucx_run_check_first(UcxRun *run, const UcxEntry *first)
{
    const UcxSettings *settings = run->settings;
    if (run->first_check == UCX_CHECK_DUE && first->inherits_verify) {
        /* A resumed run has passed this once, and has since changed the tree itself. */
        gboolean tried = settings->resume && run->tally.usage.input;
        gboolean several = run->verified > 1 || !run->input_ended;
        run->first_check = UCX_CHECK_OVER;
        if (several && !tried && !settings->allow_red &&
            start_check(run, "first-check", settings->verify, first->isolated, on_first_outcome))
            run->first_check = UCX_CHECK_RUNNING;
    }
    return run->first_check != UCX_CHECK_RUNNING && !run->stop.reason;
}

static const char *last_command(const UcxRun *run)
{
    const UcxSettings *settings = run->settings;
    if (settings->origin[UCX_SET_CHECK] == UCX_FROM_PROJECT)
        return run->edited ? settings->check : NULL;
    if (settings->origin[UCX_SET_CHECK] != UCX_FROM_BUILT_IN)
        return settings->apply || run->edited ? settings->check : NULL;
    return run->landed > 1 && !settings->known_failures ? settings->verify : NULL;
}

static gboolean start_mending(UcxRun *run, const UcxResult *failure)
{
    g_autofree char *output = ucx_file_get(failure->dir, UCX_FILE_VERIFY, NULL);
    g_autofree char *tail = ucx_text_tail(output, MAX_OUTPUT_BYTES);
    g_autofree char *prompt = g_strchomp(
        ucx_text_fill(ucx_embedded_text("batch/fix-check.md"), "command", last_command(run), "output", tail, NULL));
    UcxEntry *entry = own_entry(run, UCX_ORDER_UNIT, "fix-check", prompt, last_command(run), NULL);
    if (entry)
        ucx_entry_let_in(entry);
    return entry != NULL;
}

static void on_last_outcome(UcxEntry *entry, const UcxResult *result)
{
    UcxRun *run = entry->run;
    run->last_check = UCX_CHECK_OVER;
    if (result->status == UCX_STATUS_OK) {
        ucx_run_record(run, (UcxEvent){.event = UCX_EVENT_CHECK_PASSED,
                                       .text = (char *)last_command(run),
                                       .ms = result->ms,
                                       .reason = result->failing ? UCX_REASON_VERIFY : 0});
    } else if (result->reason == UCX_REASON_VERIFY && run->settings->fix_check && !run->mended && !run->stop.reason &&
               start_mending(run, result)) {
        run->mended = TRUE;
        run->last_check = UCX_CHECK_DUE;
    } else {
        run->check_failed = TRUE;
        ucx_entry_announce(entry);
        ucx_run_record_result(entry, result);
    }
}

gboolean ucx_run_isolates_checks(const UcxRun *run)
{
    return !g_str_equal(run->settings->isolation, "none") && ucx_unit_writes(run->settings);
}

gboolean ucx_run_check_last(UcxRun *run)
{
    if (run->last_check == UCX_CHECK_DUE) {
        gboolean due = last_command(run) && !run->stop.status && !run->settings->dry_run;
        /* A check that is run again keeps its name. */
        UcxEntry *earlier = run->mended ? g_hash_table_lookup(run->entries, "check") : NULL;
        if (due && earlier && earlier->own) {
            run->counts[UCX_ENTRY_DONE]--;
            g_queue_remove_all(&run->ready, earlier);
            g_hash_table_remove(run->entries, "check");
        }
        run->last_check =
            due && start_check(run, "check", last_command(run), ucx_run_isolates_checks(run), on_last_outcome)
                ? UCX_CHECK_RUNNING
                : UCX_CHECK_OVER;
    }
    return run->last_check == UCX_CHECK_OVER;
}
