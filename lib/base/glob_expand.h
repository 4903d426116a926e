/* Finds the files and folders that absolute globs match. A name is read as in base/glob.h, but in either case where
 * a folder has to be listed. `**` enters no node_modules, .git, link, /proc, /sys or /dev. */
#pragma once
#include <glib.h>

/* How many names a search lists before it gives up. The folders nearest the top come first. */
#define UCX_GLOB_MAX_NAMES 100000
#define UCX_GLOB_MAX_NAMES_IN_TREE 2000000

/* Adds to `paths`, which frees them, the real paths of the topmost matches that ucx_glob_search finds. */
void ucx_glob_expand(const char *absolute_glob, const char *dir, guint max_names, GPtrArray *paths);

/* Gets a match as it was reached, with no link resolved. Returns whether it is taken, which ends the search there. */
typedef gboolean (*UcxGlobFunc)(const char *path, gpointer data);

/* Searches for all of `globs` in one walk of the absolute folder `dir`, which is itself the match if it lies in one.
 * FALSE if it gave up. */
gboolean ucx_glob_search(char *const *globs, const char *dir, guint max_names, UcxGlobFunc func, gpointer data);

/* Takes out of `paths` each that repeats another or lies in one. The order stays. */
void ucx_glob_keep_topmost(GPtrArray *paths);

/* The glob that matches just `path`. The caller frees it. */
char *ucx_glob_escape(const char *path);
