/* A schema on the first line, and a model's answer after it. */
#include "schema/schema.h"
#include "fuzz.h"

#include <string.h>

void fuzz(char *text, gsize length G_GNUC_UNUSED)
{
    const char *answer = fuzz_split(text);
    g_autoptr(GError) error = NULL;
    g_autoptr(UcxSchema) schema = ucx_schema_new(text, &error);
    g_autoptr(cJSON) value = schema ? ucx_schema_read_answer(schema, answer, &error) : NULL;
    g_assert_true(!value != !error);
    fuzz_assert_prints(value);
    if (!schema || !ucx_schema_wire(schema))
        return;
    /* The wire form is a sound schema itself. */
    g_clear_error(&error);
    g_autofree char *printed = ucx_json_print(ucx_schema_wire(schema));
    g_autoptr(UcxSchema) wire = ucx_schema_new(printed, &error);
    g_assert_true(wire || strstr(error->message, "limit") || strstr(error->message, "in a row"));
}
