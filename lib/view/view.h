/* A view: a bubblewrap sandbox with the files of a UcxMounts, and with processes and a loopback of its own. It runs one
 * command, and nothing in it outlives that command or us. Views belong to the main thread. */
#pragma once
#include "view/mounts.h"

/* The bubblewrap that can make a view of the tree at `root` here, or NULL with the reason why none can. `codex` is
 * Codex's binary, which brings one; `scratch` is a folder of our state. It blocks. The caller frees the path. */
char *ucx_view_probe(const char *codex, const char *root, const char *scratch, GError **error);

typedef struct {
    const char *bwrap;
    UcxMounts *mounts;
    const char *const *argv;
    const char *cwd;
    char **environment;
    gboolean network;   /* the host's, in place of its own loopback */
    char *const *ports; /* of the host's loopback, to be reached at its own */

    /* If set, the command is a server, which prints its URL. This gets a port of the host's loopback that leads there.
     */
    void (*on_serving)(guint16 port, gpointer data);
    void (*on_output)(const char *bytes, gsize length, gpointer data); /* may be NULL */
    /* All of it has ended. `fault` is set if the command never started. The view is freed after this. */
    void (*on_end)(int code, const char *fault, gpointer data);
    gpointer data;
} UcxViewSpec;

typedef struct UcxView UcxView;

/* Keeps only the callbacks of `spec`, and makes none before it returns. */
UcxView *ucx_view_start(const UcxViewSpec *spec);

/* Kills all in it; `on_end` follows. */
void ucx_view_stop(UcxView *view);
