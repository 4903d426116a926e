#include "flow/review_call.h"

#include "base/config.h"
#include "base/error.h"
#include "base/paths.h"
#include "base/text.h"
#include "base/value.h"
#include "flow/driver.h"
#include "flow/excerpt.h"
#include "flow/finding.h"
#include "flow/review.h"
#include "run/output.h"

#include <stdio.h>

enum {
    DEFAULT_PART_BYTES = 100000,
    MIN_PART_BYTES = 1000,
    MAX_PART_BYTES = 800000, /* with its longest line and our words, a part still fits one prompt */
    NOTES_SHOWN = 5,
    DROPPED_SHOWN = 10,
};

typedef struct {
    char *base, *commit, *focus, *level, *ref_policy, *part_bytes;
    GStrv paths; /* absolute */
    gboolean quick, sarif;
} Request;

static const UcxMember request_members[] = {
    UCX_MEMBER(Request, base, TEXT),
    UCX_MEMBER(Request, commit, TEXT),
    UCX_MEMBER(Request, focus, TEXT),
    UCX_MEMBER(Request, level, TEXT),
    {"ref-policy", UCX_MEMBER_TEXT, offsetof(Request, ref_policy), NULL},
    {"part-bytes", UCX_MEMBER_TEXT, offsetof(Request, part_bytes), NULL},
    UCX_MEMBER(Request, paths, LIST),
    UCX_MEMBER(Request, quick, BOOL),
    UCX_MEMBER(Request, sarif, BOOL),
    UCX_MEMBERS_END,
};

typedef struct {
    Request request;
    UcxSettings *settings;
    UcxEvidence *evidence;
    UcxReviewSpec spec;
} Call;

static void clear_call(Call *call)
{
    ucx_record_clear(request_members, &call->request);
    g_clear_pointer(&call->settings, ucx_settings_free);
    g_clear_pointer(&call->evidence, ucx_evidence_free);
    g_strfreev(call->spec.parts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Call, clear_call)

static gboolean read_request(Call *call, const cJSON *options, GError **error)
{
    g_autoptr(cJSON) merged =
        call->settings->resume ? ucx_launch_saved_input(call->settings, error) : cJSON_CreateObject();
    if (!merged)
        return FALSE;
    if (call->settings->brief)
        ucx_json_set(merged, "sarif", NULL);
    if (ucx_json_get(options, "base") || ucx_json_get(options, "commit")) {
        ucx_json_set(merged, "base", NULL);
        ucx_json_set(merged, "commit", NULL);
    }
    UCX_EACH_JSON (option, options)
        ucx_json_set(merged, option->string, cJSON_Duplicate(option, TRUE));
    ucx_dispatch_default(merged, "level", "xhigh");
    Request *request = &call->request;
    ucx_record_read(request_members, request, merged);
    for (char **path = request->paths; path && *path; path++) {
        g_autofree char *given = *path;
        *path = ucx_path_real(given, call->settings->cwd);
    }
    if (request->base && request->commit)
        return ucx_fail(error, UCX_EXIT_USAGE, "give --base or --commit, not both");
    return !request->quick || !request->sarif ||
           ucx_fail(error, UCX_EXIT_USAGE, "--quick gives text, which cannot be put into SARIF; use --level high");
}

static gboolean gather(Call *call, GError **error)
{
    Request *request = &call->request;
    gint64 part_bytes = DEFAULT_PART_BYTES;
    if (request->part_bytes && (!ucx_value_count(request->part_bytes, &part_bytes, NULL) ||
                                part_bytes < MIN_PART_BYTES || part_bytes > MAX_PART_BYTES))
        return ucx_fail(error, UCX_EXIT_USAGE, "--part-bytes: expected a number from %d to %d", MIN_PART_BYTES,
                        MAX_PART_BYTES);
    call->evidence = ucx_evidence_gather(call->settings->cwd, request->base, request->commit, error);
    if (!call->evidence || (request->paths && !ucx_evidence_narrow(call->evidence, request->paths, error)))
        return FALSE;
    /* HEAD may have moved by the time that the run is resumed. */
    g_free(request->commit);
    request->commit = g_strdup(call->evidence->to);
    call->spec = (UcxReviewSpec){.evidence = call->evidence,
                                 .parts = ucx_excerpt_parts(call->evidence, part_bytes),
                                 .level = request->level,
                                 .focus = request->focus,
                                 .lenient = g_strcmp0(request->ref_policy, "lenient") == 0,
                                 .own_effort = call->settings->effort != NULL};
    return TRUE;
}

/* "a.png (binary), b.lock (generated) and 3 more" */
static char *name_dropped(const GPtrArray *dropped)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < MIN(dropped->len, DROPPED_SHOWN); i++) {
        const UcxChange *change = dropped->pdata[i];
        g_string_append_printf(text, "%s%s (%s)", i ? ", " : "", change->path, change->rule);
    }
    if (dropped->len > DROPPED_SHOWN)
        g_string_append_printf(text, " and %u more", dropped->len - DROPPED_SHOWN);
    return ucx_text_line(text->str, G_MAXINT);
}

