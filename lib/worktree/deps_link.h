/* Gives a worktree an ignored file or folder of the user's tree, touching only what differs. */
#pragma once
#include "tree/disk.h"

/* A folder becomes a real one whose items are links to the user's, which the sandbox keeps read-only. A link among them
 * that leads into the user's tree leads into the worktree instead. */
typedef struct {
    const char *from, *to; /* the two roots */
    GStrv open;            /* globs of the folders in it that are made real too; if set, small files are copied, with
                              `from` in their text replaced by `to` */
    GStrv own;             /* names that are neither borrowed nor removed */
    gboolean only_add;     /* leave what the worktree has */
    gboolean copy;         /* copy all of it, with `from` replaced likewise, and remove nothing */
    GStrv packages;        /* folders in it, from the root, that are copied whole */
    gint64 *oldest;        /* if set, lowered to the time of each of the user's files that had to be copied anew */
} UcxBorrow;

gboolean ucx_borrow(const UcxBorrow *borrow, const char *path, GError **error);
