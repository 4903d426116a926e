#include "base/record.h"

#include "base/text.h"

#define AT(type) G_STRUCT_MEMBER(type, record, member->offset)

cJSON *ucx_record_new(const char *kind)
{
    cJSON *object = cJSON_CreateObject();
    ucx_json_add_string(object, "kind", kind);
    ucx_json_add_int(object, "v", UCX_FORMAT_VERSION);
    return object;
}

cJSON *ucx_record_write(const UcxMember *table, const void *record, cJSON *object)
{
    for (const UcxMember *member = table; member->name; member++) {
        switch (member->type) {
        case UCX_MEMBER_TEXT:
            ucx_json_add_string(object, member->name, AT(char *));
            break;
        case UCX_MEMBER_INT:
            ucx_json_add_int(object, member->name, AT(gint64));
            break;
        case UCX_MEMBER_BOOL:
            ucx_json_add_bool(object, member->name, AT(gboolean));
            break;
        case UCX_MEMBER_LIST:
            if (AT(GStrv) && *AT(GStrv))
                ucx_json_set(object, member->name, ucx_json_from_list(AT(GStrv)));
            break;
        case UCX_MEMBER_JSON:
            ucx_json_set(object, member->name, cJSON_Duplicate(AT(cJSON *), TRUE));
            break;
        case UCX_MEMBER_ENUM:
            ucx_json_add_string(object, member->name, ((const char *const *)member->detail)[AT(int)]);
            break;
        case UCX_MEMBER_STRUCT: {
            g_autoptr(cJSON) inner = ucx_record_write(member->detail, &AT(char), cJSON_CreateObject());
            if (inner->child)
                ucx_json_set(object, member->name, g_steal_pointer(&inner));
        }
        }
    }
    return object;
}

void ucx_record_read(const UcxMember *table, void *record, const cJSON *object)
{
    for (const UcxMember *member = table; member->name; member++) {
        const cJSON *value = ucx_json_get(object, member->name);
        if (!value)
            continue;
        switch (member->type) {
        case UCX_MEMBER_TEXT:
            AT(char *) = g_strdup(cJSON_GetStringValue(value));
            break;
        case UCX_MEMBER_INT:
            AT(gint64) = ucx_json_int(object, member->name);
            break;
        case UCX_MEMBER_BOOL:
            AT(gboolean) = cJSON_IsTrue(value);
            break;
        case UCX_MEMBER_LIST:
            AT(GStrv) = ucx_json_to_list(value);
            break;
        case UCX_MEMBER_JSON:
            AT(cJSON *) = cJSON_Duplicate(value, TRUE);
            break;
        case UCX_MEMBER_ENUM: {
            int index = ucx_list_index(member->detail, cJSON_GetStringValue(value));
            AT(int) = MAX(index, 0);
            break;
        }
        case UCX_MEMBER_STRUCT:
            ucx_record_read(member->detail, &AT(char), value);
        }
    }
}

void ucx_record_clear(const UcxMember *table, void *record)
{
    for (const UcxMember *member = table; member->name; member++) {
        switch (member->type) {
        case UCX_MEMBER_TEXT:
            g_clear_pointer(&AT(char *), g_free);
            break;
        case UCX_MEMBER_INT:
            AT(gint64) = 0;
            break;
        case UCX_MEMBER_BOOL:
        case UCX_MEMBER_ENUM:
            AT(int) = 0;
            break;
        case UCX_MEMBER_LIST:
            g_clear_pointer(&AT(GStrv), g_strfreev);
            break;
        case UCX_MEMBER_JSON:
            g_clear_pointer(&AT(cJSON *), cJSON_Delete);
            break;
        case UCX_MEMBER_STRUCT:
            ucx_record_clear(member->detail, &AT(char));
        }
    }
}