static gboolean check_some(const Call *call, GError **error)
{
    if (call->evidence->files->len > 0)
        return TRUE;
    g_autofree char *dropped = name_dropped(call->evidence->dropped);
    if (*dropped)
        return ucx_fail(error, UCX_EXIT_USAGE, "nothing to review: every changed file was dropped: %s", dropped);
    const Request *request = &call->request;
    return ucx_fail(error, UCX_EXIT_USAGE, "nothing to review: no file has changed%s",
                    request->paths                     ? " under those paths"
                    : request->base || request->commit ? ""
                                                       : "; for committed work, use --base REF or --commit SHA");
}

static void print_changes(const GPtrArray *changes)
{
    for (guint i = 0; i < changes->len; i++) {
        const UcxChange *change = changes->pdata[i];
        g_autofree char *path = ucx_text_line(change->path, G_MAXINT);
        if (change->rule)
            printf("dropped %s (%s)\n", path, change->rule);
        else
            printf("%s %s +%" G_GINT64_FORMAT " -%" G_GINT64_FORMAT "\n", change->status, path, change->added,
                   change->removed);
    }
}

static void print_evidence(const Call *call)
{
    if (ucx_output_is_brief(call->settings)) {
        print_changes(call->evidence->files);
        print_changes(call->evidence->dropped);
        return;
    }
    g_autoptr(cJSON) record = ucx_record_new("evidence"), report = ucx_evidence_report(call->evidence);
    ucx_json_add_int(record, "parts", g_strv_length(call->spec.parts));
    UCX_EACH_JSON (member, report)
        cJSON_AddItemReferenceToObject(record, member->string, (cJSON *)member);
    ucx_json_print_line(record);
}

/* The files that were reviewed are counted, and those that were not are named. */
static cJSON *new_value(const Call *call)
{
    cJSON *value = cJSON_CreateObject(), *report = ucx_evidence_report(call->evidence);
    ucx_json_set(report, "files", cJSON_CreateNumber(call->evidence->files->len));
    cJSON_AddItemToObject(value, "evidence", report);
    return value;
}

static const char *outcome_name(const UcxReviewOutcome *outcome)
{
    return outcome->error ? "inconclusive" : outcome->findings->len ? "findings" : "clean";
}

static cJSON *value_of(const Call *call, const UcxReviewOutcome *outcome)
{
    cJSON *value = new_value(call);
    ucx_json_add_string(value, "outcome", outcome_name(outcome));
    ucx_json_add_string(value, "summary", outcome->summary);
    cJSON *findings = cJSON_AddArrayToObject(value, "findings");
    for (guint i = 0; i < outcome->findings->len; i++)
        cJSON_AddItemToArray(findings,
                             ucx_record_write(ucx_finding_members, outcome->findings->pdata[i], cJSON_CreateObject()));
    if (*outcome->degraded)
        cJSON_AddItemToObject(value, "degraded", ucx_json_from_list(outcome->degraded));
    ucx_json_add_string(value, "level", call->spec.level);
    cJSON_AddItemToObject(value, "lenses", ucx_json_from_list(outcome->lenses));
    ucx_json_add_int(value, "candidates", outcome->candidates);
    ucx_json_add_int(value, "refuted", outcome->refuted);
    return value;
}

static char *brief_of(const UcxReviewOutcome *outcome, const char *unreviewed)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < outcome->findings->len; i++) {
        g_autofree char *line = ucx_finding_line(outcome->findings->pdata[i]);
        g_string_append_printf(text, "%s\n", line);
    }
    g_string_append_printf(text, "%s: %u reported, %" G_GINT64_FORMAT " refuted\n", outcome_name(outcome),
                           outcome->findings->len, outcome->refuted);
    guint notes = g_strv_length(outcome->degraded);
    for (guint i = 0; i < MIN(notes, NOTES_SHOWN); i++) {
        g_autofree char *note = ucx_text_line(outcome->degraded[i], 300);
        g_string_append_printf(text, "degraded: %s\n", note);
    }
    if (notes > NOTES_SHOWN)
        g_string_append_printf(text, "degraded: and %u more\n", notes - NOTES_SHOWN);
    if (unreviewed)
        g_string_append_printf(text, "%s\n", unreviewed);
    return g_string_free(text, FALSE);
}

static char *sarif_of(const UcxReviewOutcome *outcome, const char *unreviewed)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)outcome->degraded);
    g_strv_builder_add_many(builder, unreviewed, NULL);
    g_auto(GStrv) notes = g_strv_builder_end(builder);
    g_autoptr(cJSON) log = ucx_findings_sarif(outcome->findings, outcome->error, notes);
    g_autofree char *line = ucx_json_print(log);
    return g_strconcat(line, "\n", NULL);
}

