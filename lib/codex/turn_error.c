#include "codex/turn_error.h"

#include "base/text.h"

#include <string.h>

void ucx_fault_clear(UcxFault *fault)
{
    g_free(fault->message);
    *fault = (UcxFault){0};
}

static int number(const GMatchInfo *match, int group)
{
    g_autofree char *digits = g_match_info_fetch(match, group);
    return (int)g_ascii_strtoll(digits, NULL, 10);
}

/* Codex says "try again at 9:18 AM" for today, else "at Jan 3rd, 2027 9:18 AM", in local time without seconds. */
static gint64 reset_time(const char *message, GDateTime *now)
{
    static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    g_autoptr(GRegex) regex =
        g_regex_new("again at (?:(\\w{3}) (\\d\\d?)\\w*, (\\d{4}) )?(\\d\\d?):(\\d\\d) ([AP])M", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, message, 0, &match))
        return 0;
    int year, month, day;
    g_date_time_get_ymd(now, &year, &month, &day);
    g_autofree char *name = g_match_info_fetch(match, 1), *half = g_match_info_fetch(match, 6);
    if (*name && strstr(months, name)) {
        month = (int)(strstr(months, name) - months) / 3 + 1;
        day = number(match, 2);
        year = number(match, 3);
    }
    g_autoptr(GDateTime) time = g_date_time_new(g_date_time_get_timezone(now), year, month, day,
                                                number(match, 4) % 12 + (*half == 'P' ? 12 : 0), number(match, 5), 59);
    return time ? g_date_time_to_unix(time) : 0;
}

static UcxReason reason_of(const char *code, gint64 status, const char *message)
{
    if (g_str_equal(code, "usageLimitExceeded") || g_str_has_suffix(code, "SpendLimitExceeded"))
        return UCX_REASON_QUOTA;
    if (g_str_equal(code, "unauthorized") || status == 401 || g_str_has_prefix(message, "Missing environment variable"))
        return UCX_REASON_AUTH;
    if (g_str_equal(code, "rateLimitExceeded") || g_str_equal(code, "serverOverloaded") ||
        g_str_equal(code, "policyCapacityUnavailable") || status == 429)
        return UCX_REASON_RATE_LIMIT;
    if (g_str_equal(code, "modelNotFound") || status == 404 ||
        g_regex_match_simple("model_not_found|not have access to (the )?model|"
                             "\\bmodel\\b.{0,80}(is not supported when|does not exist|retired|deprecated)",
                             message, G_REGEX_CASELESS, 0))
        return UCX_REASON_MODEL;
    return UCX_REASON_CODEX;
}

/* Codex has a code for it only if it comes in a stream; other providers refuse the request. */
static gboolean overflows(const char *code, const char *message)
{
    return g_str_equal(code, "contextWindowExceeded") ||
           g_regex_match_simple("context_length_exceeded|(maximum|exceed\\w*)\\b.{0,40}\\bcontext (length|size|window)",
                                message, G_REGEX_CASELESS, 0);
}

void ucx_turn_error_read(UcxFault *fault, const cJSON *error, GDateTime *now)
{
    static char *const passing[] = {
        "internalServerError",
        "flexUnavailable",
        "httpConnectionFailed",
        "responseStreamDisconnected",
        "responseStreamConnectionFailed",
        NULL,
    };
    /* The code is a string, or an object whose one key is the code. */
    const cJSON *info = ucx_json_get(error, "codexErrorInfo"), *detail = cJSON_IsObject(info) ? info->child : NULL;
    const char *code = detail ? detail->string : cJSON_IsString(info) ? info->valuestring : "";
    const char *given = ucx_json_string(error, "message"), *message = given ? given : "the turn failed";
    gint64 status = ucx_json_int(detail, "httpStatusCode");
    fault->reason = reason_of(code, status, message);
    fault->beyond_model =
        fault->reason == UCX_REASON_MODEL || (fault->reason == UCX_REASON_CODEX && overflows(code, message));
    fault->passing = fault->reason == UCX_REASON_CODEX && !fault->beyond_model && status / 100 != 4 &&
                     (ucx_list_has(passing, code) || g_str_has_prefix(message, "stream disconnected"));
    fault->resets_at = fault->reason == UCX_REASON_QUOTA ? reset_time(message, now) : 0;
    /* A refused request's message is the service's raw body. */
    g_autoptr(cJSON) body = ucx_json_parse(message, -1, NULL);
    const char *inner = body ? ucx_json_string(ucx_json_get(body, "error"), "message") : NULL;
    fault->message = g_strdup(inner                             ? inner
                              : ucx_json_string(body, "detail") ? ucx_json_string(body, "detail")
                                                                : message);
}
