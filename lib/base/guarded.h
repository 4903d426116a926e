/* The names that configure programs outside the sandbox, so that no worker may change what has one. */
#pragma once
#include <glib.h>

/* Whatever its letter case, as some file systems ignore that. */
gboolean ucx_guarded_name(const char *name);

/* Where in `path` the first such name is, or NULL. */
const char *ucx_guarded_part(const char *path);

/* Those names, and the others that Codex's sandbox mounts over in each writable folder. It makes and then removes any
 * that is missing, and commands with different TMPDIRs race in that: one fails to start, or finds .claude writable. So
 * a folder that commands share needs them all to exist first. */
extern const char *const ucx_guarded_mount_points[];

/* The paths of those that are links in DIR/FOLDER and that Codex's sandbox has a rule for: it starts no command there.
 * `folder` is "" or ends in a slash, and the paths begin with it. */
GStrv ucx_guarded_links(const char *dir, const char *folder);

/* Makes the missing ones in `dir` as empty folders, and returns their paths. */
GStrv ucx_guarded_prepare(const char *dir);

/* Removes those that are still empty, and frees the list, which may be NULL. */
void ucx_guarded_remove(GStrv made);
