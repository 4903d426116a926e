/* Walks a folder and lists the files that count: those that are tracked or known, and those that are neither ignored
 * nor litter. Nested repositories are walked like any folder, under their own rules. */
#pragma once
#include "tree/disk.h"
#include "tree/ignore.h"
#include "tree/objects.h"
#include "tree/repo.h"

#define UCX_LITTER_TABLE "tree/litter"
#define UCX_MAX_TREE_FILES 1000000
#define UCX_MAX_TREE_DEPTH 200
#define UCX_MAX_STORED_GIB 4 /* by the first walk of a tree, of the files that git does not already hold */

/* What a walk of the user's tree saw beside the files. `g_auto(UcxLayout) layout = {0}` frees it. */
typedef struct {
    GHashTable *repos;  /* a folder's path with its slash ("" for the root) to its UcxRepo */
    GPtrArray *ignored; /* the topmost paths that do not count; a folder's ends in a slash */
    GPtrArray *hollow;  /* the folders that count but hold no file that does */
} UcxLayout;

UcxLayout ucx_layout_share(const UcxLayout *layout);
void ucx_layout_clear(UcxLayout *layout);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxLayout, ucx_layout_clear)

typedef enum {
    UCX_SCAN_USER,  /* the user's tree: it is only read, and fills `layout` */
    UCX_SCAN_COPY,  /* ours: permissions that bar the way are mended */
    UCX_SCAN_LAYER, /* and it is an overlay's upper layer: what it does not replace or hide is as in `known` */
} UcxScanKind;

typedef struct {
    UcxScanKind kind;
    const char *root;
    char *const *lower; /* of a layer: the folders below it that hold ignored files, the topmost first */
    UcxObjects *objects;
    GHashTable *repos;       /* as in UcxLayout. Walking the user's tree adds those that it finds. */
    UcxLayout *layout;       /* zeroed, for the user's tree; else NULL */
    GPtrArray *ignored;      /* for another: gets what a layout's would; may be NULL */
    const UcxListing *cache; /* an earlier walk, whose files need not be read again; may be empty or NULL */
    const UcxListing *known; /* files that count though they may be ignored, and are stored already; may be NULL */
    const char *named_in;    /* the folder, with its slash, from which `named` are read */
    char *const *named;      /* globs of ignored files that count */
    gint64 since;            /* for ucx_tree_list: the monotonic time of the last edit that must show; 0 is now */

    /* Makes a file that was read what it would be in the user's tree. May be NULL. */
    void (*restore)(UcxVersion *version, gpointer data);
    gpointer data;
} UcxScan;

/* The caller unrefs it. */
UcxListing *ucx_scan(const UcxScan *scan, GError **error);

/* Whether the .gitignore files of `listing`, with the excludes of `repos`, ignore the file `path`. */
gboolean ucx_scan_was_ignored(UcxObjects *objects, GHashTable *repos, const UcxListing *listing, const char *path);

/* Whether a .gitignore differs between the two. */
gboolean ucx_scan_rules_differ(const UcxListing *a, const UcxListing *b);

/* An empty table for `repos`. */
GHashTable *ucx_scan_repos_new(void);
