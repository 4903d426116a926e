#include "review/command.h"

#include "base/embedded.h"
#include "base/error.h"
#include "base/paths.h"
#include "base/text.h"
#include "launch/driver.h"
#include "print/results.h"
#include "review/excerpt.h"
#include "review/output.h"
#include "settings/parse.h"

enum {
    DEFAULT_PART_BYTES = 100000,
    MIN_PART_BYTES = 1000,
    MAX_PART_BYTES = 800000, /* with its longest line and our words, a part still fits one prompt */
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

static gboolean check_some(const Call *call, GError **error)
{
    if (call->evidence->files->len > 0)
        return TRUE;
    g_autofree char *dropped = ucx_review_dropped(call->evidence);
    if (*dropped)
        return ucx_fail(error, UCX_EXIT_USAGE, "nothing to review: every changed file was dropped: %s", dropped);
    const Request *request = &call->request;
    return ucx_fail(error, UCX_EXIT_USAGE, "nothing to review: no file has changed%s",
                    request->paths                     ? " under those paths"
                    : request->base || request->commit ? ""
                                                       : "; for committed work, use --base REF or --commit SHA");
}

static void end_review(const UcxReviewOutcome *outcome, gpointer data)
{
    const UcxDriver *driver = data;
    const Call *call = driver->data;
    g_autoptr(cJSON) value = ucx_review_value(&call->spec, outcome);
    g_autofree char *text = ucx_review_text(&call->spec, outcome, call->request.sarif);
    if (call->request.sarif && outcome->error)
        ucx_warn("inconclusive: %s", outcome->error);
    ucx_batch_client_end(driver->front, &(UcxEnding){.status = outcome->error ? UCX_STATUS_FAILED : UCX_STATUS_OK,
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
    g_autoptr(cJSON) value = ucx_review_new_value(&((const Call *)driver->data)->spec);
    g_autofree char *error = answer ? NULL : ucx_dispatch_failure(result);
    g_autofree char *text = answer ? ucx_text_printable(answer->valuestring) : NULL;
    ucx_json_add_string(value, answer ? "review" : "outcome", answer ? answer->valuestring : "inconclusive");
    ucx_batch_client_end(driver->front, &(UcxEnding){.error = error, .value = value, .text = text});
}

/* Codex's own targets take no further instructions. */
static void begin_quick(UcxDriver *driver)
{
    const Call *call = driver->data;
    const Request *request = &call->request;
    g_autofree char *target = ucx_review_target(call->evidence);
    g_autofree char *listed = request->paths ? g_strjoinv("\n", request->paths) : NULL;
    g_autofree char *paths = listed ? g_strdup_printf("Keep to what is under:\n%s\n", listed) : NULL;
    g_autofree char *prompt = ucx_text_fill(ucx_embedded_text("review/quick.md"), "target", target, "paths", paths,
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
        ucx_review_print_evidence(&call.spec, ucx_results_is_brief(call.settings));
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
