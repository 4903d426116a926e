#include "base/paths.h"

#include "base/os.h"

#include <stdlib.h>
#include <string.h>

/* The folder that `variable` names, else `name` inside `parent`. */
static char *chosen_dir(const char *variable, const char *parent, const char *name)
{
    const char *chosen = g_getenv(variable);
    return chosen && *chosen ? ucx_path_real(chosen, NULL) : ucx_path_real(name, parent);
}

/* An XDG base folder. Its links are resolved along with the folder inside it. */
static char *base_dir(const char *variable, const char *in_home)
{
    const char *chosen = g_getenv(variable);
    return chosen && *chosen ? ucx_path_real(chosen, NULL) : g_build_filename(g_get_home_dir(), in_home, NULL);
}

char *ucx_path_state(const char *first, ...)
{
    g_autofree char *base = base_dir("XDG_STATE_HOME", ".local/state");
    GString *path = g_string_new(NULL);
    g_autofree char *state = chosen_dir("ULTRACODEX_HOME", base, "ultracodex");
    g_string_append(path, state);
    va_list parts;
    va_start(parts, first);
    for (const char *part = first; part; part = va_arg(parts, const char *))
        g_string_append_printf(path, "/%s", part);
    va_end(parts);
    return g_string_free(path, FALSE);
}

char *ucx_path_config(void)
{
    g_autofree char *base = base_dir("XDG_CONFIG_HOME", ".config");
    return ucx_path_real("ultracodex", base);
}

char *ucx_path_codex_home(void)
{
    return chosen_dir("CODEX_HOME", g_get_home_dir(), ".codex");
}

char *ucx_path_claude_home(void)
{
    return chosen_dir("CLAUDE_CONFIG_DIR", g_get_home_dir(), ".claude");
}

char *ucx_path_sibling(const char *program)
{
    g_autofree char *self = ucx_os_executable();
    g_autofree char *dir = g_path_get_dirname(self);
    return g_build_filename(dir, program, NULL);
}

char *ucx_path_real(const char *path, const char *base)
{
    gboolean in_home = path[0] == '~' && (path[1] == '/' || !path[1]);
    g_autofree char *joined = in_home ? g_build_filename(g_get_home_dir(), path + 1, NULL)
                                      : g_build_filename(base && *path != '/' ? base : "", path, NULL);
    char *real = realpath(joined, NULL);
    if (real)
        return real;
    g_autofree char *absolute = g_canonicalize_filename(joined, NULL);
    g_autofree char *parent = g_path_get_dirname(absolute);
    g_autofree char *name = g_path_get_basename(absolute);
    if (g_str_equal(parent, absolute))
        return g_steal_pointer(&absolute);
    g_autofree char *real_parent = ucx_path_real(parent, NULL);
    return g_build_filename(real_parent, name, NULL);
}

const char *ucx_path_below(const char *path, const char *dir)
{
    gsize length = g_str_equal(dir, "/") ? 0 : strlen(dir);
    if (strncmp(path, dir, length) != 0 || (path[length] && path[length] != '/'))
        return NULL;
    return path + length + (path[length] == '/');
}
