/* A task list, from its bytes to checked units. */
#include "fuzz.h"
#include "input/task_list.h"
#include "settings/unit.h"

static void on_unit(const cJSON *fields, const char *problem, guint line G_GNUC_UNUSED, gpointer run)
{
    g_assert_true(!fields != !problem);
    g_autoptr(GError) error = NULL;
    g_autoptr(UcxUnit) unit = fields ? ucx_unit_new(run, run, fields, &error) : NULL;
    g_assert_true(!fields || !unit != !error);
    if (!unit)
        return;
    g_autofree char *label = ucx_unit_label(unit);
    g_assert_true(g_utf8_validate(label, -1, NULL));
    /* A unit travels to its worker as JSON, and must arrive. */
    g_autoptr(cJSON) sent = ucx_settings_to_json(unit, UCX_USE_FIELD, UCX_FROM_UNIT);
    g_autoptr(UcxUnit) again = ucx_unit_new(run, run, sent, &error);
    fuzz_assert_prints(sent);
    g_assert_no_error(error);
    g_assert_cmpstr(again->prompt, ==, unit->prompt);
}

void fuzz(char *text, gsize length)
{
    g_autoptr(UcxSettings) run = ucx_settings_new();
    run->cwd = g_build_filename(g_get_home_dir(), "work", NULL);
    g_mkdir_with_parents(run->cwd, 0700);
    UcxTaskList *input = ucx_task_list_new(run->cwd, on_unit, run);
    ucx_task_list_text(input, text, length);
    ucx_task_list_end(input);
}
