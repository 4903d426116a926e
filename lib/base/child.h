/* The one place that starts processes. A child gets only the descriptors named here, and never our stdin. */
#pragma once
#include "base/json.h"

typedef struct {
    const char *const *argv; /* argv[0] is looked up on PATH unless it has a slash */
    const char *cwd;         /* NULL: ours */
    char **env;              /* NULL: ours */
    const char *log;         /* a file to append its stderr to; NULL: our stderr */
    gboolean own_group;      /* out of reach of the terminal's Ctrl-C */
    const int *fds;          /* to be its descriptors 2, 3 and so on, in place of `log`; ended by -1; may be NULL */
} UcxSpawn;

/* A child that speaks JSON lines on its stdin and stdout, through the thread's default main context. */
typedef struct UcxChild UcxChild;

/* `message` lives until the callback returns. A line that is not JSON is skipped. */
typedef void (*UcxMessageFunc)(const cJSON *message, gpointer data);

/* It has exited and all its output was read. `code` is 128+N for signal N. */
typedef void (*UcxExitFunc)(int code, gpointer data);

UcxChild *ucx_child_start(const UcxSpawn *spawn, UcxMessageFunc on_message, UcxExitFunc on_exit, gpointer data,
                          GError **error);
void ucx_child_send(UcxChild *child, const cJSON *message);

/* Ends its input. Nothing may be sent afterwards. */
void ucx_child_close_input(UcxChild *child);

/* Closes its stdin, gives it `grace_ms` to exit, then kills it; no callback follows. Callbacks may call this. */
void ucx_child_stop(UcxChild *child, int grace_ms);

/* What a finished command gave. `g_auto(UcxCapture) capture = {0}` frees it. */
typedef struct {
    int code; /* 128+N for signal N */
    GString *out, *err;
} UcxCapture;
void ucx_capture_clear(UcxCapture *capture);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxCapture, ucx_capture_clear)

/* Runs a command to its end on `input` (may be NULL), from any thread. It fails only if the command cannot start or
 * outlasts `timeout_ms` (0: no limit), which is UCX_EXIT_TIMEOUT; the caller judges `capture->code`. */
gboolean ucx_child_run(const UcxSpawn *spawn, const GString *input, int timeout_ms, UcxCapture *capture,
                       GError **error);

/* Starts a command in a session of its own that outlives us, with no input and no output. */
gboolean ucx_child_launch(const UcxSpawn *spawn, GError **error);

/* Becomes our program `argv[0]`, found beside this one. Returns only on failure. */
gboolean ucx_child_become(const char *const *argv, GError **error);
