#include "hook/hand_back.h"

#include "base/text.h"

#include <string.h>

#define MEMBER "NEEDS"

/* In the last paragraph, perhaps in bold or as an item, and perhaps with a list after it. */
#define LAST_LINE "^[-*_`> ]*NEEDS[*_`]*:[*_`]*\\s*((?:.|\\n(?!\\n))*)\\z"
#define NOTHING "^\\W*(none|nothing|n/?a)?( (else|more|further))?\\W*$"

char *ucx_hand_back_schema(const char *schema)
{
    static const char *const obstacles[] = {"allOf", "anyOf", "oneOf", "$ref", "propertyNames", "maxProperties", NULL};
    g_autoptr(cJSON) json = ucx_json_parse(schema, -1, NULL);
    cJSON *members = (cJSON *)ucx_json_get(json, "properties");
    UCX_EACH_STRING (word, obstacles)
        if (ucx_json_get(json, word))
            return NULL;
    if (!cJSON_IsObject(members) || ucx_json_get(members, MEMBER))
        return NULL;
    ucx_json_set(members, MEMBER, ucx_json_parse("{\"type\":\"array\",\"items\":{\"type\":\"string\"}}", -1, NULL));
    return ucx_json_print(json);
}

static char *unless_nothing(char *needs)
{
    if (needs && g_regex_match_simple(NOTHING, needs, G_REGEX_CASELESS, 0))
        g_clear_pointer(&needs, g_free);
    return needs;
}

char *ucx_hand_back_from_text(char *answer)
{
    g_autoptr(GRegex) regex = g_regex_new(LAST_LINE, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int start = 0;
    if (!strstr(answer, MEMBER) || !g_regex_match(regex, g_strchomp(answer), 0, &match))
        return NULL;
    char *needs = g_match_info_fetch(match, 1);
    g_match_info_fetch_pos(match, 0, &start, NULL);
    answer[start] = '\0';
    g_strchomp(answer);
    return unless_nothing(needs);
}

char *ucx_hand_back_from_value(cJSON *value)
{
    g_auto(GStrv) steps = ucx_json_to_list(ucx_json_get(value, MEMBER));
    if (cJSON_IsObject(value))
        ucx_json_set(value, MEMBER, NULL);
    return unless_nothing(steps ? g_strjoinv("; ", steps) : NULL);
}
