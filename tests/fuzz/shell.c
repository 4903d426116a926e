/* A worker's command, held against a Bash(...) pattern on the first line. */
#include "base/text.h"
#include "fuzz.h"
#include "rights/command.h"

void fuzz(char *text, gsize length G_GNUC_UNUSED)
{
    g_auto(GStrv) forms = ucx_command_forms(fuzz_split(text));
    UCX_EACH_STRING (form, forms) {
        ucx_command_matches(text, form);
        g_assert_true(ucx_command_matches("*", form));
    }
}
