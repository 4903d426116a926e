/* Lists the copies of Codex on a machine, by the layouts of config/codex/installs.ini. It starts no process. */
#pragma once
#include <glib.h>

typedef struct {
    char *path;       /* what to run: the native binary, where there is one behind a link or the Node shim */
    char *source;     /* the variable, "path", or a group of the table */
    char *identity;   /* changes when the file does */
    gboolean wrapper; /* a script or a version manager's launcher, which finds Codex by itself */
    gboolean alone;   /* a native build with no helper program near it */
    char *version;    /* NULL until it is known */
    char *problem;    /* why it cannot be used, or NULL */
} UcxInstall;

/* Which machine to search. Zeroed, it is this one. */
typedef struct {
    const char *system; /* linux, darwin or wsl */
    const char *root;   /* stands for / in the table */
    gboolean path_only; /* leave out the table's folders */
} UcxMachine;

/* An array of UcxInstall, each file once, in the order of preference among equals. If a variable names the binary,
 * that is the only one, and `*named` is set. The caller unrefs the array. */
GPtrArray *ucx_installs_find(const UcxMachine *machine, GKeyFile *table, gboolean *named);
