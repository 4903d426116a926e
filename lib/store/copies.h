/* Where copies of users' trees are. They lie outside our state, whose path has a folder that starts with a dot: some
 * tools serve no file from such a path. A slot and its copy each have a link to the other. */
#pragma once
#include <glib.h>

/* Makes the folder for the copy of the slot `dir`, in `chosen` or else in the usual place. The caller frees the path.
 */
char *ucx_copies_place(const char *chosen, const char *dir, GError **error);

/* The folder of the slot's copy, or NULL. The caller frees it. */
char *ucx_copies_of(const char *dir);

/* Removes the copies whose slot is gone, or has another. */
void ucx_copies_sweep(const char *chosen);