static char *unreviewed_of(const Call *call)
{
    g_autofree char *dropped = name_dropped(call->evidence->dropped);
    return *dropped ? g_strconcat("not reviewed: ", dropped, NULL) : NULL;
}

static void end_review(const UcxReviewOutcome *outcome, gpointer data)
{
    const UcxDriver *driver = data;
    const Call *call = driver->data;
    g_autoptr(cJSON) value = value_of(call, outcome);
    g_autofree char *unreviewed = unreviewed_of(call);
    g_autofree char *text = call->request.sarif ? sarif_of(outcome, unreviewed) : brief_of(outcome, unreviewed);
    if (call->request.sarif && outcome->error)
        ucx_warn("inconclusive: %s", outcome->error);
    ucx_front_end(driver->front, &(UcxEnding){.status = outcome->error ? UCX_STATUS_FAILED : UCX_STATUS_OK,
                                              .error = outcome->error,
                                              .value = value,
                                              .text = text,
                                              .abandon = TRUE});
}

static void begin_review(UcxDriver *driver)
{
    ucx_review_run(&((Call *)driver->data)->spec, driver->dispatch, end_review, driver);
}

static void end_quick(const UcxResult *result, const cJSON *answer, gpointer data)
{
    const UcxDriver *driver = data;
    g_autoptr(cJSON) value = new_value(driver->data);
    g_autofree char *error = answer ? NULL : ucx_dispatch_failure(result);
    g_autofree char *text = answer ? ucx_text_printable(answer->valuestring) : NULL;
    ucx_json_add_string(value, answer ? "review" : "outcome", answer ? answer->valuestring : "inconclusive");
    ucx_front_end(driver->front, &(UcxEnding){.error = error, .value = value, .text = text});
}

/* Codex's own targets take no further instructions. */
static void begin_quick(UcxDriver *driver)
{
    const Call *call = driver->data;
    const Request *request = &call->request;
    g_autofree char *target = ucx_review_target(call->evidence);
    g_autofree char *listed = request->paths ? g_strjoinv("\n", request->paths) : NULL;
    g_autofree char *paths = listed ? g_strdup_printf("Keep to what is under:\n%s\n", listed) : NULL;
    g_autofree char *prompt = ucx_text_fill(ucx_config_text("review/quick.md"), "target", target, "paths", paths,
                                            "focus", request->focus, NULL);
    g_autofree char *kind = request->focus || paths ? g_strdup("prompt")
                            : request->commit       ? g_strconcat("commit:", request->commit, NULL)
                            : request->base         ? g_strconcat("base:", request->base, NULL)
                                                    : g_strdup("uncommitted");
    g_autoptr(cJSON) unit = ucx_dispatch_unit(NULL, "", "review", prompt);
    g_autofree char *hash = ucx_evidence_hash(call->evidence);
    ucx_json_set(unit, "key", cJSON_CreateString(hash)); /* as the prompt has no diff */
    ucx_json_add_string(unit, "label", "review");
    ucx_json_add_string(unit, "sandbox", "read-only");
    ucx_json_add_string(unit, "review", kind);
    ucx_dispatch_send(driver->dispatch, unit, end_quick, driver);
}

static gboolean check_size(const Call *call, GError **error)
{
    return call->request.quick ||
           ucx_dispatch_check_room(call->settings, ucx_review_size(&call->spec),
                                   "unless you name the paths to review, finding alone can take", error);
}

int ucx_review_call(const UcxCli *cli, const cJSON *options, GError **error)
{
    /* Saved defaults that are meant for the units that edit. */
    static const UcxSettingId unwanted[] = {UCX_SET_VERIFY, UCX_SET_CHECK,   UCX_SET_EXPECT_FILES, UCX_SET_SCHEMA,
                                            UCX_SET_ONLY,   UCX_SET_PROTECT, UCX_SET_ISOLATION,    UCX_SET_REPLY};
    g_auto(Call) call = {.settings = ucx_launch_settings(cli->flags, NULL, error)};
    if (!call.settings || !read_request(&call, options, error) || !gather(&call, error))
        return UCX_EXIT_USAGE;
    gboolean only_evidence = ucx_json_bool(options, "validate");
    if (only_evidence)
        print_evidence(&call);
    if (!check_some(&call, error) || (!only_evidence && !check_size(&call, error)))
        return UCX_EXIT_USAGE;
    if (only_evidence)
        return UCX_EXIT_OK;
    for (gsize i = 0; i < G_N_ELEMENTS(unwanted); i++)
        ucx_settings_set(call.settings, unwanted[i], NULL, UCX_FROM_FLAG, NULL);
    g_autoptr(cJSON) input = ucx_record_write(request_members, &call.request, cJSON_CreateObject());
    UcxDriverSpec spec = {.input = input,
                          .prints_text = call.request.sarif,
                          .begin = call.request.quick ? begin_quick : begin_review,
                          .data = &call};
    return ucx_driver_run(cli, call.settings, &spec, error);
}
