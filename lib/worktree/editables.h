/* Editable installs of the project in Python environments that lie outside its tree. */
#pragma once
#include <glib.h>

/* The folders, from `root`, that a worktree must put on PYTHONPATH for its packages to win over the user's. If that
 * will not do for some install, `stuck` is set to that install's file. The caller frees both. */
GStrv ucx_python_editables(const char *root, char **stuck);
