/* Carries TCP connections between a view's loopback and the host's. A listening socket stays in the network that it was
 * made in, whoever holds it, so each side makes the sockets that the other accepts on. */
#pragma once
#include <glib.h>

/* A socket that listens on `*port` of the loopback of `family`. Port 0 is any free one, and is replaced by it. -1
 * leaves the cause in errno. */
int ucx_relay_listen(int family, guint16 *port);

/* From the main loop, joins each connection to `listener` to `port` of our own loopback. Takes the descriptor, which
 * is closed when the returned source is removed. */
guint ucx_relay_start(int listener, guint16 port);

/* Passes a listener over a Unix socket; and takes one, or returns -1 at once if there is none. */
gboolean ucx_relay_send(int socket, int listener, guint16 port);
int ucx_relay_receive(int socket, guint16 *port);
