/* What an architect would look up before writing units: a map of the tree, and how the project is checked. */
#pragma once
#include "settings/settings.h"

#define UCX_MAX_OVERVIEW_BYTES 2048

/* Of `settings->cwd`, within that size. It runs nothing of the project's. The caller frees it. */
char *ucx_overview(const UcxSettings *settings);
