#include "job/command.h"

#include "base/child.h"
#include "base/error.h"
#include "base/paths.h"
#include "base/text.h"
#include "job/files.h"
#include "job/gc.h"
#include "job/status.h"
#include "job/watch.h"
#include "print/results.h"
#include "rights/claude_writing.h"
#include "settings/parse.h"
#include "store/runs.h"
#include "store/status.h"

#include <stdio.h>
#include <string.h>

enum { DEFAULT_LIMIT = 20 };

/* One call of a verb. */
typedef struct {
    const UcxCli *cli;
    UcxSettings *settings;
    gboolean brief;
    const char *dir; /* of its run */
    char **args;     /* after the run */
    gint64 timeout_ms, tail, limit;
} Call;

static int do_list(const Call *call, GError **error G_GNUC_UNUSED)
{
    ucx_job_list(MIN(call->limit, G_MAXUINT), call->brief);
    return UCX_EXIT_OK;
}

static int do_status(const Call *call, GError **error)
{
    ucx_job_status(call->dir, call->brief, error);
    return UCX_EXIT_OK;
}

static int do_result(const Call *call, GError **error)
{
    gboolean alive = ucx_runs_alive(call->dir);
    int code = ucx_results_replay(call->dir, call->settings, error);
    if (alive && !*error)
        return ucx_fail(error, UCX_EXIT_TIMEOUT, "the run is not over; see: ucx-job wait --result %s",
                        ucx_runs_id(call->dir));
    return code;
}

static int do_answers(const Call *call, GError **error)
{
    return ucx_settings_set(call->settings, UCX_SET_ANSWERS, "1", UCX_FROM_FLAG, error) ? do_result(call, error)
                                                                                        : FALSE;
}

static int do_wait(const Call *call, GError **error)
{
    ucx_job_wait(call->dir, call->timeout_ms);
    gboolean wants_result = ucx_cli_switch(call->cli, "result") || call->settings->answers || call->settings->full;
    if (wants_result && !ucx_runs_alive(call->dir))
        return ucx_results_replay(call->dir, call->settings, error);
    return ucx_job_status(call->dir, call->brief, error);
}

static int do_logs(const Call *call, GError **error)
{
    const char *names = ucx_cli_value(call->cli, "event");
    g_auto(GStrv) events = names ? ucx_value_list(names) : NULL;
    ucx_job_logs(call->dir, &(UcxLogs){events, call->tail, ucx_cli_switch(call->cli, "follow"), call->brief}, error);
    return UCX_EXIT_OK;
}

static int do_show(const Call *call, GError **error)
{
    if (!call->args[0])
        return ucx_cli_usage(call->cli);
    ucx_job_show(call->dir, call->args[0], call->args[1] ? call->args[1] : "answer", error);
    return UCX_EXIT_OK;
}

static int do_cancel(const Call *call, GError **error)
{
    gboolean wait = ucx_cli_switch(call->cli, "wait");
    return ucx_job_cancel(call->dir, call->args[0], wait, call->timeout_ms, error) ? do_status(call, error) : FALSE;
}

static int do_steer(const Call *call, GError **error)
{
    if (!call->args[0] || !call->args[1])
        return ucx_cli_usage(call->cli);
    ucx_job_steer(call->dir, call->args[0], call->args[1], error);
    return UCX_EXIT_OK;
}

static int do_resume(const Call *call, GError **error)
{
    g_auto(UcxRunStatus) tally = {0};
    if (!ucx_status_load(&tally, call->dir, error))
        return FALSE;
    if (!tally.program || !g_str_has_prefix(tally.program, "ucx-") || strchr(tally.program, '/'))
        return ucx_fail(error, UCX_EXIT_USAGE, "run %s ended before it recorded its input; start it again", tally.run);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, tally.program, "--resume", tally.run, NULL);
    UCX_EACH_JSON (flag, call->cli->flags) {
        g_autofree char *name = ucx_setting_flag(flag->string);
        g_autofree char *word = g_strconcat("--", name, "=", flag->valuestring, NULL);
        g_strv_builder_add(words, word);
    }
    g_auto(GStrv) argv = g_strv_builder_end(words);
    if (!freopen("/dev/null", "r", stdin)) /* it is not for the run */
        return ucx_fail_errno(error, "/dev/null");
    return ucx_child_become((const char *const *)argv, error);
}

static int do_archive(const Call *call, GError **error)
{
    const char *output = ucx_cli_value(call->cli, "output");
    g_autofree char *name = g_strconcat(ucx_runs_id(call->dir), ".tar.gz", NULL);
    g_autofree char *path = ucx_path_real(output ? output : name, NULL);
    if (!ucx_claude_check_writing("archiving", error))
        return FALSE;
    if (!ucx_job_archive(call->dir, path, error))
        return FALSE;
    g_autoptr(cJSON) record = ucx_record_new("archive");
    ucx_json_add_string(record, "run", ucx_runs_id(call->dir));
    ucx_json_add_string(record, "path", path);
    if (call->brief)
        puts(path);
    else
        ucx_json_print_line(record);
    return UCX_EXIT_OK;
}

