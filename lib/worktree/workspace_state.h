/* A workspace as workspace.c, which readies it, shares it with capture.c, which reads the worker's change from it. */
#pragma once
#include "worktree/base_tree.h"
#include "worktree/leftovers.h"
#include "worktree/site.h"

struct UcxWorkspace {
    UcxTree *tree;
    const UcxLimits *limits;
    UcxSite *site; /* NULL in place */
    char *dir, *cwd, *setup;
    char *folder; /* the unit's cwd from the root, with its slash; "" for the root */
    GStrv named;
    UcxLayout layout;
    UcxStart start;
    UcxListing *veils;    /* if isolated */
    UcxListing *veiled;   /* the files that it starts with, under those */
    UcxMask mask;         /* what `setup` wrote if isolated; what checks wrote in place */
    UcxListing *carried;  /* the edits of an earlier attempt that it is to start with; may be NULL */
    UcxListing *laid;     /* the files that the worker found */
    UcxListing *seen;     /* those at the latest capture, or at the start */
    UcxListing *captured; /* the same without the mask */
    UcxListing *fresh;    /* the ignored ones that land too; may be NULL */
    UcxListing *aside;    /* those that do not, for a repair; may be NULL */
    gboolean direct, warms, checking, needs_setup, manifest_changed;
    gint64 started;
    GError *clash;
};

/* capture.c. What is returned belongs to the caller. */
UcxScan ucx_capture_scan(const UcxWorkspace *workspace, const UcxListing *known);

/* The files on disk now. Those that the unit started with count even if they have since been ignored. */
UcxListing *ucx_capture_in_place(UcxWorkspace *workspace, GError **error);

/* The same for a site. A file that changed has no stamp, so that it is new wherever it is laid; any other is as it was
 * laid, whatever the worker did to its time. */
UcxListing *ucx_capture_site(UcxWorkspace *workspace, UcxLeftovers *leftovers, GError **error);

/* Writes DIR/change and DIR/patch for a unit that left `files`. */
gboolean ucx_capture_keep(const UcxWorkspace *workspace, const UcxListing *files, UcxChangedFiles *changes,
                          GError **error);
