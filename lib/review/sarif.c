#include "review/sarif.h"

#include "base/text.h"
#include "review/finding.h"

static cJSON *add_object(cJSON *array)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    return object;
}

static cJSON *add_message(cJSON *array, const char *level, const char *text)
{
    cJSON *entry = add_object(array);
    cJSON_AddStringToObject(entry, "level", level);
    cJSON_AddStringToObject(cJSON_AddObjectToObject(entry, "message"), "text", text);
    return entry;
}

static void add_result(cJSON *results, const UcxFinding *finding)
{
    static const char *const levels[] = {"none", "error", "error", "warning", "note"};
    g_autofree char *text =
        g_strjoin("\n\n", finding->summary ? finding->summary : "", finding->failure_scenario, NULL);
    cJSON *result = add_message(results, levels[finding->severity], text);
    cJSON_AddStringToObject(result, "ruleId", finding->lens);
    cJSON *place = cJSON_AddObjectToObject(add_object(cJSON_AddArrayToObject(result, "locations")), "physicalLocation");
    cJSON *artifact = cJSON_AddObjectToObject(place, "artifactLocation");
    g_autofree char *uri = g_uri_escape_string(finding->file, "/", FALSE);
    cJSON_AddStringToObject(artifact, "uri", uri);
    cJSON_AddStringToObject(artifact, "uriBaseId", "%SRCROOT%");
    ucx_json_add_int(cJSON_AddObjectToObject(place, "region"), "startLine", finding->line);
    UcxFinding rest = {.severity = finding->severity,
                       .verdict = finding->verdict,
                       .evidence = finding->evidence,
                       .duplicates = finding->duplicates};
    ucx_record_write(ucx_finding_members, &rest, cJSON_AddObjectToObject(result, "properties"));
}

cJSON *ucx_sarif_log(const GPtrArray *findings, const char *error, GStrv notes)
{
    cJSON *log = cJSON_CreateObject();
    cJSON_AddStringToObject(log, "$schema", "https://json.schemastore.org/sarif-2.1.0.json");
    cJSON_AddStringToObject(log, "version", "2.1.0");
    cJSON *run = add_object(cJSON_AddArrayToObject(log, "runs"));
    cJSON *driver = cJSON_AddObjectToObject(cJSON_AddObjectToObject(run, "tool"), "driver");
    cJSON_AddStringToObject(driver, "name", "ucx-review");
    cJSON_AddStringToObject(driver, "version", UCX_VERSION);
    cJSON *invocation = add_object(cJSON_AddArrayToObject(run, "invocations"));
    cJSON_AddBoolToObject(invocation, "executionSuccessful", !error);
    cJSON *notifications = cJSON_AddArrayToObject(invocation, "toolExecutionNotifications");
    if (error)
        add_message(notifications, "error", error);
    UCX_EACH_STRING (note, notes)
        add_message(notifications, "warning", note);
    cJSON *results = cJSON_AddArrayToObject(run, "results");
    for (guint i = 0; i < findings->len; i++)
        add_result(results, findings->pdata[i]);
    return log;
}
