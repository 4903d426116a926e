/* Our one error domain. An error's code is the exit code of a program that ends on it. */
#pragma once
#include <glib.h>

#define UCX_ERROR ucx_error_quark()

typedef enum {
    UCX_EXIT_OK = 0,
    UCX_EXIT_FAILED = 1,      /* some work failed */
    UCX_EXIT_USAGE = 2,       /* bad usage or input */
    UCX_EXIT_UNAVAILABLE = 3, /* Codex is missing, logged out or out of quota */
    UCX_EXIT_TIMEOUT = 124,
    UCX_EXIT_SIGNAL = 128, /* plus the signal's number */
} UcxExit;

GQuark ucx_error_quark(void);

/* Each sets `error` and returns FALSE. ucx_fail_errno adds errno's text, and its code is UCX_EXIT_FAILED. */
gboolean ucx_fail(GError **error, UcxExit code, const char *format, ...) G_GNUC_PRINTF(3, 4);
gboolean ucx_fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The exit code for an error of any domain. */
UcxExit ucx_error_exit(const GError *error);

/* Prints "PROGRAM: message" on stderr, with nothing in it that a terminal would obey. */
void ucx_warn(const char *format, ...) G_GNUC_PRINTF(1, 2);
