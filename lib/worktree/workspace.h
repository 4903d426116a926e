/* Where one unit works, in the user's tree or in a pooled worktree, and what it changed there.
 * Every call may block, so the worker makes them off its main loop. Workspaces may be used from different threads at
 * once, each by one thread at a time. */
#pragma once
#include "tree/internal.h"

/* Opening copies what it needs of this. */
typedef struct {
    const char *cwd;         /* in the user's tree; absolute */
    const char *dir;         /* the unit's directory, for its patch and whatever landing needs; NULL for a bare check */
    gboolean isolated;       /* in a worktree */
    gboolean read_only;      /* it needs no `setup`, and leaves that of the worktree for the next writer */
    const char *after_dir;   /* if isolated, start from what the unit of that directory left */
    gboolean rebase;         /* it conflicted: keep its patch for now, and put any `after_dir`'s on today's tree */
    gboolean again;          /* in place, after a crash: keep the base recorded in `dir` */
    const char *earlier_dir; /* in place: what the attempt of that directory left counts as this one's change too */
    GStrv link, copy;        /* the settings of those names */
    GStrv named;             /* globs from `cwd`; the ignored files that they name do count as changes */
} UcxWorkspaceSpec;

typedef struct UcxWorkspace UcxWorkspace;

/* Takes the base snapshot and, if isolated, a free worktree that it brings to the base. A tree that cannot be
 * isolated fails with UCX_EXIT_USAGE, the cause and the way out; a rebase that conflicts, with UCX_TREE_CONFLICT. */
UcxWorkspace *ucx_workspace_open(UcxTree *tree, const UcxWorkspaceSpec *spec, const char *setup, GError **error);

/* Gives the worktree back. */
void ucx_workspace_free(UcxWorkspace *workspace);

/* What stands for the tree's root and for the spec's `cwd` here. These belong to `workspace`. */
const char *ucx_workspace_root(const UcxWorkspace *workspace);
const char *ucx_workspace_cwd(const UcxWorkspace *workspace);

/* The environment that commands need here, made from `environment`, which it takes. */
GStrv ucx_workspace_environment(const UcxWorkspace *workspace, GStrv environment);

/* Whether this worktree has yet to run the `setup` that it was opened with; and to record that it now has, so that
 * what the command wrote stays out of every patch. */
gboolean ucx_workspace_needs_setup(const UcxWorkspace *workspace);
gboolean ucx_workspace_did_setup(UcxWorkspace *workspace, GError **error);

/* `g_auto(UcxChangedFiles) changes = {0}` frees it. */
typedef struct {
    GStrv files; /* from the root, sorted; with `after_dir`, those of the whole chain; NULL if none */
    GStrv own;   /* those that this unit itself changed */
    gint64 added, removed;
} UcxChangedFiles;
void ucx_changed_files_clear(UcxChangedFiles *changes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxChangedFiles, ucx_changed_files_clear)

/* Compares the workspace with its base, replaces `changes`, and durably writes the patch into `dir`. */
gboolean ucx_workspace_capture(UcxWorkspace *workspace, UcxChangedFiles *changes, GError **error);

/* Keeps whatever was written since the last capture, by a check, out of later captures. In place it removes nothing. */
gboolean ucx_workspace_forget(UcxWorkspace *workspace, GError **error);

/* Brings a worktree back to where the unit started. In place it does nothing. */
gboolean ucx_workspace_rewind(UcxWorkspace *workspace, GError **error);
