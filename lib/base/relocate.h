/* Moves each mention of a folder, or of a path in it, to another folder. The caller frees the text. */
#pragma once
#include <glib.h>

/* For a `from` too long to be taken for anything else, as a worktree's is. */
char *ucx_relocate_text(const char *text, const char *from, const char *to);

/* Only where an absolute path begins, and not that of a file which `to` lacks: it can be read where it is. */
char *ucx_relocate_prompt(const char *prompt, const char *from, const char *to);

/* Where an absolute path begins in a shell command. `to` stays one word of text, whichever quotes it comes to stand in.
 */
char *ucx_relocate_command(const char *command, const char *from, const char *to);
