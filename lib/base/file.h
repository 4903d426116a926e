/* Whole files, folders and locks. Returned strings belong to the caller; descriptors are closed on exec. */
#pragma once
#include <glib.h>

/* The most that we read from a user as one input. */
#define UCX_MAX_INPUT_BYTES (256 << 20)

/* What a user wrote in `path` ("-" is stdin), unchanged and NUL-terminated. Errors are UCX_EXIT_USAGE. */
char *ucx_file_read_bytes(const char *path, gsize *length, GError **error);

/* The same through ucx_text_decode. */
char *ucx_file_read_text(const char *path, GError **error);

/* One of our own files, or NULL if it cannot be read. `length` may be NULL. */
char *ucx_file_get(const char *dir, const char *name, gsize *length);

/* The size of DIR/NAME; 0 if there is none. */
gint64 ucx_file_size(const char *dir, const char *name);

typedef enum {
    UCX_WRITE_ATOMIC,  /* a reader sees the old contents or the new */
    UCX_WRITE_DURABLE, /* and they are on disk when the call returns */
} UcxWrite;

/* Replaces DIR/NAME, private to the user. A `length` of -1 means a string. */
gboolean ucx_file_put(const char *dir, const char *name, const char *bytes, gssize length, UcxWrite how,
                      GError **error);

/* Adds `line` and a newline to the file `dir`/`name`, in one write, for a record that can be done without. */
void ucx_file_add_line(const char *dir, const char *name, const char *line);

/* Writes all of `bytes` to a descriptor. FALSE leaves the cause in errno. */
gboolean ucx_file_write_all(int fd, const char *bytes, gsize length);

/* Writes all that is left to read of `from` to `to`. FALSE leaves the cause in errno. */
gboolean ucx_file_pour(int from, int to);

/* Whether a pipe or a file has bytes to read, now or in a moment. */
gboolean ucx_file_has_input(int fd);

/* The paths of the entries of the folder `parent`/`name`, sorted. It is fine if there is none. `name` may be NULL. The
 * caller unrefs them. */
GPtrArray *ucx_dir_entries(const char *parent, const char *name);

/* Makes a folder and its parents, private to the user. */
gboolean ucx_dir_make(const char *path, GError **error);

/* Removes a file, or a folder with all in it, following no link. It is fine if there is none. */
gboolean ucx_dir_remove(const char *path, GError **error);

/* The same for `name` in an open folder. FALSE leaves the cause in errno. */
gboolean ucx_dir_remove_at(int dir, const char *name);

/* Opens or creates `path` and flocks it with `operation` (LOCK_EX, LOCK_SH, | LOCK_NB). Closing the descriptor
 * unlocks. -1 leaves the cause in errno: EWOULDBLOCK if another holds it. */
int ucx_file_lock(const char *path, int operation);

/* `g_auto(UcxFd) fd = open(...)` closes at the end of the scope. */
typedef int UcxFd;
void ucx_fd_close(int fd);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(UcxFd, ucx_fd_close, -1)

/* Closes `*fd` if it is open, and sets it to -1. */
void ucx_fd_clear(int *fd);
