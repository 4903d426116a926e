/* Moves each mention of a folder, or of a path in it, to another folder. The caller frees the text. */
#pragma once
#include <glib.h>

char *ucx_relocate_text(const char *text, const char *from, const char *to);

/* For a shell command: `to` stays one word of text, whichever quotes it comes to stand in. */
char *ucx_relocate_command(const char *command, const char *from, const char *to);
