/* Moves each mention of a folder, or of a path in it, to another folder. The caller frees the text. */
#pragma once
#include <glib.h>

/* In the text of a file, a link or a variable. A `from` as short as /app is also a word of URLs, so it is moved only
 * where the rest of the path names a file in it, or after `cd`. */
char *ucx_relocate_text(const char *text, const char *from, const char *to);

/* Not the path of a file which `to` lacks: it can be read where it is. */
char *ucx_relocate_prompt(const char *prompt, const char *from, const char *to);

/* In a shell command, where `to` stays one word of text, whichever quotes it comes to stand in. */
char *ucx_relocate_command(const char *command, const char *from, const char *to);
