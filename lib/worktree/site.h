/* The files that an isolated unit works on. There are two kinds, a view's layers and a copy, and this is all that
 * workspace.c knows of either. */
#pragma once
#include "tree/internal.h"
#include "view/mounts.h"
#include "worktree/mask.h"
#include "worktree/pool.h"
#include "worktree/shutter.h"
#include "worktree/workspace.h"

/* A folder of the pool, held by a lock. */
typedef struct {
    char *dir;
    int lock;
    guint number;
} UcxSlot;

/* What the baseline check built, for later views to start from. */
typedef struct {
    UcxSlot slot;
    UcxListing *sources; /* NULL if there is none */
    char *setup;         /* the key of the setup that it had, or NULL */
} UcxWarmth;

struct UcxPool {
    UcxTree *tree;
    UcxPoolSpec spec;
    UcxShutters *shutters;
    char *id; /* unique */

    GMutex lock; /* guards the rest */
    int frozen_lock;
    UcxListing *frozen;
    UcxWarmth warmth;
    char *warning;
    gboolean warned;
};

/* Takes the first that is free, making one if none is. It is emptied unless it was left with the same `mark`. */
gboolean ucx_slot_take(UcxSlot *slot, const UcxPool *pool, const char *mark, GError **error);
gboolean ucx_slot_wipe(const UcxSlot *slot, GError **error);
void ucx_slot_return(UcxSlot *slot);

typedef struct UcxSite UcxSite;

typedef enum {
    UCX_SITE_WORK,   /* afresh, for a worker or `setup` */
    UCX_SITE_CHECK,  /* for a check, with nothing that the worker left beside these files */
    UCX_SITE_REPAIR, /* for the worker again, after that check */
} UcxSiteUse;

typedef struct {
    /* Sets `root`. The slot is taken by then. */
    gboolean (*open)(UcxSite *site, const UcxWorkspaceSpec *spec, const UcxListing *files, GError **error);
    void (*close)(UcxSite *site);

    /* Makes the files that count be `files`. It clears `set_up` if what `setup` made has been spoilt. */
    gboolean (*lay)(UcxSite *site, UcxListing *files, UcxSiteUse use, GError **error);

    /* Sets the `kind`, `root` and what else of `scan` makes it list the worker's files. */
    void (*aim)(UcxSite *site, UcxScan *scan);

    /* The folder in which what `setup` made under this site's key is kept, if it is; and makes it so, for a `setup`
     * that has left `files`. The caller frees the path. */
    char *(*find_setup)(UcxSite *site);
    gboolean (*keep_setup)(UcxSite *site, const UcxListing *files, const UcxMask *mask, GError **error);

    gsize size; /* of its struct, which starts with a UcxSite */
} UcxSiteKind;

struct UcxSite {
    const UcxSiteKind *kind;
    UcxPool *pool;
    UcxSlot slot;
    const UcxLayout *layout;
    const char *folder; /* the unit's cwd from the root, with its slash */
    char *root;         /* where commands find the tree */
    char *setup;        /* the key of its `setup`, or NULL */
    gboolean set_up;
};

/* layers.c. What a view's slot and frozen files are marked with: they are not synced, so no power cut may intervene. */
extern const UcxSiteKind ucx_layers;
char *ucx_layers_mark(void);

/* With `keeps_home`, a check's writes at home are kept for the next command, and for ucx_layers_keep_warm. */
void ucx_layers_mount(UcxSite *site, UcxMounts *mounts, gboolean keeps_home);
void ucx_layers_keep_warm(UcxSite *site, const UcxScan *scan);

/* copy.c */
extern const UcxSiteKind ucx_copy;
GStrv ucx_copy_environment(const UcxSite *site, GStrv environment);
const GPtrArray *ucx_copy_missing(const UcxSite *site);
