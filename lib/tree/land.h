/* Moves a unit's captured change into the user's tree, all of it or none. These calls block. */
#pragma once
#include "tree/merge.h"

#define UCX_TREE_ERROR ucx_tree_error_quark()
GQuark ucx_tree_error_quark(void);

typedef enum {
    UCX_TREE_CONFLICT,  /* the message names the files; the tree is untouched */
    UCX_TREE_PROTECTED, /* it changes what is never landed */
    UCX_TREE_CROWDED,   /* the disk has no room for a further copy, but one that is in use will come free */
    UCX_TREE_ELSEWHERE, /* the tree is on another branch, or in a rebase or the like; the message has the cure */
} UcxTreeError;

/* Whether a path from the root is one that is never landed: it has a guarded name in it, or leads elsewhere. */
gboolean ucx_land_forbids(const char *path);

/* Before a writing unit's base is taken: settles any landing that was cut short, and records in `dir`, which may be
 * NULL, where the work begins. A directory that holds a patch keeps the place that it has. */
gboolean ucx_land_prepare(UcxTree *tree, const char *dir, GError **error);

/* Lands the change kept in the unit directory `dir`, and then makes DIR/landed. It writes what ucx_merge_into gives for
 * the same files and `flags`, which are plain or checked. While the change is in the tree, landing it again does
 * nothing; what has been reset or stashed away lands again. */
gboolean ucx_land(UcxTree *tree, const char *dir, UcxMergeFlags flags, GError **error);

/* Whether the unit's change went into the tree and all of it is still there, be it edited further or committed. */
gboolean ucx_land_is_in_tree(UcxTree *tree, const char *dir);

/* What ucx_land would merge into the tree now; empty if it has nothing to do. It fails as that would, but for a
 * conflict. The caller unrefs it. */
UcxChange *ucx_land_pending(UcxTree *tree, const char *dir, GError **error);

/* The same wherever the tree now is, for a unit to build on. `carried` gets the ancestors that are part of it. */
UcxChange *ucx_land_unlanded(UcxTree *tree, const char *dir, GStrv *carried, GError **error);

/* Settles a landing that was cut short, as any landing would. Returns whether there was one. */
gboolean ucx_land_recover(UcxTree *tree);

/* A series of landings by hand. Zero it, and set `dry_run` to write nothing and have each step take the earlier ones as
 * done. `g_auto(UcxLander) lander = {0}` frees it. */
typedef struct {
    gboolean dry_run;
    gboolean anywhere;          /* land although the tree is not where the work began */
    GStrv files;                /* those that the latest step changed; NULL if it had nothing to do */
    GPtrArray *pretended;       /* the sum of a dry run's steps */
    GHashTable *pretended_dirs; /* and the units that they landed */
    GHashTable *gone;           /* by unit, the landed edits that were out of the tree when it was looked at */
} UcxLander;

void ucx_lander_clear(UcxLander *lander);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxLander, ucx_lander_clear)

/* As a plain ucx_land. An in-place unit has nothing to land unless it has been taken out. */
gboolean ucx_lander_land(UcxLander *lander, UcxTree *tree, const char *dir, GError **error);

/* Takes a landed or in-place change back out, keeping later edits, with the ancestors that landed as part of it.
 * Leaves DIR/redo.patch. What is not in the tree is left for a later undo. */
gboolean ucx_lander_undo(UcxLander *lander, UcxTree *tree, const char *dir, GError **error);

/* Lands, or with `undo` takes out, a patch that has no unit directory here. */
gboolean ucx_lander_patch(UcxLander *lander, UcxTree *tree, const GString *patch, gboolean undo, GError **error);

/* Where a unit's change stands. `g_auto(UcxStanding) standing = {0}` frees it. */
typedef struct {
    char *root; /* of its tree; NULL if it keeps no change */
    gboolean in_place;
    gint64 landed; /* when it went into the tree, in microseconds since the epoch; 0 if none of it is there */
    char *carrier; /* the directory of a later unit of its chain that it landed as part of, or NULL */
} UcxStanding;

/* Sets `root` and `in_place`. */
void ucx_standing_load(UcxStanding *standing, const char *dir);

/* Sets the rest from the tree. Look at all the units before landing any: the lines of one can pass for further edits
 * to those of another. */
void ucx_lander_look(UcxLander *lander, UcxTree *tree, const char *dir, UcxStanding *standing);

void ucx_standing_clear(UcxStanding *standing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxStanding, ucx_standing_clear)
