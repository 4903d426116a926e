#include "base/error.h"

#include "base/text.h"

#include <errno.h>
#include <stdio.h>

G_DEFINE_QUARK(ucx_error, ucx_error)

gboolean ucx_fail(GError **error, UcxExit code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_propagate_error(error, g_error_new_valist(UCX_ERROR, code, format, args));
    va_end(args);
    return FALSE;
}

gboolean ucx_fail_errno(GError **error, const char *format, ...)
{
    const char *cause = g_strerror(errno);
    va_list args;
    va_start(args, format);
    g_autofree char *what = g_strdup_vprintf(format, args);
    va_end(args);
    return ucx_fail(error, UCX_EXIT_FAILED, "%s: %s", what, cause);
}

UcxExit ucx_error_exit(const GError *error)
{
    return error->domain == UCX_ERROR ? (UcxExit)error->code : UCX_EXIT_FAILED;
}

void ucx_warn(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *safe = ucx_text_printable(message);
    fprintf(stderr, "%s: %s\n", g_get_prgname(), safe);
}
