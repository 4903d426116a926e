/* Where one unit works, in the user's tree or isolated from it, and what it changed there. Whether an isolated one has
 * a view or a copy is the pool's choice, and shows only in the last three calls.
 *
 * Every other call may block, so the worker makes them off its main loop. Workspaces may be used from different threads
 * at once, each by one thread at a time. */
#pragma once
#include "tree/merge.h"
#include "view/mounts.h"
#include "worktree/pool.h"

/* Opening copies what it needs of this. */
typedef struct {
    const char *cwd; /* in the user's tree; absolute */
    const char *dir; /* the unit's directory, for its patch and whatever landing needs; NULL for a bare check */
    gboolean isolated;
    gboolean read_only;
    gboolean direct;         /* if isolated, its new ignored files land too */
    gboolean warms;          /* it is the baseline check, whose output later units may start from */
    const char *after_dir;   /* if isolated, start from what the unit of that directory left */
    GStrv joined_dirs;       /* or from today's tree with what those units have yet to land */
    gboolean rebase;         /* put what `after_dir`'s chain has yet to land on today's tree */
    gboolean again;          /* in place, after a crash: keep the base recorded in `dir` */
    const char *earlier_dir; /* what the attempt of that directory left in the user's tree counts as this one's too */
    UcxListing *files;       /* if isolated, what it is to take for today's tree; may be NULL */
    const UcxChange *carry;  /* if isolated, an earlier attempt's edits, to start with as its own; may be NULL */
    UcxMergeFlags merging;   /* of those */
    const char *setup;       /* if isolated, the setting of that name */
    GStrv link, copy;        /* and those of these */
    GStrv named;             /* globs from `cwd`; the ignored files that they name do count as changes */
    gint64 since;            /* the monotonic time at which the unit could first have begun; 0 is now */
} UcxWorkspaceSpec;

typedef struct UcxWorkspace UcxWorkspace;

/* Takes the base snapshot and, if isolated, a slot that it brings to the base. A tree that cannot be isolated fails
 * with UCX_EXIT_USAGE, the cause and the way out; a rebase that conflicts, with UCX_TREE_CONFLICT. */
UcxWorkspace *ucx_workspace_open(UcxPool *pool, const UcxWorkspaceSpec *spec, GError **error);

/* Gives the slot back. No command may be running in it. */
void ucx_workspace_free(UcxWorkspace *workspace);

/* What stands for the tree's root and for the spec's `cwd` here. These belong to `workspace`. */
const char *ucx_workspace_root(const UcxWorkspace *workspace);
const char *ucx_workspace_cwd(const UcxWorkspace *workspace);

/* Why `carry` did not merge, so that its files have conflict markers or lack its edits; else NULL. */
const char *ucx_workspace_clash(const UcxWorkspace *workspace);

/* The files without the unit's own change, and as last captured; NULL in place. The caller unrefs them. */
UcxListing *ucx_workspace_before(const UcxWorkspace *workspace);
UcxListing *ucx_workspace_after(const UcxWorkspace *workspace);

/* Whether `setup` has to run before the work or the check that it was last readied for; and to record that it has, so
 * that what it wrote stays out of every patch. */
gboolean ucx_workspace_needs_setup(const UcxWorkspace *workspace);
gboolean ucx_workspace_did_setup(UcxWorkspace *workspace, GError **error);

/* `g_auto(UcxChangedFiles) changes = {0}` frees it. Paths are from the root, and a list with none is NULL. */
typedef struct {
    GStrv files;      /* sorted; with `after_dir`, those of the whole chain */
    GStrv own;        /* those that this unit itself changed */
    UcxChange *edits; /* and how */
    gint64 added, removed;
    GStrv ignored; /* new ignored files that land with them */
    GStrv dropped; /* ignored files that it wrote, and that do not */
    GStrv folders; /* dependency and build folders that it wrote in */
    char *install; /* if a manifest changed, what the user is to run */
} UcxChangedFiles;
void ucx_changed_files_clear(UcxChangedFiles *changes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxChangedFiles, ucx_changed_files_clear)

/* Compares the workspace with its base, replaces `changes`, and durably writes the patch into `dir`. */
gboolean ucx_workspace_capture(UcxWorkspace *workspace, UcxChangedFiles *changes, GError **error);

/* Has later captures written into `dir`. */
void ucx_workspace_keep_in(UcxWorkspace *workspace, const char *dir);

/* Readies it for a check. If isolated, that finds `files`, or with NULL those last captured, and nothing else. */
gboolean ucx_workspace_ready_check(UcxWorkspace *workspace, const UcxListing *files, GError **error);

/* Readies it for the worker again, keeping what the check wrote out of later captures. In place it removes nothing. */
gboolean ucx_workspace_forget(UcxWorkspace *workspace, GError **error);

/* Brings an isolated one back to where the unit started, without `carry`. No command may be running in it. */
gboolean ucx_workspace_rewind(UcxWorkspace *workspace, GError **error);

/* Whether it has a stand-in of its own for that file of the user's tree. */
gboolean ucx_workspace_veils(const UcxWorkspace *workspace, const char *path);

/* For a view: adds the tree, as it was last readied. */
void ucx_workspace_mount(UcxWorkspace *workspace, UcxMounts *mounts);

/* For a copy: the environment that commands need, made from `environment`, which it takes; and the ignored paths that
 * were too large for it to have, which belong to it. For any other these are `environment` and NULL. */
GStrv ucx_workspace_environment(const UcxWorkspace *workspace, GStrv environment);
const GPtrArray *ucx_workspace_missing(const UcxWorkspace *workspace);
