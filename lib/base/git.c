#include "base/git.h"

#include "base/error.h"
#include "base/text.h"

#include <stdarg.h>
#include <string.h>

enum { TIMEOUT_MS = 120000 };

GStrv ucx_git_unpoint(GStrv environment)
{
    const char *const pointers[] = {"GIT_DIR",        "GIT_WORK_TREE",        "GIT_INDEX_FILE", "GIT_PREFIX",
                                    "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE",  NULL};
    UCX_EACH_STRING (name, pointers)
        environment = g_environ_unsetenv(environment, name);
    return environment;
}

gboolean ucx_git_run(const char *dir, char *const *args, const GString *input, UcxGitReach reach, UcxCapture *capture,
                     GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "git", "--no-optional-locks", "-c", "core.fsmonitor=", "-c",
                            "core.hooksPath=/dev/null", NULL);
    g_strv_builder_addv(words, (const char **)args);
    g_auto(GStrv) argv = g_strv_builder_end(words), environment = ucx_git_unpoint(g_get_environ());
    if (reach == UCX_GIT_OFFLINE)
        environment = g_environ_setenv(environment, "GIT_ALLOW_PROTOCOL", "", TRUE);
    UcxSpawn spawn = {.argv = (const char *const *)argv, .cwd = dir, .env = environment, .own_group = TRUE};
    return ucx_child_run(&spawn, input, TIMEOUT_MS, capture, error);
}

GString *ucx_git(const char *dir, const GString *input, GError **error, ...)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    va_list args;
    va_start(args, error);
    for (const char *word; (word = va_arg(args, const char *));)
        g_strv_builder_add(words, word);
    va_end(args);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    g_auto(UcxCapture) capture = {0};
    g_autoptr(GError) cause = NULL;
    if (!ucx_git_run(dir, argv, input, UCX_GIT_FETCHING, &capture, &cause)) {
        ucx_fail(error, UCX_EXIT_USAGE, "cannot run git: %s", cause->message);
        return NULL;
    }
    if (capture.code == 0)
        return g_string_new_len(capture.out->str, (gssize)capture.out->len);
    g_autofree char *said = ucx_text_line(capture.err->str, 400);
    ucx_fail(error, UCX_EXIT_USAGE, "git: %s", *said ? said : "it failed without a word");
    return NULL;
}

char *ucx_git_line(GString *output)
{
    if (output && output->len && output->str[output->len - 1] == '\n')
        g_string_truncate(output, output->len - 1);
    return output ? g_string_free(output, FALSE) : NULL;
}

GStrv ucx_git_names(const GString *output)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const char *name = output->str; name < output->str + output->len; name += strlen(name) + 1)
        g_strv_builder_add(names, name);
    return g_strv_builder_end(names);
}
