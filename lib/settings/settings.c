#include "settings/settings.h"

#include "base/error.h"
#include "base/paths.h"
#include "base/text.h"
#include "settings/parse.h"
#include "settings/prices.h"

#include <string.h>

const UcxSetting ucx_settings_table[UCX_SETTING_COUNT] = {
#define SETTING(ID, name, type, topic, uses, built_in, argument, help)                                                 \
    {#name, UCX_TYPE_##type, UCX_TOPIC_##topic, uses, built_in, argument, help, offsetof(UcxSettings, name)},
#include "settings/settings.def"
#undef SETTING
};

const UcxAlias ucx_settings_aliases[] = {
    {"cwd", 'C', UCX_SET_CWD, NULL, NULL},
    {"model", 'm', UCX_SET_MODEL, NULL, NULL},
    {"max", 'j', UCX_SET_MAX, NULL, NULL},
    {"concurrency", 0, UCX_SET_MAX, NULL, NULL},
    {"shared", 0, UCX_SET_ISOLATION, "none", NULL},
    {"reasoning_effort", 0, UCX_SET_EFFORT, NULL, NULL},
    {"timeout_ms", 0, UCX_SET_TIMEOUT, NULL, "ms"},
    {"heartbeat_ms", 0, UCX_SET_HEARTBEAT, NULL, "ms"},
    {"resume_from_run_id", 0, UCX_SET_RESUME, NULL, NULL},
    {"plain", 0, UCX_SET_BRIEF, "1", NULL},
    {"json", 0, UCX_SET_BRIEF, "0", NULL},
    {NULL, 0, 0, NULL, NULL},
};

#define AT(type, settings, id) G_STRUCT_MEMBER(type, settings, ucx_settings_table[id].offset)

static gboolean holds_text(UcxSettingId id)
{
    return ucx_settings_table[id].type < UCX_TYPE_LIST;
}

UcxSettings *ucx_settings_new(void)
{
    UcxSettings *settings = g_new0(UcxSettings, 1);
    for (UcxSettingId id = 0; id < UCX_SETTING_COUNT; id++)
        ucx_settings_set(settings, id, NULL, UCX_FROM_BUILT_IN, NULL);
    return settings;
}

UcxSettings *ucx_settings_copy(const UcxSettings *settings)
{
    UcxSettings *copy = g_memdup2(settings, sizeof *settings);
    for (UcxSettingId id = 0; id < UCX_SETTING_COUNT; id++) {
        if (holds_text(id))
            AT(char *, copy, id) = g_strdup(AT(char *, settings, id));
        else if (ucx_settings_table[id].type == UCX_TYPE_LIST)
            AT(GStrv, copy, id) = g_strdupv(AT(GStrv, settings, id));
    }
    return copy;
}

void ucx_settings_free(UcxSettings *settings)
{
    for (UcxSettingId id = 0; id < UCX_SETTING_COUNT; id++) {
        if (holds_text(id))
            g_free(AT(char *, settings, id));
        else if (ucx_settings_table[id].type == UCX_TYPE_LIST)
            g_strfreev(AT(GStrv, settings, id));
    }
    g_free(settings);
}

static char *parse_text(const UcxSetting *setting, const char *text, const char *base, GError **error)
{
    switch (setting->type) {
    case UCX_TYPE_CHOICE:
        return ucx_value_choice(text, setting->argument, error);
    case UCX_TYPE_PATH:
        return ucx_path_real(text, base);
    case UCX_TYPE_SCHEMA:
        return ucx_value_schema(text, base, error);
    default:
        return g_strdup(text);
    }
}

/* Takes `list`. */
static gboolean set_list(UcxSettings *settings, UcxSettingId id, GStrv list, const char *base)
{
    for (GStrv path = id == UCX_SET_IMAGE ? list : NULL; path && *path; path++) {
        g_autofree char *given = *path;
        *path = ucx_path_real(given, base);
    }
    g_strfreev(AT(GStrv, settings, id));
    AT(GStrv, settings, id) = list;
    return TRUE;
}

static gboolean store(UcxSettings *settings, UcxSettingId id, const char *text, const char *base, GError **error)
{
    const UcxSetting *setting = &ucx_settings_table[id];
    gboolean on;
    switch (setting->type) {
    case UCX_TYPE_BOOL:
        return ucx_value_bool(text, &AT(gboolean, settings, id), error);
    case UCX_TYPE_INT:
        return ucx_value_count(text, &AT(gint64, settings, id), error);
    case UCX_TYPE_TIME:
        return ucx_value_time(text, &AT(gint64, settings, id), error);
    case UCX_TYPE_LIST:
        if (id == UCX_SET_EXPECT_FILES && ucx_value_bool(text, &on, NULL))
            text = on ? "1" : "";
        return set_list(settings, id, ucx_value_list(text), base);
    default:
        break;
    }
    char *value = *text ? parse_text(setting, text, base, error) : NULL;
    if (*text && !value)
        return FALSE;
    g_free(AT(char *, settings, id));
    AT(char *, settings, id) = value;
    return TRUE;
}

/* What a setting asks of its value beyond its type. */
static gboolean check(const UcxSettings *settings, UcxSettingId id, GError **error)
{
    switch (id) {
    case UCX_SET_MAX:
        return settings->max > 0 || ucx_fail(error, UCX_EXIT_USAGE, "must be at least 1");
    case UCX_SET_UI_PORT:
        return settings->ui_port <= G_MAXUINT16 || ucx_fail(error, UCX_EXIT_USAGE, "must be at most %d", G_MAXUINT16);
    case UCX_SET_PORTS:
        UCX_EACH_STRING (port, settings->ports)
            if (!g_ascii_string_to_unsigned(port, 10, 1024, G_MAXUINT16, NULL, NULL))
                return ucx_fail(error, UCX_EXIT_USAGE, "expected numbers from 1024 to %d", G_MAXUINT16);
        return TRUE;
    case UCX_SET_PRICES:
        return ucx_prices_check(settings->prices, error);
    default:
        return TRUE;
    }
}

static gboolean set_from(UcxSettings *settings, UcxSettingId id, const char *text, UcxOrigin origin, const char *base,
                         GError **error)
{
    if (text && !g_utf8_validate(text, -1, NULL))
        return ucx_fail(error, UCX_EXIT_USAGE, "not UTF-8 text");
    if (!store(settings, id, text && *text ? text : ucx_settings_table[id].built_in, base, error) ||
        !check(settings, id, error))
        return FALSE;
    settings->origin[id] = origin;
    return TRUE;
}

gboolean ucx_settings_set(UcxSettings *settings, UcxSettingId id, const char *text, UcxOrigin origin, GError **error)
{
    return set_from(settings, id, text, origin, origin == UCX_FROM_UNIT ? settings->cwd : NULL, error);
}

static gboolean all_strings(const cJSON *array)
{
    UCX_EACH_JSON (item, array)
        if (!cJSON_IsString(item))
            return FALSE;
    return cJSON_IsArray(array);
}

static gboolean set_json(UcxSettings *settings, const UcxAlias *as, const cJSON *value, UcxOrigin origin,
                         const char *base, GError **error)
{
    UcxType type = ucx_settings_table[as->id].type;
    if (type == UCX_TYPE_LIST && all_strings(value)) {
        settings->origin[as->id] = origin;
        return set_list(settings, as->id, ucx_json_to_list(value), base);
    }
    if (cJSON_IsNull(value))
        return set_from(settings, as->id, NULL, origin, base, error);
    if (cJSON_IsArray(value) || (cJSON_IsObject(value) && type != UCX_TYPE_SCHEMA) ||
        (cJSON_IsBool(value) && type != UCX_TYPE_BOOL && as->id != UCX_SET_EXPECT_FILES))
        return ucx_fail(error, UCX_EXIT_USAGE, "expected %s",
                        type == UCX_TYPE_LIST   ? "a string or an array of strings"
                        : type == UCX_TYPE_BOOL ? "true or false"
                        : holds_text(as->id)    ? "a string"
                                                : "a number");
    g_autofree char *given = cJSON_IsString(value) ? g_strdup(value->valuestring) : ucx_json_print(value);
    g_autofree char *text = g_strconcat(given, *given ? as->after : NULL, NULL);
    return set_from(settings, as->id, text, origin, base, error);
}

static gboolean find_spelling(const char *name, UcxUse uses, UcxAlias *found, GError **error)
{
    int id = ucx_setting_find(name, uses);
    if (id >= 0) {
        *found = (UcxAlias){.id = id};
        return TRUE;
    }
    for (const UcxAlias *alias = ucx_settings_aliases; alias->name; alias++) {
        if (!alias->before && g_str_equal(alias->name, name) && ucx_settings_table[alias->id].uses & uses) {
            *found = *alias;
            return TRUE;
        }
    }
    const char *names[UCX_SETTING_COUNT + 1] = {NULL}, **next = names;
    for (id = 0; id < UCX_SETTING_COUNT; id++)
        if (ucx_settings_table[id].uses & uses)
            *next++ = ucx_settings_table[id].name;
    g_autofree char *hint = ucx_text_suggest(name, names, "");
    g_autofree char *shown = ucx_text_line(name, 80);
    return ucx_fail(error, UCX_EXIT_USAGE, "unknown field \"%s\"%s", shown, hint);
}

gboolean ucx_settings_apply(UcxSettings *settings, const cJSON *object, UcxUse uses, UcxOrigin origin, GError **error)
{
    g_autofree char *base = origin == UCX_FROM_UNIT ? g_strdup(settings->cwd) : NULL;
    UCX_EACH_JSON (member, object) {
        UcxAlias as = {0};
        if (!member->string)
            return ucx_fail(error, UCX_EXIT_USAGE, "expected a JSON object");
        if (g_str_equal(member->string, "kind"))
            continue;
        if (!find_spelling(member->string, uses, &as, error))
            return FALSE;
        if (!set_json(settings, &as, member, origin, base, error)) {
            g_autofree char *flag = ucx_setting_flag(member->string);
            if (origin == UCX_FROM_FLAG)
                g_prefix_error(error, "--%s: ", flag);
            else
                g_prefix_error(error, "field \"%s\": ", member->string);
            return FALSE;
        }
    }
    return TRUE;
}

cJSON *ucx_settings_value(const UcxSettings *settings, UcxSettingId id)
{
    switch (ucx_settings_table[id].type) {
    case UCX_TYPE_BOOL:
        return cJSON_CreateBool(AT(gboolean, settings, id));
    case UCX_TYPE_INT:
        return cJSON_CreateNumber((double)AT(gint64, settings, id));
    case UCX_TYPE_TIME:
        return cJSON_CreateNumber((double)AT(gint64, settings, id) / 1000);
    case UCX_TYPE_LIST:
        return ucx_json_from_list(AT(GStrv, settings, id));
    default:
        return cJSON_CreateString(AT(char *, settings, id) ? AT(char *, settings, id) : "");
    }
}

char *ucx_settings_text(const UcxSettings *settings, UcxSettingId id)
{
    if (ucx_settings_table[id].type == UCX_TYPE_LIST)
        return AT(GStrv, settings, id) ? g_strjoinv(",", AT(GStrv, settings, id)) : g_strdup("");
    g_autoptr(cJSON) value = ucx_settings_value(settings, id);
    return cJSON_IsString(value) ? g_strdup(value->valuestring) : ucx_json_print(value);
}

cJSON *ucx_settings_to_json(const UcxSettings *settings, UcxUse uses, UcxOrigin least)
{
    cJSON *object = cJSON_CreateObject();
    for (UcxSettingId id = 0; id < UCX_SETTING_COUNT; id++)
        if (ucx_settings_table[id].uses & uses && settings->origin[id] >= least)
            cJSON_AddItemToObject(object, ucx_settings_table[id].name, ucx_settings_value(settings, id));
    return object;
}

int ucx_setting_find(const char *name, UcxUse uses)
{
    for (int id = 0; id < UCX_SETTING_COUNT; id++)
        if (ucx_settings_table[id].uses & uses && g_str_equal(ucx_settings_table[id].name, name))
            return id;
    return -1;
}

char *ucx_setting_flag(const char *name)
{
    return g_strdelimit(g_strdup(name), "_", '-');
}

char *ucx_setting_variable(UcxSettingId id)
{
    g_autofree char *upper = g_ascii_strup(ucx_settings_table[id].name, -1);
    return g_strconcat(ucx_settings_table[id].uses & UCX_USE_SHORT ? "UCX_" : "ULTRACODEX_", upper, NULL);
}

const char *ucx_origin_name(UcxOrigin origin)
{
    static const char *const names[] = {"built-in",    "saved default", "project", "environment",
                                        "resumed run", "flag",          "unit"};
    return names[origin];
}
