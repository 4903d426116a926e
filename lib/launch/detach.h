/* --detach: the run goes on in a session of its own once it has started, and the user's command returns. */
#pragma once
#include <glib.h>

/* Forks, and returns only in the child, with a descriptor for ucx_detach_release; -1 on failure. The parent exits: 0
 * once it is released, or as the child did if that ends first. */
int ucx_detach(GError **error);

/* Prints the launch record of the run in `dir`, lets go of the user's stdout and stderr, and releases the parent. */
void ucx_detach_release(int fd, const char *dir);

/* Sends stderr to the run's file for it. */
void ucx_detach_stderr(const char *dir);
