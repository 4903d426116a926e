#include "worker/environment.h"

#include "base/child.h"
#include "base/embedded.h"
#include "base/text.h"
#include "protocol/order.h"

enum { PYTHON_START_MS = 5000 };

char *ucx_environment_python(void)
{
    g_autoptr(GKeyFile) table = ucx_embedded_table("worker/toolchains.ini");
    g_auto(GStrv) programs = g_key_file_get_string_list(table, "python", "programs", NULL, NULL);
    UCX_EACH_STRING (program, programs) {
        g_autofree char *path = g_find_program_in_path(program);
        g_auto(UcxCapture) capture = {0};
        UcxSpawn spawn = {.argv = (const char *[]){path, "--version", NULL}, .cwd = "/", .own_group = TRUE};
        if (path && ucx_child_run(&spawn, NULL, PYTHON_START_MS, &capture, NULL) && capture.code == 0 &&
            g_str_has_prefix(capture.out->str, "Python 3"))
            return g_steal_pointer(&path);
    }
    return NULL;
}

/* The interpreter of the nearest virtual environment from `dir` up to `root`. */
static char *project_python(GKeyFile *table, const char *root, const char *dir)
{
    g_auto(GStrv) names = g_key_file_get_string_list(table, "python", "environments", NULL, NULL);
    UCX_EACH_STRING (name, names) {
        g_autofree char *python = g_build_filename(dir, name, "bin", "python", NULL);
        if (g_file_test(python, G_FILE_TEST_IS_EXECUTABLE))
            return g_steal_pointer(&python);
    }
    g_autofree char *parent = g_path_get_dirname(dir);
    return g_str_equal(dir, root) || g_str_equal(dir, parent) ? NULL : project_python(table, root, parent);
}

static GStrv set_group(GStrv environment, GKeyFile *table, const char *group, const UcxToolchain *toolchain)
{
    gboolean always = !g_str_equal(group, "keep");
    g_auto(GStrv) names = g_key_file_get_keys(table, group, NULL, NULL);
    UCX_EACH_STRING (name, names) {
        g_autofree char *pattern = g_key_file_get_value(table, group, name, NULL);
        g_autofree char *value =
            ucx_text_fill(pattern, "cache", toolchain->cache, "tmp", toolchain->tmp, "root", toolchain->root, "own",
                          g_environ_getenv(environment, name), "user_cache", g_get_user_cache_dir(), NULL);
        if (always || g_file_test(value, G_FILE_TEST_IS_DIR))
            environment = g_environ_setenv(environment, name, g_strchug(value), always);
    }
    return environment;
}

GStrv ucx_environment_for_tools(const UcxToolchain *toolchain, GStrv environment)
{
    g_autoptr(GKeyFile) table = ucx_embedded_table("worker/toolchains.ini");
    g_autofree char *own = project_python(table, toolchain->root, toolchain->cwd);
    if (toolchain->cache)
        environment = set_group(set_group(environment, table, "set", toolchain), table, "keep", toolchain);
    else if (own && !toolchain->network)
        environment = set_group(environment, table, "offline", toolchain);
    if (own || toolchain->python)
        environment = g_environ_setenv(environment, "UCX_PYTHON", own ? own : toolchain->python, FALSE);
    environment = g_environ_setenv(environment, "TMPDIR", toolchain->tmp, TRUE);
    return g_environ_setenv(environment, UCX_DEPTH_VARIABLE, "1", TRUE);
}
