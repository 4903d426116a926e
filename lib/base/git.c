#include "base/git.h"

#include "base/child.h"
#include "base/error.h"
#include "base/text.h"

#include <stdarg.h>
#include <string.h>

GString *ucx_git(const char *dir, const GString *input, GError **error, ...)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "git", "--no-optional-locks", "-c", "core.fsmonitor=false", NULL);
    va_list args;
    va_start(args, error);
    for (const char *word; (word = va_arg(args, const char *));)
        g_strv_builder_add(words, word);
    va_end(args);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    g_auto(UcxCapture) capture = {0};
    g_autoptr(GError) cause = NULL;
    if (!ucx_child_run(&(UcxSpawn){.argv = (const char *const *)argv, .cwd = dir}, input, 0, &capture, &cause)) {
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
