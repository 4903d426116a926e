/* A shell command of ours, such as a check, run in a sandbox with a unit's rights. */
#pragma once
#include "codex/params.h"

/* It lives until the callback returns. */
typedef struct {
    int code;
    gboolean timed_out;
    const char *refusal; /* set if it could not be started */
    const char *tail;    /* the end of its output, as valid UTF-8 */
} UcxCommandEnd;

typedef void (*UcxCommandFunc)(const UcxCommandEnd *end, gpointer data);
typedef struct UcxCommand UcxCommand;

/* It runs in a view of `mounts`, or in Codex's sandbox if that is NULL.
 * Its output replaces the file `log`; of a flood, only the start and the end are kept. A `timeout_ms` of 0 is no
 * limit. The command frees itself after the one call of `on_end`. */
UcxCommand *ucx_command_run(const UcxPlace *place, UcxMounts *mounts, const char *text, gint64 timeout_ms,
                            const char *log, UcxCommandFunc on_end, gpointer data);

/* Kills it; `on_end` follows. */
void ucx_command_stop(UcxCommand *command);
