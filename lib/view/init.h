/* The first process of a view, `ucx-view`. It starts the one command, prints a JSON line once that is ready, and exits
 * as it does or when stdin ends. The kernel then kills all that is left. The command's output goes to stderr. */
#pragma once
#include <glib.h>

/* Its further descriptors: a Unix socket to send the listeners of `ports` on, and a listener of the host's. */
enum { UCX_VIEW_PORTS_FD = 3, UCX_VIEW_DOOR_FD = 4 };

/* With `serves`, the command's first line is a URL that ends with its port, and the door leads there. `ports` are
 * numbers, and may be NULL. Returns only on failure. */
gboolean ucx_view_init(char *const *command, gboolean serves, char *const *ports, GError **error);
