#include "rights/inputs.h"

#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"
#include "rights/claude.h"
#include "rights/secrets.h"

#include <string.h>

static gboolean is_opened(const char *real, char *const *readable)
{
    UCX_EACH_STRING (given, readable) {
        g_autofree char *path = ucx_path_real(given, NULL);
        if (ucx_path_below(real, path))
            return TRUE;
    }
    return FALSE;
}

char *ucx_input_bar(const char *real, char *const *readable)
{
    g_autoptr(GError) unreadable = NULL;
    const UcxClaudeRules *rules = ucx_claude_rules_get(&unreadable);
    const char *rule = rules ? ucx_claude_rules_bar_read(rules, real) : NULL;
    if (!rules || rule)
        return rules ? g_strconcat("Claude Code has the rule ", rule, NULL) : g_strdup(unreadable->message);
    return ucx_paths_hold(ucx_secrets_hidden(), real) && !is_opened(real, readable) ? g_strdup("it holds secrets")
                                                                                    : NULL;
}

static gboolean look_at(const char *path, char *const *readable, char **stand_in, GError **error)
{
    if (g_str_equal(path, "-"))
        return TRUE;
    g_autofree char *real = ucx_path_real(path, NULL), *name = g_path_get_basename(path);
    g_autofree char *why = ucx_input_bar(real, readable);
    if (why)
        return ucx_fail(error, UCX_EXIT_USAGE, "%s is withheld from workers: %s", path, why);
    if ((ucx_secrets_name(name) || ucx_secrets_name(strrchr(real, '/') + 1) ||
         ucx_paths_hold(ucx_secrets_veiled(), real)) &&
        !is_opened(real, readable))
        *stand_in = ucx_secrets_stand_in(real, NULL);
    return TRUE;
}

char *ucx_input_read(const char *path, char *const *readable, GError **error)
{
    g_autofree char *stand_in = NULL;
    if (!look_at(path, readable, &stand_in, error))
        return NULL;
    return stand_in ? ucx_text_decode(stand_in, strlen(stand_in), path, error) : ucx_file_read_text(path, error);
}

gboolean ucx_input_check(const char *path, GError **error)
{
    return ucx_input_check_open(path, NULL, error);
}

gboolean ucx_input_check_open(const char *path, char *const *readable, GError **error)
{
    g_autofree char *stand_in = NULL;
    return look_at(path, readable, &stand_in, error) &&
           (!stand_in || ucx_fail(error, UCX_EXIT_USAGE, "%s is withheld from workers: it holds secrets", path));
}
