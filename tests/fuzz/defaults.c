/* A file of saved defaults. */
#include "settings/defaults.h"
#include "base/text.h"
#include "fuzz.h"

void fuzz(char *text, gsize length)
{
    g_autofree char *decoded = ucx_text_decode(text, length, "file", NULL);
    g_autoptr(UcxSettings) settings = ucx_settings_new(), again = ucx_settings_new();
    g_autoptr(GError) error = NULL;
    if (!decoded || !ucx_defaults_apply(settings, decoded, "file", &error)) {
        g_assert_true(!decoded || error);
        return;
    }
    /* A run stores its settings, and must be able to read them when it is resumed. */
    g_autoptr(cJSON) stored = ucx_settings_to_json(settings, UCX_USE_SAVED, UCX_FROM_SAVED);
    fuzz_assert_prints(stored);
    ucx_settings_apply(again, stored, UCX_USE_SAVED, UCX_FROM_RUN, &error);
    g_assert_no_error(error);
}
