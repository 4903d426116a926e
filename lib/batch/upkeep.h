/* What a run has our other programs do for it. */
#pragma once
#include <glib.h>

/* Starts or reuses the dashboard and returns the run's URL, to be freed; or warns and returns NULL. */
char *ucx_upkeep_dashboard(const char *dir);

/* Starts `ucx-job gc` in the background if a day has passed since that was last done. */
void ucx_upkeep_prune(void);
