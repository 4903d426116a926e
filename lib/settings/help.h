/* What a program says about itself. */
#pragma once
#include "settings/cli.h"

/* `format` is usage, help, man, bash or zsh. The caller frees the text. */
char *ucx_help(const UcxProgram *program, const char *format);
