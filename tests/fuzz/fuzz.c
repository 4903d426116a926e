#include "fuzz.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    g_autofree char *text = g_string_free(g_string_new_len((const char *)bytes, length), FALSE);
    g_set_prgname("fuzz");
    fuzz(text, length);
    return 0;
}

char *fuzz_split(char *text)
{
    char *end = text + strcspn(text, "\n");
    if (*end)
        *end++ = '\0';
    return end;
}

void fuzz_assert_prints(const cJSON *json)
{
    if (!json)
        return;
    g_autofree char *line = ucx_json_print(json);
    g_autoptr(GError) error = NULL;
    g_autoptr(cJSON) again = ucx_json_parse(line, -1, &error);
    g_assert_null(strchr(line, '\n'));
    g_assert_true(again || strstr(error->message, "nested deeper"));
}
