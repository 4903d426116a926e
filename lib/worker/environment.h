/* The variables that let real toolchains work inside the sandbox. */
#pragma once
#include <glib.h>

/* The first Python 3 on PATH that runs, or NULL. It starts a process. The caller frees the path. */
char *ucx_environment_python(void);

typedef struct {
    const char *cache, *tmp; /* `cache` is NULL in a view, where tools can write their usual ones */
    const char *root, *cwd;  /* where to look for a virtual environment */
    const char *python;      /* for when there is none; may be NULL */
    gboolean network;
} UcxToolchain;

/* Takes `environment` and returns it with the caches, TMPDIR, UCX_PYTHON and the depth marker. */
GStrv ucx_environment_for_tools(const UcxToolchain *toolchain, GStrv environment);