static int do_gc(const Call *call, GError **error)
{
    UcxPruned pruned = {0};
    if (!call->dir)
        ucx_gc(call->settings, &pruned, error);
    else if (!ucx_gc_run(call->dir, call->settings, ucx_cli_switch(call->cli, "force"), &pruned, error))
        return FALSE;
    ucx_pruned_print(&pruned, call->settings->dry_run, call->brief);
    return UCX_EXIT_OK;
}

typedef enum { RUN_NONE, RUN_IF_NAMED, RUN_OR_NEWEST } Needs;

typedef struct {
    const char *name;
    int (*act)(const Call *call, GError **error);
    Needs needs;
    guint most_args; /* after the run */
    const char *own; /* the options that it takes, each between spaces */
} Verb;

static const Verb verbs[] = {
    {"list", do_list, RUN_NONE, 0, " limit "},
    {"jobs", do_list, RUN_NONE, 0, " limit "},
    {"status", do_status, RUN_OR_NEWEST, 0, " workflow-id "},
    {"wait", do_wait, RUN_OR_NEWEST, 0, " workflow-id result timeout timeout-ms "},
    {"logs", do_logs, RUN_OR_NEWEST, 0, " workflow-id event tail follow "},
    {"result", do_result, RUN_OR_NEWEST, 0, " workflow-id "},
    {"answers", do_answers, RUN_OR_NEWEST, 0, " workflow-id "},
    {"show", do_show, RUN_OR_NEWEST, 2, " workflow-id "},
    {"cancel", do_cancel, RUN_OR_NEWEST, 1, " workflow-id wait timeout timeout-ms "},
    {"steer", do_steer, RUN_OR_NEWEST, 2, " workflow-id "},
    {"resume", do_resume, RUN_OR_NEWEST, 0, " workflow-id "},
    {"archive", do_archive, RUN_OR_NEWEST, 0, " workflow-id output "},
    {"export", do_archive, RUN_OR_NEWEST, 0, " workflow-id output "},
    {"gc", do_gc, RUN_IF_NAMED, 0, " workflow-id keep-age keep-bytes dry-run force "},
};

static const Verb *find_verb(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(verbs) + 1] = {NULL};
    for (gsize i = 0; i < G_N_ELEMENTS(verbs); i++)
        if (g_str_equal(names[i] = verbs[i].name, name))
            return &verbs[i];
    g_autofree char *hint = ucx_text_suggest(name, names, "");
    ucx_fail(error, UCX_EXIT_USAGE, "unknown verb \"%s\"%s", name, *hint ? hint : " (see --help)");
    return NULL;
}

static gboolean read_option(Call *call, const char *name, const char *value, GError **error)
{
    if (g_str_equal(name, "timeout"))
        return ucx_value_time(value, &call->timeout_ms, error);
    if (g_str_equal(name, "timeout-ms"))
        return ucx_value_count(value, &call->timeout_ms, error);
    if (g_str_equal(name, "tail") || g_str_equal(name, "limit"))
        return ucx_value_count(value, *name == 't' ? &call->tail : &call->limit, error);
    if (g_str_has_prefix(name, "keep-"))
        return ucx_settings_set(call->settings, g_str_equal(name, "keep-age") ? UCX_SET_KEEP_AGE : UCX_SET_KEEP_BYTES,
                                value, UCX_FROM_FLAG, error);
    if (g_str_equal(name, "dry-run"))
        call->settings->dry_run = ucx_cli_switch(call->cli, name);
    return TRUE;
}

static gboolean read_options(Call *call, const Verb *verb, GError **error)
{
    UCX_EACH_JSON (option, call->cli->own) {
        g_autofree char *word = g_strdup_printf(" %s ", option->string);
        if (!strstr(verb->own, word))
            return ucx_fail(error, UCX_EXIT_USAGE, "%s does not take --%s", verb->name, option->string);
        if (!read_option(call, option->string, option->valuestring, error)) {
            g_prefix_error(error, "--%s: ", option->string);
            return FALSE;
        }
    }
    return TRUE;
}

/* `show UNIT`, `show UNIT PART` and `steer UNIT TEXT` leave the run out. */
static gboolean starts_with_run(const Verb *verb, char **args)
{
    if (verb->act == do_show)
        return args[0] && args[1] && (args[2] || !g_strv_contains(ucx_job_parts, args[1]));
    if (verb->act == do_steer)
        return args[0] && args[1] && args[2];
    return args[0] && verb->needs != RUN_NONE;
}

int ucx_job_call(const UcxCli *cli, GError **error)
{
    if (!cli->count)
        return ucx_cli_usage(cli);
    const Verb *verb = find_verb(cli->args[0], error);
    g_autoptr(UcxSettings) settings = verb ? ucx_cli_settings(cli, error) : NULL;
    Call call = {.cli = cli, .settings = settings, .args = cli->args + 1, .tail = -1, .limit = DEFAULT_LIMIT};
    if (!settings || !read_options(&call, verb, error))
        return FALSE;
    const char *named = ucx_cli_value(cli, "workflow-id");
    if (!named && starts_with_run(verb, call.args))
        named = *call.args++;
    if (g_strv_length(call.args) > verb->most_args)
        return ucx_cli_usage(cli);
    g_autofree char *dir = named || verb->needs == RUN_OR_NEWEST ? ucx_runs_find(named, error) : NULL;
    call.dir = dir;
    call.brief = ucx_results_is_brief(settings);
    return *error ? FALSE : verb->act(&call, error);
}
