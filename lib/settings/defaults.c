#include "settings/defaults.h"

#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"

#include <string.h>

char *ucx_defaults_path(void)
{
    g_autofree char *dir = ucx_path_config();
    return g_build_filename(dir, "ultracodex.env", NULL);
}

int ucx_defaults_find(const char *key, GError **error)
{
    g_autofree char *lower = g_strdelimit(g_ascii_strdown(key, -1), "-", '_');
    const char *name = lower;
    if (g_str_has_prefix(name, "ultracodex_") || g_str_has_prefix(name, "ucx_"))
        name = strchr(name, '_') + 1;
    int found = ucx_setting_find(name, UCX_USE_SAVED);
    if (found >= 0)
        return found;
    const char *names[UCX_SETTING_COUNT + 1] = {NULL}, **next = names;
    for (int id = 0; id < UCX_SETTING_COUNT; id++)
        if (ucx_settings_table[id].uses & UCX_USE_SAVED)
            *next++ = ucx_settings_table[id].name;
    g_autofree char *hint = ucx_text_suggest(name, names, "");
    g_autofree char *shown = ucx_text_line(key, 80);
    ucx_fail(error, UCX_EXIT_USAGE, "unknown setting \"%s\"%s", shown, hint);
    return -1;
}

/* A value that is one quoted word loses its quotes; any other is taken as it stands, up to a comment. */
static char *unquote(const char *raw)
{
    g_auto(GStrv) words = NULL;
    if ((*raw == '"' || *raw == '\'') && g_shell_parse_argv(raw, NULL, &words, NULL) && !words[1])
        return g_strdup(words[0]);
    char quote = 0;
    const char *p = raw;
    for (; *p && (quote || *p != '#' || (p > raw && !g_ascii_isspace(p[-1]))); p++)
        if (quote ? *p == quote : *p == '"' || *p == '\'')
            quote = quote ? 0 : *p;
    return g_strchomp(g_strndup(raw, p - raw));
}

gboolean ucx_defaults_parse_line(const char *line, int *id, char **value, GError **error)
{
    g_autofree char *copy = g_strstrip(g_strdup(line));
    *id = -1;
    if (!*copy || *copy == '#')
        return TRUE;
    char *key = g_str_has_prefix(copy, "export ") ? copy + strlen("export ") : copy, *equals = strchr(key, '=');
    if (!equals)
        return ucx_fail(error, UCX_EXIT_USAGE, "expected KEY=VALUE");
    *equals = '\0';
    if ((*id = ucx_defaults_find(g_strstrip(key), error)) < 0)
        return FALSE;
    *value = unquote(g_strchug(equals + 1));
    return TRUE;
}

static gboolean set_variable(UcxSettings *settings, int id, const char *value, UcxOrigin origin, GError **error)
{
    if (ucx_settings_set(settings, id, value, origin, error))
        return TRUE;
    g_autofree char *variable = ucx_setting_variable(id);
    g_prefix_error(error, "%s: ", variable);
    return FALSE;
}

gboolean ucx_defaults_apply(UcxSettings *settings, const char *text, const char *name, GError **error)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (guint i = 0; lines[i]; i++) {
        int id;
        g_autofree char *value = NULL;
        if (!ucx_defaults_parse_line(lines[i], &id, &value, error) ||
            (id >= 0 && !set_variable(settings, id, value, UCX_FROM_SAVED, error))) {
            g_prefix_error(error, "%s:%u: ", name, i + 1);
            return FALSE;
        }
    }
    return TRUE;
}

UcxSettings *ucx_defaults_load(GError **error)
{
    g_autoptr(UcxSettings) settings = ucx_settings_new();
    g_autofree char *path = ucx_defaults_path();
    if (g_file_test(path, G_FILE_TEST_EXISTS)) {
        g_autofree char *text = ucx_file_read_text(path, error);
        if (!text || !ucx_defaults_apply(settings, text, path, error))
            return NULL;
    }
    for (int id = 0; id < UCX_SETTING_COUNT; id++) {
        g_autofree char *variable = ucx_settings_table[id].uses & UCX_USE_SAVED ? ucx_setting_variable(id) : NULL;
        const char *value = variable ? g_getenv(variable) : NULL;
        if (value && !set_variable(settings, id, value, UCX_FROM_ENVIRONMENT, error))
            return NULL;
    }
    return g_steal_pointer(&settings);
}

static gboolean not_granted(UcxSettingId id, const char *value, GError **error)
{
    const char *name = ucx_settings_table[id].name;
    g_autofree char *variable = ucx_setting_variable(id), *word = ucx_text_quote(value);
    return ucx_fail(error, UCX_EXIT_USAGE, "%s=%s is not granted; the user can set %s=%s or run: ucx-config set %s %s",
                    name, word, variable, word, name, word);
}

gboolean ucx_defaults_check_rights(const UcxSettings *asked, const UcxSettings *granted, GError **error)
{
    if (g_str_equal(asked->sandbox, "danger-full-access") && !g_str_equal(granted->sandbox, asked->sandbox))
        return not_granted(UCX_SET_SANDBOX, asked->sandbox, error);
    for (UcxSettingId id = 0; id < UCX_SETTING_COUNT; id++) {
        const UcxSetting *right = &ucx_settings_table[id];
        if (!(right->uses & UCX_USE_RIGHT))
            continue;
        if (right->type == UCX_TYPE_BOOL) {
            if (G_STRUCT_MEMBER(gboolean, asked, right->offset) > G_STRUCT_MEMBER(gboolean, granted, right->offset))
                return not_granted(id, "1", error);
            continue;
        }
        UCX_EACH_STRING (name, G_STRUCT_MEMBER(GStrv, asked, right->offset))
            if (!ucx_list_has(G_STRUCT_MEMBER(GStrv, granted, right->offset), name))
                return not_granted(id, name, error);
    }
    return TRUE;
}
