/* Where things live, and how paths relate. Returned paths are absolute and belong to the caller. */
#pragma once
#include <glib.h>

/* Our state folder, joined with the NULL-terminated parts. Nothing is created. */
char *ucx_path_state(const char *first, ...);

/* The folder of the saved defaults; Codex's home; Claude Code's config folder. */
char *ucx_path_config(void);
char *ucx_path_codex_home(void);
char *ucx_path_claude_home(void);

/* The program of that name beside our own executable. */
char *ucx_path_sibling(const char *program);

/* `path` from `base` (NULL is the current directory), with a leading ~/ expanded and with links resolved as far as
 * the path exists. */
char *ucx_path_real(const char *path, const char *base);

/* What is left of `path` below `dir`: "" if they are the same, NULL if it is outside. It points into `path`. */
const char *ucx_path_below(const char *path, const char *dir);
