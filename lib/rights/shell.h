/* Splits a shell script into its simple commands. It expands nothing, and takes any text, valid or not. */
#pragma once
#include <glib.h>

/* Of substitutions, and of scripts within scripts. */
#define UCX_MAX_SHELL_DEPTH 32

typedef struct {
    char *text;        /* as written */
    GPtrArray *words;  /* without their quotes, and without the redirections */
    GPtrArray *inputs; /* its here-documents and here-strings */
} UcxShellCommand;

/* The commands of `script`, those in subshells and substitutions included, as UcxShellCommand; NULL if they nest too
 * deep. The caller unrefs the array. */
GPtrArray *ucx_shell_split(const char *script);
