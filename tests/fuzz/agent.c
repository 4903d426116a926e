/* A custom agent's file, which also serves as the one skill that there is. */
#include "base/file.h"
#include "base/paths.h"
#include "fuzz.h"
#include "hook/hold.h"

static void put(const char *folder, const char *name, const char *text, gsize length)
{
    g_autofree char *home = ucx_path_claude_home(), *dir = g_build_filename(home, folder, NULL);
    g_assert_true(ucx_dir_make(dir, NULL) && ucx_file_put(dir, name, text, length, UCX_WRITE_ATOMIC, NULL));
}

void fuzz(char *text, gsize length)
{
    put("agents", "fuzz.md", text, length);
    put("skills/fuzz", "SKILL.md", text, length);
    g_auto(UcxCall) call = {.type = g_strdup("fuzz"), .cwd = g_strdup(g_get_home_dir())};
    ucx_call_study(&call);
    g_autofree char *why = NULL;
    UcxHold held = ucx_hold_in_file(&call, &call.definition, &why);
    g_assert_true(!held == !why);
    g_assert_true(held || call.definition.path);
}
