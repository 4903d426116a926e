#include "view/relay.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} Address;

static socklen_t loopback(Address *address, int family, guint16 port)
{
    if (family == AF_INET6) {
        address->v6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons(port)};
        address->v6.sin6_addr = in6addr_loopback;
        return sizeof address->v6;
    }
    address->v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port)};
    address->v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    return sizeof address->v4;
}

static int not_inherited(int fd)
{
    if (fd >= 0)
        fcntl(fd, F_SETFD, FD_CLOEXEC);
    return fd;
}

int ucx_relay_listen(int family, guint16 *port)
{
    Address address;
    socklen_t length = loopback(&address, family, *port);
    int fd = not_inherited(socket(family, SOCK_STREAM, 0));
    if (fd < 0 || bind(fd, &address.any, length) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, &address.any, &length) != 0)
        ucx_fd_clear(&fd);
    else
        *port = ntohs(family == AF_INET6 ? address.v6.sin6_port : address.v4.sin_port);
    return fd;
}

static int connect_to(int family, guint16 port)
{
    Address address;
    socklen_t length = loopback(&address, family, port);
    int fd = not_inherited(socket(family, SOCK_STREAM, 0));
    if (fd >= 0 && connect(fd, &address.any, length) != 0)
        ucx_fd_clear(&fd);
    return fd;
}

typedef struct {
    int from, to;
    guint16 port;
} Pipe;

/* A sender that holds small writes back until the last is acknowledged, as Codex does, would wait 40 ms for that. */
static gssize read_and_acknowledge(int fd, char *block, gsize size)
{
    gssize got = read(fd, block, size);
#ifdef TCP_QUICKACK
    if (got > 0)
        setsockopt(fd, IPPROTO_TCP, TCP_QUICKACK, &(int){1}, sizeof(int));
#endif
    return got;
}

static gpointer pump(gpointer data)
{
    const Pipe *pipe = data;
    char block[1 << 16];
    gssize got;
    setsockopt(pipe->to, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    do
        got = read_and_acknowledge(pipe->from, block, sizeof block);
    while (got > 0 ? ucx_file_write_all(pipe->to, block, got) : got < 0 && errno == EINTR);
    /* A plain end is passed on as one, and the answer may still come; a fault ends both directions. */
    shutdown(pipe->to, got == 0 ? SHUT_WR : SHUT_RDWR);
    return NULL;
}

static gpointer carry(gpointer data)
{
    g_autofree Pipe *there = data;
    g_auto(UcxFd) client = there->from, server = connect_to(AF_INET, there->port);
    if (server < 0)
        server = connect_to(AF_INET6, there->port);
    there->to = server;
    Pipe back = {.from = server, .to = client};
    GThread *other = server < 0 ? NULL : g_thread_try_new("relay", pump, &back, NULL);
    if (other) {
        pump(there);
        g_thread_join(other);
    }
    return NULL;
}

static gboolean on_connection(int listener, GIOCondition condition G_GNUC_UNUSED, gpointer data)
{
    Pipe pipe = {.from = not_inherited(accept(listener, NULL, NULL)), .port = ((Pipe *)data)->port};
    if (pipe.from >= 0)
        g_thread_unref(g_thread_new("relay", carry, g_memdup2(&pipe, sizeof pipe)));
    return G_SOURCE_CONTINUE;
}

static void close_listener(gpointer data)
{
    g_autofree Pipe *pipe = data;
    ucx_fd_close(pipe->from);
}

guint ucx_relay_start(int listener, guint16 port)
{
    g_unix_set_fd_nonblocking(listener, TRUE, NULL);
    return g_unix_fd_add_full(G_PRIORITY_DEFAULT, listener, G_IO_IN, on_connection,
                              g_memdup2(&(Pipe){.from = listener, .port = port}, sizeof(Pipe)), close_listener);
}

typedef struct {
    struct msghdr message;
    struct iovec port;
    _Alignas(struct cmsghdr) char control[64];
} Parcel;

static void wrap(Parcel *parcel, guint16 *port)
{
    *parcel = (Parcel){.port = {port, sizeof *port}};
    parcel->message = (struct msghdr){.msg_iov = &parcel->port,
                                      .msg_iovlen = 1,
                                      .msg_control = parcel->control,
                                      .msg_controllen = CMSG_SPACE(sizeof(int))};
}

gboolean ucx_relay_send(int socket, int listener, guint16 port)
{
    Parcel parcel;
    wrap(&parcel, &port);
    struct cmsghdr *rights = CMSG_FIRSTHDR(&parcel.message);
    *rights = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &listener, sizeof listener);
    return sendmsg(socket, &parcel.message, 0) > 0;
}

int ucx_relay_receive(int socket, guint16 *port)
{
    Parcel parcel;
    wrap(&parcel, port);
    int listener = -1;
    if (recvmsg(socket, &parcel.message, MSG_DONTWAIT) > 0 && CMSG_FIRSTHDR(&parcel.message))
        memcpy(&listener, CMSG_DATA(CMSG_FIRSTHDR(&parcel.message)), sizeof listener);
    return not_inherited(listener);
}
