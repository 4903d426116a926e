/* An agent's schema on the first line, and after it a worker's answer that may say what is left for Claude. */
#include "hook/hand_back.h"
#include "fuzz.h"

void fuzz(char *text, gsize length G_GNUC_UNUSED)
{
    g_autofree char *answer = g_utf8_make_valid(fuzz_split(text), -1), *schema = ucx_hand_back_schema(text);
    g_autoptr(cJSON) value = ucx_json_parse(answer, -1, NULL);
    g_autofree char *needs = value ? ucx_hand_back_from_value(value) : ucx_hand_back_from_text(answer);
    g_assert_true(!schema || g_utf8_validate(schema, -1, NULL));
    g_assert_true(g_utf8_validate(answer, -1, NULL) && (!needs || g_utf8_validate(needs, -1, NULL)));
    fuzz_assert_prints(value);
}
