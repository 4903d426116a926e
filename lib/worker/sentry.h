/* In the user's own tree a guard is a mount, which goes when the user removes or replaces what it is on, as `git clean`
 * does. A sentry notices that. */
#pragma once
#include "rights/limits.h"

typedef struct UcxSentry UcxSentry;

/* Watches what is guarded, protected or withheld in `cwd`, and calls `on_lifted` once, from the main loop. A guarded
 * link cannot be mounted on, so it is put back, and what took its place goes to the folder `aside`.
 * With none it is for a reader, and watches only what is withheld. */
UcxSentry *ucx_sentry_new(const UcxLimits *limits, const char *cwd, const char *aside,
                          void (*on_lifted)(const char *path, gpointer data), gpointer data);

/* Looks at once. */
void ucx_sentry_look(UcxSentry *sentry);

void ucx_sentry_free(UcxSentry *sentry);
