/* Ends the engine's process when a script runs away. JavaScriptCore's public API cannot interrupt one. */
#pragma once
#include <glib.h>

#define UCX_MAX_SCRIPT_SECONDS 5 /* of processor time without a pause */
#define UCX_MAX_SCRIPT_MIB 1024

/* The exit codes that it uses. */
enum { UCX_WATCHDOG_TIME = 71, UCX_WATCHDOG_MEMORY };

typedef struct UcxWatchdog UcxWatchdog;

/* Starts a thread, which sleeps unless JavaScript is running. */
UcxWatchdog *ucx_watchdog_new(void);
void ucx_watchdog_free(UcxWatchdog *watchdog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UcxWatchdog, ucx_watchdog_free)

/* Called around each stretch of JavaScript. */
void ucx_watchdog_enter(UcxWatchdog *watchdog);
void ucx_watchdog_leave(UcxWatchdog *watchdog);
