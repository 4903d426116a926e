/* Where one unit works: its workspace, its scratch folder and its commands' variables, and how paths there and in
 * the user's tree stand for each other. Opening, closing and the calls on `workspace` block. */
#pragma once
#include "codex/command.h"
#include "protocol/order.h"
#include "worker/shared.h"

/* To be read, not changed, outside workdir.c. */
typedef struct {
    UcxShared *shared;
    UcxPlace place;
    UcxWorkspace *workspace; /* NULL for a read-only unit in the user's tree, which can change nothing */
    const char *root;        /* what stands for the tree's root */
    char *tmp, *docs, *context;
    gboolean baseline;
    GStrv mount_points; /* that we made in a copy */
} UcxWorkdir;

/* Of `more`, only `files`, `carry`, `merging` and `again` are read. */
UcxWorkdir *ucx_workdir_open(UcxShared *shared, const UcxUnit *unit, const UcxCodexConfig *profile,
                             const UcxOrder *order, UcxWorkspaceSpec more, GError **error);
void ucx_workdir_close(UcxWorkdir *workdir);

/* Readies it for a worker on `profile`, which may be NULL. */
void ucx_workdir_brief(UcxWorkdir *workdir, const UcxCodexConfig *profile);

/* Readies it for commands: at the start, and again after each call on `workspace` that may remove files. */
void ucx_workdir_refresh(UcxWorkdir *workdir);

/* The files of a view for its next command; NULL if there are no views. The caller frees them. */
UcxMounts *ucx_workdir_mounts(const UcxWorkdir *workdir);

/* Runs a command of the unit's settings there, as ucx_command_run does. */
UcxCommand *ucx_workdir_run(const UcxWorkdir *workdir, const char *command, const char *log, UcxCommandFunc on_end,
                            gpointer data);

/* Text from the user as the worker needs it, and the worker's as the user does. The caller frees it. */
char *ucx_workdir_inward(const UcxWorkdir *workdir, const char *text);
char *ucx_workdir_outward(const UcxWorkdir *workdir, const char *text);
