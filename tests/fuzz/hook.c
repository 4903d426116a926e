/* What Claude Code, or the reroute module, sends to ucx-hook. */
#include "hook/hook.h"
#include "fuzz.h"

void fuzz(char *text, gsize length)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(cJSON) input = ucx_json_parse(text, length, NULL);
    g_autoptr(cJSON) answer = input ? ucx_hook_answer(input, &error) : NULL;
    fuzz_assert_prints(answer);
}
